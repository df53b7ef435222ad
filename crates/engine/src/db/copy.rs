//! Copies every row from one database to another, of either kind.

use futures_util::{StreamExt, TryStreamExt};
use pinion_model::Result;
use sqlx::{
    Arguments, AssertSqlSafe, Row, ValueRef,
    any::{AnyRow, AnyTypeInfoKind},
};

use super::{Connection, MIGRATIONS, failure};

/// SQLite finds a parameter by searching those before it, so many short statements beat one long one.
const ROWS_AT_ONCE: usize = 32;

/// In the order in which they were made, so each comes after those that it refers to.
fn tables() -> impl Iterator<Item = &'static str> {
    MIGRATIONS
        .iter()
        .flat_map(|(_, text)| text.lines())
        .filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next())
}

/// Answers how many rows there were.
pub(crate) async fn copy_tables(from: &mut Connection, to: &mut Connection) -> Result<u64> {
    let mut copied = 0;
    for table in tables() {
        let mut batches = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}")))
            .fetch(&mut *from)
            .try_chunks(ROWS_AT_ONCE)
            .boxed();
        while let Some(rows) = batches.try_next().await.map_err(|cause| failure(cause.1))? {
            copied += insert(to, table, &rows).await.map_err(failure)?;
        }
    }
    Ok(copied)
}

/// A NULL is spelt out, as PostgreSQL would want to know its type otherwise.
async fn insert(to: &mut Connection, table: &str, rows: &[AnyRow]) -> sqlx::Result<u64> {
    let (mut arguments, mut tuples) = (sqlx::any::AnyArguments::default(), Vec::new());
    for row in rows {
        let mut places = Vec::new();
        for column in 0..row.len() {
            let value = row.try_get_raw(column)?;
            if value.is_null() {
                places.push("NULL".into());
                continue;
            }
            let added = match value.type_info().kind() {
                AnyTypeInfoKind::Text => arguments.add(row.try_get::<String, _>(column)?),
                AnyTypeInfoKind::Blob => arguments.add(row.try_get::<Vec<u8>, _>(column)?),
                _ => arguments.add(row.try_get::<i64, _>(column)?),
            };
            added.map_err(sqlx::Error::Encode)?;
            places.push(format!("${}", arguments.len()));
        }
        tuples.push(format!("({})", places.join(",")));
    }
    let text = format!("INSERT INTO {table} VALUES {}", tuples.join(","));
    Ok(sqlx::query_with(AssertSqlSafe(text), arguments).execute(to).await?.rows_affected())
}
