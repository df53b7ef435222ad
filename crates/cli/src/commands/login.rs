//! `login`, `logout` and `whoami`.

use clap::Args;
use pinion_model::{
    Error, Name, Result,
    people::{self, Identity, IssuedToken, Token},
};

use crate::{
    Context,
    client::{Client, base_url},
    login_file::Login,
    output::{joined, or_blank},
    prompt,
};

#[derive(Args)]
pub struct LogIn {
    /// The server, such as https://pinion.example
    #[arg(env = "PINION_URL", hide_env_values = true)]
    url: String,
    /// Your name there; asked for if not given
    #[arg(long, short)]
    user: Option<String>,
    /// Read the password from standard input
    #[arg(long, requires = "user")]
    password_stdin: bool,
    /// Read a token from standard input, and save that
    #[arg(long, conflicts_with = "user")]
    token_stdin: bool,
}

impl LogIn {
    pub fn run(self, context: &Context) -> Result<()> {
        let (url, project) = (base_url(&self.url)?, context.chosen_project()?);
        let client = |token| Client::new(url.clone(), token, Name::default_project());
        let (token, token_id) = if self.token_stdin {
            (prompt::secret_from_stdin()?.trim().to_owned(), None)
        } else {
            let name = self.user.map_or_else(|| prompt::line("Name"), Ok)?;
            let password =
                if self.password_stdin { prompt::secret_from_stdin()? } else { prompt::password("Password")? };
            let issued: IssuedToken = client(None).post("/login", &people::Login { name, password })?;
            (or_blank(issued.token), Some(issued.details.id))
        };
        let me: Identity = client(Some(token.clone())).get("/me")?;
        let file = Login { url: url.clone(), token, token_id, project }.save()?;
        context
            .output
            .result(&me, |me| format!("Signed in to {url} as {}. The token is in {}.", me.name, file.display()))
    }
}

pub fn log_out(context: &Context) -> Result<()> {
    let saved = Login::load()?.ok_or_else(|| Error::invalid("No token is saved."))?;
    Login::delete()?;
    let client = Client::new(saved.url, Some(saved.token), Name::default_project());
    if let Some(Err(error)) = saved.token_id.map(|id| client.delete::<Token>(&format!("/tokens/{id}"))) {
        context.output.note(&format!("The token is forgotten, but was not revoked: {}", error.detail));
    }
    context.output.result(&serde_json::json!({"url": client.url}), |_| format!("Signed out of {}.", client.url))
}

pub fn who_am_i(context: &Context) -> Result<()> {
    let client = context.client()?;
    context.output.result(&client.get("/me")?, |me: &Identity| {
        let limit = or_blank(me.rights.limit.as_ref().map(|limit| format!("\nThis token is limited to {limit}.")));
        format!(
            "{} at {}, in project {}\nRoles: {}{limit}",
            me.name,
            client.url,
            client.project,
            joined(&me.rights.grants)
        )
    })
}
