//! Reading artifacts and their versions.

mod collected;
mod commits;
mod contents;
mod diff;
mod download;
mod outdated;
mod resolve;
mod versions;

use std::collections::HashMap;

use pinion_model::{
    Digest, Error, Name, Result,
    page::{Page, Paging},
    version::{ArtifactSummary, Push},
};

pub(crate) use self::{
    collected::{collected, require_kept},
    commits::{MAX_PUSHES, between},
    contents::{gzip, piece},
    resolve::resolve,
};
pub use self::{contents::Content, download::Download};
use crate::{
    Actor, Engine,
    db::{Connection, Query, Rows},
    project::ProjectView,
};

/// Each artifact `a` that the actor may read a version of, joined with the newest such push `p`.
macro_rules! select_artifacts {
    ($rest:literal) => {
        concat!(
            "SELECT a.name, a.kind,",
            push_columns!("p"),
            "FROM artifacts AS a CROSS JOIN pushes AS p
             WHERE a.project = $1 AND p.project = $1 AND p.artifact = a.name
               AND p.number = (SELECT q.number FROM pushes AS q WHERE q.project = $1 AND q.artifact = a.name AND",
            is_readable!(push "q"),
            "ORDER BY q.number DESC LIMIT 1) ",
            $rest
        )
    };
}

async fn summaries(db: &mut Connection, query: Query) -> Result<Vec<ArtifactSummary>> {
    Ok(query.all(db).await?.into_iter().map(|(name, kind, latest)| ArtifactSummary { name, kind, latest }).collect())
}

/// The pattern for `LIKE … ESCAPE '!'` that finds `text` anywhere.
pub(crate) fn containing(text: &str) -> String {
    format!("%{}%", text.trim().replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}

impl Engine {
    /// By name. With `text`, only those whose name holds it.
    pub async fn artifacts(
        &self,
        actor: &Actor,
        project: &Name,
        text: &str,
        paging: &Paging,
    ) -> Result<Page<ArtifactSummary>> {
        let (mut db, project) = self.read(actor, project).await?;
        let query = project
            .readable(select_artifacts!(
                "AND lower(a.name) LIKE lower($3) ESCAPE '!' AND a.name > $4 ORDER BY a.name LIMIT $5"
            ))
            .bind(containing(text))
            .bind(paging.cursor.as_deref().unwrap_or_default())
            .bind(paging.rows_to_fetch());
        Ok(paging.page(summaries(&mut db, query).await?, |it| it.name.clone()))
    }
}

/// The artifacts of these names, all of which the actor must be able to read a version of.
pub(crate) async fn require_artifacts(
    db: &mut Connection,
    project: &ProjectView,
    names: &[Name],
) -> Result<Vec<ArtifactSummary>> {
    let query =
        project.readable(select_artifacts!("AND lower(a.name) IN (SELECT lower(value ->> 0) FROM jsonb_each($3))"));
    let found = summaries(db, query.bind(Rows::keys(names))).await?;
    let spellings: HashMap<_, _> = found.iter().map(|it| (it.name.to_lowercase(), &it.name)).collect();
    for name in names {
        let remedy = match spellings.get(&name.to_lowercase()) {
            Some(spelling) if *spelling == name => continue,
            Some(spelling) => format!("Did you mean {spelling}?"),
            None => "See `pinion artifacts`, or push it first.".into(),
        };
        return Err(Error::not_found(format!("Project {} has no artifact {name}.", project.name)).remedy(remedy));
    }
    Ok(found)
}

async fn require_artifact(db: &mut Connection, project: &ProjectView, name: &Name) -> Result<ArtifactSummary> {
    require_artifacts(db, project, std::slice::from_ref(name)).await.map(|mut found| found.remove(0))
}

/// The artifacts whose newest version needs `name`.
async fn dependants(db: &mut Connection, project: &ProjectView, name: &Name) -> Result<Vec<Name>> {
    let query = project.readable(select_artifacts!("AND p.dependencies LIKE $3 ESCAPE '!' ORDER BY a.name"));
    let candidates = summaries(db, query.bind(containing(&format!("\"{name}\"")))).await?;
    Ok(candidates
        .into_iter()
        .filter(|it| it.latest.enforced().any(|needs| needs.name == *name))
        .map(|it| it.name)
        .collect())
}

/// For each version that exists and that the actor may read: the push of that number or, with none given, its newest.
pub(crate) async fn readable_pushes(
    db: &mut Connection,
    project: &ProjectView,
    versions: &[(&Name, Digest, Option<i64>)],
) -> Result<HashMap<(Name, Digest), Push>> {
    let query = project.readable(concat!(
        "SELECT p.artifact,",
        push_columns!("p"),
        "FROM jsonb_each($3) AS wanted CROSS JOIN pushes AS p
         WHERE p.project = $1 AND p.artifact = wanted.value ->> 0 AND p.digest = wanted.value ->> 1
           AND p.number = COALESCE(CAST(wanted.value ->> 2 AS BIGINT), (
               SELECT MAX(q.number) FROM pushes AS q
               WHERE q.project = $1 AND q.artifact = wanted.value ->> 0 AND q.digest = wanted.value ->> 1 AND",
        is_readable!(push "q"),
        ")) AND",
        is_readable!(push "p")
    ));
    let pushes: Vec<(Name, Push)> = query.bind(Rows::of(versions)).all(db).await?;
    Ok(pushes.into_iter().map(|(artifact, push)| ((artifact, push.digest), push)).collect())
}
