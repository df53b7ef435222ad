//! The gates that look at each arriving version by itself: blocks, order and soak, and checks.

use super::{CheckGate, Exception, GateKind, GateResult, GateState, Gates, result::quoted};
use crate::{
    Name, Time,
    check::{Block, CheckResult, Outcome},
    plan::Action,
    time::Span,
    words::list,
};

/// What has happened to one version.
#[derive(Default)]
pub struct Past {
    pub block: Option<Block>,
    pub stays: Vec<PastStay>,
    pub checks: Vec<CheckResult>,
}

impl Past {
    fn stays_in<'a>(&'a self, environment: &'a Name) -> impl Iterator<Item = &'a PastStay> + Clone {
        self.stays.iter().filter(move |it| it.environment == *environment && !it.inherited)
    }

    /// The failed checks that speak against it in `environment`: those run there, and those that its gates count.
    fn failures(&self, environment: &Name, gates: &Gates) -> impl Iterator<Item = (i64, Time)> {
        let matters =
            |it: &CheckResult| it.environment == *environment || gates.checks.iter().any(|gate| gate.counts(it));
        self.checks.iter().filter(move |it| it.result == Outcome::Failed && matters(it)).map(|it| (it.event, it.at))
    }

    /// Whether it has failed a check since it last came to `environment`, however it got in.
    pub(super) fn has_failed_since_pinned(&self, environment: &Name, gates: &Gates) -> bool {
        let pinned = self.stays_in(environment).map(|it| it.began.0).max();
        self.failures(environment, gates).any(|(event, _)| Some(event) > pinned)
    }
}

/// A span in which an environment pinned it. Each end is the sequence number of an event, and its time.
pub struct PastStay {
    pub environment: Name,
    pub inherited: bool,
    pub exception: Option<Exception>,
    pub began: (i64, Time),
    pub ended: Option<(i64, Time, Action)>,
}

/// A version that a plan brings to an environment.
pub(super) struct Arrival<'a> {
    artifact: &'a Name,
    past: &'a Past,
    /// It has passed this environment's gates before, and nothing has spoken against it since.
    is_proven: bool,
    /// When it was last undone here, or failed a check after it had been here. Only what came later counts for it.
    doubted: Option<(i64, Time)>,
}

impl<'a> Arrival<'a> {
    pub fn new(artifact: &'a Name, past: &'a Past, environment: &Name, gates: &Gates) -> Self {
        let here = || past.stays_in(environment);
        let passed = here().filter(|it| it.exception.is_none()).map(|it| it.began.0).max();
        let undos = here()
            .filter_map(|it| it.ended)
            .filter(|(.., action)| *action == Action::Undo)
            .map(|(event, at, _)| (event, at));
        let failures = past.failures(environment, gates).filter(|_| passed.is_some());
        let doubted = undos.chain(failures).max().filter(|(event, _)| Some(*event) > passed);
        Self { artifact, past, is_proven: passed.is_some() && doubted.is_none(), doubted }
    }

    /// Its longest stay in `upstream` that counts, and since when the present one counts, if it is there now.
    fn soaked(&self, upstream: &Name, now: Time) -> (Option<Span>, Option<Time>) {
        let is_recent =
            |it: &&PastStay| it.ended.is_none_or(|(event, ..)| self.doubted.is_none_or(|doubted| event > doubted.0));
        let stays = self.past.stays_in(upstream).filter(is_recent);
        let start = |it: &PastStay| self.doubted.map_or(it.began, |doubted| doubted.max(it.began)).1;
        let longest = stays.clone().map(|it| Span::between(start(it), it.ended.map_or(now, |(_, at, _)| at))).max();
        (longest, stays.filter(|it| it.ended.is_none()).map(start).next())
    }

    fn latest_report(&self, gate: &CheckGate) -> Option<&'a CheckResult> {
        let there = || self.past.stays.iter().filter(|it| it.environment == gate.environment);
        let only_inherited = there().next().is_some() && there().all(|it| it.inherited);
        let is_recent = |it: &&CheckResult| self.doubted.is_none_or(|(event, _)| it.event >= event);
        self.past
            .checks
            .iter()
            .filter(|it| gate.counts(it) && !only_inherited)
            .filter(is_recent)
            .max_by_key(|it| it.event)
    }
}

fn names(arrivals: &[&Arrival]) -> Vec<Name> {
    arrivals.iter().map(|it| it.artifact.clone()).collect()
}

/// Says why an earlier soak or report does not count, if that is so for any of them.
fn doubt(arrivals: &[&Arrival]) -> String {
    let doubted: Vec<_> = arrivals.iter().filter(|it| it.doubted.is_some()).map(|it| it.artifact).collect();
    match doubted.is_empty() {
        true => String::new(),
        false => format!(" For {}, only what came after its undo or failed check counts.", list(doubted)),
    }
}

