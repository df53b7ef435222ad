//! Versions whose files have been collected. They stay in history, but can be neither read nor pinned.

use pinion_model::{Code, Digest, Error, Name, Result, words::list};

use crate::{
    db::{Connection, Rows},
    project::ProjectView,
};

/// Those of `versions` that were collected, and that the actor may know of.
pub(crate) async fn collected(
    db: &mut Connection,
    project: &ProjectView,
    versions: &[(&Name, Digest)],
) -> Result<Vec<(Name, Digest)>> {
    if versions.is_empty() {
        return Ok(Vec::new());
    }
    let query = project.readable(concat!(
        "SELECT v.artifact, v.digest FROM jsonb_each($3) AS wanted CROSS JOIN versions AS v
         WHERE v.project = $1 AND v.artifact = wanted.value ->> 0 AND v.digest = wanted.value ->> 1
           AND v.collected_at IS NOT NULL AND",
        is_readable!(version "v")
    ));
    query.bind(Rows::of(versions)).all(db).await
}

pub(crate) async fn require_kept(
    db: &mut Connection,
    project: &ProjectView,
    versions: &[(&Name, Digest)],
) -> Result<()> {
    let gone = collected(db, project, versions).await?;
    if gone.is_empty() {
        return Ok(());
    }
    let gone = list(gone.iter().map(|(artifact, digest)| format!("{artifact} {}", digest.short())));
    Err(Error::new(Code::Collected, format!("The files of {gone} were collected."))
        .remedy("Push the same content again, which brings them back."))
}
