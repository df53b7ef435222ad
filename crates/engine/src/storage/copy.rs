//! Backing up, restoring and moving. Each copies one snapshot of an installation to a place that holds none.

use std::{fs, path::Path};

use pinion_model::{Code, Error, FileHash, Name, Result, environment::environment_id};
use serde::Serialize;
use serde_json::json;

use super::{LargeFiles, blobs};
use crate::{
    Actor, Config, Engine,
    db::{self, Connection, Database, Rows, sql},
    installation::private_folder,
    projects::all_names,
    secret,
    signing_key::{self, Keys},
};

#[derive(Default, Serialize)]
pub struct Copied {
    pub rows: u64,
    pub large_files: usize,
    /// The large files that were left out, as they are damaged in the original.
    pub damaged: Vec<FileHash>,
}

impl Engine {
    /// Into a new folder, which is a data folder like any other. It appears only once it is whole.
    pub async fn back_up(&self, folder: &Path) -> Result<Copied> {
        let failed = |cause| Error::io(folder, cause);
        let folder = &std::path::absolute(folder).map_err(failed)?.components().collect::<std::path::PathBuf>();
        if fs::read_dir(folder).map_or(folder.exists(), |mut listing| listing.next().is_some()) {
            return Err(Error::new(Code::Exists, format!("{} exists.", folder.display()))
                .remedy("Give each backup a new folder."));
        }
        let partial = tempfile::Builder::new()
            .prefix("pinion-backup.")
            .suffix(".partial")
            .tempdir_in(private_folder(&folder.with_file_name(""))?)
            .map_err(failed)?;
        let copied = self.copy_to(&Config::new(partial.path()), &self.0.identity, true).await?;
        fs::rename(&partial, folder)
            .and_then(|()| fs::File::open(folder.with_file_name(""))?.sync_all())
            .map_err(failed)?;
        self.record_copy("data.backup", "Made a backup, which holds the signing key").await.map(|()| copied)
    }

    /// This engine is that of a backup. Under a new identity the copy can run beside the original: it takes none of the
    /// original's files or objects for its own, calls none of its webhooks, and signs with another key.
    pub async fn restore_to(&self, target: Config, new_identity: bool) -> Result<Copied> {
        if new_identity && target.key_file().exists() {
            return Err(Error::new(
                Code::Exists,
                format!("{} exists, and a new identity would replace it.", target.key_file().display()),
            )
            .remedy("Nothing was changed. Give the copy a data folder and a --signing-key of its own."));
        }
        let identity = if new_identity { secret::random_hex::<16>()? } else { self.0.identity.clone() };
        let copied = self.copy_to(&target, &identity, true).await?;
        let restored = Self::open(target).await?;
        let how = if new_identity { "Restored from a backup, under a new identity" } else { "Restored from a backup" };
        restored.record_copy("data.restore", how).await?;
        if new_identity {
            restored.rotate_key().await?;
        }
        restored.close().await;
        Ok(copied)
    }

    /// From SQLite to PostgreSQL, and if `target` has another blob store, to that. The old database is kept under
    /// another name, so that no server goes on with it by mistake.
    pub async fn move_to(&self, source: &Config, target: Config) -> Result<Copied> {
        self.0.database.keep_to_itself()?;
        let copied = self.copy_to(&target, &self.0.identity, source.blobs != target.blobs).await?;
        self.0.database.retire().await?;
        if source.blobs != target.blobs {
            self.0.large_files.unmark(&LargeFiles::open(&target, &self.0.identity)?).await?;
        }
        let moved = Self::open(target).await?;
        moved.record_copy("data.move", "Moved from SQLite to PostgreSQL").await?;
        moved.close().await;
        Ok(copied)
    }

    async fn record_copy(&self, action: &str, summary: &str) -> Result<()> {
        let mut write = self.write_as(Actor::system(), None).await?;
        write.record(action, summary.into(), json!({ "identity": self.0.identity }));
        write.commit(()).await
    }

    /// The target's one transaction commits last, so a copy that is cut off can be made again.
    async fn copy_to(&self, target: &Config, identity: &str, with_files: bool) -> Result<Copied> {
        let (mut from, mut copied) = (self.0.database.snapshot().await?, Copied::default());
        let key = self.0.keys.find(&signing_key::current(&mut from).await?)?;
        let database = Database::open(target.database.as_deref(), &target.private_data()?).await?;
        let mut to = database.transaction().await?;
        if sql("SELECT id FROM installation").optional::<String>(&mut to).await?.is_some() {
            return Err(Error::new(Code::Exists, "The target holds an installation already.")
                .remedy("Nothing was changed. Give a new data folder, or an empty database."));
        }
        copied.rows = db::copy_tables(&mut from, &mut to).await?;
        if identity != self.0.identity {
            take_identity(&mut to, identity).await?;
        }
        let store = LargeFiles::open(target, identity)?;
        store.mark().await?;
        let large = sql("SELECT hash, size FROM blobs WHERE size > $1").bind(blobs::MAX_SMALL);
        for (hash, size) in if with_files { large.all(&mut from).await? } else { Vec::new() } {
            match store.put(hash, self.0.large_files.read(hash, size)).await {
                Err(error) if error.code == Code::Damaged => copied.damaged.push(hash),
                put => put.map(|()| copied.large_files += 1)?,
            }
        }
        drop(from);
        if blobs::sizes(&mut *self.0.database.connection().await?, copied.damaged.iter().copied()).await?.len()
            < copied.damaged.len()
        {
            return Err(Error::new(Code::Unavailable, "Files were collected while they were being copied.")
                .remedy("Run this again."));
        }
        Keys::in_file(target.key_file()).adopt(&key)?;
        db::commit(to).await?;
        database.analyze().await?;
        database.close().await;
        Ok(copied)
    }
}

async fn take_identity(db: &mut Connection, identity: &str) -> Result<()> {
    sql("UPDATE installation SET identity = $1").bind(identity).execute(db).await?;
    for project in all_names(db).await? {
        let names: Vec<Name> = sql("SELECT name FROM environments WHERE project = $1").bind(&project).all(db).await?;
        let ids = Rows::of(names.iter().map(|name| (name, environment_id(identity, &project, name))));
        let update = sql(
            "UPDATE environments SET id = fresh.value ->> 1 FROM jsonb_each($2) AS fresh WHERE project = $1 AND name = fresh.value ->> 0",
        );
        update.bind(&project).bind(ids).execute(db).await?;
    }
    for statement in ["UPDATE webhooks SET disabled = 1", "DELETE FROM sessions", "DELETE FROM nodes"] {
        sql(statement).execute(db).await?;
    }
    Ok(())
}
