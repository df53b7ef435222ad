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
const MAX_PUSHES: i64 = 200;

/// How a new version stands to the old one that it would replace. Lists are newest first.
#[derive(Default)]
pub(crate) struct Story {
    pub gained: Vec<Commit>,
    pub lost: Vec<Commit>,
    /// The new one is known to hold the old one's last commit, or a cherry-pick of it.
    pub includes_old: bool,
    /// Both are known to be from a branch, and not from the same.
    pub crosses_branches: bool,
    pub remote: Option<String>,
}

struct Reported {
    number: i64,
    scm: Scm,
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
        [(place, artifact, low, low), (place, artifact, (low + 1).max(high - MAX_PUSHES), high)]
    });
    let query = project.readable(concat!(
        "SELECT CAST(span.value ->> 0 AS BIGINT), p.number, p.scm, p.commits FROM json_each($3) AS span CROSS JOIN pushes AS p
         WHERE p.project = $1 AND p.artifact = span.value ->> 1 AND p.scm IS NOT NULL
           AND p.number BETWEEN CAST(span.value ->> 2 AS BIGINT) AND CAST(span.value ->> 3 AS BIGINT)
           AND (p.number = CAST(span.value ->> 3 AS BIGINT) OR",
        is_readable!("p"),
        ") ORDER BY p.number DESC"
    ));
    type Row = (u64, i64, Json<Scm>, Json<Vec<Commit>>);
    let rows: Vec<Row> = query.bind(Rows::of(spans)).all(db).await?;
    let lineages = Lineages::load(db, &project.name, rows.iter().map(|(_, _, scm, _)| &scm.0.commit).collect()).await?;
    let mut reported = HashMap::<u64, Vec<Reported>>::new();
    for (place, number, Json(scm), Json(commits)) in rows {
        let commits = if commits.is_empty() { scm.last_change().into_iter().collect() } else { commits };
        reported.entry(place).or_default().push(Reported { number, scm, commits });
    }
    let story = |((_, old, new), place): (&(_, &Push, &Push), u64)| {
        story(old, new, reported.get(&place).map_or(&[], |it| it), &lineages)
    };
    Ok(pairs.iter().zip(0..).map(story).collect())
}

/// What is known to lie behind one push.
struct Past<'a> {
    /// Itself, and the earlier pushes that it descends from or shares a branch with.
    pushes: Vec<&'a Reported>,
    lineages: &'a Lineages,
}

impl<'a> Past<'a> {
    fn of(tip: &Push, all: &'a [Reported], lineages: &'a Lineages) -> Self {
        let mut past = Self { pushes: all.iter().filter(|it| it.number == tip.push_number).collect(), lineages };
        let Some(branch) = past.pushes.first().map(|tip| &tip.scm.branch) else { return past };
        for earlier in all.iter().filter(|it| it.number < tip.push_number) {
            if (branch.is_some() && earlier.scm.branch == *branch) || past.descends_from(&earlier.scm.commit) {
                past.pushes.push(earlier);
            }
        }
        past
    }

    fn descends_from(&self, commit: &str) -> bool {
        self.pushes.iter().any(|it| it.scm.commit == commit || self.lineages.descends(&it.scm.commit, commit))
    }

    fn commits(&self) -> impl Iterator<Item = &'a Commit> {
        self.pushes.iter().flat_map(|it| &it.commits)
    }

    /// A cherry-pick or a rebase makes a new id, and keeps author, time and subject.
    fn has(&self, commit: &Commit) -> bool {
        let is_same = |it: &Commit| {
            it.id == commit.id || (it.time, &it.author, &it.subject) == (commit.time, &commit.author, &commit.subject)
        };
        self.commits().any(is_same) || self.descends_from(&commit.id)
    }

    fn without(&self, other: &Past) -> Vec<Commit> {
        let mut seen = HashSet::new();
        self.commits().filter(|commit| seen.insert(&commit.id) && !other.has(commit)).cloned().collect()
    }
}

fn story(old: &Push, new: &Push, all: &[Reported], lineages: &Lineages) -> Story {
    let (old, new) = (Past::of(old, all, lineages), Past::of(new, all, lineages));
    let (old_scm, new_scm) = (old.pushes.first().map(|it| &it.scm), new.pushes.first().map(|it| &it.scm));
    // All that a push has is in one that descends from it, also what is too old for anyone to have listed.
    let holds = |past: &Past, scm: Option<&Scm>| scm.is_some_and(|scm| past.descends_from(&scm.commit));
    let lost = if holds(&new, old_scm) { Vec::new() } else { old.without(&new) };
    let is_listed = old_scm.and_then(Scm::last_change).is_some_and(|last| new.has(&last));
    Story {
        gained: if holds(&old, new_scm) { Vec::new() } else { new.without(&old) },
        includes_old: (holds(&new, old_scm) || is_listed) && old_scm.is_some_and(|scm| !scm.uncommitted),
        crosses_branches: old_scm
            .zip(new_scm)
            .is_some_and(|(old, new)| old.branch.is_some() && new.branch.is_some() && old.branch != new.branch),
        remote: new_scm.or(old_scm).and_then(|scm| scm.remote.clone()),
        lost,
    }
}
