//! The difference between two versions.

use pinion_artifact::diff;
use pinion_model::{
    Error, Name, Result,
    diff::{Diff, DiffRequest},
};

use super::between;
use crate::{Actor, Engine, blocking};

impl Engine {
    pub async fn diff(&self, actor: &Actor, project: &Name, request: &DiffRequest) -> Result<Diff> {
        let [mut from, mut to] = [(None, Vec::new()), (None, Vec::new())];
        for (side, reference) in [(&mut from, &request.from), (&mut to, &request.to)] {
            let Some(reference) = reference else { continue };
            let (version, files) = self.readable_files(actor, project, reference).await?;
            *side = (Some(version), files);
        }
        let (mut db, project) = self.read(actor, project).await?;
        let ((from, old_files), (to, new_files)) = (from, to);
        if from.is_none() && to.is_none() {
            return Err(Error::invalid("The diff names no version.").remedy("Give `from`, `to` or both."));
        }
        let of_one_artifact = from.as_ref().zip(to.as_ref()).filter(|(from, to)| {
            from.artifact == to.artifact && from.project == project.name && to.project == project.name
        });
        let pair = of_one_artifact.map(|(from, to)| (&from.artifact, &from.push, &to.push));
        let story = between(&mut db, &project, pair.into_iter().collect()).await?.pop().unwrap_or_default();

        let mut pairs = diff::pairs(old_files, new_files);
        let path = request.path.clone();
        if let Some(path) = &path {
            // The asked-for file gets the first of the room, and removed files stay as what it may be renamed from.
            pairs.retain(|pair| diff::concerns(pair, path) || pair.1.is_none());
            pairs.sort_by_key(|pair| !diff::concerns(pair, path));
        }
        let contents =
            self.read_all(&mut db, diff::to_read(&pairs).into_iter().map(|file| file.hash).collect()).await?;
        drop(db);
        let mut files = blocking(move || Ok(diff::compare(pairs, &contents))).await?;
        files.retain(|file| path.as_ref().is_none_or(|path| file.path() == path));
        Ok(Diff { from, to, commits: story.gained, commits_lost: story.lost, remote: story.remote, files })
    }
}
