//! SQLite and PostgreSQL behind one text of SQL. What differs between them is all in this file.

mod copy;
#[macro_use]
mod query;
mod values;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use pinion_model::{Code, Error, Result};
use sqlx::{
    Any, AnyPool, AssertSqlSafe, SqlSafeStr,
    any::AnyPoolOptions,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub(crate) use self::{
    copy::copy_tables,
    query::{Columns, FromColumns, Query, sql, statements_run},
    values::{Json, Rows, json_text},
};

pub(crate) type Connection = sqlx::AnyConnection;
pub(crate) type Transaction = sqlx::Transaction<'static, Any>;

const MIGRATIONS: &[(i64, &str)] = &[(1, include_str!("../../../../migrations/0001_schema.sql"))];
const POSTGRES_MIGRATIONS: &[(i64, &str)] = &[(0, include_str!("../../../../migrations/postgres/0000_jsonb_each.sql"))];

pub(crate) const SQLITE_FILE: &str = "pinion.db";
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY";
/// Room for all the pages that a large change touches. A server checkpoints between writes, so that none waits for it.
const SQLITE_WRITER_SETUP: &str =
    "PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 16000; PRAGMA journal_size_limit = 67108864";
/// Every statement here is a few index look-ups, for which compiling it only costs time.
const POSTGRES_SETUP: &str = "SET jit = off";

pub(crate) struct Database {
    readers: AnyPool,
    writers: AnyPool,
    begin_read: &'static str,
    begin_write: &'static str,
    /// SQLite's file, and a shared lock on its folder, by which a move can tell that something else has it open.
    sqlite: Option<(PathBuf, File)>,
}

impl Database {
    /// Without a URL it is SQLite, in the data folder.
    pub async fn open(url: Option<&str>, data: &Path) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (database, migrations): (_, Vec<_>) = match url {
            None => {
                let tuned =
                    |&(version, sql): &(i64, &str)| (version, sql.replace("/* WITHOUT ROWID */", "WITHOUT ROWID"));
                (Self::sqlite(&data.join(SQLITE_FILE)).await?, MIGRATIONS.iter().map(tuned).collect())
            }
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                let all = POSTGRES_MIGRATIONS.iter().chain(MIGRATIONS).map(|&(version, sql)| (version, sql.into()));
                (Self::postgres(url).await?, all.collect())
            }
            Some(_) => {
                return Err(Error::invalid("The database's URL does not start with postgres://.")
                    .remedy("Give postgres://USER:PASSWORD@HOST/NAME, or no URL for SQLite in the data folder."));
            }
        };
        database.migrate(migrations).await.map(|()| database)
    }

    async fn sqlite(file: &Path) -> Result<Self> {
        let path = url::Url::from_file_path(file).map_err(|()| Error::io(file, "not an absolute path"))?;
        let url = format!("sqlite://{}?mode=rwc", path.path());
        let folder = File::open(file.with_file_name("")).map_err(|cause| Error::io(file, cause))?;
        folder
            .try_lock_shared()
            .map_err(|cause| Error::io(file, cause).remedy("It is being moved. Wait for that to end."))?;
        // SQLite takes one writer at a time, and makes the others sleep and poll. A queue wakes them at once.
        let writers = connect(
            &url,
            &[SQLITE_SETUP, SQLITE_WRITER_SETUP],
            AnyPoolOptions::new().max_connections(1).test_before_acquire(false),
        )
        .await?;
        let readers =
            connect(&url, &[SQLITE_SETUP], AnyPoolOptions::new().max_connections(8).test_before_acquire(false)).await?;
        Ok(Self {
            readers,
            writers,
            begin_read: "BEGIN",
            begin_write: "BEGIN IMMEDIATE",
            sqlite: Some((file.into(), folder)),
        })
    }

    async fn postgres(url: &str) -> Result<Self> {
        // Two pools, so that writers who wait for a lock cannot use up the readers' connections.
        // Every request reads first, so the readers' short patience is what makes an outage show at once.
        let pool = |size, seconds| {
            connect(
                url,
                &[POSTGRES_SETUP],
                AnyPoolOptions::new().max_connections(size).acquire_timeout(Duration::from_secs(seconds)),
            )
        };
        Ok(Self {
            readers: pool(10, 5).await?,
            writers: pool(6, 30).await?,
            sqlite: None,
            begin_read: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            begin_write: "BEGIN ISOLATION LEVEL READ COMMITTED",
        })
    }

    async fn migrate(&self, migrations: Vec<(i64, String)>) -> Result<()> {
        let migration = |(version, sql)| {
            Migration::new(version, "".into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
        };
        let migrator = Migrator::with_migrations(migrations.into_iter().map(migration).collect());
        migrator.run(&self.writers).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) | MigrateError::VersionMismatch(_) => {
                Error::invalid("The database was written by a newer release of Pinion, or by another build.")
                    .remedy("It has not been touched. Run the release that wrote it, or a later one.")
            }
            error => Error::internal(error),
        })
    }

    /// For one statement.
    pub async fn connection(&self) -> Result<sqlx::pool::PoolConnection<Any>> {
        self.readers.acquire().await.map_err(failure)
    }

    /// For several statements that must see one state.
    pub async fn snapshot(&self) -> Result<Transaction> {
        self.readers.begin_with(self.begin_read).await.map_err(failure)
    }

    pub async fn transaction(&self) -> Result<Transaction> {
        self.writers.begin_with(self.begin_write).await.map_err(failure)
    }

    pub fn is_sqlite(&self) -> bool {
        self.sqlite.is_some()
    }

    /// What SQLite finds wrong with its own file. PostgreSQL has its own tools for that.
    pub async fn faults(&self, snapshot: &mut Connection) -> Result<Vec<String>> {
        let found: Vec<String> =
            if self.is_sqlite() { sql("PRAGMA integrity_check").all(snapshot).await? } else { Vec::new() };
        Ok(found.into_iter().filter(|it| it != "ok").map(|it| format!("SQLite: {it}.")).collect())
    }

    /// Moves what SQLite has committed from its log into its file, and holds up nobody.
    pub async fn checkpoint(&self) -> Result<()> {
        if !self.is_sqlite() {
            return Ok(());
        }
        sqlx::raw_sql("PRAGMA wal_checkpoint(PASSIVE)").execute(&self.readers).await.map(drop).map_err(failure)
    }

    /// PostgreSQL plans by statistics, which it would gather only a minute after a large copy.
    pub async fn analyze(&self) -> Result<()> {
        if self.is_sqlite() {
            return Ok(());
        }
        sqlx::raw_sql("ANALYZE").execute(&self.writers).await.map(drop).map_err(failure)
    }

    fn sqlite_file(&self) -> Result<&(PathBuf, File)> {
        self.sqlite.as_ref().ok_or_else(|| {
            Error::invalid("The installation is on PostgreSQL already.")
                .remedy("To take it to another database, back it up and restore that.")
        })
    }

    /// From now on no other process can open it.
    pub fn keep_to_itself(&self) -> Result<()> {
        self.sqlite_file()?.1.try_lock().map_err(|_| {
            Error::invalid("A server or another command is using the data folder.")
                .remedy("Stop it first, as what it wrote from now on would be left behind.")
        })
    }

    pub async fn retire(&self) -> Result<()> {
        let (file, folder) = self.sqlite_file()?;
        sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writers).await.map_err(failure)?;
        self.close().await;
        fs::rename(file, file.with_extension("db.moved"))
            .and_then(|()| folder.sync_all())
            .map_err(|cause| Error::io(file, cause))
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

