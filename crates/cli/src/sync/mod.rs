//! Makes a folder hold pinned versions, and touches nothing in it that it did not write.
//!
//! A run surveys, fetches and stages; notes in its record what it is about to do; does it; and notes that it is done.
//! So wherever it is cut off, the next one knows each file for its own.

mod record;
mod survey;
#[cfg(test)]
mod tests;
mod write;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
    path::Path,
};

use pinion_artifact::spool::Spool;
use pinion_model::{Digest, Error, Name, Result, delivery::WantedFiles, words::list};

pub use self::{record::Record, survey::Survey};
use self::{
    record::{Content, Owned, Stamp},
    survey::{folders_above, open_content},
    write::Staging,
};
use crate::contents::Store;

pub struct Wanted<'a> {
    /// The environment's id, and which it is in words.
    pub id: &'a str,
    pub owner: String,
    pub revision: i64,
    pub versions: BTreeMap<&'a Name, Digest>,
    /// Whether an artifact that was written earlier, and is not among `versions`, is to go.
    pub is_pruned: &'a dyn Fn(&Name) -> bool,
}

pub struct Run<'a> {
    root: &'a Path,
    wanted: Wanted<'a>,
    pub record: Record,
    pub survey: Survey,
    files: BTreeMap<String, Content>,
    pruned: BTreeSet<Name>,
    spool: Spool,
}

fn artifact_of(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

fn below<'a, T>(
    all: &'a BTreeMap<String, T>,
    artifact: &Name,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    all.range(format!("{artifact}/")..format!("{artifact}0"))
}

impl<'a> Run<'a> {
    /// Finds out what there is to do. Writes nothing.
    pub fn survey(root: &'a Path, wanted: Wanted<'a>, store: &impl Store) -> Result<Self> {
        let (record, others) = Record::load(root, wanted.id)?;
        for other in &others {
            let theirs: HashSet<_> = other.artifacts.keys().map(|it| it.to_lowercase()).collect();
            if let Some(artifact) = wanted.versions.keys().find(|it| theirs.contains(&it.to_lowercase())) {
                return Err(Error::invalid(format!(
                    "{} belongs to {}.",
                    root.join(&***artifact).display(),
                    other.owner
                ))
                .remedy("Nothing was changed. Sync into another folder."));
            }
        }
        // Large files wait in a nameless file on the disk that they are for.
        let mut spool = Spool::new(root.ancestors().find(|it| it.is_dir()).unwrap_or(root));
        let (same, new): (Vec<_>, Vec<_>) = wanted
            .versions
            .iter()
            .map(|(name, digest)| (*name, *digest))
            .partition(|(name, digest)| record.artifacts.get(*name) == Some(&Some(*digest)));
        let kept = same.iter().flat_map(|(artifact, _)| below(&record.files, artifact));
        let mut files: BTreeMap<_, _> = kept.filter_map(|(path, it)| Some((path.clone(), it.written?.0))).collect();
        for ((artifact, _), manifest) in new.iter().zip(store.manifests(&mut spool, &new)?) {
            files.extend(
                manifest.entries().iter().map(|it| (format!("{artifact}/{}", it.path), (it.file_type, it.hash))),
            );
        }
        let pruned: BTreeSet<_> = record
            .artifacts
            .keys()
            .filter(|it| !wanted.versions.contains_key(it) && (wanted.is_pruned)(it))
            .cloned()
            .collect();
        let earlier = new
            .iter()
            .map(|(artifact, _)| *artifact)
            .chain(&pruned)
            .flat_map(|artifact| below(&record.files, artifact));
        let dropped: Vec<_> = earlier.map(|(path, _)| &**path).filter(|path| !files.contains_key(*path)).collect();
        let survey = survey::survey(root, &record, &files, &dropped)?;
        Ok(Self { root, wanted, record, survey, files, pruned, spool })
    }

    /// The artifacts in which something is to be written or removed.
    pub fn changing(&self) -> BTreeSet<Name> {
        let artifacts: BTreeSet<_> =
            self.survey.write.iter().chain(&self.survey.remove).map(|path| artifact_of(path)).collect();
        artifacts.into_iter().filter_map(|it| it.parse().ok()).collect()
    }

