//! Files that are not as their hash says. One that is found is noted, and the next push that has it puts it right.

use std::{collections::HashSet, sync::Arc};

use pinion_artifact::{Manifest, spool::Spool};
use pinion_model::{Code, Error, FileHash, Result, words::count};
use serde_json::json;

use super::blobs;
use crate::{
    Actor, Engine,
    db::{self, Connection, Rows, sql},
};

pub(crate) fn damaged(hash: FileHash) -> Error {
    Error::new(Code::Damaged, format!("The stored file {hash} is missing, or does not match its hash."))
        .remedy("Push its version again, which repairs it. `pinion admin fsck` finds all such files.")
}

async fn noted(db: &mut Connection) -> Result<HashSet<FileHash>> {
    Ok(sql("SELECT hash FROM damaged_files").all(db).await?.into_iter().collect())
}

pub(super) async fn note(db: &mut Connection, hashes: &[FileHash]) -> Result<()> {
    let insert = sql(
        "INSERT INTO damaged_files (hash) SELECT value ->> 0 FROM jsonb_each($1) WHERE TRUE ON CONFLICT DO NOTHING",
    );
    insert.bind(Rows::keys(hashes)).execute(db).await.map(drop)
}

/// The damaged files that these manifests name.
pub(crate) async fn wanted_of(db: &mut Connection, manifests: impl Iterator<Item = &str>) -> Result<Vec<FileHash>> {
    let mut noted = noted(db).await?;
    if noted.is_empty() {
        return Ok(Vec::new());
    }
    let named = manifests.flat_map(Manifest::parse).flat_map(|it| Vec::from_iter(it.hashes()));
    Ok(named.filter(|hash| noted.remove(hash)).collect())
}

impl Engine {
    /// The note is written by a task of its own, as whoever found the file may hold the lock.
    pub(crate) fn found_damaged(&self, hash: FileHash) -> Error {
        tracing::error!("{}", damaged(hash));
        let engine = self.clone();
        tokio::spawn(async move {
            let mut db = engine.0.database.transaction().await?;
            note(&mut db, &[hash]).await?;
            db::commit(db).await
        });
        damaged(hash)
    }

    /// Once an answer has begun it can only be cut off, so what is known of its large files is told before.
    pub(crate) async fn require_sound(&self, large: Vec<(FileHash, u64)>) -> Result<()> {
        if large.is_empty() {
            return Ok(());
        }
        let noted = noted(&mut *self.0.database.connection().await?).await?;
        if let Some((hash, _)) = large.iter().find(|(hash, _)| noted.contains(hash)) {
            return Err(damaged(*hash));
        }
        self.0.large_files.lacking(large).await?.pop().map_or(Ok(()), |(hash, _)| Err(self.found_damaged(hash)))
    }

    /// The spool has hashed what it holds, so whoever sent it, it is the right content.
    pub(crate) async fn repair(&self, actor: &Actor, spool: &Arc<Spool>) -> Result<()> {
        let noted = noted(&mut *self.0.database.connection().await?).await?;
        let mut files = Vec::from_iter(noted.into_iter().filter_map(|hash| Some((hash, spool.size(hash)?))));
        if files.is_empty() {
            return Ok(());
        }
        files.sort();
        self.0.large_files.put_all(spool, blobs::large(&files)).await?;
        let (mut write, hashes) =
            (self.write_as(actor.clone(), None).await?, Vec::from_iter(files.iter().map(|(hash, _)| hash)));
        blobs::insert(&mut write.db, spool, &files).await?;
        let forget = sql("DELETE FROM damaged_files WHERE hash IN (SELECT value ->> 0 FROM jsonb_each($1))");
        forget.bind(Rows::keys(&hashes)).execute(&mut write.db).await?;
        write.record(
            "data.repair",
            format!("Repaired {}", count(files.len(), "damaged file")),
            json!({ "files": hashes }),
        );
        write.commit(()).await
    }
}
