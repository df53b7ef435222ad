//! File contents, stored once by hash: small ones in the database, large ones in the blob store.
//! Whatever is read is checked against its hash.

use std::collections::HashMap;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use pinion_artifact::{limits::MAX_METADATA_BYTES, spool::Spool};
use pinion_model::{Code, FileHash, Result};

use super::damage::damaged;
use crate::{
    Content, Engine,
    db::{Connection, Rows, sql},
};

/// Files up to this size go into the database, in the push's own transaction. That takes in all metadata.
pub const MAX_SMALL: u64 = MAX_METADATA_BYTES;
/// How much content is held in memory at once.
const BATCH_BYTES: u64 = 8 << 20;

pub fn large(files: &[(FileHash, u64)]) -> Vec<(FileHash, u64)> {
    files.iter().copied().filter(|(_, size)| *size > MAX_SMALL).collect()
}

/// Splits files into runs whose small ones together fit in memory.
pub fn batches<T>(files: &[T], size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    let mut held = 0;
    files.split_inclusive(move |file| {
        held = if held >= BATCH_BYTES { 0 } else { held } + size(file).min(MAX_SMALL);
        held >= BATCH_BYTES
    })
}

/// Adds rows for received files, and mends those that differ. The large ones must be in the blob store by now.
pub async fn insert(db: &mut Connection, spool: &Spool, files: &[(FileHash, u64)]) -> Result<()> {
    for batch in batches(files, |(_, size)| *size) {
        // One parameter holds all the contents, and each row cuts its own from it. SQLite would cut NULL from none.
        let mut contents = vec![0];
        let mut rows = Vec::new();
        for &(hash, size) in batch {
            rows.push((hash, size, (size <= MAX_SMALL).then_some(contents.len() + 1), size.min(MAX_SMALL)));
            if size <= MAX_SMALL {
                contents.extend(spool.read_part(hash, 0, size)?);
            }
        }
        sql("INSERT INTO blobs (hash, size, content)
             SELECT value ->> 0, CAST(value ->> 1 AS BIGINT),
                    substr($2, CAST(value ->> 2 AS INTEGER), CAST(value ->> 3 AS INTEGER))
             FROM jsonb_each($1) WHERE TRUE
             ON CONFLICT (hash) DO UPDATE SET size = excluded.size, content = excluded.content
             WHERE blobs.size <> excluded.size OR blobs.content IS DISTINCT FROM excluded.content")
        .bind(Rows::of(rows))
        .bind(&contents[..])
        .execute(db)
        .await?;
    }
    Ok(())
}

pub async fn sizes(db: &mut Connection, hashes: impl Iterator<Item = FileHash>) -> Result<HashMap<FileHash, u64>> {
    let sizes = sql("SELECT hash, size FROM blobs WHERE hash IN (SELECT value ->> 0 FROM jsonb_each($1))");
    Ok(sizes.bind(Rows::keys(hashes)).all(db).await?.into_iter().collect())
}

/// As they are stored, unchecked.
pub(super) async fn small_contents(
    db: &mut Connection,
    hashes: impl Iterator<Item = FileHash>,
) -> Result<Vec<(FileHash, Vec<u8>)>> {
    let rows = sql(
        "SELECT hash, content FROM blobs WHERE content IS NOT NULL AND hash IN (SELECT value ->> 0 FROM jsonb_each($1))",
    );
    rows.bind(Rows::keys(hashes)).all(db).await
}

impl Engine {
    /// The contents of those of `hashes` that are small.
    pub(crate) async fn read_small(
        &self,
        db: &mut Connection,
        hashes: impl Iterator<Item = FileHash>,
    ) -> Result<HashMap<FileHash, Bytes>> {
        let rows = small_contents(db, hashes).await?;
        match rows.iter().find(|(hash, content)| FileHash::of(content) != *hash) {
            Some((hash, _)) => Err(self.found_damaged(*hash)),
            None => Ok(rows.into_iter().map(|(hash, content)| (hash, content.into())).collect()),
        }
    }

    /// If it does not match its hash, an error comes in place of its last piece.
    pub(crate) fn read_large(&self, hash: FileHash, size: u64) -> Content {
        let engine = self.clone();
        let noted = move |error: pinion_model::Error| {
            if error.code == Code::Damaged { engine.found_damaged(hash) } else { error }
        };
        self.0.large_files.read(hash, size).map_err(noted).boxed()
    }

    /// A whole file in memory, such as a manifest.
    pub(crate) async fn read_whole(&self, db: &mut Connection, hash: FileHash) -> Result<Bytes> {
        if let Some(content) = self.read_small(db, [hash].into_iter()).await?.remove(&hash) {
            return Ok(content);
        }
        let size = sizes(db, [hash].into_iter()).await?.remove(&hash).ok_or_else(|| damaged(hash))?;
        let pieces: Vec<_> = self.read_large(hash, size).try_collect().await?;
        Ok(pieces.concat().into())
    }
}
