//! Blocks: versions that no plan may pin.

use std::collections::{BTreeMap, BTreeSet};

use pinion_model::{
    Digest, Error, Name, Result,
    access::{Right, Scope},
    check::{Block, NewBlock},
    event::EventEntry,
    reference::Reference,
    version::Resolved,
    words::prose,
};
use serde_json::json;

use crate::{
    Actor, Engine,
    artifacts::resolve,
    audit::About,
    db::{Connection, Query, Rows, sql},
    write::Write,
};

from_columns!(Block { artifact, digest, actor, at, reason });

macro_rules! select_blocks {
    ($($rest:tt)+) => { concat!("SELECT b.artifact, b.digest, b.actor, b.at, b.reason ", $($rest)+) };
}

type Blocks = BTreeMap<(Name, Digest), Block>;

async fn by_version(db: &mut Connection, query: Query) -> Result<Blocks> {
    Ok(query.all(db).await?.into_iter().map(|it: Block| ((it.artifact.clone(), it.digest), it)).collect())
}

pub(crate) async fn of(db: &mut Connection, project: &Name, versions: &BTreeSet<(&Name, Digest)>) -> Result<Blocks> {
    let blocks = sql(select_blocks!(
        "FROM jsonb_each($2) CROSS JOIN blocks AS b
        WHERE b.project = $1 AND b.artifact = value ->> 0 AND b.digest = value ->> 1"
    ));
    by_version(db, blocks.bind(project).bind(Rows::of(versions))).await
}

pub(crate) async fn still_pinned(db: &mut Connection, project: &Name) -> Result<Blocks> {
    let blocks = sql(select_blocks!(
        "FROM blocks AS b WHERE b.project = $1 AND EXISTS (
        SELECT 1 FROM environments AS e CROSS JOIN pins AS n WHERE e.project = $1
            AND n.project = $1 AND n.environment = e.name AND n.artifact = b.artifact AND n.digest = b.digest)"
    ));
    by_version(db, blocks.bind(project)).await
}

/// The version, and its block if it has one. A block binds every environment, so it takes a manager of the project.
async fn find(write: &mut Write, project: &Name, reference: &Reference) -> Result<(Resolved, Option<Block>)> {
    write.actor.rights.require(Right::Release, &Scope::project(project), "block or unblock versions")?;
    let view = write.project(project).await?;
    let version = resolve(&mut write.db, &view, reference).await?;
    let block =
        of(&mut write.db, project, &[(&version.artifact, version.push.digest)].into()).await?.into_values().next();
    Ok((version, block))
}

fn record(write: &mut Write, action: &str, done: &str, block: &Block, reason: Option<String>) {
    let entry =
        EventEntry { reason, ..write.entry(action, format!("{done} {} {}", block.artifact, block.digest.short())) };
    let about = About { artifacts: [block.artifact.clone()].into(), ..About::default() };
    write.record_about(entry, about, json!({ "artifact": block.artifact, "digest": block.digest }));
}

impl Engine {
    /// Newest first.
    pub async fn blocks(&self, actor: &Actor, project: &Name) -> Result<Vec<Block>> {
        let (mut db, project) = self.read(actor, project).await?;
        let blocks = select_blocks!(
            "FROM blocks AS b WHERE b.project = $1 AND",
            is_readable!(version "b"),
            "ORDER BY b.at DESC"
        );
        project.readable(blocks).all(&mut db).await
    }

    /// A version that is blocked already keeps its first reason.
    pub async fn block(&self, actor: &Actor, project: &Name, new: &NewBlock) -> Result<Block> {
        self.write(actor, Some(project), ("block", new), |mut write| async move {
            let (Resolved { artifact, push, .. }, earlier) = find(&mut write, project, &new.reference).await?;
            let reason = prose("reason", Some(&new.reason))?;
            let reason = reason.ok_or_else(|| {
                Error::invalid("A block needs a reason.").remedy("Say what is wrong with the version.")
            })?;
            if let Some(earlier) = earlier {
                return Ok(earlier);
            }
            let block = Block { artifact, digest: push.digest, actor: actor.name.clone(), at: write.now, reason };
            sql("INSERT INTO blocks (project, artifact, digest, actor, at, reason) VALUES ($1, $2, $3, $4, $5, $6)")
                .bind(project)
                .bind(&block.artifact)
                .bind(block.digest)
                .bind(&block.actor)
                .bind(block.at)
                .bind(&block.reason)
                .execute(&mut write.db)
                .await?;
            record(&mut write, "block.add", "Blocked", &block, Some(block.reason.clone()));
            write.commit(block).await
        })
        .await
    }

    pub async fn unblock(
        &self,
        actor: &Actor,
        project: &Name,
        reference: &Reference,
        reason: Option<&str>,
    ) -> Result<Block> {
        self.write(actor, Some(project), ("unblock", reference), |mut write| async move {
            let block = find(&mut write, project, reference).await?.1;
            let block = block.ok_or_else(|| {
                Error::not_found(format!("{reference} is not blocked.")).remedy("See `pinion blocks`.")
            })?;
            let delete = sql("DELETE FROM blocks WHERE project = $1 AND artifact = $2 AND digest = $3");
            delete.bind(project).bind(&block.artifact).bind(block.digest).execute(&mut write.db).await?;
            record(&mut write, "block.remove", "Unblocked", &block, prose("reason", reason)?);
            write.commit(block).await
        })
        .await
    }
}
