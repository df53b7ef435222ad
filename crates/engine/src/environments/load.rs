//! Environments with their pins, from the database. The caller has checked the right to them.

use std::{collections::BTreeSet, sync::Arc};

use pinion_model::{
    Digest, Error, Name, Result,
    environment::{Attributes, Environment, EnvironmentSummary, LastMoved, Pin, Pins, Settings},
    plan::{Environments, Place},
    time::Moment,
    version::Push,
};

use crate::{
    db::{Connection, Json, Rows, sql},
    project::ProjectView,
};

/// The environment, the artifact, the revision that moved it, whether it is inherited, and its push unless unpinned.
type PinRow = (Name, Name, i64, bool, Option<Push>);

struct RevisionRow {
    environment: Name,
    revision: i64,
    state: Digest,
    settings: Settings,
    settings_revision: i64,
    attributes_revision: i64,
    attributes: Option<Attributes>,
}

from_columns!(RevisionRow {
    environment,
    revision,
    state,
    settings: json,
    settings_revision,
    attributes_revision,
    attributes: json
});

/// Reads the table of current pins, so history costs it nothing.
pub async fn load_current<'a>(
    db: &mut Connection,
    project: &ProjectView,
    summaries: impl IntoIterator<Item = &'a EnvironmentSummary>,
) -> Result<Environments> {
    let (cache, mut environments, mut wanted) = (&project.engine.0.environments, Environments::new(), Vec::new());
    for summary in summaries {
        match cache.get(summary) {
            Some(environment) => drop(environments.insert(summary.name.clone(), environment)),
            None => wanted.push((summary, summary.revision)),
        }
    }
    if wanted.is_empty() {
        return Ok(environments);
    }
    let pins = sql(concat!(
        "SELECT n.environment, n.artifact, n.revision, n.inherited,",
        push_columns!("p"),
        "FROM pins AS n
         LEFT JOIN pushes AS p ON p.project = n.project AND p.artifact = n.artifact AND p.number = n.push_number
         WHERE n.project = $1 AND n.environment IN (SELECT value ->> 0 FROM jsonb_each($2))"
    ));
    let pins = pins.bind(&project.name).bind(Rows::keys(wanted.iter().map(|(it, _)| &it.name))).all(db).await?;
    let mut loaded = assemble(db, &project.name, &wanted, pins).await?;
    cache.keep(loaded.values());
    environments.append(&mut loaded);
    Ok(environments)
}

/// The pins of these environments that went past their upstream, which has still never pinned them.
pub async fn hotfixes<'a>(
    db: &mut Connection,
    project: &Name,
    environments: impl IntoIterator<Item = &'a Name>,
) -> Result<BTreeSet<Place>> {
    let pins = sql("SELECT n.environment, n.artifact FROM jsonb_each($2) CROSS JOIN pins AS n
         WHERE n.project = $1 AND n.environment = value ->> 0 AND n.bypassed > ''
           AND NOT EXISTS (SELECT 1 FROM pin_history AS h WHERE h.project = $1 AND h.artifact = n.artifact
                                                            AND h.digest = n.digest AND h.environment = n.bypassed)");
    let pins = pins.bind(project).bind(Rows::keys(environments)).all(db).await?;
    Ok(pins.into_iter().map(|(environment, artifact)| Place { environment, artifact }).collect())
}

pub async fn load_at(
    db: &mut Connection,
    view: &ProjectView,
    now: &EnvironmentSummary,
    at: Option<Moment>,
) -> Result<Arc<Environment>> {
    let project = &view.name;
    let mut loaded = match revision_at(db, project, now, at).await? {
        revision if revision == now.revision => load_current(db, view, [now]).await?,
        revision => {
            // `pins` has a row for every artifact that was ever pinned here, so this is one look-up for each.
            let pins = sql(concat!(
                "SELECT h.environment, h.artifact, h.revision, h.inherited,",
                push_columns!("p"),
                "FROM pins AS n CROSS JOIN pin_history AS h
                 LEFT JOIN pushes AS p ON p.project = h.project AND p.artifact = h.artifact AND p.number = h.push_number
                 WHERE n.project = $1 AND n.environment = $2 AND h.project = $1 AND h.environment = $2
                   AND h.artifact = n.artifact
                   AND h.revision = (SELECT MAX(m.revision) FROM pin_history AS m
                                     WHERE m.project = $1 AND m.environment = $2 AND m.artifact = n.artifact
                                       AND m.revision <= $3)"
            ));
            let pins = pins.bind(project).bind(&now.name).bind(revision).all(db).await?;
            assemble(db, project, &[(now, revision)], pins).await?
        }
    };
    loaded.remove(&now.name).ok_or_else(|| Error::internal(format!("a revision of {} is missing", now.name)))
}

pub(super) async fn revision_at(
    db: &mut Connection,
    project: &Name,
    now: &EnvironmentSummary,
    at: Option<Moment>,
) -> Result<i64> {
    let revision = match at {
        None => return Ok(now.revision),
        Some(Moment::Revision(revision)) => Some(i64::from(revision)).filter(|revision| *revision <= now.revision),
        Some(Moment::Time(time)) => {
            let last = sql("SELECT revision FROM revisions WHERE project = $1 AND environment = $2 AND at <= $3
                            ORDER BY at DESC, revision DESC LIMIT 1");
            last.bind(project).bind(&now.name).bind(time).optional(db).await?
        }
    };
    revision.ok_or_else(|| {
        let (name, at) = (&now.name, at.map(|at| at.to_string()).unwrap_or_default());
        Error::not_found(format!("{name} has no revision at {at}. It has 0 to {}.", now.revision))
            .remedy(format!("See `pinion env history {name}`."))
    })
}

async fn assemble(
    db: &mut Connection,
    project: &Name,
    wanted: &[(&EnvironmentSummary, i64)],
    pins: Vec<PinRow>,
) -> Result<Environments> {
    let revisions: Vec<(String, RevisionRow)> =
        sql("SELECT value ->> 2, r.environment, r.revision, r.state, r.settings,
                r.settings_revision, r.attributes_revision,
                (SELECT a.attributes FROM revisions AS a
                 WHERE a.project = $1 AND a.environment = r.environment AND a.revision = r.attributes_revision)
         FROM jsonb_each($2) CROSS JOIN revisions AS r
         WHERE r.project = $1 AND r.environment = value ->> 0 AND r.revision = CAST(value ->> 1 AS BIGINT)")
        .bind(project)
        .bind(Json(wanted.iter().map(|(it, revision)| (&it.name, revision, &it.id)).collect::<Vec<_>>()))
        .all(db)
        .await?;

    let mut environments = std::collections::BTreeMap::new();
    for (id, row) in revisions {
        let RevisionRow { environment: name, revision, state, settings, .. } = row;
        let summary = EnvironmentSummary { name: name.clone(), id, revision, state, settings };
        let last_moved =
            LastMoved { settings: row.settings_revision, attributes: row.attributes_revision, ..LastMoved::default() };
        let attributes = row.attributes.unwrap_or_default();
        environments.insert(name, Environment { summary, attributes, pins: Pins::new(), last_moved });
    }
    for (environment, artifact, revision, inherited, push) in pins {
        let Some(environment) = environments.get_mut(&environment) else { continue };
        match push {
            Some(push) => drop(environment.pins.insert(artifact, Pin { push, inherited, revision })),
            None => drop(environment.last_moved.unpinned.insert(artifact, revision)),
        }
    }
    Ok(environments.into_iter().map(|(name, it)| (name, Arc::new(it))).collect())
}
