//! Following a project's changes as they happen, whichever process makes them.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use pinion_model::{
    Name, Result,
    access::{Right, Scope},
    event::EventEntry,
};

use crate::{Actor, Engine, db::sql};

/// The database is asked this often, however many are watching. So a change is sent within twice this.
const LOOK_EVERY: Duration = Duration::from_millis(150);
const BATCH: i64 = 500;
/// Beside changes. The rest of the log is for auditors.
const ALSO_SENT: [&str; 4] = ["request.", "check.", "block.", "exception."];

/// The newest event of each project, as last looked up.
#[derive(Default)]
pub(crate) struct Heads {
    known: tokio::sync::Mutex<Option<(Instant, HashMap<String, i64>)>>,
    stopping: AtomicBool,
}

struct Watch {
    engine: Engine,
    actor: Actor,
    project: Name,
    after: i64,
}

impl Engine {
    /// The sequence number of a recent event. All that is read afterwards is at least as new.
    pub async fn recent_event(&self, project: &str) -> Result<i64> {
        self.with_heads(|heads| heads.get(project).copied().unwrap_or(0)).await
    }

    pub(crate) async fn with_heads<T>(&self, look: impl FnOnce(&HashMap<String, i64>) -> T) -> Result<T> {
        let mut known = self.0.heads.known.lock().await;
        if known.as_ref().is_none_or(|(at, _)| at.elapsed() >= LOOK_EVERY) {
            let heads = sql("SELECT name, sequence FROM chains").all(&mut *self.0.database.connection().await?).await?;
            *known = Some((Instant::now(), heads.into_iter().collect()));
        }
        Ok(look(known.as_ref().map_or(&HashMap::new(), |(_, heads)| heads)))
    }

    /// The changes, requests, checks and blocks that the actor may see, after the event `after` or from now on.
    /// It ends in an error if the actor loses the right to them.
    pub async fn watch(
        &self,
        actor: &Actor,
        project: &Name,
        after: Option<i64>,
    ) -> Result<BoxStream<'static, Result<EventEntry>>> {
        let (mut db, _) = self.read(actor, project).await?;
        let newest: i64 = sql("SELECT sequence FROM chains WHERE name = $1").bind(project).one(&mut db).await?;
        let watch = Watch {
            engine: self.clone(),
            actor: actor.clone(),
            project: project.clone(),
            after: after.unwrap_or(newest).min(newest),
        };
        Ok(stream::try_unfold(watch, Watch::next).map_ok(|events| stream::iter(events).map(Ok)).try_flatten().boxed())
    }

    /// Ends every watch, so that a server can stop.
    pub fn stop_watching(&self) {
        self.0.heads.stopping.store(true, Ordering::Relaxed);
    }
}

impl Watch {
    async fn next(mut self) -> Result<Option<(Vec<EventEntry>, Self)>> {
        while self.engine.recent_event(&self.project).await? <= self.after {
            if self.engine.0.heads.stopping.load(Ordering::Relaxed) {
                return Ok(None);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        self.actor.reload(&mut *self.engine.0.database.connection().await?, self.engine.now()).await?;
        let (mut db, project) = self.engine.read(&self.actor, &self.project).await?;
        let events = sql(concat!(
            "SELECT",
            entry_columns!(),
            "FROM events AS e WHERE chain = $1 AND sequence > $2 ORDER BY sequence LIMIT $3"
        ));
        let mut events: Vec<EventEntry> = events.bind(&self.project).bind(self.after).bind(BATCH).all(&mut db).await?;
        self.after = events.last().map_or(self.after, |event| event.sequence);
        events.retain_mut(|event| {
            if event.revision.is_none() {
                let scope = Scope { project: Some(project.name.clone()), environment: event.environment.clone() };
                return ALSO_SENT.iter().any(|family| event.action.starts_with(family))
                    && project.rights.allow(Right::Read, &scope);
            }
            let Some(environment) = &event.environment else { return false };
            if project.allows(Right::Read, environment) {
                return true;
            }
            // Who sees only an upstream's present pins learns that they have moved, and nothing of its past.
            (event.summary, event.reason) = (format!("{environment} changed"), None);
            project.sees_pins_of(environment) && project.find(environment).map(|it| it.revision) == event.revision
        });
        Ok(Some((events, self)))
    }
}
