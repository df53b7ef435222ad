//! The newest revision of each environment, kept in memory.
//! A revision never changes, and every operation reads the current number from the database, so this cannot be stale.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use pinion_model::environment::{Environment, EnvironmentSummary};

/// Some 50 MB.
const MAX_PINS: usize = 100_000;

/// By the environment's id.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<String, Arc<Environment>>>);

impl Cache {
    pub fn get(&self, summary: &EnvironmentSummary) -> Option<Arc<Environment>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&summary.id)
            .filter(|it| it.summary == *summary)
            .cloned()
    }

    /// Only for revisions that have been committed.
    pub fn keep<'a>(&self, environments: impl IntoIterator<Item = &'a Arc<Environment>>) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend(environments.into_iter().map(|it| (it.summary.id.clone(), it.clone())));
        if kept.values().map(|it| it.pins.len()).sum::<usize>() > MAX_PINS {
            kept.clear();
        }
    }
}