    pub fn require_clear(&self, force: bool) -> Result<()> {
        let Survey { obstacles, edited, .. } = &self.survey;
        if !obstacles.is_empty() {
            let obstacles =
                list(obstacles.iter().map(|(path, why)| format!("{} {why}", self.root.join(path).display())));
            return Err(Error::invalid(format!("{obstacles}."))
                .remedy("Nothing was changed. Move that away, or sync into another folder."));
        }
        if !edited.is_empty() && !force {
            let edited = list(edited.iter().map(|path| self.root.join(path).display().to_string()));
            return Err(Error::invalid(format!("Edited since it was synced: {edited}."))
                .remedy("Nothing was changed. Keep a copy if you need one, then add --force."));
        }
        Ok(())
    }

    /// What is here already under another name is not fetched.
    fn fetch(&mut self, store: &impl Store) -> Result<()> {
        let mut lacking: HashSet<_> = self.survey.write.iter().map(|path| self.files[path].1).collect();
        for (path, ((file_type, _), _)) in self.survey.intact.iter().filter(|(_, ((_, hash), _))| lacking.remove(hash))
        {
            let location = self.root.join(path);
            if let Ok((about, content)) =
                fs::symlink_metadata(&location).and_then(|about| Ok((about, open_content(&location, *file_type)?)))
            {
                self.spool.add(content, about.len())?;
            }
        }
        let wanted = self.wanted.versions.iter().map(|(&artifact, &digest)| {
            let hashes = below(&self.files, artifact)
                .filter(|(path, _)| self.survey.write.contains(*path))
                .map(|(_, (_, hash))| *hash);
            WantedFiles { artifact: artifact.clone(), digest, hashes: hashes.collect() }
        });
        store.fetch(&mut self.spool, wanted.collect())
    }

    /// `go_on` is asked before each step that changes the folder.
    pub fn apply(&mut self, store: &impl Store, force: bool, go_on: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.require_clear(force)?;
        self.fetch(store)?;
        let (root, id, changing, before) = (self.root, self.wanted.id, self.changing(), self.record.clone());
        let needed: HashSet<_> = self.files.keys().flat_map(|path| folders_above(path)).collect();
        let is_in_scope = |path: &str| {
            self.pruned.contains(artifact_of(path))
                || artifact_of(path).parse().is_ok_and(|it: Name| self.wanted.versions.contains_key(&it))
        };
        let spare: BTreeSet<_> =
            self.record.folders.iter().filter(|it| !needed.contains(it.as_str()) && is_in_scope(it)).cloned().collect();
        let (record, steps) = (&mut self.record, write::steps(&self.survey, &spare));
        record.owner = self.wanted.owner.clone();
        if !steps.is_empty() {
            let staging = Staging::fill(root, &self.survey.write, &self.files, &self.spool)?;
            for path in &self.survey.write {
                let pending = &mut record.files.entry(path.clone()).or_default().pending;
                pending.extend(Some(self.files[path]).filter(|it| !pending.contains(it)));
            }
            record.artifacts.extend(changing.iter().map(|it| (it.clone(), None)));
            record.folders.extend(self.survey.make.iter().cloned());
            record.unannounced.extend(changing);
            staging.flush().and_then(|()| record.save(root, id))?;
            steps.iter().try_for_each(|step| go_on().and_then(|()| step.take(root, &staging)))?;
            go_on()?;
        }
        record.files.retain(|path, _| self.files.contains_key(path) || !is_in_scope(path));
        for (path, content) in &self.files {
            let stamp =
                self.survey.intact.get(path).filter(|_| !self.survey.write.contains(path)).map(|(_, stamp)| *stamp);
            let stamp = stamp.or_else(|| fs::symlink_metadata(root.join(path)).ok().as_ref().map(Stamp::of));
            record.files.insert(path.clone(), Owned { written: Some((*content, stamp)), pending: Vec::new() });
        }
        // One that holds someone's files stays its own, to go once those have.
        record
            .folders
            .retain(|it| !spare.contains(it) || fs::symlink_metadata(root.join(it)).is_ok_and(|it| it.is_dir()));
        record.artifacts.retain(|artifact, _| !self.pruned.contains(artifact));
        record
            .artifacts
            .extend(self.wanted.versions.iter().map(|(&artifact, &digest)| (artifact.clone(), Some(digest))));
        record.revision = Some(self.wanted.revision);
        if *record == before && steps.is_empty() { Ok(()) } else { self.save() }
    }

    pub fn save(&self) -> Result<()> {
        let folder = self.root.join(record::FOLDER);
        fs::create_dir_all(&folder).map_err(|cause| Error::io(&folder, cause))?;
        self.record.save(self.root, self.wanted.id)
    }
}
