//! The one question before a push: what is missing, and which pins would change?

use std::collections::{BTreeSet, HashMap, HashSet};

use pinion_artifact::{Manifest, kind::Kinds};
use pinion_model::{
    Digest, FileHash, Name, Result,
    push::{Changing, Offer, Wanted},
};

use super::{check_names, order::current_pins, target};
use crate::{
    Actor, Engine,
    db::{Connection, Rows},
    project::ProjectView,
    storage::damage,
};

impl Engine {
    /// A push that is refused here goes no further, so this is where that is recorded.
    pub async fn offer(&self, actor: &Actor, project: &Name, offer: &Offer) -> Result<Wanted> {
        self.noting_refusal(actor, Some(project), self.answer_offer(actor, project, offer).await).await
    }

    async fn answer_offer(&self, actor: &Actor, project: &Name, offer: &Offer) -> Result<Wanted> {
        let (mut db, project) = self.read(actor, project).await?;
        target(&project, &offer.environment)?;
        check_names(offer.artifacts.iter().map(|it| &it.name))?;

        let pins = current_pins(
            &mut db,
            &project.name,
            &offer.environment,
            offer.artifacts.iter().map(|it| &it.name).collect(),
        )
        .await?;
        let offered = offer.artifacts.iter().map(|it| (it, Digest::of(&it.manifest)));
        let changing: Vec<_> =
            offered.filter(|(it, digest)| pins.get(&it.name).is_none_or(|pin| !pin.is_already(*digest))).collect();
        let damaged = damage::wanted_of(&mut db, offer.artifacts.iter().map(|it| &*it.manifest)).await?;
        if changing.is_empty() {
            return Ok(Wanted { missing: damaged, changing: Vec::new() });
        }

        let known =
            known_versions(&mut db, &project, changing.iter().map(|(it, digest)| (&it.name, *digest)).collect())
                .await?;
        let (mut manifests, mut files) = (BTreeSet::new(), BTreeSet::new());
        for (artifact, digest) in changing.iter().filter(|(it, digest)| !known.contains(&(it.name.clone(), *digest))) {
            let manifest = Manifest::parse(&artifact.manifest).map_err(|error| error.within(&artifact.name))?;
            files.extend(manifest.entries().iter().map(|entry| entry.hash));
            manifests.insert(digest.manifest_hash());
        }
        let kinds = self.load_kinds(&mut db).await?;
        let here = readable_files(&mut db, &project, &kinds, files.iter().copied().collect()).await?;
        files.retain(|hash| !here.contains(hash));
        files.extend(damaged);

        let mut previous = last_commits(&mut db, &project, changing.iter().map(|(it, _)| &it.name).collect()).await?;
        let changing = changing.iter().map(|(it, _)| {
            let (previous_commit, previous_change) = previous.remove(&it.name).unwrap_or_default();
            let pinned_commit = pins.get(&it.name).and_then(|pin| pin.seen_commit.clone());
            Changing { name: it.name.clone(), previous_commit, previous_change, pinned_commit }
        });
        Ok(Wanted { missing: files.union(&manifests).copied().collect(), changing: changing.collect() })
    }
}

/// Those of `versions` that need only be named, as the server has them whole and the actor may read them.
pub(super) async fn known_versions(
    db: &mut Connection,
    project: &ProjectView,
    versions: Vec<(&Name, Digest)>,
) -> Result<HashSet<(Name, Digest)>> {
    let query = project.readable(concat!(
        "SELECT v.artifact, v.digest FROM jsonb_each($3) AS wanted CROSS JOIN versions AS v
         WHERE v.project = $1 AND v.artifact = wanted.value ->> 0 AND v.digest = wanted.value ->> 1
           AND v.collected_at IS NULL AND",
        is_readable!(version "v")
    ));
    Ok(query.bind(Rows::of(versions)).all(db).await?.into_iter().collect())
}

/// A file is "already here" only if the actor may read it, so naming a hash reveals and obtains nothing.
pub(super) async fn readable_files(
    db: &mut Connection,
    project: &ProjectView,
    kinds: &Kinds,
    hashes: Vec<FileHash>,
) -> Result<HashSet<FileHash>> {
    let query = project.readable(concat!(
        "SELECT wanted.value ->> 0 FROM jsonb_each($3) AS wanted
         WHERE (SELECT 1 FROM version_files AS f CROSS JOIN versions AS v
                WHERE f.hash = wanted.value ->> 0 AND f.project = $1
                  AND v.project = $1 AND v.artifact = f.artifact AND v.number = f.version_number
                AND (SELECT a.kind FROM artifacts AS a WHERE a.project = $1 AND a.name = f.artifact)
                    IN (SELECT open.value ->> 0 FROM jsonb_each($4) AS open) AND",
        is_readable!(version "v"),
        "LIMIT 1) IS NOT NULL"
    ));
    let open_kinds = Rows::keys(kinds.iter().filter(|it| !it.secret).map(|it| &it.name));
    Ok(query.bind(Rows::keys(hashes)).bind(open_kinds).all(db).await?.into_iter().collect())
}

async fn last_commits(
    db: &mut Connection,
    project: &ProjectView,
    artifacts: Vec<&Name>,
) -> Result<HashMap<Name, (Option<String>, Option<String>)>> {
    let query = project.readable(concat!(
        "SELECT a.name, p.seen_commit, p.changed_in
         FROM jsonb_each($3) AS wanted CROSS JOIN artifacts AS a CROSS JOIN pushes AS p
         WHERE a.project = $1 AND a.name = wanted.value ->> 0
           AND p.project = $1 AND p.artifact = a.name AND p.number = a.pushes AND",
        is_readable!(push "p")
    ));
    Ok(query.bind(Rows::keys(artifacts)).all(db).await?.into_iter().collect())
}
