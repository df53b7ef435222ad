//! `token`.

use clap::Subcommand;
use pinion_model::{
    Name, Result, Time,
    access::Role,
    page::Page,
    people::{self, IssuedToken, NewToken},
};

use super::{ScopeArgs, role_parser};
use crate::{
    Context,
    output::{list, or_blank},
};

#[derive(Subcommand)]
pub enum Token {
    /// Make a token, and print only that
    Create {
        /// For this service account, and not for yourself
        #[arg(long, value_name = "NAME")]
        service: Option<Name>,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
        /// Let it do no more than this role may
        #[arg(long, value_parser = role_parser())]
        role: Option<Role>,
        #[command(flatten)]
        scope: ScopeArgs,
        /// Let it expire after this many days
        #[arg(long, value_name = "DAYS")]
        expires_in: Option<u32>,
    },
    /// List your tokens or, as an admin of the server, everyone's
    List,
    /// Revoke a token
    Revoke {
        /// Its id, as `pinion token list` shows it
        id: Name,
    },
}

fn tokens(page: &Page<people::Token>) -> String {
    let row = |it: &people::Token| {
        let expires = it.expires_at.map_or("never".into(), |at| at.relative_to(Time::now()));
        [it.id.clone(), it.owner.to_string(), expires, or_blank(it.limit.as_ref()), or_blank(it.description.as_ref())]
    };
    list(["ID", "OWNER", "EXPIRES", "LIMIT", "DESCRIPTION"], page.items.iter().map(row), "No tokens.")
}

impl Token {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output) = (context.client()?, context.output);
        match self {
            Self::Create { service, description, role, scope, expires_in } => {
                // A project with no role narrows only where the token works.
                let role = role.or(context.project_flag.as_ref().map(|_| Role::Admin));
                let limit = role.map(|role| scope.grant(role, context, &client.project));
                let issued =
                    client.post("/tokens", &NewToken { service, description, limit, expires_in_days: expires_in })?;
                output.result(&issued, |issued: &IssuedToken| or_blank(issued.token.as_ref()))
            }
            Self::List => output.result(&client.get("/tokens")?, tokens),
            Self::Revoke { id } => output
                .result(&client.delete(&format!("/tokens/{id}"))?, |it: &people::Token| format!("Revoked {}.", it.id)),
        }
    }
}
