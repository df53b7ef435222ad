//! From a reference to the one version that it means.

use pinion_model::{
    Code, Error, Name, Result,
    label::Label,
    reference::Reference,
    version::{Push, Resolved},
    words::list,
};

use super::require_artifact;
use crate::{Actor, Engine, db::Connection, project::ProjectView};

impl Engine {
    pub async fn resolve(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<Resolved> {
        let (mut db, project) = self.read(actor, project).await?;
        Ok(Resolved { artifact: reference.artifact.clone(), push: resolve(&mut db, &project, reference).await? })
    }
}

/// The pushes of the artifact `$3` that the actor may read, newest first.
macro_rules! select_pushes {
    ($condition:literal) => {
        concat!(
            "SELECT",
            push_columns!("p"),
            "FROM pushes AS p WHERE p.project = $1 AND p.artifact = $3 AND",
            is_readable!(push "p"),
            "AND ",
            $condition,
            " ORDER BY p.number DESC LIMIT 1000"
        )
    };
}

/// Tries every meaning that the word could have, and refuses if they lead to different versions.
pub(crate) async fn resolve(db: &mut Connection, project: &ProjectView, reference: &Reference) -> Result<Push> {
    let artifact = &reference.artifact;
    let latest = require_artifact(db, project, artifact).await?.latest;
    if reference.is_latest() {
        return Ok(latest);
    }
    let select = |text| project.readable(text).bind(artifact);
    let mut fits: Vec<Push> = Vec::new();
    if let Some(environment) =
        reference.as_environment().filter(|name| project.find(name).is_some() && project.sees_pins_of(name))
    {
        let pinned = select(select_pushes!(
            "p.number = (SELECT push_number FROM pins WHERE project = $1 AND environment = $4 AND artifact = $3)"
        ));
        fits.extend(pinned.bind(environment).all(db).await?);
    }
    if let Some(prefix) = reference.as_digest_prefix() {
        let starting = select(select_pushes!("p.digest >= $4 AND p.digest < $5"));
        fits.extend(starting.bind(&prefix).bind(format!("{prefix}z")).all(db).await?);
    }
    if let Some(label) = reference.as_label() {
        let spellings = project.readable(concat!(
            "SELECT DISTINCT p.label FROM pushes AS p WHERE p.project = $1 AND p.artifact = $3 AND p.label IS NOT NULL AND",
            is_readable!(push "p")
        ));
        let spellings: Vec<Label> = spellings.bind(artifact).all(db).await?;
        for spelling in spellings.iter().filter(|spelling| spelling.means(&label)) {
            fits.extend(select(select_pushes!("p.label = $4")).bind(spelling).all(db).await?);
        }
    }

    let mut seen = std::collections::HashSet::new();
    fits.retain(|push| seen.insert(push.digest));
    match fits.len() {
        1 => Ok(fits.remove(0)),
        0 => Err(Error::not_found(format!("No version fits {reference}."))
            .remedy(format!("See `pinion versions {artifact}`."))),
        _ => {
            let candidates = list(fits.iter().map(|push| format!("{artifact}@{}", push.digest.short())));
            Err(Error::new(Code::Ambiguous, format!("{reference} fits several versions: {candidates}."))
                .remedy("Name one by its digest."))
        }
    }
}
