//! Where browser sessions are kept. What a session holds is the app's business.

use pinion_model::{Name, Result, Time};

use super::links::{LinkPurpose, delete_links};
use crate::{
    Engine,
    db::{self, Connection, Query, sql},
    secret,
};

pub(super) async fn end_sessions_and_invitations(db: &mut Connection, name: &Name) -> Result<()> {
    sql("DELETE FROM sessions WHERE user_name = $1").bind(name).execute(db).await?;
    delete_links(db, &LinkPurpose::Invitation(name.clone())).await
}

impl Engine {
    pub async fn create_session(&self, id: &str, user: Option<&str>, data: &str, expires_at: Time) -> Result<()> {
        let insert = sql("INSERT INTO sessions (hash, user_name, data, expires_at) VALUES ($1, $2, $3, $4)");
        let sweep = sql("DELETE FROM sessions WHERE expires_at <= $1").bind(self.now());
        self.write_sessions([sweep, insert.bind(secret::hash(id)).bind(user).bind(data).bind(expires_at)]).await
    }

    /// Never creates one, so a request in flight cannot revive a session that has been ended.
    pub async fn update_session(&self, id: &str, user: Option<&str>, data: &str, expires_at: Time) -> Result<()> {
        let update = sql("UPDATE sessions SET user_name = $2, data = $3, expires_at = $4 WHERE hash = $1");
        self.write_sessions([update.bind(secret::hash(id)).bind(user).bind(data).bind(expires_at)]).await
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        self.write_sessions([sql("DELETE FROM sessions WHERE hash = $1").bind(secret::hash(id))]).await
    }

    /// Its data and its expiry.
    pub async fn session(&self, id: &str) -> Result<Option<(String, Time)>> {
        let session = sql("SELECT data, expires_at FROM sessions WHERE hash = $1 AND expires_at > $2");
        session.bind(secret::hash(id)).bind(self.now()).optional(&mut *self.0.database.connection().await?).await
    }

    async fn write_sessions<const N: usize>(&self, statements: [Query; N]) -> Result<()> {
        let mut db = self.0.database.transaction().await?;
        for statement in statements {
            statement.execute(&mut db).await?;
        }
        db::commit(db).await
    }
}
