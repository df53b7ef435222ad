//! The transaction of a push: its artifacts, files, versions and pushes, and then its change like any other.

use std::collections::BTreeSet;

use pinion_model::{
    Error, Name, Result,
    plan::{Action, Change, Draft, Proposal, Reason, Wish},
    push::{PushRequest, PushedArtifact},
    version::Push,
};

use super::{
    catalogue::{self, Stored},
    order::Order,
    receive::{NewVersion, Received, lacking},
    target,
};
use crate::{
    artifacts::collected,
    changes,
    db::{Rows, json_text, sql},
    write::Write,
};

/// One artifact of the push, with the record that it gets if it moves a pin.
struct Arrival<'a> {
    pushed: &'a PushedArtifact,
    stored: Option<&'a Stored>,
    kind: &'a str,
    push: Push,
    /// Present if the version came with its manifest: it is new, was collected, or is one that the actor may not read.
    sent: Option<&'a NewVersion>,
}

pub(super) async fn record(
    mut write: Write,
    project: &Name,
    request: &PushRequest,
    received: &Received,
) -> Result<Change> {
    let project = write.project(project).await?;
    let environment = &target(&project, &request.environment)?.name;
    let catalogue = catalogue::load(&mut write.db, &project.name, &request.artifacts).await?;
    let arrive = |pushed| Arrival::new(&write, pushed, &catalogue, received);
    let arrivals = request.artifacts.iter().map(arrive).collect::<Result<Vec<_>>>()?;
    let order = Order::load(&mut write.db, &project.name, request).await?;
    order.refuse_older()?;

    let proposals =
        arrivals.iter().map(|it| Proposal::new(environment, Wish::pin(&it.pushed.name, &it.push), Reason::Pushed));
    let draft = Draft {
        acknowledge: request.acknowledge.clone(),
        terms: request.terms,
        ..Draft::new(Action::Push, request.reason.clone(), proposals.collect())
    };
    let before = changes::load_affected(&mut write.db, &project, &draft.proposals).await?;
    let mut evaluation = changes::evaluate(&mut write.db, &project, draft, &before).await?;

    // Foresight reads the new pushes like any others. A refusal or a dry run rolls them back.
    let unchanged: BTreeSet<&Name> = evaluation.plan.unchanged.iter().map(|place| &place.artifact).collect();
    let (resting, moving): (Vec<_>, Vec<_>) = arrivals.iter().partition(|it| unchanged.contains(&it.pushed.name));
    let only_named =
        Vec::from_iter(moving.iter().filter(|it| it.sent.is_none()).map(|it| (&it.pushed.name, it.push.digest)));
    if let Some((artifact, _)) = collected(&mut write.db, &project, &only_named).await?.pop() {
        return Err(lacking(format!("the files of {artifact}")));
    }
    store_artifacts(&mut write, &project.name, &moving, &resting).await?;
    store_pushes(&mut write, &project.name, &moving).await?;
    order.note(&mut write.db).await?;
    changes::examine(&mut write.db, &project, &mut evaluation, write.now).await?;
    if request.dry_run {
        return Ok(changes::visible_part(&project, evaluation.plan, Vec::new()));
    }
    if evaluation.plan.allowed {
        store_versions(&mut write, &project.name, &moving, received).await?;
    }
    changes::apply(write, &project, evaluation).await
}

impl<'a> Arrival<'a> {
    fn new(
        write: &Write,
        pushed: &'a PushedArtifact,
        catalogue: &'a std::collections::HashMap<Name, Stored>,
        received: &'a Received,
    ) -> Result<Self> {
        let (stored, sent) = (catalogue.get(&pushed.name), received.versions.get(&pushed.name));
        let same = stored.and_then(|stored| Some((stored, stored.same.as_ref()?)));
        // A known version keeps what was read of it when it was first pushed.
        let (kind, label, dependencies, version_number) = match (same, sent) {
            (Some((stored, same)), _) => (stored.kind.as_str(), &same.label, &same.dependencies, same.version_number),
            (None, Some(NewVersion { metadata, .. })) => {
                (&*metadata.kind.name, &metadata.label, &metadata.dependencies, stored.map_or(0, |it| it.versions) + 1)
            }
            (None, None) => return Err(Error::internal(format!("the version of {} is gone", pushed.name))),
        };
        stored.map(|stored| stored.check_is_same_artifact(pushed, kind)).transpose()?;

        let (last, scm) = (stored.map(|it| &it.last), pushed.scm.as_ref());
        let push = Push {
            digest: pushed.digest,
            label: label.clone(),
            dependencies: dependencies.clone(),
            version_number,
            push_number: last.map_or(0, |last| last.push_number) + 1,
            step: last.map_or(1, |last| last.step + i64::from(last.digest != pushed.digest)),
            pushed_at: write.now,
            creator: write.actor.name.clone(),
            commit: scm.map(|scm| scm.changed_in.as_ref().unwrap_or(&scm.commit).clone()),
            subject: scm.and_then(|scm| scm.subject.clone()),
        };
        Ok(Self { pushed, stored, kind, push, sent })
    }
}

