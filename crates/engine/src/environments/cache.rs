//! The newest revision of each environment, kept in memory.
//! A revision never changes, and every operation reads the current number from the database, so this cannot be stale.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bytes::Bytes;
use pinion_model::{
    FileHash,
    environment::{Environment, EnvironmentSummary},
};

use crate::db::json_text;

/// Some 50 MB.
const MAX_PINS: usize = 100_000;

/// An environment's JSON, and the hash of that.
pub struct Current {
    pub json: Bytes,
    pub hash: FileHash,
}

struct Kept {
    environment: Arc<Environment>,
    as_json: Option<Arc<Current>>,
}

/// By the environment's id.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<String, Kept>>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Kept>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, summary: &EnvironmentSummary) -> Option<Arc<Environment>> {
        self.lock().get(&summary.id).map(|it| &it.environment).filter(|it| it.summary == *summary).cloned()
    }

    pub fn as_json(&self, environment: &Arc<Environment>) -> Arc<Current> {
        let (id, is_it) = (&environment.summary.id, |kept: &Kept| Arc::ptr_eq(&kept.environment, environment));
        if let Some(known) = self.lock().get(id).filter(|it| is_it(it)).and_then(|it| it.as_json.clone()) {
            return known;
        }
        let json = Bytes::from(json_text(environment));
        let current = Arc::new(Current { hash: FileHash::of(&json), json });
        if let Some(kept) = self.lock().get_mut(id).filter(|it| is_it(it)) {
            kept.as_json = Some(current.clone());
        }
        current
    }

    /// Only for revisions that have been committed.
    pub fn keep<'a>(&self, environments: impl IntoIterator<Item = &'a Arc<Environment>>) {
        let mut kept = self.lock();
        kept.extend(
            environments.into_iter().map(|it| (it.summary.id.clone(), Kept { environment: it.clone(), as_json: None })),
        );
        if kept.values().map(|it| it.environment.pins.len()).sum::<usize>() > MAX_PINS {
            kept.clear();
        }
    }
}
