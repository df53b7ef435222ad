//! Opening an installation, and setting it up the first time.

use std::{
    fs::{self, DirBuilder, Permissions},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use pinion_model::{Error, Name, Result, Time};

use crate::{
    Actor, Engine, Parts, audit,
    db::{self, Database, sql},
    projects, secret, signing_key,
    storage::LargeFiles,
};

pub type Clock = Arc<dyn Fn() -> Time + Send + Sync>;

#[derive(Clone)]
pub struct Config {
    /// Holds the signing key and, unless the URLs below say otherwise, everything else.
    pub data: PathBuf,
    /// A PostgreSQL URL.
    pub database: Option<String>,
    /// A `file://` or `s3://` URL for large files.
    pub blobs: Option<String>,
    /// What S3's tools read, such as `AWS_ACCESS_KEY_ID`.
    pub aws_variables: Vec<(String, String)>,
    /// In place of the one in the data folder.
    pub signing_key: Option<PathBuf>,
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
            aws_variables: Vec::new(),
            signing_key: None,
            clock: Arc::new(Time::now),
            origin: None,
            private_webhook_hosts: Vec::new(),
        }
    }

    /// Whether opening it would find an installation, as far as the data folder tells.
    fn is_set_up(&self) -> bool {
        self.key_file().exists() && (self.database.is_some() || self.data.join(db::SQLITE_FILE).exists())
    }

    pub(crate) fn key_file(&self) -> PathBuf {
        self.signing_key.clone().unwrap_or_else(|| self.data.join("signing.key"))
    }

    /// The folder may have been made or copied with the usual open permissions. A replica's holds only nameless
    /// files, and may be a volume that is not its own.
    pub(crate) fn private_data(&self) -> Result<PathBuf> {
        let data = private_folder(&self.data)?;
        if self.database.is_none() || self.signing_key.is_none() {
            fs::set_permissions(&data, Permissions::from_mode(0o700)).map_err(|cause| Error::io(&data, cause))?;
        }
        Ok(data)
    }
}

impl Engine {
    /// Sets the installation up if it is new.
    pub async fn open(config: Config) -> Result<Self> {
        Self::open_with(config, true).await
    }

    /// A mistyped folder or database must not become a new installation.
    pub async fn open_existing(config: Config) -> Result<Self> {
        config.key_file().try_exists().map_err(|cause| Error::io(&config.key_file(), cause))?;
        if config.is_set_up() {
            Self::open_with(config, false).await
        } else {
            Err(no_installation(config.data.display()))
        }
    }

    async fn open_with(config: Config, may_set_up: bool) -> Result<Self> {
        if config.signing_key.is_none() && config.key_file().exists() && !config.is_set_up() {
            return Err(Error::invalid(format!("{} has a signing key, but no database.", config.data.display()))
                .remedy("Give the --database that it is used with, or restore a backup into a new folder."));
        }
        let data = config.private_data()?;
        let database = Database::open(config.database.as_deref(), &data).await?;

        // Replicas may start together. The server's chain, made first, is the lock that lets one of them set up.
        let mut transaction = database.transaction().await?;
        let keys = signing_key::Keys::in_file(config.key_file());
        audit::create_chain(&mut transaction, None, "").await?;
        let lock = sql("UPDATE chains SET sequence = sequence WHERE name = '' RETURNING public_key");
        let public_key: String = lock.one(&mut transaction).await?;
        let stored: Option<(String, String)> =
            sql("SELECT id, identity FROM installation").optional(&mut transaction).await?;
        let is_new = stored.is_none();
        if !is_new {
            keys.find(&public_key)?;
        } else if !may_set_up {
            return Err(no_installation("The database"));
        }
        let (server_id, identity) = stored.map_or_else(|| secret::random_hex::<16>().map(|id| (id.clone(), id)), Ok)?;
        let large_files = LargeFiles::open(&config, &identity)?;
        // One that lies in the data folder beside the database cannot be another's.
        let is_apart = config.database.is_some() || config.blobs.is_some();

        let engine = Self(Arc::new(Parts {
            database,
            large_files,
            identity,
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
            writes: Default::default(),
            actors: Default::default(),
            current: Default::default(),
            password_hashing: tokio::sync::Semaphore::new(2),
        }));
        if is_new {
            if is_apart {
                engine.0.large_files.mark().await?;
            }
            engine.set_up(transaction).await?;
        } else {
            db::commit(transaction).await?;
            if is_apart {
                engine.0.large_files.require_marked().await?;
            }
        }
        Ok(engine)
    }

    async fn set_up(&self, mut transaction: db::Transaction) -> Result<()> {
        sql("INSERT INTO installation (id, identity) VALUES ($1, $1)")
            .bind(&self.0.server_id)
            .execute(&mut transaction)
            .await?;
        sql("UPDATE chains SET public_key = $1").bind(self.0.keys.first()?).execute(&mut transaction).await?;
        let mut write = self.write_in(transaction, Actor::system(), None).await?;
        projects::create(&mut write, Name::default_project()).await?;
        write.commit(()).await
    }

    /// Whether the database answers.
    pub async fn ping(&self) -> Result<()> {
        sql("SELECT id FROM installation").one::<String>(&mut *self.0.database.connection().await?).await.map(drop)
    }

    pub async fn close(&self) {
        self.0.database.close().await;
    }
}

fn no_installation(place: impl std::fmt::Display) -> Error {
    Error::not_found(format!("{place} holds no installation."))
        .remedy("Name a backup's folder, or give the --data, --database and --signing-key that the server has, or its --config.")
}

pub(crate) fn private_folder(folder: &Path) -> Result<PathBuf> {
    let create = || DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.canonicalize());
    create().map_err(|cause| Error::io(folder, cause))
}
