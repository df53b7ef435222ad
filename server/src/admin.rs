//! `admin`: commands that open the data themselves, whether or not a server is running.

use clap::Subcommand;
use pinion_cli::Output;
use pinion_engine::{Config, Engine};
use pinion_model::{Error, Name, Result};

use crate::storage::Storage;

#[derive(Subcommand)]
pub enum Admin {
    /// Create the first admin without a browser, and print only a token
    Init {
        #[command(flatten)]
        storage: Storage,
        /// The admin's name
        #[arg(long, value_name = "NAME")]
        user: Name,
        /// Read their password from standard input; `pinion user password` can set it later
        #[arg(long)]
        password_stdin: bool,
    },
    /// Print only a new token for an account. The audit log records it
    Token {
        #[command(flatten)]
        storage: Storage,
        /// The account's name
        #[arg(long, value_name = "NAME")]
        user: Name,
    },
}

impl Admin {
    pub async fn run(self, output: Output) -> Result<()> {
        let (engine, issued) = match self {
            Self::Init { storage, user, password_stdin } => {
                let password = password_stdin.then(pinion_cli::secret_from_stdin).transpose()?;
                let engine = Engine::open(storage.into()).await?;
                (engine.clone(), engine.create_first_admin(&user, password.as_deref()).await)
            }
            Self::Token { storage, user } => {
                let engine = open_existing(storage.into()).await?;
                (engine.clone(), engine.recover_token(&user).await)
            }
        };
        engine.close().await;
        output.result(&issued?, |issued| issued.token.clone().unwrap_or_default())
    }
}

/// A mistyped folder must not become a new installation.
async fn open_existing(config: Config) -> Result<Engine> {
    if !config.is_set_up() {
        return Err(Error::not_found(format!("{} holds no installation.", config.data.display()))
            .remedy("Give its folder with --data."));
    }
    Engine::open(config).await
}
