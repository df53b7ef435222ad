//! The store for large files: a folder, or a bucket of S3. Each lies at `IDENTITY/ab/cdef…`, by its hash, so that
//! installations can share a store and none collects another's files.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::{
    BackoffConfig, ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    buffered::BufWriter,
    local::LocalFileSystem,
    path::Path,
};
use pinion_artifact::spool::Spool;
use pinion_model::{Code, Error, FileHash, Result};
use tokio::io::AsyncWriteExt;
use url::Url;

use super::damage::damaged;
use crate::{Config, Content, blocking, installation::private_folder};

/// How much of a file is read or written at a time.
const PIECE_BYTES: u64 = 2 << 20;
/// An empty file, by which a replica knows that it was given the installation's store.
const MARKER: &str = "pinion-store";
/// An upload that has not been written to for this long was cut off.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(crate) struct LargeFiles {
    store: Arc<dyn ObjectStore>,
    top: Path,
    /// Where `top` is, if on a disk.
    folder: Option<PathBuf>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    tracing::error!("blob store: {cause}");
    Error::new(Code::Unavailable, "The store for large files is full, or does not answer.")
        .remedy("Try again in a moment. The server's log has the cause.")
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The blob store's URL cannot be used: {cause}."))
        .remedy("Give file:///FOLDER, or s3://BUCKET/PREFIX?region=REGION&endpoint=URL.")
}

