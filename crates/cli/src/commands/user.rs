//! `user`.

use clap::{Args, Subcommand};
use pinion_model::{
    Name, Result,
    access::Role,
    page::Page,
    people::{self, Identity, Invited, NewUser, PasswordChange, UserEdit},
};
use ureq::http::Method;

use super::{ScopeArgs, role_parser};
use crate::{
    Context,
    client::{Client, query},
    output::{joined, list},
    prompt,
};

#[derive(Subcommand)]
pub enum User {
    /// Add a person, who gets a link to choose a password, or a service account
    Add {
        #[command(flatten)]
        grant: GrantArgs,
        /// An account for a script or a machine, which acts only through tokens
        #[arg(long)]
        service: bool,
        /// Read the person's password from standard input, and make no link
        #[arg(long, conflicts_with = "service")]
        password_stdin: bool,
    },
    /// List people and service accounts, with their roles
    List,
    /// Give someone a role
    Grant(GrantArgs),
    /// Take a role away
    Revoke(GrantArgs),
    /// Print a link at which a person chooses a new password
    Invite { name: Name },
    /// Shut an account out, ending its sessions and revoking its tokens
    Disable { name: Name },
    /// Let a disabled account in again
    Enable { name: Name },
    /// Set the addresses that a person commits under, so that they cannot approve their own commits
    Emails { name: Name, emails: Vec<String> },
    /// Set your own password
    Password {
        /// Read the new password from standard input and, on a second line, the current one
        #[arg(long)]
        password_stdin: bool,
    },
}

#[derive(Args)]
pub struct GrantArgs {
    name: Name,
    #[arg(long, value_parser = role_parser())]
    role: Role,
    #[command(flatten)]
    scope: ScopeArgs,
}

fn roles(user: &people::User) -> String {
    match user.grants.is_empty() {
        true => format!("{} has no role.", user.name),
        false => format!("{} is {}.", user.name, joined(&user.grants)),
    }
}

fn users(page: &Page<people::User>) -> String {
    let row = |user: &people::User| {
        [user.name.to_string(), user.standing().into(), joined(&user.grants), joined(&user.emails)]
    };
    list(["NAME", "ACCOUNT", "ROLES", "ADDRESSES"], page.items.iter().map(row), "No users.")
}

/// Standard output gets only the link, so that a script can pass it on.
fn report_invited(context: &Context, client: &Client, invited: &Invited) -> Result<()> {
    context.output.note(&roles(&invited.user));
    if invited.invitation.is_some() {
        context.output.note("Send them this link to choose a password. It works once, for a week.");
    }
    context.output.result(invited, |it| it.invitation.iter().map(|path| format!("{}{path}", client.url)).collect())
}

impl User {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output) = (context.client()?, context.output);
        let grant_of = |args: GrantArgs| (args.name, args.scope.grant(args.role, context, &client.project));
        let set_disabled = |name, disabled| {
            let user = client.send(
                Method::PATCH,
                &format!("/users/{name}"),
                &UserEdit { disabled: Some(disabled), emails: None },
            )?;
            output.result(&user, |user: &people::User| {
                format!("{} is {}.", user.name, if disabled { "disabled" } else { "enabled" })
            })
        };
        match self {
            Self::Add { grant, service, password_stdin } => {
                let ((name, grant), password) =
                    (grant_of(grant), password_stdin.then(prompt::secret_from_stdin).transpose()?);
                report_invited(
                    context,
                    &client,
                    &client.post("/users", &NewUser { name, service, grant: Some(grant), password })?,
                )
            }
            Self::List => output.result(&client.get("/users")?, users),
            Self::Grant(args) => {
                let (name, grant) = grant_of(args);
                output.result(&client.post(&format!("/users/{name}/grants"), &grant)?, roles)
            }
            Self::Revoke(args) => {
                let (name, grant) = grant_of(args);
                let [project, environment] =
                    [grant.project, grant.environment].map(|name| name.map(|it| it.to_string()));
                let query =
                    query([("role", Some(grant.role.to_string())), ("project", project), ("environment", environment)]);
                output.result(&client.delete(&format!("/users/{name}/grants{query}"))?, roles)
            }
            Self::Invite { name } => {
                report_invited(context, &client, &client.post(&format!("/users/{name}/invitation"), &())?)
            }
            Self::Disable { name } => set_disabled(name, true),
            Self::Enable { name } => set_disabled(name, false),
            Self::Emails { name, emails } => {
                let user = client.send(
                    Method::PATCH,
                    &format!("/users/{name}"),
                    &UserEdit { disabled: None, emails: Some(emails) },
                )?;
                output.result(&user, |it: &people::User| {
                    format!("Addresses of {}: {}.", it.name, pinion_model::words::all_or_none(&it.emails))
                })
            }
            Self::Password { password_stdin } => {
                let change = match password_stdin {
                    true => PasswordChange {
                        new: prompt::secret_from_stdin()?,
                        current: Some(prompt::secret_from_stdin()?),
                    },
                    false => PasswordChange {
                        current: Some(prompt::password("Current password, if you have one")?),
                        new: prompt::new_password()?,
                    },
                };
                output.result(&client.send(Method::PUT, "/me/password", &change)?, |me: &Identity| {
                    format!("Set the password of {}.", me.name)
                })
            }
        }
    }
}