/// A resting artifact is written only if it now comes from elsewhere.
async fn store_artifacts(
    write: &mut Write,
    project: &Name,
    moving: &[&Arrival<'_>],
    resting: &[&Arrival<'_>],
) -> Result<()> {
    let row = |it: &Arrival, pushes: i64| {
        let versions = it.push.version_number.max(it.stored.map_or(0, |stored| stored.versions));
        (it.pushed.name.clone(), it.kind.to_owned(), it.pushed.origin.clone(), versions, pushes)
    };
    let relocated = resting
        .iter()
        .filter(|it| it.pushed.origin.is_some() && it.stored.is_some_and(|stored| stored.origin != it.pushed.origin));
    let rows: Vec<_> = (moving.iter().map(|it| row(it, it.push.push_number)))
        .chain(relocated.map(|it| row(it, it.push.push_number - 1)))
        .collect();
    if rows.is_empty() {
        return Ok(());
    }
    sql("INSERT INTO artifacts (project, name, kind, origin, versions, pushes)
         SELECT $1, value ->> 0, value ->> 1, value ->> 2, CAST(value ->> 3 AS BIGINT), CAST(value ->> 4 AS BIGINT)
         FROM jsonb_each($2) WHERE TRUE
         ON CONFLICT (project, name) DO UPDATE
         SET origin = COALESCE(excluded.origin, artifacts.origin), versions = excluded.versions, pushes = excluded.pushes")
    .bind(project)
    .bind(Rows::of(rows))
    .execute(&mut write.db)
    .await
    .map(drop)
}

async fn store_pushes(write: &mut Write, project: &Name, moving: &[&Arrival<'_>]) -> Result<()> {
    if moving.is_empty() {
        return Ok(());
    }
    let rows = Rows::of(moving.iter().map(|Arrival { pushed, push, .. }| {
        let scm = pushed.scm.as_ref();
        let (seen_commit, seen_branch) = (scm.map(|scm| &scm.commit), scm.and_then(|scm| scm.branch.as_ref()));
        let [dependencies, commits] = [json_text(&push.dependencies), json_text(&pushed.commits)];
        (
            &pushed.name,
            push.push_number,
            push.digest,
            push.version_number,
            &push.label,
            dependencies,
            push.step,
            &push.commit,
            &push.subject,
            seen_commit,
            seen_branch,
            scm.map(json_text),
            commits,
            pushed.source.as_ref().map(json_text),
            pushed.imported.as_ref().map(json_text),
        )
    }));
    sql("INSERT INTO pushes (project, pushed_at, creator, artifact, number, digest, version_number, label, dependencies, step,
                             changed_in, subject, seen_commit, seen_branch, scm, commits, source, imported, checked_out)
         SELECT $1, $2, $3, value ->> 0, CAST(value ->> 1 AS BIGINT), value ->> 2, CAST(value ->> 3 AS BIGINT), value ->> 4,
                value ->> 5, CAST(value ->> 6 AS BIGINT), value ->> 7, value ->> 8, value ->> 9, value ->> 10,
                value ->> 11, value ->> 12, value ->> 13, value ->> 14, value ->> 9
         FROM jsonb_each($4)")
    .bind(project)
    .bind(write.now)
    .bind(&write.actor.name)
    .bind(rows)
    .execute(&mut write.db)
    .await
    .map(drop)
}

async fn store_versions(write: &mut Write, project: &Name, moving: &[&Arrival<'_>], received: &Received) -> Result<()> {
    let new: Vec<_> = moving.iter().filter_map(|it| Some((&it.pushed.name, &it.push, &it.sent?.manifest))).collect();
    if new.is_empty() {
        return Ok(());
    }
    received.store_files(write).await?;
    sql("INSERT INTO versions (project, artifact, number, digest, first_push, label)
         SELECT $1, value ->> 0, CAST(value ->> 1 AS BIGINT), value ->> 2, CAST(value ->> 3 AS BIGINT), value ->> 4
         FROM jsonb_each($2) WHERE TRUE ON CONFLICT (project, artifact, number) DO UPDATE SET collected_at = NULL")
    .bind(project)
    .bind(Rows::of(new.iter().map(|(name, push, _)| {
        (
            name,
            push.version_number,
            push.digest,
            push.push_number,
            push.label.as_ref().map(|it| it.version().to_string()),
        )
    })))
    .execute(&mut write.db)
    .await?;

    let mut files = BTreeSet::new();
    for (name, push, manifest) in &new {
        files.extend(manifest.hashes().map(|hash| (hash, *name, push.version_number)));
    }
    sql("INSERT INTO version_files (project, hash, artifact, version_number)
         SELECT $1, value ->> 0, value ->> 1, CAST(value ->> 2 AS BIGINT) FROM jsonb_each($2) WHERE TRUE
         ON CONFLICT DO NOTHING")
    .bind(project)
    .bind(Rows::of(files))
    .execute(&mut write.db)
    .await
    .map(drop)
}
