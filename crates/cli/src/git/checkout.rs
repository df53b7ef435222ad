//! The provenance of folders in one working tree, or in one fetched commit.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    path::{Path, PathBuf},
};

use gix::{
    ObjectId,
    bstr::{BStr, BString, ByteSlice},
    refs::transaction::PreviousValue,
};
use pinion_artifact::folder::Folder;
use pinion_model::{
    Error, Result,
    provenance::{Commit, MAX_ANCESTORS, Scm, without_credentials},
    push::{Changing, Lineage},
};

use super::{CommitTree, GitResult, Repositories, history, unreadable, within};
use crate::variable;

/// Where CI systems put the branch when they check out a bare commit. A pull request's own branch comes first.
const BRANCH_VARIABLES: &[&str] = &[
    "GITHUB_HEAD_REF",
    "GITHUB_REF",
    "GITHUB_REF_NAME",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
    "CI_COMMIT_BRANCH",
    "CI_COMMIT_REF_NAME",
    "BUILDKITE_BRANCH",
    "CIRCLE_BRANCH",
    "BITBUCKET_BRANCH",
    "TRAVIS_PULL_REQUEST_BRANCH",
    "TRAVIS_BRANCH",
    "DRONE_SOURCE_BRANCH",
    "SYSTEM_PULLREQUEST_SOURCEBRANCH",
    "BUILD_SOURCEBRANCH",
    "CHANGE_BRANCH",
    "BRANCH_NAME",
    "GIT_BRANCH",
];
/// In the build of a tag, some of those hold the tag.
const TAG_VARIABLES: &[&str] = &["CI_COMMIT_TAG", "BUILDKITE_TAG", "TRAVIS_TAG", "TAG_NAME"];

fn branch_from_ci() -> Option<String> {
    let name = BRANCH_VARIABLES.iter().find_map(|name| variable(name))?;
    let branch =
        name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/").trim_start_matches("origin/");
    let is_tag = TAG_VARIABLES.iter().any(|name| variable(name).is_some());
    (!is_tag && !branch.starts_with("refs/")).then(|| branch.to_owned())
}

pub struct Checkout {
    repository: gix::Repository,
    root: PathBuf,
    head: ObjectId,
    branch: Option<String>,
    remote: Option<String>,
}

/// A folder's provenance, and its commits since the push before.
type Described = (Scm, Vec<Commit>);

/// A pushed folder in this working tree, with what the server said if its pin would change.
pub struct Located<'a> {
    pub folder: &'a Folder,
    /// The folder that is meant, if the artifact is its whole package. Otherwise the artifact's own.
    pub entry: PathBuf,
    pub changing: Option<&'a Changing>,
}

impl Checkout {
    /// `None` if nothing has been committed yet.
    pub fn open(repositories: &Repositories, root: &Path) -> Result<Option<Self>> {
        let repository = repositories.open(root)?;
        let (head, branch) = (repository.head().map_err(|cause| unreadable(root, cause))).map(|head| {
            (head.id().map(gix::Id::detach), head.referent_name().map(|name| name.shorten().to_string()))
        })?;
        let (Some(head), branch) = (head, branch.or_else(branch_from_ci)) else { return Ok(None) };
        // As configured, because the user's own rewriting of addresses says nothing of the repository.
        let remote = repository.remote_default_name(gix::remote::Direction::Fetch).and_then(|name| {
            let url = repository.config_snapshot().string(format!("remote.{name}.url").as_str())?.to_string();
            Some(without_credentials(&url))
        });
        Ok(Some(Self { repository, root: root.into(), head, branch, remote }))
    }

    pub fn of_commit(it: &CommitTree) -> Self {
        let (repository, remote) = (it.repository.to_thread_local(), Some(it.remote.clone()));
        Self { repository, root: pinion_artifact::tree::TOP.into(), head: it.id, branch: it.branch.clone(), remote }
    }

    /// A tag of that name is left as it is: it marks an earlier commit with the same content.
    pub fn tag(&self, name: &str) -> Result<bool> {
        let tag = || -> GitResult<_> {
            let is_new = self.repository.try_find_reference(&format!("refs/tags/{name}"))?.is_none();
            is_new.then(|| self.repository.tag_reference(name, self.head, PreviousValue::MustNotExist)).transpose()?;
            Ok(is_new)
        };
        tag().map_err(|cause| Error::invalid(format!("The push is done, but the tag {name} cannot be made: {cause}.")))
    }

    /// What a repository with no remote is known by. Its worktrees share it.
    pub fn local_origin(&self, folder: &Path) -> String {
        let home = self.repository.common_dir();
        let scm = Scm {
            remote: Some(
                home.canonicalize().as_deref().unwrap_or(home).to_string_lossy().trim_end_matches("/.git").into(),
            ),
            path: Some(within(&self.root, folder).to_string()),
            ..Scm::default()
        };
        scm.origin().unwrap_or_default()
    }

    /// Describes each folder, and says how HEAD stands to other commits.
    pub fn describe(&self, folders: &[Located]) -> Result<(Vec<Described>, Lineage)> {
        self.try_describe(folders).map_err(|cause| unreadable(&self.root, cause))
    }

