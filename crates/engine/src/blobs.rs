//! File contents, stored once by hash: small ones in the database, large ones in the blob store.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use object_store::{ObjectStoreExt, buffered::BufWriter, path::Path};
use pinion_artifact::{limits::MAX_METADATA_BYTES, spool::Spool};
use pinion_model::{Code, Error, FileHash, Result};
use tokio::io::AsyncWriteExt;

use crate::{
    Engine, blocking,
    db::{Connection, Rows, sql},
};

/// Files up to this size go into the database, in the push's own transaction. That takes in all metadata.
pub const MAX_SMALL: u64 = MAX_METADATA_BYTES;
/// How much content is held in memory at once.
const BATCH_BYTES: u64 = 8 << 20;

/// How much of a large file is read at a time.
const PIECE_BYTES: u64 = 2 << 20;

fn location(hash: FileHash) -> Path {
    let hex = hash.to_string();
    Path::from_iter([&hex[..2], &hex[2..]])
}

fn store_failure(cause: impl std::fmt::Display) -> Error {
    tracing::error!("blob store: {cause}");
    Error::new(Code::Unavailable, "The store for large files failed.")
        .remedy("Try again, or have the server's log read.")
}

pub fn corrupt(hash: FileHash) -> Error {
    Error::internal(format!("the stored file {hash} is missing or does not match its hash"))
}

/// Splits files into runs whose small ones together fit in memory.
pub fn batches<T>(files: &[T], size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    let mut held = 0;
    files.split_inclusive(move |file| {
        held = if held >= BATCH_BYTES { 0 } else { held } + size(file).min(MAX_SMALL);
        held >= BATCH_BYTES
    })
}

/// Adds rows for received files. The large ones must be in the blob store by now.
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
             FROM json_each($1) WHERE TRUE ON CONFLICT DO NOTHING")
        .bind(Rows::of(rows))
        .bind(&contents[..])
        .execute(db)
        .await?;
    }
    Ok(())
}

pub async fn sizes(db: &mut Connection, hashes: impl Iterator<Item = FileHash>) -> Result<HashMap<FileHash, u64>> {
    let sizes = sql("SELECT hash, size FROM blobs WHERE hash IN (SELECT value ->> 0 FROM json_each($1))");
    Ok(sizes.bind(Rows::keys(hashes)).all(db).await?.into_iter().collect())
}

/// The contents of those of `hashes` that are small, each checked against its hash.
pub async fn read_small(
    db: &mut Connection,
    hashes: impl Iterator<Item = FileHash>,
) -> Result<HashMap<FileHash, Bytes>> {
    let rows = sql(
        "SELECT hash, content FROM blobs WHERE content IS NOT NULL AND hash IN (SELECT value ->> 0 FROM json_each($1))",
    );
    let rows: Vec<(FileHash, Vec<u8>)> = rows.bind(Rows::keys(hashes)).all(db).await?;
    let checked = |(hash, content): (_, Vec<u8>)| {
        if FileHash::of(&content) == hash { Ok((hash, content.into())) } else { Err(corrupt(hash)) }
    };
    rows.into_iter().map(checked).collect()
}

impl Engine {
    /// Durable when it returns.
    pub(crate) async fn store_large(&self, spool: &Arc<Spool>, hash: FileHash, size: u64) -> Result<()> {
        let mut writer = BufWriter::new(self.0.large_files.clone(), location(hash)).with_max_concurrency(2);
        for start in (0..size).step_by(BATCH_BYTES as usize) {
            let spool = spool.clone();
            let part = blocking(move || spool.read_part(hash, start, BATCH_BYTES)).await?;
            writer.put(part.into()).await.map_err(store_failure)?;
        }
        writer.shutdown().await.map_err(store_failure)
    }

    /// A large file. If it does not match its hash, an error comes in place of its last piece.
    pub(crate) fn read_large(&self, hash: FileHash, size: u64) -> BoxStream<'static, Result<Bytes>> {
        let (store, mut hasher) = (self.0.large_files.clone(), blake3::Hasher::new());
        let read = move |start: u64| {
            let store = store.clone();
            async move {
                store.get_range(&location(hash), start..size.min(start + PIECE_BYTES)).await.map_err(store_failure)
            }
        };
        let pieces = stream::iter((0..size).step_by(PIECE_BYTES as usize)).map(read).buffered(2);
        let checked = pieces.enumerate().map(move |(place, piece)| {
            let piece = piece?;
            hasher.update(&piece);
            let is_last = (place as u64 + 1) * PIECE_BYTES >= size;
            if is_last && FileHash::from(hasher.finalize()) != hash { Err(corrupt(hash)) } else { Ok(piece) }
        });
        checked.boxed()
    }

    /// A whole file in memory, such as a manifest.
    pub(crate) async fn read_whole(&self, db: &mut Connection, hash: FileHash) -> Result<Bytes> {
        if let Some(content) = read_small(db, [hash].into_iter()).await?.remove(&hash) {
            return Ok(content);
        }
        let content = self
            .0
            .large_files
            .get(&location(hash))
            .await
            .map_err(store_failure)?
            .bytes()
            .await
            .map_err(store_failure)?;
        if FileHash::of(&content) == hash { Ok(content) } else { Err(corrupt(hash)) }
    }
}
