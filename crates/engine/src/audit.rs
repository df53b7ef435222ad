//! The audit log: one hash chain for each project, and one for the server.

use ed25519_dalek::{Signer, SigningKey};
use pinion_model::{
    Error, FileHash, Name, Result,
    access::{Right, Scope},
    event::{EventBody, EventEntry, EventFilter, SignedEvent, chain_hash, chain_start},
    page::{Page, Paging},
};
use serde::Serialize;

use crate::{
    Actor, Engine,
    db::{Connection, Rows, json_text, sql},
    project::no_project,
    signing_key,
};

fn chain_name(project: Option<&Name>) -> &str {
    project.map_or("", |name| name)
}

pub(crate) async fn create_chain(db: &mut Connection, project: Option<&Name>) -> Result<()> {
    let insert = sql("INSERT INTO chains (name, sequence, hash) VALUES ($1, 0, $2) ON CONFLICT DO NOTHING");
    insert.bind(chain_name(project)).bind(chain_start()).execute(db).await.map(drop)
}

/// A chain's locked head, and the events that are to follow it.
pub(crate) struct Chain {
    pub project: Option<Name>,
    sequence: i64,
    hash: FileHash,
    new: Vec<(EventEntry, SignedEvent)>,
}

impl Chain {
    pub async fn lock(db: &mut Connection, project: Option<&Name>) -> Result<Self> {
        let lock = sql("UPDATE chains SET sequence = sequence WHERE name = $1 RETURNING sequence, hash");
        let (sequence, hash) =
            lock.bind(chain_name(project)).optional(db).await?.ok_or_else(|| no_project(chain_name(project)))?;
        Ok(Self { project: project.cloned(), sequence, hash, new: Vec::new() })
    }

    pub fn next_sequence(&self) -> i64 {
        self.sequence + 1
    }

    pub fn append(&mut self, event: EventBody<impl Serialize>, key: &SigningKey) -> i64 {
        let (body, previous) = (json_text(&event), self.hash);
        (self.sequence, self.hash) = (event.entry.sequence, chain_hash(previous, &body));
        let signature = hex::encode(key.sign(self.hash.as_bytes()).to_bytes());
        self.new.push((
            event.entry,
            SignedEvent { body, previous, hash: self.hash, signature, key: signing_key::public(key) },
        ));
        self.sequence
    }

    pub async fn store(self, db: &mut Connection) -> Result<()> {
        if self.new.is_empty() {
            return Ok(());
        }
        let name = chain_name(self.project.as_ref());
        for (entry, signed) in &self.new {
            sql("INSERT INTO events (chain, sequence, at, actor, action, environment, revision, summary, reason,
                                     body, previous, hash, signature, public_key)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)")
            .bind(name)
            .bind(entry.sequence)
            .bind(entry.at)
            .bind(&entry.actor)
            .bind(&entry.action)
            .bind(&entry.environment)
            .bind(entry.revision)
            .bind(&entry.summary)
            .bind(&entry.reason)
            .bind(&signed.body)
            .bind(signed.previous)
            .bind(signed.hash)
            .bind(&signed.signature)
            .bind(&signed.key)
            .execute(db)
            .await?;
        }
        let advance = sql("UPDATE chains SET sequence = $2, hash = $3 WHERE name = $1");
        advance.bind(name).bind(self.sequence).bind(self.hash).execute(db).await.map(drop)
    }
}

from_columns!(EventEntry { sequence, at, actor, action, environment, revision, summary, reason });
from_columns!(SignedEvent { body, previous, hash, signature, key });

/// The environments that the actor's view of a chain is confined to, if it is.
fn audited_environments(actor: &Actor, project: Option<&Name>) -> Result<Option<Rows>> {
    let scope = project.map_or(Scope::SERVER, Scope::project);
    let environments = project.map(|project| actor.rights.environments_with(Right::Audit, project)).unwrap_or_default();
    match actor.rights.require(Right::Audit, &scope, &format!("read the audit log of {scope}")) {
        Ok(()) => Ok(None),
        Err(refusal) if environments.is_empty() => Err(refusal),
        Err(_) => Ok(Some(Rows::keys(environments))),
    }
}

macro_rules! from_audited_events {
    () => {
        " FROM events WHERE chain = $1 AND ($2 IS NULL OR environment IN (SELECT value ->> 0 FROM json_each($2)))"
    };
}

impl Engine {
    /// A project's events or, with `None`, the server's. Newest first.
    pub async fn events(
        &self,
        actor: &Actor,
        project: Option<&Name>,
        filter: &EventFilter,
        paging: &Paging,
    ) -> Result<Page<EventEntry>> {
        let environments = audited_environments(actor, project)?;
        let mut db = self.0.database.connection().await?;
        let known =
            sql("SELECT name FROM chains WHERE name = $1").bind(chain_name(project)).optional::<String>(&mut db);
        known.await?.ok_or_else(|| no_project(chain_name(project)))?;
        let events: Vec<EventEntry> = sql(concat!(
            "SELECT sequence, at, actor, action, environment, revision, summary, reason",
            from_audited_events!(),
            " AND ($3 IS NULL OR environment = $3) AND ($4 IS NULL OR actor = $4)
              AND sequence < $5 ORDER BY sequence DESC LIMIT $6"
        ))
        .bind(chain_name(project))
        .bind(environments)
        .bind(&filter.environment)
        .bind(&filter.actor)
        .bind(paging.below()?)
        .bind(paging.rows_to_fetch())
        .all(&mut db)
        .await?;
        Ok(paging.page(events, |event| event.sequence))
    }

    pub async fn event(&self, actor: &Actor, project: Option<&Name>, sequence: i64) -> Result<SignedEvent> {
        let event = sql(concat!(
            "SELECT body, previous, hash, signature, public_key",
            from_audited_events!(),
            " AND sequence = $3"
        ))
        .bind(chain_name(project))
        .bind(audited_environments(actor, project)?)
        .bind(sequence);
        let event = event.optional(&mut *self.0.database.connection().await?).await?;
        event.ok_or_else(|| Error::not_found(format!("There is no event {sequence}.")).remedy("List the events first."))
    }
}