    fn try_describe(&self, folders: &[Located]) -> GitResult<(Vec<Described>, Lineage)> {
        let changing: Vec<_> = folders.iter().filter_map(|it| Some((it.folder, it.changing?))).collect();
        let wanted = changing.iter().map(|(folder, changing)| history::Wanted {
            path: self.tracked_path(folder),
            previous_commit: self.known(changing.previous_commit.as_deref()),
            previous_change: self.known(changing.previous_change.as_deref()),
        });
        let wanted: Vec<_> = wanted.collect();
        let (shared, paths) = (self.repository.clone().into_sync(), wanted.iter().map(|it| it.path).collect());
        let pinned = changing.iter().filter_map(|(_, changing)| changing.pinned_commit.as_deref());
        let previous = wanted.iter().filter_map(|it| it.previous_commit);
        let (histories, lineage, edited) = std::thread::scope(|scope| {
            let edited = scope.spawn(|| edited_files(&shared.to_thread_local(), paths));
            (
                history::read(&self.repository, self.head, &wanted),
                self.lineage(pinned.collect(), previous.collect()),
                edited.join().expect("reading the status does not panic"),
            )
        });
        let (mut histories, edited) = (histories?.into_iter(), edited?);

        let mut described = Vec::new();
        for Located { folder, entry, changing } in folders {
            let history = changing.and_then(|_| histories.next()).unwrap_or_default();
            let last = history.last_change;
            let scm = Scm {
                commit: self.head.to_string(),
                branch: self.branch.clone(),
                remote: self.remote.clone(),
                path: Some(within(&self.root, entry).to_string()).filter(|path| !path.is_empty()),
                uncommitted: changing.is_some()
                    && self.repository.workdir().is_some()
                    && self.has_uncommitted(folder, &edited)?,
                time: last.as_ref().map(|commit| commit.time),
                author: last.as_ref().map(|commit| commit.author.clone()),
                subject: last.as_ref().map(|commit| commit.subject.clone()),
                changed_in: last.map(|commit| commit.id),
            };
            described.push((scm, history.since_previous));
        }
        Ok((described, lineage))
    }

    /// Build output has no history of its own, so it takes the whole repository's.
    fn tracked_path<'a>(&self, folder: &'a Folder) -> &'a BStr {
        if folder.is_ignored { "".into() } else { within(&self.root, &folder.root) }
    }

    fn known(&self, commit: Option<&str>) -> Option<ObjectId> {
        commit?.parse().ok().filter(|id: &ObjectId| id.kind() == self.head.kind() && self.repository.has_object(id))
    }

    /// Only what would be pushed counts: an edit of a file that is left out does not.
    fn has_uncommitted(&self, folder: &Folder, edited: &HashSet<BString>) -> GitResult<bool> {
        if folder.is_ignored {
            return Ok(!edited.is_empty());
        }
        let index = self.repository.index_or_empty()?;
        let differs = |location: &PathBuf| {
            // A file in a submodule or behind a link is known to git by the folder above it.
            let mut paths = location.ancestors().take_while(|it| *it != folder.root).map(|it| within(&self.root, it));
            paths.find(|path| index.entry_by_path(path).is_some()).is_none_or(|path| edited.contains(path))
        };
        let mut on_disk = edited.iter().filter_map(|path| Some(self.root.join(path.to_path().ok()?)));
        Ok(folder.locations.iter().any(differs)
            || on_disk.any(|it| it.starts_with(&folder.root) && it.symlink_metadata().is_err()))
    }

    /// A shallow clone still names the parents of its oldest commit. Past those, the order stays unknown.
    fn lineage(&self, pinned: BTreeSet<&str>, previous: BTreeSet<ObjectId>) -> Lineage {
        let (mut ancestors, mut ahead) = (Vec::new(), VecDeque::from([self.head]));
        while let Some(id) = ahead.pop_front().filter(|_| ancestors.len() < MAX_ANCESTORS) {
            for parent in
                self.repository.find_commit(id).iter().flat_map(|commit| commit.parent_ids()).map(gix::Id::detach)
            {
                if !ancestors.contains(&parent) {
                    ancestors.push(parent);
                    ahead.push_back(parent);
                }
            }
        }
        let is_behind = |old: ObjectId, new: ObjectId| {
            old != new && matches!(self.repository.merge_base(old, new), Ok(Some(base)) if base == old)
        };
        // The commits of earlier pushes come first, so that they link up however far back they lie.
        let far: Vec<_> =
            previous.into_iter().filter(|id| !ancestors.contains(id) && is_behind(*id, self.head)).collect();
        ancestors.splice(..0, far);
        let descends = |commit: &&str| {
            self.known(Some(commit)).is_some_and(|id| !ancestors.contains(&id) && is_behind(self.head, id))
        };
        Lineage {
            commit: self.head.to_string(),
            descendants: pinned.into_iter().filter(descends).map(String::from).collect(),
            ancestors: ancestors.iter().map(ObjectId::to_string).collect(),
        }
    }
}

/// The tracked files below `folders` that differ from HEAD, staged or not.
fn edited_files(repository: &gix::Repository, folders: Vec<&BStr>) -> GitResult<HashSet<BString>> {
    if folders.is_empty() || repository.workdir().is_none() {
        return Ok(HashSet::new());
    }
    let patterns = folders.iter().map(|folder| [b":(top,literal)", folder.as_bytes()].concat().into());
    let status = (repository.status(gix::progress::Discard)?)
        .untracked_files(gix::status::UntrackedFiles::None)
        .tree_index_track_renames(gix::status::tree_index::TrackRenames::Disabled);
    status.into_iter(patterns)?.map(|item| Ok(item?.location().to_owned())).collect()
}
