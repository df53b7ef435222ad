//! Opening an installation, and setting it up the first time.

use std::{
    fs::{self, DirBuilder, Permissions},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use object_store::local::LocalFileSystem;
use pinion_model::{Error, Name, Result, Time};

use crate::{
    Actor, Engine, Parts, audit,
    db::{self, Database, sql},
    projects, secret, signing_key,
};

pub type Clock = Arc<dyn Fn() -> Time + Send + Sync>;

#[derive(Clone)]
pub struct Config {
    /// Holds the signing key and, unless the URLs below say otherwise, everything else.
    pub data: PathBuf,
    /// A PostgreSQL URL.
    pub database: Option<String>,
    /// A `file://` URL for large files.
    pub blobs: Option<String>,
    pub clock: Clock,
    /// Where people reach the server, for links in notifications.
    pub origin: Option<String>,
    /// The hosts that webhooks may be sent to although their addresses are private.
    pub private_webhook_hosts: Vec<String>,
}

impl Config {
    pub fn new(data: impl Into<PathBuf>) -> Self {
        Self {
            data: data.into(),
            database: None,
            blobs: None,
            clock: Arc::new(Time::now),
            origin: None,
            private_webhook_hosts: Vec::new(),
        }
    }

    /// Whether opening it would find an installation, as far as the data folder tells.
    pub fn is_set_up(&self) -> bool {
        signing_key::exists(&self.data)
    }
}

impl Engine {
    pub async fn open(config: Config) -> Result<Self> {
        let data = private_folder(&config.data)?;
        if !config.is_set_up() {
            // The folder may have been made beforehand, with the usual open permissions.
            fs::set_permissions(&data, Permissions::from_mode(0o700)).map_err(|cause| Error::io(&data, cause))?;
        }
        let blobs = config.blobs.as_deref().map_or(Ok(data.join("blobs")), blob_folder)?;
        let large_files = LocalFileSystem::new_with_prefix(private_folder(&blobs)?).map_err(Error::internal)?;
        let database = Database::open(config.database.as_deref(), &data).await?;

        // Replicas may start together. The server's chain, made first, is the lock that lets one of them set up.
        let mut transaction = database.transaction().await?;
        let keys = signing_key::Keys::in_folder(&data);
        audit::create_chain(&mut transaction, None, "").await?;
        let lock = sql("UPDATE chains SET sequence = sequence WHERE name = '' RETURNING public_key");
        let public_key: String = lock.one(&mut transaction).await?;
        let stored: Option<String> = sql("SELECT id FROM installation").optional(&mut transaction).await?;
        let is_new = stored.is_none();
        if !is_new {
            keys.find(&public_key)?;
        }
        let server_id = stored.map_or_else(secret::random_hex::<16>, Ok)?;

        let engine = Self(Arc::new(Parts {
            database,
            large_files: Arc::new(large_files.with_fsync(true)),
            scratch: data,
            server_id,
            keys,
            refusals: Default::default(),
            origin: config.origin,
            private_webhook_hosts: config.private_webhook_hosts,
            clock: config.clock,
            environments: Default::default(),
            kinds: Default::default(),
            charts: Default::default(),
            cookbooks: Default::default(),
            heads: Default::default(),
            password_hashing: tokio::sync::Semaphore::new(2),
        }));
        if is_new {
            engine.set_up(transaction).await?
        } else {
            db::commit(transaction).await?
        }
        Ok(engine)
    }

    async fn set_up(&self, mut transaction: db::Transaction) -> Result<()> {
        sql("INSERT INTO installation (id) VALUES ($1)").bind(&self.0.server_id).execute(&mut transaction).await?;
        sql("UPDATE chains SET public_key = $1").bind(self.0.keys.first()?).execute(&mut transaction).await?;
        let mut write = self.write_in(transaction, Actor::system(), None).await?;
        projects::create(&mut write, Name::default_project()).await?;
        write.commit(()).await
    }

    pub async fn close(&self) {
        self.0.database.close().await;
    }
}

fn private_folder(folder: &Path) -> Result<PathBuf> {
    let create = || DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.canonicalize());
    create().map_err(|cause| Error::io(folder, cause))
}

fn blob_folder(url: &str) -> Result<PathBuf> {
    let folder = url::Url::parse(url).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    folder.ok_or_else(|| {
        Error::invalid("The blob store's URL is not one that Pinion can use.").remedy("Give file:///FOLDER.")
    })
}
