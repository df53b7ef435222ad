//! Exceptions: changes that went past gates, and their reviews.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    environment::Revision,
    event::EventEntry,
    gate::{ExceptionFilter, ExceptionRecord, ExceptionReview},
    page::{Page, Paging},
    request::Remark,
    words::prose,
};
use serde_json::json;

use crate::{
    Actor, Engine,
    db::{Connection, sql},
    environments::revision_columns,
    project::ProjectView,
};

from_columns!(ExceptionReview { reviewer, at, note });
from_columns!(ExceptionRecord { revision, review });

macro_rules! select_exceptions {
    ($condition:literal) => {
        concat!(
            "SELECT",
            revision_columns!(),
            ", x.reviewer, x.reviewed_at, x.note FROM exceptions AS x CROSS JOIN revisions AS r
            WHERE x.project = $1 AND ($2 IS NULL OR x.environment IN (SELECT value ->> 0 FROM jsonb_each($2)))
                AND r.project = $1 AND r.environment = x.environment AND r.revision = x.revision
                AND x.event < $3 ",
            $condition,
            " ORDER BY x.event DESC LIMIT $4"
        )
    };
}

/// Those before the event `below` that the actor may read, newest first.
pub(crate) async fn before(
    db: &mut Connection,
    project: &ProjectView,
    below: i64,
    unreviewed: bool,
    limit: i64,
) -> Result<Vec<ExceptionRecord>> {
    let query = sql(if unreviewed { select_exceptions!("AND x.reviewer IS NULL") } else { select_exceptions!("") });
    query.bind(&project.name).bind(project.confined_to(Right::Read)).bind(below).bind(limit).all(db).await
}

pub(crate) async fn review_of(
    db: &mut Connection,
    project: &Name,
    revision: &Revision,
) -> Result<Option<ExceptionReview>> {
    if revision.exception.is_none() {
        return Ok(None);
    }
    let review = sql("SELECT reviewer, reviewed_at, note FROM exceptions WHERE project = $1 AND event = $2");
    review.bind(project).bind(revision.event).one(db).await
}

pub(crate) fn require_reviewer(actor: &Actor, project: &Name, revision: &Revision) -> Result<()> {
    let scope = Scope::environment(project, &revision.environment);
    if !actor.rights.allow(Right::Audit, &scope) {
        actor.rights.require(Right::Release, &scope, &format!("review exceptions in {}", revision.environment))?;
    }
    if actor.service || actor.name == revision.actor {
        let refusal =
            Error::new(Code::Forbidden, "An exception is reviewed by a person other than the one who made it.");
        return Err(Error { environment: scope.environment, ..refusal.remedy("Ask another manager, or an auditor.") });
    }
    Ok(())
}

impl Engine {
    /// Newest first.
    pub async fn exceptions(
        &self,
        actor: &Actor,
        project: &Name,
        filter: &ExceptionFilter,
        paging: &Paging,
    ) -> Result<Page<ExceptionRecord>> {
        let (mut db, project) = self.read(actor, project).await?;
        let found = before(&mut db, &project, paging.below()?, !filter.all, paging.rows_to_fetch()).await?;
        Ok(paging.page(found, |it| it.revision.event))
    }

    /// An exception goes by the sequence number of its event.
    pub async fn review_exception(
        &self,
        actor: &Actor,
        project: &Name,
        event: i64,
        remark: &Remark,
    ) -> Result<ExceptionRecord> {
        self.write(actor, Some(project), ("review", event, remark), |mut write| async move {
            let view = write.project(project).await?;
            let found = before(&mut write.db, &view, event.saturating_add(1), false, 1).await?.pop();
            let ExceptionRecord { revision, review } =
                found.filter(|it| it.revision.event == event).ok_or_else(|| {
                    Error::not_found(format!("There is no exception {event}.")).remedy("See `pinion exceptions`.")
                })?;
            require_reviewer(&write.actor, project, &revision)?;
            if let Some(review) = review {
                return Err(Error::new(Code::Exists, format!("{} has reviewed it already.", review.reviewer))
                    .remedy("Nothing more is needed."));
            }
            let review = ExceptionReview {
                reviewer: actor.name.clone(),
                at: write.now,
                note: prose("note", remark.text.as_deref())?,
            };
            sql("UPDATE exceptions SET reviewer = $3, reviewed_at = $4, note = $5 WHERE project = $1 AND event = $2")
                .bind(project)
                .bind(event)
                .bind(&review.reviewer)
                .bind(review.at)
                .bind(&review.note)
                .execute(&mut write.db)
                .await?;
            let what = revision.exception.map_or("exception", |it| it.in_words());
            let summary = format!("Reviewed the {what} in revision {} of {}", revision.revision, revision.environment);
            let (environment, reason) = (Some(revision.environment.clone()), review.note.clone());
            let entry = EventEntry { environment, reason, ..write.entry("exception.review", summary) };
            write.record_entry(entry, json!({ "event": event, "revision": revision.revision }));
            write.commit(ExceptionRecord { revision, review: Some(review) }).await
        })
        .await
    }
}
