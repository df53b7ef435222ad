//! A plan that must wait becomes a request.

use std::collections::BTreeSet;

use pinion_model::{
    Code, Error, FileHash, Name, Result,
    event::{EventEntry, RecordedLine},
    plan::{Change, Line, Plan, summarize_wish},
    provenance::{Commit, Scm},
    request::{Involved, Request, Status},
};
use serde_json::json;

use super::stored::{MAX_WAITING, Stored};
use crate::{
    artifacts::{MAX_PUSHES, between},
    audit::About,
    changes::visible_part,
    db::{Connection, Json, Rows, json_text, sql},
    project::ProjectView,
    write::Write,
};

/// The same lines on the same terms, whoever asks and by whichever action.
fn fingerprint(plan: &Plan) -> FileHash {
    let line = |it: &Line| match it.pin() {
        Some(pin) => json_text(&(&it.environment, it.since, &pin.artifact, pin.to, pin.inherited)),
        None => json_text(&(&it.environment, it.since, &it.edit)),
    };
    FileHash::of(json_text(&(plan.terms, plan.lines.iter().map(line).collect::<BTreeSet<_>>())).as_bytes())
}

/// Who made a push, and what it reported.
type Row = (Name, Json<Option<Scm>>, Json<Vec<Commit>>);

/// Everyone who ever pushed a version that the plan pins, and the authors of all the commits that it brings.
async fn involved(db: &mut Connection, project: &ProjectView, plan: &Plan) -> Result<Involved> {
    let pushes = sql("SELECT p.creator, p.scm, p.commits FROM jsonb_each($2) CROSS JOIN pushes AS p
        WHERE p.project = $1 AND p.artifact = value ->> 0 AND p.digest = value ->> 1");
    let versions = plan.pins().filter_map(|(_, pin)| Some((&pin.artifact, pin.to?)));

    let pushes: Vec<Row> = pushes.bind(&project.name).bind(Rows::of(versions)).all(db).await?;
    let moves =
        plan.pins().filter_map(|(_, pin)| Some((&pin.artifact, pin.from_push.as_ref()?, pin.to_push.as_ref()?)));
    let stories = between(db, &project.unrestricted(), moves.collect()).await?;
    let authors = stories.into_iter().flat_map(|story| story.gained).map(|commit| commit.author);
    let mut involved = Involved { pushers: BTreeSet::new(), authors: authors.collect() };
    involved.pushers.extend(pushes.iter().map(|(pusher, ..)| pusher.clone()));
    for (_, Json(scm), Json(commits)) in pushes.into_iter().chain(pushes_before_first_pins(db, project, plan).await?) {
        involved.authors.extend(commits.into_iter().map(|it| it.author).chain(scm.and_then(|it| it.author)));
    }
    Ok(involved)
}

/// A pin that replaces none brings all that was pushed since the environment last had the artifact, if it ever did.
async fn pushes_before_first_pins(db: &mut Connection, project: &ProjectView, plan: &Plan) -> Result<Vec<Row>> {
    let first_pins = plan.pins().filter(|(_, pin)| pin.from.is_none());
    let first_pins = first_pins
        .filter_map(|(environment, pin)| Some((environment, &pin.artifact, pin.to_push.as_ref()?.push_number)));
    let pushes = sql("SELECT p.creator, p.scm, p.commits FROM jsonb_each($2) CROSS JOIN pushes AS p
        WHERE p.project = $1 AND p.artifact = value ->> 1 AND p.scm IS NOT NULL
        AND p.number BETWEEN CAST(value ->> 2 AS BIGINT) - $3 AND CAST(value ->> 2 AS BIGINT)
        AND p.number > COALESCE((SELECT h.replaced_push FROM pin_history AS h
            WHERE h.project = $1 AND h.environment = value ->> 0 AND h.artifact = value ->> 1
            ORDER BY h.revision DESC LIMIT 1), 0)");
    pushes.bind(&project.name).bind(Rows::of(first_pins)).bind(MAX_PUSHES).all(db).await
}

pub(crate) async fn file(mut write: Write, project: &ProjectView, plan: Plan) -> Result<Change> {
    let answer = |id| Change { id: Some(id), ..visible_part(project, plan.clone(), Vec::new()) };
    let fingerprint = fingerprint(&plan);
    let waiting = sql("SELECT id, fingerprint FROM requests WHERE project = $1 AND status = $2");
    let waiting: Vec<(i64, FileHash)> = waiting.bind(&project.name).bind(Status::Waiting).all(&mut write.db).await?;
    if let Some((id, _)) = waiting.iter().find(|(_, it)| *it == fingerprint) {
        return Ok(answer(*id));
    }
    if waiting.len() as i64 >= MAX_WAITING {
        return Err(Error::new(Code::TooLarge, format!("{MAX_WAITING} requests are waiting already."))
            .remedy("Approve, reject or withdraw some."));
    }
    let next = sql("SELECT COALESCE(MAX(id), 0) + 1 FROM requests WHERE project = $1");
    let request = Request {
        id: next.bind(&project.name).one(&mut write.db).await?,
        status: Status::Waiting,
        summary: summarize_wish(&plan),
        environments: plan.environments().into_iter().cloned().collect(),
        requester: write.actor.name.clone(),
        created_at: write.now,
        reason: plan.reason.clone(),
        schedule: plan.terms.schedule,
        approvals: Vec::new(),
        outcome: None,
        revisions: Vec::new(),
    };
    let (change, involved) = (answer(request.id), involved(&mut write.db, project, &plan).await?);
    let stored = Stored { request, involved, plan: Plan { excepted: Vec::new(), unchanged: Vec::new(), ..plan } };
    let Stored { request: it, involved, plan } = &stored;
    sql("INSERT INTO requests (project, id, status, summary, environments, requester, created_at, reason, schedule,
            approvals, revisions, fingerprint, involved, plan)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '[]', '[]', $10, $11, $12)")
    .bind(&project.name)
    .bind(it.id)
    .bind(it.status)
    .bind(&it.summary)
    .bind(Json(&it.environments))
    .bind(&it.requester)
    .bind(it.created_at)
    .bind(&it.reason)
    .bind(it.schedule)
    .bind(fingerprint)
    .bind(Json(involved))
    .bind(Json(plan))
    .execute(&mut write.db)
    .await?;
    let pins = plan
        .pins()
        .map(|(environment, pin)| (environment, &pin.artifact, pin.to_push.as_ref().map(|it| it.push_number), pin.to));
    sql("INSERT INTO awaited_pins (project, request, environment, artifact, push_number, digest)
        SELECT $1, $2, value ->> 0, value ->> 1, CAST(value ->> 2 AS BIGINT), value ->> 3 FROM jsonb_each($3)")
    .bind(&project.name)
    .bind(it.id)
    .bind(Rows::of(pins))
    .execute(&mut write.db)
    .await?;
    // One event for each environment, since an auditor may have only one of them.
    for environment in &it.environments {
        let lines = || plan.lines.iter().filter(|line| line.environment == *environment);
        let about = About {
            artifacts: lines().filter_map(|line| Some(line.pin()?.artifact.clone())).collect(),
            ..About::default()
        };
        let entry = EventEntry {
            environment: Some(environment.clone()),
            ..stored.entry(&write, "create", "Made", it.reason.clone())
        };
        write.record_about(
            entry,
            about,
            json!({ "terms": plan.terms, "lines": Vec::from_iter(lines().map(RecordedLine::from)) }),
        );
    }
    write.commit(change).await
}
