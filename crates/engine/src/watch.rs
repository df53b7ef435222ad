//! Following a project's changes as they happen, whichever process makes them.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use pinion_model::{
    Name, Result,
    access::{Right, Scope},
    environment::EnvironmentSummary,
    event::EventEntry,
};
use tokio::sync::watch;

use crate::{
    Actor, Engine,
    db::sql,
    project::{ProjectView, require_member},
};

/// The database is asked this often, however many are watching. So a change is sent within twice this.
const LOOK_EVERY: Duration = Duration::from_millis(150);
const BATCH: i64 = 500;
/// Beside changes. The rest of the log is for auditors.
const ALSO_SENT: [&str; 4] = ["request.", "check.", "block.", "exception."];

/// The newest event of each project, as last looked up.
#[derive(Default)]
pub(crate) struct Heads {
    known: tokio::sync::Mutex<Option<(Instant, HashMap<String, i64>)>>,
    /// Present while anyone watches. One task then looks, and a watcher wakes only for news.
    news: Mutex<Option<watch::Sender<HashMap<String, i64>>>>,
    /// Watchers who keep up all want the same one next.
    last_batch: tokio::sync::Mutex<Option<Arc<Batch>>>,
    stopping: AtomicBool,
}

impl Heads {
    fn news(&self) -> MutexGuard<'_, Option<watch::Sender<HashMap<String, i64>>>> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watchers(&self) -> i64 {
        self.news().as_ref().map_or(0, |it| it.receiver_count() as i64)
    }
}

/// The events of a project that follow `after`, and its environments as they were then.
struct Batch {
    project: Name,
    after: i64,
    events: Vec<EventEntry>,
    environments: Vec<EnvironmentSummary>,
}

struct Watch {
    engine: Engine,
    actor: Actor,
    project: Name,
    after: i64,
    heads: watch::Receiver<HashMap<String, i64>>,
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
            heads: self.subscribe(),
        };
        Ok(stream::try_unfold(watch, Watch::next).map_ok(|events| stream::iter(events).map(Ok)).try_flatten().boxed())
    }

    fn subscribe(&self) -> watch::Receiver<HashMap<String, i64>> {
        let start = || {
            tokio::spawn(self.clone().look_for_news());
            watch::Sender::default()
        };
        self.0.heads.news().get_or_insert_with(start).subscribe()
    }

    /// While the database is away there is no news, and watchers keep waiting.
    async fn look_for_news(self) {
        loop {
            let found = self.with_heads(HashMap::clone).await;
            {
                let mut news = self.0.heads.news();
                news.take_if(|it| it.is_closed() || self.0.heads.stopping.load(Ordering::Relaxed));
                let Some(news) = &*news else { return };
                if let Ok(found) = found {
                    news.send_if_modified(|known| std::mem::replace(known, found) != *known);
                }
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    async fn batch(&self, project: &Name, after: i64) -> Result<Arc<Batch>> {
        let mut last = self.0.heads.last_batch.lock().await;
        if let Some(batch) =
            last.as_ref().filter(|it| (&it.project, it.after) == (project, after) && !it.events.is_empty())
        {
            return Ok(batch.clone());
        }
        let (mut db, view) = self.read(&Actor::automation(), project).await?;
        let events = sql(concat!(
            "SELECT",
            entry_columns!(),
            "FROM events AS e WHERE chain = $1 AND sequence > $2 ORDER BY sequence LIMIT $3"
        ));
        let events = events.bind(project).bind(after).bind(BATCH).all(&mut db).await?;
        Ok(last
            .insert(Arc::new(Batch { project: project.clone(), after, events, environments: view.environments }))
            .clone())
    }

    /// Ends every watch, so that a server can stop.
    pub fn stop_watching(&self) {
        self.0.heads.stopping.store(true, Ordering::Relaxed);
    }
}

impl Watch {
    async fn next(mut self) -> Result<Option<(Vec<EventEntry>, Self)>> {
        if self.heads.wait_for(|heads| heads.get(&*self.project).is_some_and(|head| *head > self.after)).await.is_err()
        {
            return Ok(None);
        }
        let batch = self.engine.batch(&self.project, self.after).await?;
        self.actor.reload(&mut *self.engine.0.database.connection().await?, self.engine.now()).await?;
        require_member(&self.actor, &self.project)?;
        let (engine, name, rights) = (self.engine.clone(), self.project.clone(), self.actor.rights.clone());
        let project = ProjectView { engine, name, rights, environments: batch.environments.clone() };
        let mut events = batch.events.clone();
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
