//! What git knows of the pushed artifacts, and the tags that tell git of the push.

use std::collections::HashMap;

use pinion_artifact::disk::repository_root;
use pinion_model::{
    Error, Name, Result,
    push::{Changing, Lineage, PushedArtifact},
};

use crate::{
    git::{Checkout, Located, Repositories},
    sources::Source,
};

/// Each repository, with the places in the push of the artifacts that come from it.
pub struct Checkouts(Vec<(Checkout, Vec<usize>)>);

impl Checkouts {
    pub fn open(repositories: &Repositories, sources: &[Source]) -> Result<Self> {
        let (mut on_disk, mut fetched) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, (_, Vec<_>)>::new());
        for (place, source) in sources.iter().enumerate() {
            if let Some(commit) = source.commit() {
                fetched.entry(std::sync::Arc::as_ptr(commit)).or_insert((commit, Vec::new())).1.push(place);
            } else if let Some(root) = repository_root(&source.folder.root).filter(|_| source.is_on_disk()) {
                on_disk.entry(root).or_default().push(place);
            }
        }
        let mut checkouts: Vec<_> =
            fetched.into_values().map(|(commit, places)| (Checkout::of_commit(commit), places)).collect();
        for (root, places) in on_disk {
            checkouts.extend(Checkout::open(repositories, root)?.map(|checkout| (checkout, places)));
        }
        checkouts.sort_by_key(|(_, places)| places[0]);
        Ok(Self(checkouts))
    }

    /// Fills in `artifacts`, which are in the order of `sources`. History is read only for those that are `changing`.
    pub fn describe(
        &self,
        sources: &[Source],
        changing: &[Changing],
        artifacts: &mut [PushedArtifact],
    ) -> Result<Vec<Lineage>> {
        let (changing, mut lineages): (HashMap<_, _>, _) =
            (changing.iter().map(|it| (&it.name, it)).collect(), Vec::new());
        for (checkout, places) in &self.0 {
            let locate = |&place: &usize| Located {
                folder: &sources[place].folder,
                entry: sources[place].entry(),
                changing: changing.get(&artifacts[place].name).copied(),
            };
            let (described, lineage) = checkout.describe(&places.iter().map(locate).collect::<Vec<_>>())?;
            for (&place, (scm, commits)) in places.iter().zip(described) {
                let origin = scm.origin().unwrap_or_else(|| checkout.local_origin(&sources[place].entry()));
                let artifact = &mut artifacts[place];
                (artifact.origin, artifact.scm, artifact.commits) = (Some(origin), Some(scm), commits);
            }
            lineages.push(lineage);
        }
        Ok(lineages)
    }

    /// Answers the tags that are new.
    pub fn tag(&self, artifacts: &[PushedArtifact]) -> Result<Vec<String>> {
        let each =
            self.0.iter().flat_map(|(checkout, places)| places.iter().map(move |place| (checkout, &artifacts[*place])));
        let tag = |(checkout, it): (&Checkout, &PushedArtifact)| {
            let name = format!("pinion/{}/{}", it.name, it.digest.short());
            checkout.tag(&name).map(|is_new| is_new.then_some(name)).transpose()
        };
        each.filter_map(tag).collect()
    }
}

/// A tag says that its commit holds the digest.
pub fn require_taggable(sources: &[Source], artifacts: &[PushedArtifact]) -> Result<()> {
    let fault = |(source, it): (&Source, &PushedArtifact)| -> Option<(Name, _)> {
        let fault = match it.scm.as_ref().filter(|_| source.is_on_disk()) {
            None => "is not in a checkout",
            Some(_) if it.name.contains("..") || it.name.ends_with(".lock") => "cannot be part of a tag's name",
            Some(scm) => scm.uncommitted.then_some("has uncommitted changes")?,
        };
        Some((it.name.clone(), fault))
    };
    match sources.iter().zip(artifacts).find_map(fault) {
        Some((name, fault)) => Err(Error::invalid(format!("{name} {fault}, so it cannot be tagged."))
            .remedy("Nothing was pushed. Commit it, or push without --git-tag.")),
        None => Ok(()),
    }
}
