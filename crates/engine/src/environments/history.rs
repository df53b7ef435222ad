//! An environment's revisions.

use pinion_model::{
    Name, Result,
    access::Right,
    environment::{Attributes, Revision, RevisionDetail, Settings},
    event::ChangeDetails,
    page::{Page, Paging},
    plan::{Action, Edit, PinEdit},
    time::Moment,
    version::Push,
};

use super::load::revision_at;
use crate::{
    Actor, Engine,
    db::{Connection, Json, sql},
};

/// The columns of a [`Revision`], from the table `r`.
macro_rules! revision_columns {
    () => {
        " r.environment, r.revision, r.at, r.actor, r.action, r.summary, r.source, r.reason, r.state, r.event,
            r.exception "
    };
}
pub(crate) use revision_columns;

from_columns!(Revision {
    environment,
    revision,
    at,
    actor,
    action,
    summary,
    source: json,
    reason,
    state,
    event,
    exception
});

/// Newest first.
pub(crate) async fn revisions_below(
    db: &mut Connection,
    project: &Name,
    environment: &Name,
    below: i64,
    limit: i64,
) -> Result<Vec<Revision>> {
    sql(concat!(
        "SELECT",
        revision_columns!(),
        "FROM revisions AS r
        WHERE project = $1 AND environment = $2 AND revision < $3 ORDER BY revision DESC LIMIT $4"
    ))
    .bind(project)
    .bind(environment)
    .bind(below)
    .bind(limit)
    .all(db)
    .await
}

pub(crate) async fn load_revision(
    db: &mut Connection,
    project: &Name,
    environment: &Name,
    revision: i64,
) -> Result<Revision> {
    let found = revisions_below(db, project, environment, revision + 1, 1).await?.pop();
    found.ok_or_else(|| pinion_model::Error::internal(format!("revision {revision} of {environment} is missing")))
}

/// Freezes aside, so that whoever stops an environment can still undo what went wrong in it.
pub(crate) async fn latest_change(db: &mut Connection, project: &Name, environment: &Name) -> Result<Revision> {
    let latest = sql(concat!(
        "SELECT",
        revision_columns!(),
        "FROM revisions AS r
        WHERE project = $1 AND environment = $2 AND action <> $3 ORDER BY revision DESC LIMIT 1"
    ));
    latest.bind(project).bind(environment).bind(Action::Freeze).one(db).await
}

impl Engine {
    /// Newest first.
    pub async fn history(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        paging: &Paging,
    ) -> Result<Page<Revision>> {
        let (mut db, project) = self.read(actor, project).await?;
        project.environment(environment, Right::Read, "read")?;
        let revisions =
            revisions_below(&mut db, &project.name, environment, paging.below()?, paging.rows_to_fetch()).await?;
        Ok(paging.page(revisions, |it| it.revision))
    }

    /// One revision, with its lines and why it was let through.
    pub async fn revision(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        at: Moment,
    ) -> Result<RevisionDetail> {
        let (mut db, view) = self.read(actor, project).await?;
        let number =
            revision_at(&mut db, project, view.environment(environment, Right::Read, "read")?, Some(at)).await?;
        let mut lines = edits_of_settings_and_attributes(&mut db, project, environment, number).await?;
        let pins: Vec<(Name, Option<Push>, Option<Push>, bool)> = sql(concat!(
            "SELECT h.artifact,",
            push_columns!("f"),
            ",",
            push_columns!("t"),
            ", h.inherited FROM pin_history AS h
             LEFT JOIN pushes AS f ON f.project = $1 AND f.artifact = h.artifact AND f.number = h.replaced_push
             LEFT JOIN pushes AS t ON t.project = $1 AND t.artifact = h.artifact AND t.number = h.push_number
             WHERE h.project = $1 AND h.environment = $2 AND h.revision = $3 ORDER BY h.artifact"
        ))
        .bind(project)
        .bind(environment)
        .bind(number)
        .all(&mut db)
        .await?;
        lines.extend(
            pins.into_iter()
                .map(|(artifact, from, to, inherited)| Edit::Pin(PinEdit::new(artifact, from, to, inherited).into())),
        );
        let revision = load_revision(&mut db, project, environment, number).await?;
        let event = crate::audit::bodies::<ChangeDetails>(&mut db, Some(project), &[revision.event]).await?.pop();
        let review = crate::exceptions::review_of(&mut db, project, &revision).await?;
        Ok(RevisionDetail {
            revision,
            lines,
            evidence: event.map(|it| it.details.evidence).unwrap_or_default(),
            review,
        })
    }
}

async fn edits_of_settings_and_attributes(
    db: &mut Connection,
    project: &Name,
    environment: &Name,
    revision: i64,
) -> Result<Vec<Edit>> {
    type Row = (Json<Option<Settings>>, Json<Settings>, Json<Option<Attributes>>, Json<Option<Attributes>>);
    let (Json(settings_before), Json(settings), Json(attributes_before), Json(attributes)): Row =
        sql("SELECT b.settings, r.settings, a.attributes, r.attributes FROM revisions AS r
             LEFT JOIN revisions AS b ON b.project = $1 AND b.environment = $2 AND b.revision = r.revision - 1
             LEFT JOIN revisions AS a ON a.project = $1 AND a.environment = $2 AND a.revision = b.attributes_revision
             WHERE r.project = $1 AND r.environment = $2 AND r.revision = $3")
        .bind(project)
        .bind(environment)
        .bind(revision)
        .one(db)
        .await?;
    let settings = (settings_before.as_ref() != Some(&settings))
        .then(|| Edit::Settings { from: settings_before.unwrap_or_default().into(), to: settings.into() });
    let attributes = attributes.map(|to| Edit::Attributes { from: attributes_before.unwrap_or_default(), to });
    Ok(settings.into_iter().chain(attributes).collect())
}
