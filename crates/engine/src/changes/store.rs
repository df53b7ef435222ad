//! Writes an evaluated plan: for each environment an event, a revision, the pins and their history.

use std::collections::BTreeSet;

use pinion_model::{
    Result,
    environment::Environment,
    event::{ChangeDetails, EventEntry, RecordedLine},
    gate::Evidence,
    plan::{Environments, Evaluation, Loss, NewRevision, Plan, Reason, summarize},
};

use crate::{
    audit::About,
    db::{Json, Rows, sql},
    project::ProjectView,
    write::Write,
};

/// `request` is the one that the plan has waited as, if it has.
pub async fn store(
    write: &mut Write,
    project: &ProjectView,
    Evaluation { plan, after, .. }: &Evaluation,
    request: Option<i64>,
) -> Result<Vec<NewRevision>> {
    // In the order of the lines, so that `_default` comes before the overlays that follow it.
    let mut changed: Vec<&Environment> = after.values().map(|it| &**it).collect();
    changed.sort_by_cached_key(|it| plan.lines.iter().position(|line| line.environment == it.summary.name));
    let mut revisions = Vec::new();
    for environment in changed {
        let in_force = project.find(&environment.summary.name).map(|it| it.settings.gates.clone()).unwrap_or_default();
        let gates = plan.gates.iter().filter(|it| it.environment == environment.summary.name).cloned().collect();
        revisions.push(store_revision(write, plan, environment, Evidence { in_force, gates, request }).await?);
    }
    store_pins(write, plan, after).await?;
    super::holds::update(write, project, plan).await?;
    Ok(revisions)
}

async fn store_revision(
    write: &mut Write,
    plan: &Plan,
    environment: &Environment,
    evidence: Evidence,
) -> Result<NewRevision> {
    let Environment { summary: it, last_moved, .. } = environment;
    let summary = summarize(plan, &it.name);
    let lines = || plan.lines.iter().filter(|line| line.environment == it.name);
    let exception = plan.exception.filter(|_| lines().any(|line| line.reason != Reason::Inheritance));
    let entry = EventEntry {
        request: evidence.request,
        exception,
        environment: Some(it.name.clone()),
        revision: Some(it.revision),
        reason: plan.reason.clone(),
        ..write.entry(plan.action.as_str(), summary.clone())
    };
    let artifacts = lines().filter_map(|line| Some(line.pin()?.artifact.clone())).collect();
    let about = About { artifacts, changes_gates: evidence.in_force != it.settings.gates, ..About::default() };
    let conflicts =
        plan.conflicts.iter().filter(|conflict| conflict.environment == it.name).map(|it| it.message.clone()).collect();
    let is_accepted = |loss: &&Loss| loss.place.environment == it.name && plan.acknowledge.covers(&loss.place.artifact);
    let excepted: BTreeSet<_> = plan.excepted_artifacts().collect();
    let losses = plan.losses.iter().filter(is_accepted).filter(|loss| !excepted.contains(&loss.place.artifact));
    let losses = losses.map(|loss| loss.message.clone()).collect();
    let (source, lines) = (plan.source.clone(), lines().map(RecordedLine::from).collect());
    let event =
        write.record_about(entry, about, ChangeDetails { source, state: it.state, lines, conflicts, losses, evidence });

    sql("INSERT INTO environments (project, name, id, first_event, revision) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (project, name) DO UPDATE SET revision = excluded.revision")
    .bind(&plan.project)
    .bind(&it.name)
    .bind(&it.id)
    .bind(event)
    .bind(it.revision)
    .execute(&mut write.db)
    .await?;
    let sets_attributes = it.revision > 0 && last_moved.attributes == it.revision;
    sql("INSERT INTO revisions (project, environment, revision, at, actor, action, summary, source, reason, state, event,
                                settings, settings_revision, attributes_revision, attributes, exception)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)")
    .bind(&plan.project)
    .bind(&it.name)
    .bind(it.revision)
    .bind(write.now)
    .bind(&write.actor.name)
    .bind(plan.action)
    .bind(&summary)
    .bind(plan.source.as_ref().map(Json))
    .bind(&plan.reason)
    .bind(it.state)
    .bind(event)
    .bind(Json(&it.settings))
    .bind(last_moved.settings)
    .bind(last_moved.attributes)
    .bind(sets_attributes.then_some(Json(&environment.attributes))).bind(exception).execute(&mut write.db).await?;
    if exception.is_some() {
        let list = sql("INSERT INTO exceptions (project, event, environment, revision) VALUES ($1, $2, $3, $4)");
        list.bind(&plan.project).bind(event).bind(&it.name).bind(it.revision).execute(&mut write.db).await?;
    }
    Ok(NewRevision { environment: it.name.clone(), revision: it.revision, state: it.state, summary })
}

async fn store_pins(write: &mut Write, plan: &Plan, after: &Environments) -> Result<()> {
    let source = plan.source.as_ref().map(|source| &source.environment);
    let moves = Vec::from_iter(plan.pins().map(|(environment, edit)| {
        let [from, to] = [&edit.from_push, &edit.to_push].map(|push| push.as_ref().map(|push| push.push_number));
        let it = &after[environment].summary;
        let passed = it
            .settings
            .upstream
            .as_ref()
            .filter(|upstream| Some(*upstream) != source && to.is_some() && !edit.inherited);
        (environment, &edit.artifact, it.revision, to, edit.to, i64::from(edit.inherited), from, passed)
    }));
    if moves.is_empty() {
        return Ok(());
    }
    // History and the current pins are written from the same rows, so the two cannot disagree.
    let moves = Rows::of(moves);
    let history = sql(
        "INSERT INTO pin_history (project, environment, artifact, revision, push_number, digest, inherited, replaced_push)
         SELECT $1, value ->> 0, value ->> 1, CAST(value ->> 2 AS BIGINT), CAST(value ->> 3 AS BIGINT), value ->> 4,
                CAST(value ->> 5 AS BIGINT), CAST(value ->> 6 AS BIGINT)
         FROM jsonb_each($2)",
    );
    history.bind(&plan.project).bind(&moves).execute(&mut write.db).await?;
    // An artifact's first pin, where the upstream has none either, only fills the environment and bypasses nothing.
    let pins =
        sql("INSERT INTO pins (project, environment, artifact, revision, push_number, digest, inherited, bypassed)
         SELECT $1, value ->> 0, value ->> 1, CAST(value ->> 2 AS BIGINT), CAST(value ->> 3 AS BIGINT), value ->> 4,
                CAST(value ->> 5 AS BIGINT),
                CASE WHEN value ->> 7 IS NOT NULL
                      AND NOT EXISTS (
                           SELECT 1 FROM pin_history AS u WHERE u.project = $1 AND u.environment = value ->> 7
                                                            AND u.artifact = value ->> 1 AND u.digest = value ->> 4)
                      AND (value ->> 6 IS NOT NULL OR EXISTS (
                           SELECT 1 FROM pins AS u WHERE u.project = $1 AND u.environment = value ->> 7
                                                     AND u.artifact = value ->> 1 AND u.digest IS NOT NULL))
                     THEN value ->> 7 END
         FROM jsonb_each($2) WHERE TRUE
         ON CONFLICT (project, environment, artifact) DO UPDATE
         SET push_number = excluded.push_number, digest = excluded.digest, inherited = excluded.inherited,
             revision = excluded.revision, bypassed = excluded.bypassed");
    pins.bind(&plan.project).bind(&moves).execute(&mut write.db).await.map(drop)
}
