//! A refused write leaves an event too, in a transaction of its own.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
};

use pinion_model::{
    Code, Error, Name, Result, Time, access::Right, event::EventEntry, plan::summarize_wish, time::MINUTE,
    words::shorten,
};
use serde_json::json;

use super::About;
use crate::{Actor, Engine};

/// For one account. Events are never deleted, so a script in a loop must not fill the disk with them.
const MAX_A_MINUTE: usize = 30;

/// The minute, and what has been recorded in it for each account.
#[derive(Default)]
pub(crate) struct Refusals(Mutex<(i64, HashMap<Name, HashSet<String>>)>);

impl Refusals {
    fn is_news(&self, actor: &Name, summary: &str, now: Time) -> bool {
        let (mut recent, minute) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), now.millis() / MINUTE);
        if recent.0 != minute {
            *recent = (minute, HashMap::new());
        }
        let theirs = recent.1.entry(actor.clone()).or_default();
        theirs.len() < MAX_A_MINUTE && theirs.insert(summary.into())
    }
}

impl Engine {
    /// Passes an outcome on, having recorded it if it is a refusal. The caller must hold no transaction.
    pub(crate) async fn noting_refusal<T>(
        &self,
        actor: &Actor,
        project: Option<&Name>,
        outcome: Result<T>,
    ) -> Result<T> {
        let error = match outcome {
            Err(error) if error.code.is_refusal() && error.code != Code::Unauthenticated => error,
            outcome => return outcome,
        };
        if let Err(failure) = self.record_refusal(actor, project, &error).await {
            tracing::error!("a refusal was not recorded: {failure}");
        }
        Err(error)
    }

    async fn record_refusal(&self, actor: &Actor, project: Option<&Name>, error: &Error) -> Result<()> {
        let wish = error.plan.as_deref().map(|plan| format!(" {}.", summarize_wish(plan))).unwrap_or_default();
        let summary = shorten(&format!("Refused:{wish} {}", error.detail), 500);
        if !self.0.refusals.is_news(&actor.name, &summary, self.now()) {
            return Ok(());
        }
        // What a stranger tries goes into the server's log, as the project may not even exist.
        let chain = project.filter(|project| actor.rights.allow_within(Right::Read, project));
        let mut write = match self.write_as(actor.clone(), chain).await {
            Err(error) if error.code == Code::NotFound => self.write_as(actor.clone(), None).await?,
            write => write?,
        };
        let entry = EventEntry {
            environment: error.environment.clone().filter(|_| chain.is_some()),
            reason: error.plan.as_ref().and_then(|plan| plan.reason.clone()),
            ..write.entry("refusal", summary)
        };
        let about = error.plan.as_deref().map(About::plan).unwrap_or_default();
        write.record_about(entry, about, json!({ "code": error.code, "detail": error.detail }));
        write.commit(()).await
    }
}
