//! One run of knife makes many calls, and only the id that it sends with each ties them together.

use std::collections::HashMap;

use pinion_model::{FileHash, Name, Result, time::HOUR};

use crate::{
    Actor, Engine,
    db::{self, Connection, Rows, json_text, sql},
};

const KEPT_FOR: i64 = 6 * HOUR;

#[derive(Clone)]
pub struct KnifeRun {
    pub actor: Actor,
    pub project: Name,
    /// Not signed, so it only ever counts together with the actor.
    pub id: Option<String>,
}

impl KnifeRun {
    fn key(&self) -> FileHash {
        FileHash::of(json_text(&(&self.actor.name, &self.project, &self.id)).as_bytes())
    }

    pub(super) async fn keep(&self, engine: &Engine, part: &str, content: &[u8]) -> Result<()> {
        let mut db = engine.0.database.transaction().await?;
        sql("DELETE FROM chef_runs WHERE expires_at < $1").bind(engine.now()).execute(&mut db).await?;
        // The extra byte is for SQLite, which would store no bytes as NULL.
        sql("INSERT INTO chef_runs (run, part, expires_at, content) VALUES ($1, $2, $3, $4)
             ON CONFLICT (run, part) DO UPDATE SET expires_at = excluded.expires_at, content = excluded.content")
        .bind(self.key())
        .bind(part)
        .bind(engine.now().plus(KEPT_FOR))
        .bind(&[content, &[0]].concat()[..])
        .execute(&mut db)
        .await?;
        db::commit(db).await
    }

    pub(super) async fn kept(&self, db: &mut Connection, parts: Vec<String>) -> Result<HashMap<String, Vec<u8>>> {
        let kept = sql(
            "SELECT part, content FROM chef_runs WHERE run = $1 AND part IN (SELECT value ->> 0 FROM jsonb_each($2))",
        );
        let mut kept: Vec<(String, Vec<u8>)> = kept.bind(self.key()).bind(Rows::keys(parts)).all(db).await?;
        kept.iter_mut().for_each(|(_, content)| _ = content.pop());
        Ok(kept.into_iter().collect())
    }

    /// The parts whose names start so.
    pub(super) async fn parts(&self, db: &mut Connection, start: &str) -> Result<Vec<String>> {
        sql("SELECT part FROM chef_runs WHERE run = $1 AND part LIKE $2 ORDER BY part")
            .bind(self.key())
            .bind(format!("{start}%"))
            .all(db)
            .await
    }

    pub(super) async fn forget(&self, engine: &Engine) -> Result<()> {
        let mut db = engine.0.database.transaction().await?;
        sql("DELETE FROM chef_runs WHERE run = $1").bind(self.key()).execute(&mut db).await?;
        db::commit(db).await
    }
}
