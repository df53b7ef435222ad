//! Requests in the database.

use pinion_model::{
    Error, Name, Result,
    access::Right,
    event::EventEntry,
    plan::Plan,
    request::{Involved, Request, Status},
};

use crate::{
    audit::About,
    db::{Connection, Json, sql},
    project::ProjectView,
    write::Write,
};

pub(super) const MAX_WAITING: i64 = 1000;

from_columns!(Request {
    id,
    status,
    summary,
    environments: json,
    requester,
    created_at,
    reason,
    schedule,
    approvals: json,
    outcome,
    revisions: json
});

/// Names hold no quotes, so a list has a name exactly if its text has it in quotes.
macro_rules! select_requests {
    ($condition:literal) => {
        concat!(
            "SELECT id, status, summary, environments, requester, created_at, reason, schedule, approvals, outcome,
                revisions, involved FROM requests AS r
            WHERE project = $1 AND r.id < $3 AND ",
            $condition,
            " AND ($2 IS NULL OR EXISTS (SELECT 1 FROM jsonb_each($2)
                WHERE replace(environments, '\"' || (value ->> 0) || '\"', '') <> environments))
            ORDER BY r.id DESC LIMIT $4"
        )
    };
}

/// Those numbered below `below` in which the actor may read an environment, newest first.
pub(super) async fn before(
    db: &mut Connection,
    project: &ProjectView,
    status: Option<Status>,
    below: i64,
    limit: i64,
) -> Result<Vec<(Request, Involved)>> {
    let query = sql(if status.is_some() { select_requests!("status = $5") } else { select_requests!("$5 IS NULL") });
    let rows = query.bind(&project.name).bind(project.confined_to(Right::Read)).bind(below).bind(limit).bind(status);
    Ok(rows.all(db).await?.into_iter().map(|(request, Json(involved))| (request, involved)).collect())
}

pub(crate) async fn waiting(db: &mut Connection, project: &ProjectView) -> Result<Vec<(Request, Involved)>> {
    before(db, project, Some(Status::Waiting), i64::MAX, MAX_WAITING).await
}

pub(super) struct Stored {
    pub request: Request,
    pub involved: Involved,
    pub plan: Plan,
}

impl Stored {
    pub async fn load(db: &mut Connection, project: &ProjectView, id: i64) -> Result<Self> {
        let found =
            before(db, project, None, id.saturating_add(1), 1).await?.pop().filter(|(request, _)| request.id == id);
        let (request, involved) = found
            .ok_or_else(|| Error::not_found(format!("There is no request {id}.")).remedy("See `pinion requests`."))?;
        let Json(plan) = sql("SELECT plan FROM requests WHERE project = $1 AND id = $2")
            .bind(&project.name)
            .bind(id)
            .one(db)
            .await?;
        Ok(Self { request, involved, plan })
    }

    /// The environments in which its plan, as last judged, lacks an approval.
    pub fn lacking_approval(&self) -> Vec<&Name> {
        self.plan.gates.iter().filter(|it| it.awaits_approval()).map(|it| &it.environment).collect()
    }

    /// Of the event `request.ACTION`, whose summary starts with `done`.
    pub fn entry(&self, write: &Write, action: &str, done: &str, reason: Option<String>) -> EventEntry {
        let Request { id, summary, environments, .. } = &self.request;
        let entry = write.entry(&format!("request.{action}"), format!("{done} request {id}: {summary}"));
        EventEntry { environment: environments.first().cloned(), request: Some(*id), reason, ..entry }
    }

    pub fn record(&self, write: &mut Write, action: &str, done: &str, reason: Option<String>) {
        write.record_about(self.entry(write, action, done, reason), About::plan(&self.plan), ());
    }

    pub async fn save(&self, db: &mut Connection) -> Result<()> {
        let (project, it) = (&self.plan.project, &self.request);
        if it.status != Status::Waiting {
            sql("DELETE FROM awaited_pins WHERE project = $1 AND request = $2")
                .bind(project)
                .bind(it.id)
                .execute(db)
                .await?;
        }
        sql("UPDATE requests SET status = $3, approvals = $4, outcome = $5, revisions = $6, plan = $7 WHERE project = $1 AND id = $2")
            .bind(project).bind(it.id).bind(it.status).bind(Json(&it.approvals)).bind(&it.outcome)
            .bind(Json(&it.revisions)).bind(Json(&self.plan))
            .execute(db).await.map(drop)
    }
}
