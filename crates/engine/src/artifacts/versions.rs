//! An artifact's versions, and one version in full.

use pinion_model::{
    Digest, Error, Name, Result, Time,
    page::{Page, Paging},
    provenance::{Fetched, Imported, Scm},
    reference::Reference,
    version::{Artifact, Origin, OriginsRequest, Push, PushRecord, Resolved, Stay, Version, VersionDetail},
};

use super::{containing, dependants, require_artifact};
use crate::{
    Actor, Engine,
    db::{Connection, Json, Rows, sql},
    project::ProjectView,
};

type FirstPush = (Push, Json<Option<Scm>>, Json<Option<Fetched>>, Json<Option<Imported>>, Option<Time>);

const NEWEST_SHOWN: i64 = 100;

from_columns!(PushRecord { push_number, pushed_at, creator, scm: json, source: json, imported: json, commits: json });

/// The versions of `artifact` numbered below `below`, newest first.
async fn versions(
    db: &mut Connection,
    project: &ProjectView,
    artifact: &Name,
    text: &str,
    below: i64,
    limit: i64,
) -> Result<Vec<Version>> {
    let query = project.readable(concat!(
        "SELECT",
        push_columns!("p"),
        ", p.scm, p.source, p.imported, v.collected_at FROM versions AS v CROSS JOIN pushes AS p
         WHERE v.project = $1 AND v.artifact = $3 AND p.project = $1 AND p.artifact = $3 AND p.number = v.first_push
           AND lower(p.digest || ' ' || p.creator || ' ' || COALESCE(p.label, '') || ' ' || COALESCE(p.changed_in, '') || ' '
                     || COALESCE(p.seen_branch, '') || ' ' || COALESCE(p.subject, '')) LIKE lower($4) ESCAPE '!'
           AND",
        is_readable!(version "v"),
        "AND v.number < $5 ORDER BY v.number DESC LIMIT $6"
    ));
    let first_pushes: Vec<FirstPush> =
        query.bind(artifact).bind(containing(text)).bind(below).bind(limit).all(db).await?;

    let visible: Vec<_> = project.visible().filter(|it| !it.settings.archived).collect();
    let visible = pinion_model::matrix::in_promotion_order(visible, |it| it);
    let mut pins: Vec<(Name, Digest, bool)> =
        sql("SELECT n.environment, n.digest, n.inherited FROM jsonb_each($3) CROSS JOIN pins AS n
         WHERE n.project = $1 AND n.environment = value ->> 0 AND n.artifact = $2 AND n.digest IS NOT NULL")
        .bind(&project.name)
        .bind(artifact)
        .bind(Rows::keys(visible.iter().map(|it| &it.name)))
        .all(db)
        .await?;
    pins.sort_by_key(|(environment, ..)| visible.iter().position(|it| it.name == *environment));

    let blocks =
        crate::blocks::of(db, &project.name, &first_pushes.iter().map(|(push, ..)| (artifact, push.digest)).collect())
            .await?;
    let version = |(push, Json(scm), Json(source), Json(imported), collected_at): FirstPush| {
        let Push { digest, version_number, label, dependencies, pushed_at: created_at, creator, .. } = push;
        let pinning = pins.iter().filter(|(_, pinned, _)| *pinned == digest);
        let environments = pinning.clone().map(|(environment, ..)| environment.clone()).collect();
        let inherited_in =
            pinning.filter(|(.., inherited)| *inherited).map(|(environment, ..)| environment.clone()).collect();
        let block = blocks.get(&(artifact.clone(), digest)).cloned();
        Version {
            digest,
            version_number,
            label,
            dependencies,
            created_at,
            creator,
            scm,
            source,
            imported,
            environments,
            inherited_in,
            block,
            collected_at,
        }
    };
    Ok(first_pushes.into_iter().map(version).collect())
}

from_columns!(Origin { artifact, kind, digest, push });
from_columns!(Stay { environment, from_revision, from, until_revision, until });

async fn stays(db: &mut Connection, project: &ProjectView, artifact: &Name, digest: Digest) -> Result<Vec<Stay>> {
    sql("SELECT h.environment, h.revision, began.at, ended.revision, ended.at
         FROM jsonb_each($4) CROSS JOIN pin_history AS h CROSS JOIN revisions AS began
         LEFT JOIN revisions AS ended ON ended.project = $1 AND ended.environment = h.environment
          AND ended.revision = (SELECT MIN(n.revision) FROM pin_history AS n WHERE n.project = $1
                                AND n.environment = h.environment AND n.artifact = $2 AND n.revision > h.revision)
         WHERE h.project = $1 AND h.artifact = $2 AND h.digest = $3 AND h.environment = value ->> 0
           AND began.project = $1 AND began.environment = h.environment AND began.revision = h.revision
         ORDER BY began.event DESC LIMIT $5")
    .bind(&project.name)
    .bind(artifact)
    .bind(digest)
    .bind(project.readable_names())
    .bind(NEWEST_SHOWN)
    .all(db)
    .await
}

impl Engine {
    /// With `text`, only the versions whose digest, label, creator, commit, branch or subject holds it.
    pub async fn artifact(
        &self,
        actor: &Actor,
        project: &Name,
        name: &Name,
        text: &str,
        paging: &Paging,
    ) -> Result<Artifact> {
        let (mut db, project) = self.read(actor, project).await?;
        let summary = require_artifact(&mut db, &project, name).await?;
        let found = versions(&mut db, &project, name, text, paging.below()?, paging.rows_to_fetch()).await?;
        let Page { items: versions, next } = paging.page(found, |it| it.version_number);
        let needed_by = dependants(&mut db, &project, name).await?;
        Ok(Artifact {
            name: summary.name,
            kind: summary.kind,
            needs: summary.latest.dependencies,
            needed_by,
            versions,
            next,
        })
    }

    pub async fn version(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<VersionDetail> {
        let (mut db, project, Resolved { artifact, push, .. }) = self.read_version(actor, project, reference).await?;
        let version = versions(&mut db, &project, &artifact, "", push.version_number + 1, 1).await?.pop();
        let pushes = project.readable(concat!(
            "SELECT p.number, p.pushed_at, p.creator, p.scm, p.source, p.imported, p.commits FROM pushes AS p
             WHERE p.project = $1 AND p.artifact = $3 AND p.digest = $4 AND",
            is_readable!(push "p"),
            "ORDER BY p.number DESC LIMIT $5"
        ));
        let version = version.ok_or_else(|| Error::internal(format!("the version of {reference} is missing")))?;
        let files = if version.collected_at.is_some() { Vec::new() } else { self.files(&mut db, push.digest).await? };
        Ok(VersionDetail {
            kind: require_artifact(&mut db, &project, &artifact).await?.kind,
            version,
            needed_by: dependants(&mut db, &project, &artifact).await?,
            stays: stays(&mut db, &project, &artifact, push.digest).await?,
            files,
            checks: crate::checks::latest(&mut db, &project, &artifact, push.digest).await?,
            pushes: pushes.bind(&artifact).bind(push.digest).bind(NEWEST_SHOWN).all(&mut db).await?,
            artifact,
        })
    }

    /// Of those of the pushes that the actor may read.
    pub async fn origins(&self, actor: &Actor, project: &Name, request: &OriginsRequest) -> Result<Vec<Origin>> {
        let (mut db, project) = self.read(actor, project).await?;
        let origins = project.readable(concat!(
            "SELECT a.name, a.kind, p.digest, p.number, p.pushed_at, p.creator, p.scm, p.source, p.imported, p.commits
         FROM jsonb_each($3) AS wanted CROSS JOIN artifacts AS a CROSS JOIN pushes AS p
         WHERE a.project = $1 AND a.name = wanted.value ->> 0
           AND p.project = $1 AND p.artifact = a.name AND p.number = CAST(wanted.value ->> 1 AS BIGINT) AND",
            is_readable!(push "p")
        ));
        origins.bind(Rows::of(request.pushes.iter().collect::<std::collections::BTreeSet<_>>())).all(&mut db).await
    }
}
