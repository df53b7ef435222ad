//! Statements and their rows, in the model's own types. A statement's text is always a literal.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Instant,
};

use futures_util::TryStreamExt;
use pinion_model::{Error, Result};
use sqlx::{
    Any, Decode, Row, Type,
    any::{AnyArguments, AnyRow},
};

use super::{Connection, failure, values::Parameter};

pub(crate) type RawQuery = sqlx::query::Query<'static, Any, AnyArguments>;

pub(crate) struct Query {
    text: &'static str,
    bound: RawQuery,
}

static STATEMENTS: AtomicU64 = AtomicU64::new(0);

/// How many statements this process has run.
pub fn statements_run() -> u64 {
    STATEMENTS.load(Ordering::Relaxed)
}

pub(crate) fn sql(text: &'static str) -> Query {
    Query { text, bound: sqlx::query(text) }
}

/// The text holds no values, so it is safe in the log.
async fn counted<T>(text: &'static str, statement: impl Future<Output = Result<T>>) -> Result<T> {
    STATEMENTS.fetch_add(1, Ordering::Relaxed);
    let (start, outcome) = (Instant::now(), statement.await);
    tracing::trace!(microseconds = start.elapsed().as_micros() as u64, text, "statement");
    outcome
}

impl Query {
    pub fn bind(self, value: impl Parameter) -> Self {
        Self { bound: value.bind_to(self.bound), ..self }
    }

    /// Answers how many rows it changed.
    pub async fn execute(self, connection: &mut Connection) -> Result<u64> {
        counted(self.text, async { Ok(self.bound.execute(connection).await.map_err(failure)?.rows_affected()) }).await
    }

    pub async fn all<T: FromColumns>(self, connection: &mut Connection) -> Result<Vec<T>> {
        let (mut rows, mut all) = (self.bound.fetch(connection), Vec::new());
        counted(self.text, async {
            while let Some(row) = rows.try_next().await.map_err(failure)? {
                all.push(Columns { row: &row, index: 0 }.take()?);
            }
            Ok(all)
        })
        .await
    }

    pub async fn optional<T: FromColumns>(self, connection: &mut Connection) -> Result<Option<T>> {
        Ok(self.all(connection).await?.pop())
    }

    pub async fn one<T: FromColumns>(self, connection: &mut Connection) -> Result<T> {
        self.optional(connection).await?.ok_or_else(|| Error::internal("database: a row is missing"))
    }
}

/// A row, read from left to right.
pub(crate) struct Columns<'r> {
    row: &'r AnyRow,
    index: usize,
}

impl<'r> Columns<'r> {
    pub fn take<T: FromColumns>(&mut self) -> Result<T> {
        T::read(self)
    }

    pub(super) fn raw<T: Decode<'r, Any> + Type<Any>>(&mut self) -> Result<T> {
        self.index += 1;
        self.row.try_get(self.index - 1).map_err(failure)
    }
}

pub(crate) trait FromColumns: Sized {
    /// How many columns it takes.
    const WIDTH: usize = 1;

    fn read(columns: &mut Columns) -> Result<Self>;
}

/// Absent if its first column is NULL, as after a `LEFT JOIN` that found nothing.
impl<T: FromColumns> FromColumns for Option<T> {
    const WIDTH: usize = T::WIDTH;

    fn read(columns: &mut Columns) -> Result<Self> {
        if sqlx::ValueRef::is_null(&columns.row.try_get_raw(columns.index).map_err(failure)?) {
            columns.index += T::WIDTH;
            return Ok(None);
        }
        columns.take().map(Some)
    }
}

macro_rules! tuples {
    ($(($($part:ident),+))+) => {$(
        impl<$($part: FromColumns),+> FromColumns for ($($part,)+) {
            const WIDTH: usize = 0 $(+ $part::WIDTH)+;

            fn read(columns: &mut Columns) -> Result<Self> {
                Ok(($(columns.take::<$part>()?,)+))
            }
        }
    )+};
}

tuples!((A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));

/// Reads a struct from one column for each field, in this order. `field: json` is stored as JSON.
macro_rules! from_columns {
    ($type:ty { $($field:ident $(: $stored:ident)?),+ $(,)? }) => {
        impl $crate::db::FromColumns for $type {
            const WIDTH: usize = [$(stringify!($field)),+].len();

            fn read(columns: &mut $crate::db::Columns) -> pinion_model::Result<Self> {
                Ok(Self { $($field: from_columns!(@take columns $($stored)?)),+ })
            }
        }
    };
    (@take $columns:ident) => { $columns.take()? };
    (@take $columns:ident json) => { $columns.take::<$crate::db::Json<_>>()?.0 };
}
