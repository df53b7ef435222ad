//! `admin backup`, `restore` and `move`.

use std::path::PathBuf;

use clap::Args;
use pinion_cli::Context;
use pinion_engine::{Config, Copied};
use pinion_model::{
    Result,
    words::{count, list},
};

use super::with;
use crate::storage::Storage;

#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    storage: Storage,
    /// The new folder
    #[arg(long, short, value_name = "FOLDER")]
    output: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    /// The backup's folder
    #[arg(value_name = "BACKUP")]
    backup: PathBuf,
    #[command(flatten)]
    storage: Storage,
    /// For a copy that runs beside the original: it gets environment ids and a signing key of its own, and its webhooks
    /// are disabled
    #[arg(long)]
    new_identity: bool,
}

#[derive(Args)]
pub struct Move {
    #[command(flatten)]
    storage: Storage,
    /// The empty database: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "PINION_TO_DATABASE", hide_env_values = true)]
    to_database: String,
    /// Where to copy the large files [default: they stay where they are]
    #[arg(long, value_name = "URL")]
    to_blobs: Option<String>,
}

fn show(context: &Context, copied: &Copied, done: &str) -> Result<()> {
    if !copied.damaged.is_empty() {
        context.fail();
        let damaged = list(&copied.damaged);
        context.output.note(&format!(
            "error: Damaged files were left out: {damaged}.\n`pinion admin fsck` names their versions."
        ));
    }
    context.output.result(copied, |it| {
        format!("Copied {} and {}. {done}", count(it.rows, "row"), count(it.large_files, "large file"))
    })
}

impl Backup {
    pub async fn run(self, context: &Context) -> Result<()> {
        let copied = with(self.storage, async |engine| engine.back_up(&self.output).await).await?;
        show(
            context,
            &copied,
            &format!("{} holds the signing key, so keep it as safe as the server.", self.output.display()),
        )
    }
}

impl Restore {
    pub async fn run(self, context: &Context) -> Result<()> {
        let restore =
            async |backup: &pinion_engine::Engine| backup.restore_to(self.storage.into(), self.new_identity).await;
        show(context, &with(Config::new(&self.backup), restore).await?, "A server can start on it now.")
    }
}

impl Move {
    pub async fn run(self, context: &Context) -> Result<()> {
        let source = Config::from(self.storage);
        let target = Config {
            database: Some(self.to_database),
            blobs: self.to_blobs.or(source.blobs.clone()),
            ..source.clone()
        };
        let done = if source.blobs == target.blobs {
            "Start the server with --database now."
        } else {
            "Start the server with --database and --blobs now."
        };
        show(context, &with(source.clone(), async |engine| engine.move_to(&source, target).await).await?, done)
    }
}
