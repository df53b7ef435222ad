//! The audit log: one hash chain for each project, and one for the server.

/// The columns of an [`EventEntry`], from the table `e`.
macro_rules! entry_columns {
    () => {
        " e.sequence, e.at, e.actor, e.action, e.environment, e.revision, e.request, e.exception, e.summary, e.reason "
    };
}

mod chain;
mod evidence;
mod export;
mod refusals;
mod selection;

use pinion_model::{
    Error, Name, Result,
    event::{EventBody, EventEntry, EventFilter, SignedEvent},
    page::{Page, Paging},
};
use serde::de::DeserializeOwned;

pub use self::export::Export;
pub(crate) use self::{
    chain::{About, Chain, create_chain},
    refusals::Refusals,
    selection::{Selection, Tag},
};
use crate::{
    Actor, Engine,
    db::{Connection, Json, Rows, sql},
};

from_columns!(EventEntry { sequence, at, actor, action, environment, revision, request, exception, summary, reason });
from_columns!(SignedEvent { body, previous, hash, signature, key });

fn chain_name(project: Option<&Name>) -> &str {
    project.map_or("", |name| name)
}

/// These events as they were signed, oldest first. The caller has checked the right to them.
pub(crate) async fn bodies<Details: DeserializeOwned>(
    db: &mut Connection,
    project: Option<&Name>,
    sequences: &[i64],
) -> Result<Vec<EventBody<Details>>> {
    let bodies = sql("SELECT e.body FROM jsonb_each($2) CROSS JOIN events AS e
        WHERE e.chain = $1 AND e.sequence = CAST(value ->> 0 AS BIGINT) ORDER BY e.sequence");
    let bodies: Vec<Json<_>> = bodies.bind(chain_name(project)).bind(Rows::keys(sequences)).all(db).await?;
    Ok(bodies.into_iter().map(|Json(body)| body).collect())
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
        let mut db = self.0.database.snapshot().await?;
        let selection =
            Selection::audited(&mut db, actor, project, filter).await?.within(1, paging.below()?.saturating_sub(1));
        Ok(paging.page(selection.newest(&mut db, paging.rows_to_fetch()).await?, |event| event.sequence))
    }

    pub async fn event(&self, actor: &Actor, project: Option<&Name>, sequence: i64) -> Result<SignedEvent> {
        let mut db = self.0.database.snapshot().await?;
        let selection = Selection::audited(&mut db, actor, project, &EventFilter::default()).await?;
        if selection.within(sequence, sequence).sequences(&mut db).await?.is_empty() {
            return Err(Error::not_found(format!("There is no event {sequence}.")).remedy("List the events first."));
        }
        let event =
            sql("SELECT body, previous, hash, signature, public_key FROM events WHERE chain = $1 AND sequence = $2");
        event.bind(chain_name(project)).bind(sequence).one(&mut db).await
    }
}
