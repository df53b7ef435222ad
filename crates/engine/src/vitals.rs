//! Figures for monitoring.

use pinion_model::{
    Result,
    access::{Right, Scope},
    request::Status,
};

use crate::{
    Actor, Engine,
    db::{self, sql},
};

pub struct Vitals {
    pub statements: u64,
    pub watchers: i64,
    pub events: i64,
    pub waiting_requests: i64,
    pub pending_deliveries: i64,
    pub damaged_files: i64,
}

impl Engine {
    pub async fn vitals(&self, actor: &Actor) -> Result<Vitals> {
        actor.rights.require(Right::Read, &Scope::SERVER, "read the server's metrics")?;
        let counts = sql("SELECT (SELECT CAST(SUM(sequence) AS BIGINT) FROM chains),
            (SELECT COUNT(*) FROM projects AS p CROSS JOIN requests AS r WHERE r.project = p.name AND r.status = $1),
            (SELECT COUNT(*) FROM deliveries WHERE next_attempt IS NOT NULL), (SELECT COUNT(*) FROM damaged_files)");
        let (events, waiting_requests, pending_deliveries, damaged_files) =
            counts.bind(Status::Waiting).one(&mut *self.0.database.connection().await?).await?;
        let (statements, watchers) = (db::statements_run(), self.0.heads.watchers());
        Ok(Vitals { statements, watchers, events, waiting_requests, pending_deliveries, damaged_files })
    }
}
