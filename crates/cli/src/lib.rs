//! The client commands. Each turns its arguments into API calls and the answers into text; the rules are the server's.

mod client;
mod commands;
mod contents;
mod env_file;
mod git;
mod login_file;
mod output;
mod prompt;
mod sources;
mod sync;

use std::process::ExitCode;

use clap::Args;
use pinion_artifact::kind::Kinds;
use pinion_model::{Error, Name, Result};

use crate::{client::Client, login_file::Login};
pub use crate::{
    commands::Command,
    output::Output,
    prompt::{confirm, new_password, secret_from_stdin},
};

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The project to work in [default: $PINION_PROJECT, else the one saved by `pinion login`, else `default`]
    #[arg(long, short = 'p', global = true)]
    project: Option<Name>,
}

/// What every command runs with.
pub struct Context {
    pub output: Output,
    project_flag: Option<Name>,
    /// What was asked for has not happened yet, and waits as a request.
    is_waiting: std::cell::Cell<bool>,
    /// The result has been printed, and is bad news.
    has_failed: std::cell::Cell<bool>,
}

impl From<Globals> for Context {
    fn from(globals: Globals) -> Self {
        Self {
            output: Output { json: globals.json },
            project_flag: globals.project,
            is_waiting: false.into(),
            has_failed: false.into(),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Context {
    /// From the environment, else from what `pinion login` saved. A saved token goes only to the server that it is for.
    fn client(&self) -> Result<Client> {
        let (url, token) =
            (variable("PINION_URL").map(|url| client::base_url(&url)).transpose()?, variable("PINION_TOKEN"));
        let saved = Login::load()?.filter(|saved| url.as_ref().is_none_or(|url| *url == saved.url));
        let not_signed_in = || {
            Error::new(pinion_model::Code::Unauthenticated, "You are not signed in.")
                .remedy("Run `pinion login URL`, or set PINION_URL and PINION_TOKEN.")
        };
        let project = self.chosen_project()?.or(saved.as_ref().and_then(|saved| saved.project.clone()));
        let (saved_url, saved_token) = saved.map(|saved| (saved.url, saved.token)).unzip();
        let (url, token) = url.or(saved_url).zip(token.or(saved_token)).ok_or_else(not_signed_in)?;
        Ok(Client::new(url, Some(token), project.unwrap_or_else(Name::default_project)))
    }

    /// For commands that need no server: its kinds if there is one, and otherwise the built-in ones.
    fn kinds_at_hand(&self) -> Kinds {
        let Ok(client) = self.client() else { return Kinds::default() };
        client.kinds().unwrap_or_else(|error| {
            self.output.note(&format!("Only the built-in kinds are known. {}", error.detail));
            Kinds::default()
        })
    }

    /// For a result that has been printed, and is bad news.
    pub fn fail(&self) {
        self.has_failed.set(true);
    }

    fn chosen_project(&self) -> Result<Option<Name>> {
        let from_variable = || {
            variable("PINION_PROJECT").map(|name| name.parse::<Name>().map_err(|error| error.within("PINION_PROJECT")))
        };
        self.project_flag.clone().map(Ok).or_else(from_variable).transpose()
    }

    /// The one place where an outcome becomes an exit status.
    pub fn finish(&self, outcome: Result<()>) -> ExitCode {
        let Err(error) = outcome else {
            return ExitCode::from(if self.has_failed.get() {
                1
            } else if self.is_waiting.get() {
                4
            } else {
                0
            });
        };
        self.output.error(&error);
        ExitCode::from(if error.code.is_refusal() { 3 } else { 1 })
    }
}
