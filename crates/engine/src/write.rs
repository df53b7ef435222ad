//! One durable transaction, with its audit events and its idempotency key.

use pinion_model::{Code, Error, FileHash, Name, Result, Time, event::EventEntry, time::DAY};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Actor, Engine,
    audit::{About, Chain},
    db::{self, Json, Transaction, json_text, sql},
    project::{ProjectView, require_member},
};

const ANSWERS_KEPT_FOR: i64 = DAY;

/// Dropping it before [`Write::commit`] undoes everything.
pub(crate) struct Write {
    pub engine: Engine,
    pub db: Transaction,
    /// With the rights that they have now, under the lock.
    pub actor: Actor,
    pub now: Time,
    pub chain: Chain,
    /// Present if the answer is to be kept for an idempotency key.
    request_hash: Option<FileHash>,
}

impl Engine {
    /// Runs `operation` under the lock of a project or, with `None`, of the server.
    /// A refusal is recorded.
    /// If the actor's idempotency key has been used for this `request` before, answers as it did then.
    pub(crate) async fn write<T, F>(
        &self,
        actor: &Actor,
        project: Option<&Name>,
        request: impl Serialize,
        operation: impl FnOnce(Write) -> F,
    ) -> Result<T>
    where
        T: DeserializeOwned,
        F: Future<Output = Result<T>>,
    {
        let attempt = async {
            project.iter().try_for_each(|project| require_member(actor, project))?;
            let mut write = self.write_as(actor.clone(), project).await?;
            write.actor.reload(&mut write.db, write.now).await?;
            if let Some(key) = &actor.idempotency_key {
                let request_hash = FileHash::of(json_text(&(project, request)).as_bytes());
                sql("DELETE FROM answers WHERE expires_at <= $1").bind(write.now).execute(&mut write.db).await?;
                let earlier: Option<(FileHash, String)> =
                    sql("SELECT request_hash, answer FROM answers WHERE user_name = $1 AND idempotency_key = $2")
                        .bind(&actor.name)
                        .bind(key)
                        .optional(&mut write.db)
                        .await?;
                match earlier {
                    None => write.request_hash = Some(request_hash),
                    Some((hash, answer)) if hash == request_hash => {
                        return serde_json::from_str(&answer).map_err(Error::internal);
                    }
                    Some(_) => {
                        return Err(Error::new(Code::KeyReused, "This Idempotency-Key was used for another request.")
                            .remedy("Give each request a key of its own."));
                    }
                }
            }
            operation(write).await
        };
        let outcome = attempt.await;
        self.noting_refusal(actor, project, outcome).await
    }

    /// For the few writes that happen before anyone is signed in.
    pub(crate) async fn write_as(&self, actor: Actor, project: Option<&Name>) -> Result<Write> {
        self.write_in(self.0.database.transaction().await?, actor, project).await
    }

    pub(crate) async fn write_in(&self, mut db: Transaction, actor: Actor, project: Option<&Name>) -> Result<Write> {
        let chain = Chain::lock(self, &mut db, project).await?;
        Ok(Write { engine: self.clone(), db, actor, now: self.now(), chain, request_hash: None })
    }
}

impl Write {
    pub async fn project(&mut self, name: &Name) -> Result<ProjectView> {
        ProjectView::load(&self.engine, &mut self.db, &self.actor, name).await
    }

    /// Adds an event, and answers its sequence number.
    pub fn record(&mut self, action: &str, summary: String, details: impl Serialize) -> i64 {
        let entry = self.entry(action, summary);
        self.record_entry(entry, details)
    }

    /// The next event's entry, for the caller to complete.
    pub fn entry(&self, action: &str, summary: String) -> EventEntry {
        let (sequence, actor) = (self.chain.next_sequence(), self.actor.name.clone());
        EventEntry {
            sequence,
            at: self.now,
            actor,
            action: action.into(),
            summary,
            environment: None,
            revision: None,
            request: None,
            exception: None,
            reason: None,
        }
    }

    pub fn record_entry(&mut self, entry: EventEntry, details: impl Serialize) -> i64 {
        self.record_about(entry, About::default(), details)
    }

    pub fn record_about(&mut self, entry: EventEntry, about: About, details: impl Serialize) -> i64 {
        self.chain.append(entry, self.actor.token_id.clone(), about, details)
    }

    /// Goes on in a project's chain. Locks are only ever taken in this order: the server's, then a project's.
    pub async fn continue_in(&mut self, project: &Name) -> Result<()> {
        let next = Chain::lock(&self.engine, &mut self.db, Some(project)).await?;
        std::mem::replace(&mut self.chain, next).store(&mut self.db).await
    }

    pub async fn commit<T: Serialize>(mut self, answer: T) -> Result<T> {
        self.chain.store(&mut self.db).await?;
        if let Some(request_hash) = self.request_hash {
            sql("INSERT INTO answers (user_name, idempotency_key, request_hash, expires_at, answer) VALUES ($1, $2, $3, $4, $5)")
                .bind(&self.actor.name)
                .bind(&self.actor.idempotency_key)
                .bind(request_hash)
                .bind(self.now.plus(ANSWERS_KEPT_FOR))
                .bind(Json(&answer))
                .execute(&mut self.db)
                .await?;
        }
        let committed = db::commit(self.db).await;
        self.engine.0.writes.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        committed.map(|()| answer)
    }
}