fn refused(cause: object_store::Error) -> Error {
    Error::invalid(format!("The blob store cannot be used: {cause}."))
        .remedy("Check its URL and, for S3, the bucket, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
}

fn bucket(url: &Url, settings: &[(String, String)]) -> Result<impl ObjectStore> {
    // Someone is waiting, so an outage must show in seconds and not in the library's three minutes.
    let retry =
        RetryConfig { backoff: BackoffConfig::default(), max_retries: 3, retry_timeout: Duration::from_secs(10) };
    let mut builder =
        AmazonS3Builder::new().with_retry(retry).with_client_options(ClientOptions::new().with_allow_http(true));
    for (key, value) in settings {
        if let Ok(key) = key.to_lowercase().parse() {
            builder = builder.with_config(key, value);
        }
    }
    for (key, value) in url.query_pairs() {
        let key = match &*key {
            "endpoint" => AmazonS3ConfigKey::Endpoint,
            "region" => AmazonS3ConfigKey::Region,
            _ => return Err(unusable(format!("it takes no {key:?}"))),
        };
        builder = builder.with_config(key, value);
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(unusable("keys belong in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
    }
    builder.with_bucket_name(url.host_str().ok_or_else(|| unusable("it names no bucket"))?).build().map_err(unusable)
}

impl LargeFiles {
    pub fn open(config: &Config, identity: &str) -> Result<Self> {
        let folder = match config.blobs.as_deref().map(Url::parse).transpose().map_err(unusable)? {
            None => config.data.join("blobs"),
            Some(url) if url.scheme() == "s3" => {
                let top = Path::from_url_path(url.path()).map_err(unusable)?.join(identity);
                return Ok(Self { store: Arc::new(bucket(&url, &config.aws_variables)?), top, folder: None });
            }
            Some(url) if url.scheme() == "file" => url.to_file_path().map_err(|()| unusable("it names a host"))?,
            Some(_) => return Err(unusable("it starts with neither file:// nor s3://")),
        };
        let store = LocalFileSystem::new_with_prefix(private_folder(&folder)?).map_err(Error::internal)?;
        Ok(Self { store: Arc::new(store.with_fsync(true)), top: identity.into(), folder: Some(folder.join(identity)) })
    }

    fn location(&self, hash: FileHash) -> Path {
        let hex = hash.to_string();
        self.top.clone().join(&hex[..2]).join(&hex[2..])
    }

    pub async fn mark(&self) -> Result<()> {
        self.store.put(&self.top.clone().join(MARKER), Bytes::new().into()).await.map(drop).map_err(refused)
    }

    /// After a move, so that no server goes on with this store. Two URLs may name one, so `successor` is marked last.
    pub async fn unmark(&self, successor: &Self) -> Result<()> {
        self.remove(&self.top.clone().join(MARKER)).await?;
        successor.mark().await
    }

    /// An outage is no reason not to start, as most work needs no large file.
    pub async fn require_marked(&self) -> Result<()> {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        let marker = self.top.clone().join(MARKER);
        match self.store.head(&marker).await {
            Err(NotFound { .. }) => Err(Error::invalid(format!("The blob store is not this database's: it has no {marker}."))
                .remedy("Give the --blobs that the other replicas have. If that store is lost, make an empty file of this name in a new one.")),
            Err(cause @ (PermissionDenied { .. } | Unauthenticated { .. })) => Err(refused(cause)),
            Err(cause) => {
                tracing::error!("blob store: {cause}");
                Ok(())
            }
            Ok(_) => Ok(()),
        }
    }

    /// Whole or not at all, and durable when it returns.
    pub async fn put(&self, hash: FileHash, mut content: Content) -> Result<()> {
        let mut writer = BufWriter::new(self.store.clone(), self.location(hash)).with_max_concurrency(2);
        let written = async {
            while let Some(piece) = content.try_next().await? {
                writer.put(piece).await.map_err(failure)?;
            }
            Ok(())
        };
        match written.await {
            Ok(()) => writer.shutdown().await.map_err(failure),
            Err(error) => writer.abort().await.map_err(failure).and(Err(error)),
        }
    }

    pub async fn put_all(&self, spool: &Arc<Spool>, files: Vec<(FileHash, u64)>) -> Result<()> {
        for (hash, size) in files {
            let spool = spool.clone();
            let read = move |start| {
                let spool = spool.clone();
                blocking(move || spool.read_part(hash, start, PIECE_BYTES).map(Bytes::from))
            };
            self.put(hash, stream::iter((0..size).step_by(PIECE_BYTES as usize)).then(read).boxed()).await?;
        }
        Ok(())
    }

    async fn has(&self, hash: FileHash, size: u64) -> Result<bool> {
        match self.store.head(&self.location(hash)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => Ok(found.map_err(failure)?.size == size),
        }
    }

    /// Those of `files` that are not there, at their size.
    pub async fn lacking(&self, files: Vec<(FileHash, u64)>) -> Result<Vec<(FileHash, u64)>> {
        let look = async |(hash, size)| Ok((!self.has(hash, size).await?).then_some((hash, size)));
        let lacking: Vec<_> = stream::iter(files).map(look).buffered(16).boxed().try_collect().await?;
        Ok(lacking.into_iter().flatten().collect())
    }

    /// If it does not match its hash, an error comes in place of its last piece.
    pub fn read(&self, hash: FileHash, size: u64) -> Content {
        let (files, mut hasher) = (self.clone(), blake3::Hasher::new());
        let read = move |start: u64| {
            let files = files.clone();
            async move {
                match files.store.get_range(&files.location(hash), start..size.min(start + PIECE_BYTES)).await {
                    Err(_) if !files.has(hash, size).await? => Err(damaged(hash)),
                    piece => piece.map_err(failure),
                }
            }
        };
        let pieces = stream::iter((0..size).step_by(PIECE_BYTES as usize)).map(read).buffered(2);
        let checked = pieces.enumerate().map(move |(place, piece)| {
            let piece = piece?;
            hasher.update(&piece);
            let is_last = (place as u64 + 1) * PIECE_BYTES >= size;
            if is_last && FileHash::from(hasher.finalize()) != hash { Err(damaged(hash)) } else { Ok(piece) }
        });
        checked.boxed()
    }

    pub async fn list(&self) -> Result<Vec<(FileHash, u64)>> {
        let all: Vec<_> = self.store.list(Some(&self.top)).try_collect().await.map_err(failure)?;
        let file = |it: object_store::ObjectMeta| {
            let hex: String = it.location.prefix_match(&self.top)?.map(|part| part.as_ref().to_owned()).collect();
            Some((hex.parse().ok()?, it.size))
        };
        Ok(all.into_iter().filter_map(file).collect())
    }

    pub async fn delete(&self, hash: FileHash) -> Result<()> {
        self.remove(&self.location(hash)).await
    }

    async fn remove(&self, location: &Path) -> Result<()> {
        match self.store.delete(location).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => deleted.map_err(failure),
        }
    }

    /// What a crash has left on a disk. The library writes a file as `NAME#1` first, and never lists such names.
    pub fn abandoned_uploads(&self) -> Vec<(PathBuf, u64)> {
        let within = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        let files = self.folder.clone().into_iter().flat_map(within).flat_map(within);
        let abandoned = |file: PathBuf| {
            let about = file
                .metadata()
                .ok()
                .filter(|_| file.file_name().is_some_and(|it| it.as_encoded_bytes().contains(&b'#')))?;
            (about.modified().ok()?.elapsed().ok()? > ABANDONED_AFTER).then_some((file, about.len()))
        };
        files.filter_map(abandoned).collect()
    }
}
