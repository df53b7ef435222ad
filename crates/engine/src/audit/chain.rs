//! Appending to a chain.

use std::collections::BTreeSet;

use ed25519_dalek::SigningKey;
use pinion_model::{
    FileHash, Name, Result,
    event::{EventBody, EventEntry, SignedEvent, canonical, chain_hash, chain_start},
};
use serde::Serialize;
use serde_json::json;

use super::{Tag, chain_name};
use crate::{
    Engine,
    db::{Connection, Rows, sql},
    project::no_project,
    secret, signing_key,
};

pub(crate) async fn create_chain(db: &mut Connection, project: Option<&Name>, public_key: &str) -> Result<()> {
    let insert =
        sql("INSERT INTO chains (name, sequence, hash, public_key) VALUES ($1, 0, $2, $3) ON CONFLICT DO NOTHING");
    insert.bind(chain_name(project)).bind(chain_start()).bind(public_key).execute(db).await.map(drop)
}

/// What an event can be found by, beyond what its entry says.
#[derive(Default)]
pub(crate) struct About {
    pub environments: Vec<Name>,
    pub artifacts: BTreeSet<Name>,
    pub changes_gates: bool,
}

impl About {
    pub fn plan(plan: &pinion_model::plan::Plan) -> Self {
        let (environments, artifacts) =
            (plan.environments().into_iter().cloned(), plan.pins().map(|(_, pin)| pin.artifact.clone()));
        Self { environments: environments.collect(), artifacts: artifacts.collect(), changes_gates: false }
    }

    fn tags(&self, entry: &EventEntry) -> BTreeSet<String> {
        let family = entry.action.split('.').next().unwrap_or_default();
        let actions = [
            Some(&*entry.action),
            Some(family),
            entry.exception.map(|_| "exception"),
            self.changes_gates.then_some("gate"),
        ];
        let tags = ([Tag::Any, Tag::Actor(&entry.actor)].into_iter())
            .chain(actions.into_iter().flatten().map(Tag::Action))
            .chain(entry.environment.iter().chain(&self.environments).map(Tag::Environment))
            .chain(self.artifacts.iter().map(Tag::Artifact))
            .chain(entry.request.map(Tag::Request));
        tags.map(Tag::text).collect()
    }
}

/// A chain's locked head, and the events that are to follow it.
pub(crate) struct Chain {
    project: Option<Name>,
    server: String,
    sequence: i64,
    hash: FileHash,
    /// Signs the next event.
    pub key: SigningKey,
    salt: [u8; 32],
    new: Vec<(EventEntry, FileHash, SignedEvent)>,
    tags: Vec<(String, i64)>,
}

impl Chain {
    pub async fn lock(engine: &Engine, db: &mut Connection, project: Option<&Name>) -> Result<Self> {
        let lock = sql("UPDATE chains SET sequence = sequence WHERE name = $1 RETURNING sequence, hash, public_key");
        let (sequence, hash, public_key): (_, _, String) =
            lock.bind(chain_name(project)).optional(db).await?.ok_or_else(|| no_project(chain_name(project)))?;
        let (server, key) = (engine.0.server_id.clone(), engine.0.keys.for_request(&public_key)?);
        let (project, salt) = (project.cloned(), secret::random()?);
        Ok(Self { project, server, sequence, hash, key, salt, new: Vec::new(), tags: Vec::new() })
    }

    pub fn next_sequence(&self) -> i64 {
        self.sequence + 1
    }

    pub fn append(&mut self, entry: EventEntry, token: Option<String>, about: About, details: impl Serialize) -> i64 {
        debug_assert!(
            pinion_model::event::check_action(&entry.action).is_ok(),
            "{} cannot be filtered for",
            entry.action
        );
        self.tags.extend(about.tags(&entry).into_iter().map(|tag| (tag, entry.sequence)));
        let salt = blake3::keyed_hash(&self.salt, &entry.sequence.to_be_bytes()).to_hex()[..32].to_owned();
        let (server, project, artifacts) =
            (self.server.clone(), self.project.clone(), about.artifacts.into_iter().collect());
        let event = EventBody { server, project, entry, token, salt, artifacts, details };
        let (body, previous) = (canonical(json!(event)), self.hash);
        let body_hash = FileHash::of(body.as_bytes());
        (self.sequence, self.hash) = (event.entry.sequence, chain_hash(previous, body_hash));
        let (signature, key) = (signing_key::sign(&self.key, self.hash), signing_key::public(&self.key));
        self.new.push((event.entry, body_hash, SignedEvent { body, previous, hash: self.hash, signature, key }));
        self.sequence
    }

    pub async fn store(self, db: &mut Connection) -> Result<()> {
        if self.new.is_empty() {
            return Ok(());
        }
        let name = chain_name(self.project.as_ref());
        for (entry, body_hash, signed) in &self.new {
            sql("INSERT INTO events (chain, sequence, at, actor, action, environment, revision, request, exception,
                    summary, reason, previous, body_hash, hash, signature, public_key, body)
                VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)")
            .bind(name)
            .bind(entry.sequence)
            .bind(entry.at)
            .bind(&entry.actor)
            .bind(&entry.action)
            .bind(&entry.environment)
            .bind(entry.revision)
            .bind(entry.request)
            .bind(entry.exception)
            .bind(&entry.summary)
            .bind(&entry.reason)
            .bind(signed.previous)
            .bind(body_hash)
            .bind(signed.hash)
            .bind(&signed.signature)
            .bind(&signed.key)
            .bind(&signed.body)
            .execute(db)
            .await?;
        }
        let tag = sql("INSERT INTO event_tags (chain, tag, sequence)
            SELECT $1, value ->> 0, CAST(value ->> 1 AS BIGINT) FROM jsonb_each($2)");
        tag.bind(name).bind(Rows::of(self.tags)).execute(db).await?;
        let advance = sql("UPDATE chains SET sequence = $2, hash = $3, public_key = $4 WHERE name = $1");
        advance
            .bind(name)
            .bind(self.sequence)
            .bind(self.hash)
            .bind(signing_key::public(&self.key))
            .execute(db)
            .await
            .map(drop)
    }
}
