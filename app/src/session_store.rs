//! tower-sessions, kept in the engine's database.

use async_trait::async_trait;
use pinion_engine::Engine;
use pinion_model::{Time, time::SECOND};
use tower_sessions::{
    SessionStore,
    cookie::time::OffsetDateTime,
    session::{Id, Record},
    session_store::{Error, Result},
};

use crate::visitor::USER;

#[derive(Clone, Debug)]
pub struct Store(pub Engine);

fn backend(cause: impl ToString) -> Error {
    Error::Backend(cause.to_string())
}

/// The id, the user, the data and the expiry. The data holds no id, because only the id's hash may be stored.
fn parts(record: &Record) -> Result<(String, Option<&str>, String, Time)> {
    let (user, data) =
        (record.data.get(USER).and_then(|name| name.as_str()), serde_json::to_string(&record.data).map_err(backend)?);
    Ok((record.id.to_string(), user, data, Time::from_millis(record.expiry_date.unix_timestamp() * SECOND)))
}

#[async_trait]
impl SessionStore for Store {
    async fn create(&self, record: &mut Record) -> Result<()> {
        let (id, user, data, expires_at) = parts(record)?;
        self.0.create_session(&id, user, &data, expires_at).await.map_err(backend)
    }

    async fn save(&self, record: &Record) -> Result<()> {
        let (id, user, data, expires_at) = parts(record)?;
        self.0.update_session(&id, user, &data, expires_at).await.map_err(backend)
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let Some((data, expires_at)) = self.0.session(&id.to_string()).await.map_err(backend)? else { return Ok(None) };
        let expiry_date = OffsetDateTime::from_unix_timestamp(expires_at.millis() / SECOND).map_err(backend)?;
        Ok(Some(Record { id: *id, data: serde_json::from_str(&data).map_err(backend)?, expiry_date }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        self.0.delete_session(&id.to_string()).await.map_err(backend)
    }
}
