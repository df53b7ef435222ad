//! What the server does by itself. All its state is in the database, so it survives a restart and runs on any replica.

mod follow;

use std::{collections::HashMap, time::Duration};

use pinion_model::{
    Name, Result, Time,
    time::{MINUTE, SECOND},
};

use crate::{Actor, Engine, requests};

const TICK: Duration = Duration::from_millis(200);
/// For what no event of the project announces, such as a role revoked on the server.
const LOOK_AT_LEAST_EVERY: i64 = MINUTE;
const RETRY_AFTER: i64 = 5 * SECOND;

impl Engine {
    /// Never ends. A project is looked at when it has a new event, and when a time has come that something waits for.
    pub async fn automate(self) {
        let mut seen = HashMap::<Name, (i64, Time)>::new();
        loop {
            tokio::time::sleep(TICK).await;
            let heads = self.with_heads(|heads| {
                Vec::from_iter(heads.iter().filter_map(|(name, head)| Some((name.parse().ok()?, *head))))
            });
            for (project, head) in heads.await.unwrap_or_default() {
                if seen.get(&project).is_some_and(|(seen, due)| *seen == head && self.now() < *due) {
                    continue;
                }
                let due = self.run_due(&project).await.unwrap_or_else(|error| {
                    tracing::error!("automation in {project}: {error}");
                    self.now().plus(RETRY_AFTER)
                });
                seen.insert(project, (head, due));
            }
            // A failure has been logged, and a write that finds the log long checkpoints by itself.
            let _ = self.0.database.checkpoint().await;
            if let Err(error) = self.start_deliveries().await {
                tracing::error!("webhooks: {error}");
                tokio::time::sleep(Duration::from_millis(RETRY_AFTER as u64)).await;
            }
        }
    }

    /// Applies or ends the requests that are due, lets environments follow, and queues notifications.
    /// Answers when to do so again, if nothing happens meanwhile.
    pub async fn run_due(&self, project: &Name) -> Result<Time> {
        let (mut db, view) = self.read(&Actor::automation(), project).await?;
        let waiting = requests::waiting(&mut db, &view).await?;
        drop(db);
        // One that fails must not keep the others from their turn.
        let mut turns = Vec::new();
        for (request, _) in waiting.iter().rev() {
            turns.push(self.advance(project, request.id).await);
        }
        for environment in view.environments.iter().filter(|it| it.settings.follow) {
            turns.push(self.follow(project, &environment.name).await);
        }
        self.queue_deliveries(project).await?;
        let turns = turns.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(turns.into_iter().flatten().fold(self.now().plus(LOOK_AT_LEAST_EVERY), Time::min))
    }
}
