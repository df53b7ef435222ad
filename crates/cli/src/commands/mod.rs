//! One file for each command, or for each group of them.

mod artifacts;
mod audit;
mod change;
mod checks;
mod chef;
mod copy;
mod env;
mod env_attributes;
mod env_files;
mod env_gates;
mod exceptions;
mod files;
mod import;
mod inspect;
mod kind;
mod login;
mod nodes;
mod outdated;
pub(crate) mod plan_text;
mod project;
mod push;
mod render;
mod requests;
mod status;
mod sync;
mod token;
mod user;
mod verify;
mod webhook;

use clap::{Args, Subcommand};
use pinion_model::{
    Name, Result,
    access::{Grant, Role},
    request::Response,
};

use crate::Context;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Store folders, archives, repositories, modules or images as versions, and pin them in an environment, all as one change
    Push(push::Push),
    /// Move pins from one environment to others
    Promote(change::Promote),
    /// Pin versions in an environment
    Pin(change::Pin),
    /// Remove pins from an environment
    Unpin(change::Unpin),
    /// Reverse one revision of an environment, keeping what has changed since
    Undo(change::Undo),
    /// Give an environment the pins and attributes that it had at a moment
    Restore(change::Restore),
    /// Apply a plan that `--dry-run --json` printed
    Apply(change::Apply),
    /// Stop all changes to an environment now, or set a freeze for some time
    Freeze(env_gates::Freeze),
    /// Lift the stop of an environment, or a freeze
    Unfreeze(env_gates::Freeze),
    /// List the requests that wait, or show one
    Requests(requests::Requests),
    /// List what waits for you: requests to approve and exceptions to review
    Inbox,
    /// Approve a request; it applies when its last gate is met
    Approve(requests::Approve),
    /// Reject a request
    Reject(requests::Respond),
    /// Withdraw a request of your own
    Withdraw(requests::Respond),
    /// Comment on a request
    Comment(requests::Respond),
    /// Wait until a request has been applied or has ended
    Wait(requests::Wait),
    /// Report the result of a check
    Report(checks::Report),
    /// Keep every plan from pinning a version
    Block(checks::Block),
    /// Let a blocked version be pinned again
    Unblock(checks::Unblock),
    /// List the blocked versions
    Blocks,
    /// List the changes that went past gates and have not been reviewed, or review one
    Exceptions(exceptions::Exceptions),
    /// Make a folder hold what an environment pins
    Sync(sync::Sync),
    /// Print an environment's Kubernetes objects, labelled with its id and with its images filled in
    Render(render::Render),
    /// List and forget the machines that sync
    #[command(subcommand)]
    Node(nodes::Node),
    /// Let knife and chef-client work against this server
    #[command(subcommand)]
    Chef(chef::Chef),
    /// Take pins and attributes from Chef's files
    Import(import::Import),
    /// Copy versions to another project or server, directly or through a bundle
    Copy(Box<copy::Copy>),
    /// Show what is where
    Status(status::Status),
    /// List the pins of an environment that have something newer: upstream, in the project or at their source
    Outdated(outdated::Outdated),
    /// Print what differs between two versions, as a unified diff
    Diff(inspect::Diff),
    /// Show what differs between two environments, or one at two moments
    Compare(inspect::Compare),
    /// Find environments, artifacts and versions
    Search(inspect::Search),
    /// Print changes, requests, checks and blocks as they happen; with --json, one object a line
    Events(inspect::Events),
    /// Create, show and edit environments
    #[command(subcommand)]
    Env(env::Env),
    /// List the project's artifacts
    Artifacts(artifacts::Artifacts),
    /// List an artifact's versions, newest first
    Versions(artifacts::Versions),
    /// Show a version: its provenance, dependencies, commits and files
    Show(artifacts::Show),
    /// Print the digest that a reference means
    Resolve(artifacts::Resolve),
    /// Write a version as a tar archive
    Download(artifacts::Download),
    /// Print a folder's digest; needs no server
    Digest(files::Digest),
    /// List the files that a push would take, and those left out with their rule; needs no server
    Files(files::Files),
    /// List, add and try out kinds of artifact
    #[command(subcommand)]
    Kind(kind::Kind),
    /// Read, export and verify the audit log
    #[command(subcommand)]
    Audit(audit::Audit),
    /// Send the project's events to other systems
    #[command(subcommand)]
    Webhook(webhook::Webhook),
    /// Create and list projects
    #[command(subcommand)]
    Project(project::Project),
    /// Manage people, service accounts and their roles
    #[command(subcommand)]
    User(user::User),
    /// Create, list and revoke API tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Sign in to a server, and save a token for later commands
    Login(login::LogIn),
    /// Forget the saved token, and revoke it if `pinion login` made it
    Logout,
    /// Show who you are signed in as, and with which roles
    Whoami,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Push(command) => command.run(context),
            Self::Promote(command) => command.run(context),
            Self::Pin(command) => command.run(context),
            Self::Unpin(command) => command.run(context),
            Self::Undo(command) => command.run(context),
            Self::Restore(command) => command.run(context),
            Self::Diff(command) => command.run(context),
            Self::Compare(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::Events(command) => command.run(context),
            Self::Apply(command) => command.run(context),
            Self::Status(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Render(command) => command.run(context),
            Self::Node(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Copy(command) => command.run(context),
            Self::Chef(command) => command.run(context),
            Self::Outdated(command) => command.run(context),
            Self::Kind(command) => command.run(context),
            Self::Freeze(command) => command.set(context),
            Self::Unfreeze(command) => command.lift(context),
            Self::Requests(command) => command.run(context),
            Self::Inbox => requests::inbox(context),
            Self::Approve(command) => command.run(context),
            Self::Reject(command) => command.run(context, Response::Reject),
            Self::Withdraw(command) => command.run(context, Response::Withdraw),
            Self::Comment(command) => command.run(context, Response::Comment),
            Self::Wait(command) => command.run(context),
            Self::Report(command) => command.run(context),
            Self::Block(command) => command.run(context),
            Self::Unblock(command) => command.run(context),
            Self::Blocks => checks::blocks(context),
            Self::Exceptions(command) => command.run(context),
            Self::Webhook(command) => command.run(context),
            Self::Env(command) => command.run(context),
            Self::Artifacts(command) => command.run(context),
            Self::Versions(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Resolve(command) => command.run(context),
            Self::Download(command) => command.run(context),
            Self::Digest(command) => command.run(context),
            Self::Files(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Project(command) => command.run(context),
            Self::User(command) => command.run(context),
            Self::Token(command) => command.run(context),
            Self::Login(command) => command.run(context),
            Self::Logout => login::log_out(context),
            Self::Whoami => login::who_am_i(context),
        }
    }
}

#[derive(Args)]
pub struct PageArgs {
    /// Show at most this many, up to 1000
    #[arg(long, default_value_t = 100)]
    limit: u32,
    /// Go on where an earlier page ended
    #[arg(long)]
    cursor: Option<String>,
}

impl PageArgs {
    /// The query of a page, with the list's own `filters`.
    fn query<'a>(&self, filters: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
        crate::client::query(
            [("limit", Some(self.limit.to_string())), ("cursor", self.cursor.clone())].into_iter().chain(filters),
        )
    }
}

fn note_next_page(context: &Context, next: &Option<String>) {
    next.iter().for_each(|cursor| context.output.note(&format!("There are more: add --cursor {cursor}")));
}

/// Where a role holds: on the server, unless `--project` or `--env` narrows it.
#[derive(Args)]
pub struct ScopeArgs {
    /// Only on this environment. With --project alone, only on that project; with neither, on the whole server
    #[arg(long, short, value_name = "ENV", requires = "role")]
    env: Option<Name>,
}

impl ScopeArgs {
    fn grant(self, role: Role, context: &Context, current_project: &Name) -> Grant {
        let project = context.project_flag.clone().or(self.env.as_ref().map(|_| current_project.clone()));
        Grant { role, project, environment: self.env }
    }
}

/// Parses a word enum so that help and completions list its words.
fn one_of<T>(all: &'static [T], word: fn(T) -> &'static str) -> impl clap::builder::TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + std::str::FromStr<Err = pinion_model::Error>,
{
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(all.iter().map(|it| word(*it))).try_map(|text| text.parse())
}

fn role_parser() -> impl clap::builder::TypedValueParser<Value = Role> {
    one_of(Role::ALL, Role::as_str)
}
