//! A plan against the gates of the environments that it changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    Approval, Exception, GateKind, GateResult, GateState, Gates, Past,
    versions::{Arrival, judge_blocks, judge_check, judge_order},
};
use crate::{
    Digest, Name, Result, Time,
    environment::{EnvironmentSummary, Revision, Settings},
    plan::{Action, Edit, Line, PinEdit, Plan, Reason},
    time::DAY,
    words::{count, list},
};

const QUICK_UNDO_WITHIN: i64 = DAY;

/// What the gates ask about, which only the engine can look up.
pub struct Facts {
    pub now: Time,
    /// Of the versions that the plan pins. One with nothing to tell may be left out.
    pub pasts: HashMap<(Name, Digest), Past>,
    /// By environment, those that still count there.
    pub approvals: BTreeMap<Name, Vec<Approval>>,
    /// For an undo: its environment's latest change, freezes aside.
    pub latest_change: Option<Revision>,
}

/// Fills in the plan's gates and what follows from them. `environments` are as they stand before it.
pub fn judge(plan: &mut Plan, environments: &[EnvironmentSummary], facts: &Facts) -> Result<()> {
    let (terms, unborn) = (plan.terms, Settings::default());
    let asked = [(terms.r#override, Exception::Override), (terms.hotfix, Exception::Hotfix)];
    let asked = asked.into_iter().find_map(|(is_asked, exception)| is_asked.then_some(exception));
    let (mut results, mut exception) = (Vec::new(), asked);
    for environment in plan.environments() {
        let settings = environments.iter().find(|it| it.name == *environment).map_or(&unborn, |it| &it.settings);
        let is_quick_undo = settings.gates.quick_undo && is_quick_undo(plan, environment, facts);
        let ways = [asked.filter(|_| terms.r#override), is_quick_undo.then_some(Exception::QuickUndo), asked];
        let has_failed = |(_, pin): &(&Name, &PinEdit)| {
            let past = pin.to.and_then(|digest| facts.pasts.get(&(pin.artifact.clone(), digest)));
            past.is_some_and(|past| past.has_failed_since_pinned(environment, &settings.gates))
        };
        let failed: BTreeSet<_> = plan.pins().filter(has_failed).map(|(_, pin)| &pin.artifact).collect();
        for mut result in judge_environment(plan, environment, settings, facts)? {
            // A quick undo goes back to what was here a moment ago, unless that has been found wanting since.
            let is_excused = |way: &Exception| {
                way.skips(result.gate)
                    || (*way == Exception::QuickUndo
                        && result.gate == GateKind::Check
                        && !result.artifacts.iter().any(|it| failed.contains(it)))
            };
            if let Some(way) = ways.into_iter().flatten().find(|way| result.holds_back() && is_excused(way)) {
                (result.state, result.remedy) = (GateState::Skipped, None);
                exception = exception.filter(|_| way != Exception::QuickUndo).or(Some(way));
            }
            results.push(result);
        }
        if terms.r#override && plan.reason.is_none() {
            results.retain(|it| it.gate != GateKind::Reason || it.environment != *environment);
            let result = GateResult::met(environment, GateKind::Reason, "Reason", "");
            results.push(result.but(GateState::Unmet, "An override needs a reason.", "Say what the emergency is."));
        }
    }
    let is_awaited =
        |it: &GateResult| it.awaits_approval() || (it.state == GateState::Waiting && terms.schedule.is_some());
    let has_lines = !plan.lines.is_empty();
    plan.waits = has_lines && (terms.not_before(facts.now).is_some() || results.iter().any(is_awaited));
    (plan.gates, plan.exception) = (results, exception.filter(|_| has_lines));
    plan.allowed = plan.allowed && plan.refusing_gates().next().is_none();
    Ok(())
}

fn is_quick_undo(plan: &Plan, environment: &Name, facts: &Facts) -> bool {
    let is_undone = |latest: &Revision| {
        plan.source
            .as_ref()
            .is_some_and(|it| it.environment == *environment && i64::from(it.revision) + 1 == latest.revision)
    };
    let is_fresh = |latest: &Revision| latest.action != Action::Undo && facts.now <= latest.at.plus(QUICK_UNDO_WITHIN);
    plan.action == Action::Undo
        && facts.latest_change.as_ref().is_some_and(|latest| is_undone(latest) && is_fresh(latest))
        && !plan.lines.iter().any(|line| matches!(line.edit, Edit::Settings { .. }))
}

fn judge_environment(plan: &Plan, environment: &Name, settings: &Settings, facts: &Facts) -> Result<Vec<GateResult>> {
    let (gates, no_past) = (&settings.gates, Past::default());
    let lines = || plan.lines.iter().filter(|line| line.environment == *environment);
    let past =
        |line: &Line| Some(facts.pasts.get(&(line.pin()?.artifact.clone(), line.pin()?.to?)).unwrap_or(&no_past));
    let mut results = Vec::from_iter(judge_blocks(environment, lines().filter_map(past)));
    if gates.is_empty() {
        return Ok(results);
    }

    let chosen = || lines().filter(|line| line.reason != Reason::Inheritance);
    let arrivals = chosen().filter_map(|it| Some(Arrival::new(&it.pin()?.artifact, past(it)?, environment, gates)));
    let arrivals: Vec<_> = arrivals.collect();
    if !arrivals.is_empty() {
        let upstream = settings.upstream.as_ref().filter(|_| gates.needs_upstream());
        results.extend(upstream.map(|upstream| judge_order(environment, upstream, gates.soak, &arrivals, facts.now)));
        results.extend(gates.checks.iter().map(|check| judge_check(environment, check, &arrivals)));
    }

    // A freeze must not keep itself from being lifted, and nothing must keep anyone from tightening a gate.
    let changes_content = chosen().any(|line| !matches!(line.edit, Edit::Settings { .. }));
    let loosens = |line: &Line| matches!(&line.edit, Edit::Settings { from, to } if from.is_loosened_by(to, facts.now));
    if changes_content {
        results.extend(gates.judge_freezes(environment, facts.now)?);
    }
    if changes_content || chosen().any(loosens) {
        results.extend(gates.needs_reason().then(|| judge_reason(environment, gates, plan.reason.as_deref())));
        let given = facts.approvals.get(environment).map_or(&[][..], |it| it);
        results.extend((gates.approvals > 0).then(|| judge_approvals(environment, gates.approvals.into(), given)));
    }
    Ok(results)
}

fn judge_reason(environment: &Name, gates: &Gates, reason: Option<&str>) -> GateResult {
    let result = GateResult::met(environment, GateKind::Reason, "Reason", "It is given.");
    match (&gates.ticket, reason) {
        (Some(ticket), _) if ticket.find(reason.unwrap_or_default()).is_empty() => result.but(
            GateState::Unmet,
            format!("{environment} needs a reason that names a ticket."),
            format!("Give one that holds the pattern {}.", ticket.pattern),
        ),
        (_, None) => result.but(GateState::Unmet, format!("{environment} needs a reason."), "Say why."),
        _ => result,
    }
}

fn judge_approvals(environment: &Name, needed: usize, given: &[Approval]) -> GateResult {
    let so_far = format!("Approved by {}.", list(given.iter().map(|it| &it.approver)));
    let result = GateResult {
        approvals: given.to_vec(),
        approvals_lacking: needed.saturating_sub(given.len()),
        ..GateResult::met(environment, GateKind::Approvals, count(needed, "approval"), &so_far)
    };
    let remedy = "The requester, and whoever pushed or wrote these versions, cannot approve.";
    match given.len() {
        enough if enough >= needed => result,
        0 => result.but(
            GateState::Waiting,
            format!("{} of {environment} must approve.", count(needed, "manager")),
            remedy,
        ),
        some => result.but(GateState::Waiting, format!("{so_far} It takes {} more.", needed - some), remedy),
    }
}
