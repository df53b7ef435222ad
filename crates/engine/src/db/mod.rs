//! SQLite and PostgreSQL behind one text of SQL. What differs between them is all in this file.

#[macro_use]
mod query;
mod values;

use std::path::Path;

use pinion_model::{Code, Error, Result};
use sqlx::{
    Any, AnyPool, AssertSqlSafe, SqlSafeStr,
    any::AnyPoolOptions,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub(crate) use self::{
    query::{Columns, FromColumns, Query, sql},
    values::{Json, Rows, json_text},
};

pub(crate) type Connection = sqlx::AnyConnection;
pub(crate) type Transaction = sqlx::Transaction<'static, Any>;

const MIGRATIONS: &[(i64, &str)] = &[(1, include_str!("../../../../migrations/0001_schema.sql"))];
const POSTGRES_MIGRATIONS: &[(i64, &str)] = &[(0, include_str!("../../../../migrations/postgres/0000_json_each.sql"))];

const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY";
/// Every statement here is a few index look-ups, for which compiling it only costs time.
const POSTGRES_SETUP: &str = "SET jit = off";

pub(crate) struct Database {
    readers: AnyPool,
    writers: AnyPool,
    begin_read: &'static str,
    begin_write: &'static str,
}

impl Database {
    /// Without a URL it is SQLite, in the data folder.
    pub async fn open(url: Option<&str>, data: &Path) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (database, migrations): (_, Vec<_>) = match url {
            None => {
                let tuned =
                    |&(version, sql): &(i64, &str)| (version, sql.replace("/* WITHOUT ROWID */", "WITHOUT ROWID"));
                (Self::sqlite(&data.join("pinion.db")).await?, MIGRATIONS.iter().map(tuned).collect())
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
        // SQLite takes one writer at a time, and makes the others sleep and poll. A queue wakes them at once.
        let writers =
            connect(&url, SQLITE_SETUP, AnyPoolOptions::new().max_connections(1).test_before_acquire(false)).await?;
        let readers =
            connect(&url, SQLITE_SETUP, AnyPoolOptions::new().max_connections(8).test_before_acquire(false)).await?;
        Ok(Self { readers, writers, begin_read: "BEGIN", begin_write: "BEGIN IMMEDIATE" })
    }

    async fn postgres(url: &str) -> Result<Self> {
        // Two pools, so that writers who wait for a lock cannot use up the readers' connections.
        let pool = |size| connect(url, POSTGRES_SETUP, AnyPoolOptions::new().max_connections(size));
        Ok(Self {
            readers: pool(10).await?,
            writers: pool(6).await?,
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

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

async fn connect(url: &str, setup: &'static str, options: AnyPoolOptions) -> Result<AnyPool> {
    let options = options.after_connect(move |connection, _| {
        Box::pin(async move { sqlx::raw_sql(setup).execute(connection).await.map(drop) })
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
    match cause {
        sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed => {
            tracing::error!("database: {cause}");
            Error::new(Code::Unavailable, "The database does not answer.").remedy("Try again in a moment.")
        }
        cause => Error::internal(format!("database: {cause}")),
    }
}