const ALL_PROVEN: &str = "Not asked again: each version has been let in here before, by the gates of that time.";

pub(super) fn judge_blocks<'a>(environment: &Name, pasts: impl Iterator<Item = &'a Past>) -> Option<GateResult> {
    let blocks: Vec<&Block> = pasts.filter_map(|it| it.block.as_ref()).collect();
    let cause =
        |it: &&Block| format!("{} blocked {} {}: {}.", it.actor, it.artifact, it.digest.short(), quoted(&it.reason));
    let detail = blocks.iter().take(5).map(cause).collect::<Vec<_>>().join(" ");
    let artifacts = blocks.iter().map(|it| it.artifact.clone()).collect();
    let result = GateResult { artifacts, ..GateResult::met(environment, GateKind::Block, "Blocked versions", "") };
    (!blocks.is_empty())
        .then(|| result.but(GateState::Unmet, detail, "Choose another version, or leave that artifact out."))
}

pub(super) fn judge_order(
    environment: &Name,
    upstream: &Name,
    soak: Span,
    arrivals: &[Arrival],
    now: Time,
) -> GateResult {
    let (mut shortest, mut absent, mut soaking, mut ends) = (None::<Span>, Vec::new(), Vec::new(), Vec::new());
    for arrival in arrivals.iter().filter(|it| !it.is_proven) {
        match arrival.soaked(upstream, now) {
            (Some(longest), _) if longest >= soak => shortest = Some(shortest.map_or(longest, |it| it.min(longest))),
            (_, Some(since)) => {
                soaking.push(arrival);
                ends.push(since.plus(soak.0));
            }
            (_, None) => absent.push(arrival),
        }
    }
    let (title, long_enough) = match soak {
        Span(0) => (format!("Pinned in {upstream} first"), String::new()),
        _ => (format!("Soaked in {upstream}"), format!(" for {soak}")),
    };
    let detail = match shortest {
        None => ALL_PROVEN.into(),
        Some(_) if soak == Span(0) => "Each version has been there.".into(),
        Some(shortest) => format!("For {}; {soak} required.", shortest.roughly()),
    };
    let result = GateResult {
        artifacts: [names(&absent), names(&soaking)].concat(),
        until: ends.iter().min().copied(),
        ..GateResult::met(environment, GateKind::Order, title, detail)
    };
    match ends.iter().max() {
        _ if !absent.is_empty() => result.but(
            GateState::Unmet,
            format!(
                "{upstream} has not pinned this version of {}{long_enough}.{}",
                list(names(&absent)),
                doubt(&absent)
            ),
            format!("Take it through {upstream}, or make this a hotfix plan."),
        ),
        Some(end) => result.but(
            GateState::Waiting,
            format!(
                "{} must stay in {upstream} for another {}; {soak} required.{}",
                list(names(&soaking)),
                Span::between(now, end.plus(999)).roughly(),
                doubt(&soaking)
            ),
            format!("Wait until {}, or make this a hotfix plan.", end.plus(59_999).in_words()),
        ),
        None => result,
    }
}

pub(super) fn judge_check(environment: &Name, gate: &CheckGate, arrivals: &[Arrival]) -> GateResult {
    let (mut checks, mut failed, mut unreported) = (Vec::new(), Vec::new(), Vec::new());
    for arrival in arrivals {
        let report = arrival.latest_report(gate);
        match report.map(|it| it.result) {
            // It may have come in before there was this gate, so a failure counts however old it is.
            None | Some(Outcome::Passed) if arrival.is_proven => continue,
            Some(Outcome::Passed) => {}
            Some(Outcome::Failed) => failed.push(arrival),
            None => unreported.push(arrival),
        }
        checks.extend(report.cloned());
    }
    let CheckGate { name, environment: there, reporters } = gate;
    let detail = if checks.is_empty() { ALL_PROVEN.into() } else { format!("Passed in {there}.") };
    let result = GateResult {
        artifacts: [names(&failed), names(&unreported)].concat(),
        checks,
        ..GateResult::met(environment, GateKind::Check, format!("Check: {name}"), detail)
    };
    let remedy =
        format!("It takes a pass, reported by {}.", reporters.iter().map(|it| &**it).collect::<Vec<_>>().join(" or "));
    match (&failed[..], &unreported[..]) {
        ([], []) => result,
        ([], _) => result.but(
            GateState::Waiting,
            format!("{name} has no result in {there} for {}.{}", list(names(&unreported)), doubt(&unreported)),
            remedy,
        ),
        _ => result.but(GateState::Unmet, format!("{name} failed in {there} for {}.", list(names(&failed))), remedy),
    }
}
