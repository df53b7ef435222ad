//! The commits between two pushes of an artifact, pieced together from what each push reported.

use std::collections::{HashMap, HashSet};

use pinion_model::{
    Name, Result,
    provenance::{Commit, Scm},
    version::Push,
};

use crate::{
    db::{Connection, Json, Rows},
    project::ProjectView,
    push::Lineages,
};

/// Of the pushes between two, this many of the newest are looked at.
pub(crate) const MAX_PUSHES: i64 = 200;
/// So are this many before them, to find where the two parted.
const PUSHES_BEFORE: i64 = 30;

/// How a new version stands to the old one that it would replace. Lists are newest first.
#[derive(Default)]
pub(crate) struct Story {
    pub gained: Vec<Commit>,
    pub lost: Vec<Commit>,
    /// The new one is known to hold all the old one's commits, or cherry-picks of them.
    pub includes_old: bool,
    /// The new one is from a branch, and the old one from another or from none.
    pub crosses_branches: bool,
    pub remote: Option<String>,
}

struct Reported {
    number: i64,
    scm: Scm,
    /// The newest commit known to have the same content.
    seen_commit: String,
    /// Those that it listed or, failing that, its last change.
    commits: Vec<Commit>,
}

/// One story for each artifact with its old and its new push.
/// The actor holds those two already. Of the pushes between them, only those count that the actor may read.
pub(crate) async fn between(
    db: &mut Connection,
    project: &ProjectView,
    pairs: Vec<(&Name, &Push, &Push)>,
) -> Result<Vec<Story>> {
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let spans = pairs.iter().enumerate().flat_map(|(place, (artifact, old, new))| {
        let (low, high) = (old.push_number.min(new.push_number), old.push_number.max(new.push_number));
        [(place, artifact, low - PUSHES_BEFORE, low), (place, artifact, (low + 1).max(high - MAX_PUSHES), high)]
    });
    let query = project.readable(concat!(
        "SELECT CAST(span.value ->> 0 AS BIGINT), p.number, p.scm, p.seen_commit, p.commits
         FROM jsonb_each($3) AS span CROSS JOIN pushes AS p
         WHERE p.project = $1 AND p.artifact = span.value ->> 1 AND p.scm IS NOT NULL
           AND p.number BETWEEN CAST(span.value ->> 2 AS BIGINT) AND CAST(span.value ->> 3 AS BIGINT)
           AND (p.number = CAST(span.value ->> 3 AS BIGINT) OR",
        is_readable!(push "p"),
        ") ORDER BY p.number DESC"
    ));
    type Row = (u64, i64, Json<Scm>, String, Json<Vec<Commit>>);
    let rows: Vec<Row> = query.bind(Rows::of(spans)).all(db).await?;
    let lineages =
        Lineages::load(db, &project.name, rows.iter().map(|(_, _, scm, ..)| &scm.0.commit).collect()).await?;
    let mut reported = HashMap::<u64, Vec<Reported>>::new();
    for (place, number, Json(scm), seen_commit, Json(commits)) in rows {
        let commits = if commits.is_empty() { scm.last_change().into_iter().collect() } else { commits };
        reported.entry(place).or_default().push(Reported { number, scm, seen_commit, commits });
    }
    let story = |((_, old, new), place): (&(_, &Push, &Push), u64)| {
        story(old, new, reported.get(&place).map_or(&[], |it| it), &lineages)
    };
    Ok(pairs.iter().zip(0..).map(story).collect())
}

/// What lies behind one push.
struct Past<'a> {
    /// Itself, then the earlier pushes that it descends from.
    pushes: Vec<&'a Reported>,
    lineages: &'a Lineages,
}

impl<'a> Past<'a> {
    fn proven(tip: &Push, all: &'a [Reported], lineages: &'a Lineages) -> Self {
        let mut past = Self { pushes: all.iter().filter(|it| it.number == tip.push_number).collect(), lineages };
        for earlier in all.iter().filter(|it| it.number < tip.push_number) {
            if past.holds(earlier) {
                past.pushes.push(earlier);
            }
        }
        past
    }

    /// A shallow clone or `curl` proves no ancestry. For a list of commits the pushes of the same branch then serve.
    fn or_same_branch(mut self, all: &'a [Reported]) -> Self {
        if let [tip] = self.pushes[..] {
            let shares_branch = |it: &&Reported| it.scm.branch.is_some() && it.scm.branch == tip.scm.branch;
            self.pushes.extend(all.iter().filter(|it| it.number < tip.number).filter(shares_branch));
        }
        self
    }

    fn descends_from(&self, commit: &str) -> bool {
        self.pushes.iter().any(|it| it.scm.commit == commit || self.lineages.descends(&it.scm.commit, commit))
    }

    fn holds(&self, push: &Reported) -> bool {
        self.descends_from(&push.scm.commit) || self.descends_from(&push.seen_commit)
    }

    /// A cherry-pick or a rebase makes a new id, and keeps author, time and subject.
    fn has(&self, commit: &Commit) -> bool {
        let is_same =
            |it: &Commit| (it.time, &it.author, &it.subject) == (commit.time, &commit.author, &commit.subject);
        self.pushes.iter().flat_map(|it| &it.commits).any(is_same) || self.descends_from(&commit.id)
    }

    /// Its commits since the two parted or, if that is not known, since the push `floor`.
    fn without(&self, other: &Past, floor: i64) -> Vec<Commit> {
        let parted = self.pushes.iter().position(|it| other.holds(it));
        let own =
            self.pushes.iter().take(parted.unwrap_or(usize::MAX)).filter(|it| parted.is_some() || it.number >= floor);
        let mut seen = HashSet::new();
        own.flat_map(|it| &it.commits).filter(|commit| seen.insert(&commit.id) && !other.has(commit)).cloned().collect()
    }
}

fn story(old: &Push, new: &Push, all: &[Reported], lineages: &Lineages) -> Story {
    let floor = old.push_number.min(new.push_number);
    let (old, new) = (Past::proven(old, all, lineages), Past::proven(new, all, lineages));
    let (old_tip, new_tip) = (old.pushes.first().copied(), new.pushes.first().copied());
    let includes_old = old_tip.is_some_and(|tip| {
        !tip.scm.uncommitted && (new.holds(tip) || (!tip.commits.is_empty() && old.without(&new, floor).is_empty()))
    });
    let (old, new) = (old.or_same_branch(all), new.or_same_branch(all));
    let new_branch = new_tip.and_then(|tip| tip.scm.branch.as_ref());
    Story {
        gained: new.without(&old, floor),
        lost: old.without(&new, floor),
        includes_old,
        crosses_branches: new_branch.is_some() && old_tip.is_some_and(|tip| tip.scm.branch.as_ref() != new_branch),
        remote: new_tip.or(old_tip).and_then(|tip| tip.scm.remote.clone()),
    }
}
