//! The commits that touched each of many folders, found in one walk. It follows merges as `git log -- FOLDER` does.

use std::collections::{BTreeMap, HashMap, HashSet};

use gix::{
    ObjectId, Repository,
    bstr::{BStr, ByteSlice},
};
use pinion_model::{
    Time,
    provenance::{Commit, MAX_COMMITS},
    time::SECOND,
};

use super::GitResult;

pub struct Wanted<'a> {
    /// Empty for the whole repository.
    pub path: &'a BStr,
    pub previous_commit: Option<ObjectId>,
    pub previous_change: Option<ObjectId>,
}

#[derive(Clone, Default)]
pub struct History {
    /// Unknown if the folder was never committed, or the clone is too shallow to tell.
    pub last_change: Option<Commit>,
    pub since_previous: Vec<Commit>,
}

/// A folder that the walk is following, by its place in the list, and its tree in the commit at hand.
type Trail = (usize, Option<ObjectId>);

/// As much of a commit as the walk needs. It sorts by time.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    time: i64,
    id: ObjectId,
    tree: ObjectId,
    parents: Vec<ObjectId>,
}

struct Walk<'a> {
    repository: &'a Repository,
    wanted: &'a [Wanted<'a>],
    histories: Vec<History>,
    /// For each previous commit, the commits that HEAD has and it has not.
    newer_than: HashMap<ObjectId, HashSet<ObjectId>>,
    listed: HashSet<(usize, ObjectId)>,
    ahead: BTreeMap<Step, Vec<Trail>>,
}

pub fn read(repository: &Repository, head: ObjectId, wanted: &[Wanted]) -> GitResult<Vec<History>> {
    let mut newer_than = HashMap::new();
    for previous in wanted.iter().filter_map(|it| it.previous_commit).collect::<HashSet<_>>() {
        let newer = repository.rev_walk([head]).with_hidden([previous]).all()?;
        newer_than.insert(previous, newer.map(|commit| Ok(commit?.id)).collect::<GitResult<_>>()?);
    }
    let histories = vec![History::default(); wanted.len()];
    let mut walk = Walk { repository, wanted, histories, newer_than, listed: HashSet::new(), ahead: BTreeMap::new() };

    let head = walk.step(head)?.ok_or("HEAD is no commit")?;
    let mut trails = walk.trails(head.tree, 0..wanted.len())?;
    trails.retain(|(_, tree)| tree.is_some());
    walk.ahead.insert(head, trails);
    while let Some((step, trails)) = walk.ahead.pop_last() {
        walk.visit(&step, trails)?;
    }
    Ok(walk.histories)
}

impl Walk<'_> {
    /// `None` past the edge of a shallow clone.
    fn step(&self, id: ObjectId) -> GitResult<Option<Step>> {
        let Some(commit) = self.repository.try_find_object(id)? else { return Ok(None) };
        let commit = commit.try_into_commit()?;
        let parents = commit.parent_ids().map(gix::Id::detach).collect();
        Ok(Some(Step { time: commit.committer()?.seconds(), id, tree: commit.tree_id()?.detach(), parents }))
    }

    /// Folders that lie side by side are looked up with one read of the tree above them.
    fn trails(&self, root: ObjectId, places: impl Iterator<Item = usize>) -> GitResult<Vec<Trail>> {
        let split =
            |place: usize| self.wanted[place].path.rsplit_once_str("/").unwrap_or((b"", self.wanted[place].path));
        let mut trails = Vec::new();
        for siblings in places.collect::<Vec<_>>().chunk_by(|a, b| split(*a).0 == split(*b).0) {
            let mut above = Some(self.repository.find_tree(root)?);
            for name in split(siblings[0]).0.split_str("/").filter(|name| !name.is_empty()) {
                let entry =
                    above.as_ref().and_then(|tree| tree.find_entry(name)).filter(|entry| entry.mode().is_tree());
                above = entry.map(|entry| self.repository.find_tree(entry.object_id())).transpose()?;
            }
            let entries = above.as_ref().map(|tree| tree.decode()).transpose()?;
            trails.extend(siblings.iter().map(|&place| match split(place).1 {
                b"" => (place, Some(root)),
                name => (
                    place,
                    entries.as_ref().and_then(|it| it.bisect_entry(name.into(), true)).map(|entry| entry.oid.into()),
                ),
            }));
        }
        Ok(trails)
    }

    fn visit(&mut self, step: &Step, mut trails: Vec<Trail>) -> GitResult<()> {
        trails.sort_unstable();
        trails.dedup();
        let mut open = Vec::new();
        for trail in trails {
            if !self.is_settled(step, trail)? {
                open.push(trail);
            }
        }
        if open.is_empty() {
            return Ok(());
        }
        let mut parents = Vec::new();
        for parent in &step.parents {
            if let Some(parent) = self.step(*parent)? {
                parents.push((self.trails(parent.tree, open.iter().map(|(place, _)| *place))?, Vec::new(), parent));
            }
        }
        let is_whole = parents.len() == step.parents.len();
        for (index, trail @ (place, _)) in open.into_iter().enumerate() {
            if let Some((_, onward, _)) = parents.iter_mut().find(|(trails, ..)| trails[index] == trail) {
                onward.push(trail);
            } else if (is_whole || self.wanted[place].path.is_empty()) && self.touched(step, place)? {
                parents.iter_mut().for_each(|(trails, onward, _)| onward.push(trails[index]));
            }
        }
        for (_, onward, parent) in parents {
            self.ahead.entry(parent).or_default().extend(onward);
        }
        Ok(())
    }

    fn is_new(&self, step: &Step, place: usize) -> bool {
        self.wanted[place].previous_commit.is_some_and(|previous| self.newer_than[&previous].contains(&step.id))
    }

    /// Whether the walk may stop here for this folder, so that its cost does not grow with the repository's age.
    fn is_settled(&mut self, step: &Step, trail @ (place, _): Trail) -> GitResult<bool> {
        if self.histories[place].last_change.is_some() {
            return Ok(!self.is_new(step, place));
        }
        let Wanted { previous_commit, previous_change, .. } = self.wanted[place];
        let Some(change) = previous_change.filter(|_| previous_commit == Some(step.id)) else { return Ok(false) };
        let Some(change) = self.step(change)? else { return Ok(false) };
        let still_holds = self.trails(change.tree, [place].into_iter())? == [trail];
        if still_holds {
            self.histories[place].last_change = Some(self.commit(change.id)?);
        }
        Ok(still_holds)
    }

    /// Notes that a commit touched a folder, and answers whether to look further back.
    fn touched(&mut self, step: &Step, place: usize) -> GitResult<bool> {
        if !self.listed.insert((place, step.id)) {
            return Ok(false);
        }
        let (commit, is_new) = (self.commit(step.id)?, self.is_new(step, place));
        let history = &mut self.histories[place];
        history.last_change.get_or_insert_with(|| commit.clone());
        history.since_previous.extend(is_new.then_some(commit));
        Ok(is_new && history.since_previous.len() < MAX_COMMITS)
    }

    fn commit(&self, id: ObjectId) -> GitResult<Commit> {
        let commit = self.repository.find_commit(id)?;
        let (author, subject) = (commit.author()?, commit.message()?.summary().to_string());
        let time = Time::from_millis(author.seconds().saturating_mul(SECOND));
        Ok(Commit { id: id.to_string(), author: format!("{} <{}>", author.name, author.email), time, subject })
    }
}
