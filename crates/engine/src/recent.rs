//! Answers that are asked for thousands of times a second, remembered until this process writes.
//!
//! Only with SQLite, where the only other writers are `pinion admin` commands, which show within [`KEPT_FOR`].
//! Replicas on PostgreSQL always ask the database. A write never goes by what is remembered.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use pinion_model::Result;

use crate::Engine;

const KEPT_FOR: Duration = Duration::from_millis(250);

pub(crate) struct Recent<K, V>(Mutex<Known<K, V>>);

struct Known<K, V> {
    since: Instant,
    writes: u64,
    answers: HashMap<K, V>,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Known { since: Instant::now(), writes: 0, answers: HashMap::new() }))
    }
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    /// A failure is not remembered.
    pub async fn get(&self, engine: &Engine, key: K, load: impl Future<Output = Result<V>>) -> Result<V> {
        if !engine.0.database.is_sqlite() {
            return load.await;
        }
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let since = {
            let (mut known, writes) = (lock(), engine.0.writes.load(Ordering::SeqCst));
            if known.writes != writes || known.since.elapsed() > KEPT_FOR {
                *known = Known { since: Instant::now(), writes, answers: HashMap::new() };
            }
            if let Some(answer) = known.answers.get(&key) {
                return Ok(answer.clone());
            }
            known.since
        };
        let (answer, mut known) = (load.await?, lock());
        // Otherwise a write came between, which the answer may not show.
        if known.since == since {
            known.answers.insert(key, answer.clone());
        }
        Ok(answer)
    }
}
