//! `admin`: commands that open the data themselves, whether or not a server is running.

use clap::Subcommand;
use pinion_cli::Output;
use pinion_engine::{Config, Engine};
use pinion_model::{Error, Name, Result, people::IssuedToken};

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
    /// Print only the fingerprint of the key that signs the audit log, to hand to auditors
    Key {
        #[command(flatten)]
        storage: Storage,
    },
    /// Sign with a new key from now on, and print only its fingerprint. The old key vouches for it, and is deleted
    RotateKey {
        #[command(flatten)]
        storage: Storage,
    },
}

impl Admin {
    pub async fn run(self, output: Output) -> Result<()> {
        let print_token =
            |issued: IssuedToken| output.result(&issued, |issued| issued.token.clone().unwrap_or_default());
        let print_key = |key: String| output.result(&serde_json::json!({ "key": key }), |_| key.clone());
        let engine = match &self {
            Self::Init { storage, .. } => Engine::open(storage.clone().into()).await?,
            Self::Token { storage, .. } | Self::Key { storage } | Self::RotateKey { storage } => {
                open_existing(storage.clone().into()).await?
            }
        };
        let outcome = async {
            match self {
                Self::Init { user, password_stdin, .. } => {
                    let password = password_stdin.then(pinion_cli::secret_from_stdin).transpose()?;
                    print_token(engine.create_first_admin(&user, password.as_deref()).await?)
                }
                Self::Token { user, .. } => print_token(engine.recover_token(&user).await?),
                Self::Key { .. } => print_key(engine.public_key().await?),
                Self::RotateKey { .. } => print_key(engine.rotate_key().await?),
            }
        }
        .await;
        engine.close().await;
        outcome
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
