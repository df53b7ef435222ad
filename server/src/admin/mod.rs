//! `admin`: commands that open the data themselves, whether or not a server is running.

mod copy;
mod fsck;
mod gc;

use clap::Subcommand;
use pinion_cli::Context;
use pinion_engine::{Config, Engine};
use pinion_model::{Name, Result, people::IssuedToken};
use serde_json::json;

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
    /// Set a person's password, such as an admin's who has lost it. The audit log records it
    Password {
        #[command(flatten)]
        storage: Storage,
        /// The person's name
        #[arg(long, value_name = "NAME")]
        user: Name,
        /// Read it from standard input, and do not ask
        #[arg(long)]
        password_stdin: bool,
    },
    /// Copy the database, the files and the signing key into a new folder, also while servers run
    Backup(copy::Backup),
    /// Make an installation from a backup, in a new data folder or an empty database
    Restore(copy::Restore),
    /// Move an installation from SQLite to PostgreSQL, and its large files to S3 if you wish
    Move(copy::Move),
    /// Hash every file again, and check the pins against history and the audit log
    Fsck {
        #[command(flatten)]
        storage: Storage,
    },
    /// Remove the files that no version uses and, if asked, those of old versions
    Gc(gc::Gc),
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
    pub async fn run(self, context: &Context) -> Result<()> {
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(tracing::Level::ERROR)
            .without_time()
            .init();
        let output = context.output;
        let print_token =
            |issued: IssuedToken| output.result(&issued, |issued| issued.token.clone().unwrap_or_default());
        let print_key = |key: String| output.result(&json!({ "key": key }), |_| key.clone());
        match self {
            Self::Init { storage, user, password_stdin } => {
                let password = password_stdin.then(pinion_cli::secret_from_stdin).transpose()?;
                let engine = Engine::open(storage.into()).await?;
                let issued = engine.create_first_admin(&user, password.as_deref()).await;
                engine.close().await;
                print_token(issued?)
            }
            Self::Token { storage, user } => {
                print_token(with(storage, async |it| it.recover_token(&user).await).await?)
            }
            Self::Password { storage, user, password_stdin } => {
                let password =
                    if password_stdin { pinion_cli::secret_from_stdin() } else { pinion_cli::new_password() }?;
                with(storage, async |it| it.recover_password(&user, &password).await).await?;
                output.result(&json!({ "user": user }), |_| {
                    format!("Set the password of {user}, and ended their sessions.")
                })
            }
            Self::Key { storage } => print_key(with(storage, Engine::public_key).await?),
            Self::RotateKey { storage } => print_key(with(storage, Engine::rotate_key).await?),
            Self::Backup(backup) => backup.run(context).await,
            Self::Restore(restore) => restore.run(context).await,
            Self::Move(it) => it.run(context).await,
            Self::Fsck { storage } => fsck::show(context, &with(storage, Engine::fsck).await?),
            Self::Gc(gc) => gc.run(output).await,
        }
    }
}

async fn with<T>(storage: impl Into<Config>, work: impl AsyncFnOnce(&Engine) -> Result<T>) -> Result<T> {
    let engine = Engine::open_existing(storage.into()).await?;
    let outcome = work(&engine).await;
    engine.close().await;
    outcome
}
