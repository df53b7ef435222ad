//! Order in time: a slow CI job must not put an older commit over a newer one.

use std::collections::{BTreeSet, HashMap};

use pinion_model::{
    Code, Digest, Error, Name, Result,
    provenance::{Scm, short_commit},
    push::{PushRequest, PushedArtifact},
    words::list,
};

use crate::db::{Connection, Json, Rows, json_text, sql};

/// How much of an ancestor's id is kept. That is plenty to tell a few hundred apart.
const ANCESTOR_DIGITS: usize = 12;

pub(super) struct CurrentPin {
    digest: Digest,
    inherited: bool,
    push_number: i64,
    pub seen_commit: Option<String>,
    seen_branch: Option<String>,
}

from_columns!(CurrentPin { digest, inherited, push_number, seen_commit, seen_branch });

impl CurrentPin {
    /// Whether a push of `digest` would leave it as it is.
    pub fn is_already(&self, digest: Digest) -> bool {
        self.digest == digest && !self.inherited
    }

    /// A commit with no branch, as a detached HEAD has, may be of any.
    fn shares_branch_with(&self, scm: &Scm) -> bool {
        self.seen_branch.is_none() || scm.branch.is_none() || self.seen_branch == scm.branch
    }
}

pub(super) async fn current_pins(
    db: &mut Connection,
    project: &Name,
    environment: &Name,
    artifacts: Vec<&Name>,
) -> Result<HashMap<Name, CurrentPin>> {
    let pins = sql("SELECT n.artifact, p.digest, n.inherited, p.number, p.seen_commit, p.seen_branch
         FROM jsonb_each($3) CROSS JOIN pins AS n CROSS JOIN pushes AS p
         WHERE n.project = $1 AND n.environment = $2 AND n.artifact = value ->> 0
           AND p.project = $1 AND p.artifact = n.artifact AND p.number = n.push_number");
    Ok(pins.bind(project).bind(environment).bind(Rows::keys(artifacts)).all(db).await?.into_iter().collect())
}

/// What pushes have reported of their commits' nearest ancestors.
pub(crate) struct Lineages(HashMap<String, Vec<String>>);

impl Lineages {
    pub async fn load(db: &mut Connection, project: &Name, commits: BTreeSet<&String>) -> Result<Self> {
        let lineages = sql("SELECT commit_id, ancestors FROM lineages
                            WHERE project = $1 AND commit_id IN (SELECT value ->> 0 FROM jsonb_each($2))");
        let lineages: Vec<(String, Json<_>)> = lineages.bind(project).bind(Rows::keys(commits)).all(db).await?;
        Ok(Self(lineages.into_iter().map(|(commit, Json(ancestors))| (commit, ancestors)).collect()))
    }

    pub fn descends(&self, commit: &str, from: &str) -> bool {
        self.0.get(commit).into_iter().flatten().any(|start| from.starts_with(start) || start.starts_with(from))
    }
}

/// How the commits of one push stand to those behind the pins that it meets.
pub(super) struct Order<'a> {
    project: &'a Name,
    request: &'a PushRequest,
    pins: HashMap<Name, CurrentPin>,
    lineages: Lineages,
}

impl<'a> Order<'a> {
    pub async fn load(db: &mut Connection, project: &'a Name, request: &'a PushRequest) -> Result<Self> {
        let pins =
            current_pins(db, project, &request.environment, request.artifacts.iter().map(|it| &it.name).collect())
                .await?;
        let lineages =
            Lineages::load(db, project, pins.values().filter_map(|pin| pin.seen_commit.as_ref()).collect()).await?;
        Ok(Self { project, request, pins, lineages })
    }

    /// The pinned commit, if it is known to descend from the pushed one. Either side's clone may be the one that knows.
    fn newer_commit(&self, artifact: &PushedArtifact) -> Option<&str> {
        let (scm, pin) = (artifact.scm.as_ref()?, self.pins.get(&artifact.name)?);
        let pinned = pin.seen_commit.as_ref().filter(|_| pin.shares_branch_with(scm))?;

        let mut lineages = self.request.lineages.iter().filter(|lineage| lineage.commit == scm.commit);
        let is_newer =
            self.lineages.descends(pinned, &scm.commit) || lineages.any(|lineage| lineage.descendants.contains(pinned));
        is_newer.then_some(pinned)
    }

    pub fn refuse_older(&self) -> Result<()> {
        let replacing = self
            .request
            .artifacts
            .iter()
            .filter(|it| self.pins.get(&it.name).is_some_and(|pin| pin.digest != it.digest));
        let older: Vec<_> =
            replacing.filter_map(|it| Some((&it.name, &it.scm.as_ref()?.commit, self.newer_commit(it)?))).collect();
        let Some((_, pushed, pinned)) = older.first().filter(|_| !self.request.allow_older) else { return Ok(()) };
        let detail = format!(
            "Commit {} is older than {}, which {} has for {}.",
            short_commit(pushed),
            short_commit(pinned),
            self.request.environment,
            list(older.iter().map(|(name, ..)| name)),
        );
        Err(Error::new(Code::OutdatedPush, detail)
            .remedy("Nothing was changed. To go back on purpose, push with --allow-older."))
    }

    /// Remembers this push's commits, also for the pins that it leaves as they are: after a revert, a slow job for the
    /// reverted commit must still count as older.
    pub async fn note(&self, db: &mut Connection) -> Result<()> {
        let advanced: Vec<_> = (self.request.artifacts.iter())
            .filter(|it| self.newer_commit(it).is_none())
            .filter_map(|it| Some((it, it.scm.as_ref()?, self.pins.get(&it.name)?)))
            .filter(|(it, scm, pin)| pin.is_already(it.digest) && pin.shares_branch_with(scm))
            .filter(|(_, scm, pin)| pin.seen_commit.as_ref() != Some(&scm.commit))
            .map(|(it, scm, pin)| (&it.name, pin.push_number, &scm.commit, &scm.branch))
            .collect();
        if !advanced.is_empty() {
            sql("UPDATE pushes SET seen_commit = seen.value ->> 2, seen_branch = COALESCE(seen.value ->> 3, seen_branch)
                 FROM jsonb_each($2) AS seen
                 WHERE project = $1 AND artifact = seen.value ->> 0 AND number = CAST(seen.value ->> 1 AS BIGINT)")
            .bind(self.project)
            .bind(Rows::of(advanced))
            .execute(db)
            .await?;
        }

        let sourced = self.request.artifacts.iter().filter_map(|it| {
            Some((
                &it.name,
                self.pins.get(&it.name).filter(|pin| pin.is_already(it.digest))?.push_number,
                json_text(it.source.as_ref()?),
            ))
        });
        if let sourced @ [_, ..] = &Vec::from_iter(sourced)[..] {
            let update = sql("UPDATE pushes SET seen_source = seen.value ->> 2 FROM jsonb_each($2) AS seen
        WHERE project = $1 AND artifact = seen.value ->> 0 AND number = CAST(seen.value ->> 1 AS BIGINT)");
            update.bind(self.project).bind(Rows::of(sourced)).execute(db).await?;
        }
        let unknown = self
            .request
            .lineages
            .iter()
            .filter(|it| !it.ancestors.is_empty() && !self.lineages.0.contains_key(&it.commit));
        let starts = |ids: &[String]| {
            json_text(&ids.iter().map(|id| id.get(..ANCESTOR_DIGITS).unwrap_or(id)).collect::<Vec<_>>())
        };
        let lineages: Vec<_> = unknown.map(|it| (&it.commit, starts(&it.ancestors))).collect();
        if !lineages.is_empty() {
            let insert = sql(
                "INSERT INTO lineages (project, commit_id, ancestors)
                              SELECT $1, value ->> 0, value ->> 1 FROM jsonb_each($2) WHERE TRUE ON CONFLICT DO NOTHING",
            );
            insert.bind(self.project).bind(Rows::of(lineages)).execute(db).await?;
        }
        Ok(())
    }
}