async fn connect(url: &str, setup: &'static [&'static str], options: AnyPoolOptions) -> Result<AnyPool> {
    let options = options.after_connect(move |connection, _| {
        Box::pin(async move { sqlx::raw_sql(AssertSqlSafe(setup.join(";"))).execute(connection).await.map(drop) })
    });
    options.connect(url).await.map_err(|cause| {
        Error::new(Code::Unavailable, format!("The database cannot be opened: {cause}."))
            .remedy("Check that it is running, and its URL or data folder.")
    })
}

pub(crate) async fn commit(transaction: Transaction) -> Result<()> {
    transaction.commit().await.map_err(failure)
}

fn failure(cause: sqlx::Error) -> Error {
    let code = cause.as_database_error().and_then(|it| it.code()).unwrap_or_default();
    // PostgreSQL's codes have five characters. SQLite's are numbers, with the class in the lowest byte.
    let sqlite_class = code.parse::<u16>().ok().filter(|_| code.len() < 5).map(|it| it & 0xff);
    let detail = match (&cause, sqlite_class, code.get(..2).filter(|_| code.len() == 5)) {
        (_, Some(10 | 13), _) | (_, _, Some("53" | "58")) => "The database's disk is full, or has failed.",
        (sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed, ..)
        | (_, Some(5), _)
        | (_, _, Some("08" | "25" | "40" | "57")) => "The database is busy, or does not answer.",
        _ => return Error::internal(format!("database: {cause}")),
    };
    tracing::error!("database: {cause}");
    Error::new(Code::Unavailable, detail).remedy("Try again in a moment. The server's log has the cause.")
}
