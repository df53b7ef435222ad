//! What stands between a plan and its environment, and the button that says what will happen.

use std::collections::BTreeMap;

use leptos::prelude::*;
use pinion_model::{
    Error, Name,
    environment::{DependencyPolicy, EnvironmentSummary},
    gate::{GateKind, GateResult, GateState, Schedule},
    plan::{Action, Conflict, Loss, Mode, Plan},
    words::count,
};

use super::query::ReviewQuery;
use crate::{parts::*, paths, shell::viewing};

/// Past these the list says only how many more there are.
const FINDINGS_SHOWN: usize = 20;

pub fn checks(plan: &Plan, query: &ReviewQuery, environments: &[EnvironmentSummary], fault: Option<&Error>) -> AnyView {
    let ignores =
        environments.iter().any(|it| it.name == query.to && it.settings.dependencies == DependencyPolicy::Ignore);
    let (state, detail) = match plan.conflicts.len() {
        0 if ignores => (badge(Tone::Plain, "Not checked"), note(format!("{} ignores dependencies", query.to))),
        0 => (badge(Tone::Good, "Met"), note("The plan leaves none unmet")),
        all => {
            let state = if !plan.has_blocking_conflict() {
                badge(Tone::Warn, count(all, "warning"))
            } else {
                badge(Tone::Bad, format!("{all} unmet"))
            };
            (state, conflicts(plan, query))
        }
    };
    view! {
        <ul id="checks" data-live aria-live="polite">
            {check("Dependencies", state, detail)}
            {foresight(plan, query)}
            {gate_rows(&plan.gates)}
            {plan
                .exception
                .map(|it| check(
                    "Exception",
                    exception_badge(it),
                    note("It is marked so in the audit log, and listed until someone else has reviewed it."),
                ))}
            {fault.map(|fault| check("Schedule", badge(Tone::Bad, "Cannot be kept"), note(fault)))}
        </ul>
    }
    .into_any()
}

/// The list of a check's findings, each a sentence and what to do about it.
fn findings(findings: impl ExactSizeIterator<Item = (String, AnyView)>) -> AnyView {
    let more = findings
        .len()
        .checked_sub(FINDINGS_SHOWN)
        .filter(|more| *more > 0)
        .map(|more| note(format!("and {more} more")));
    let items =
        findings.take(FINDINGS_SHOWN).map(|(message, remedy)| view! { <li>{message}<small>{remedy}</small></li> });
    view! {
        <ul class="findings">{items.collect_view()}</ul>
        {more}
    }
    .into_any()
}

fn offer(text: &'static str, href: String) -> AnyView {
    view! {
        <a class="button" href=href>
            {text}
        </a>
    }
    .into_any()
}

fn add_link(artifact: &Name) -> AnyView {
    link(paths::with_query(&viewing().url, [("artifact", artifact)]), format!("Add {artifact} to the plan"))
}

fn moves(plan: &Plan, name: &Name) -> bool {
    plan.pins().any(|(_, pin)| pin.artifact == *name)
}

fn is_unticked(plan: &Plan, name: &Name) -> bool {
    plan.excepted_artifacts().any(|it| it == name)
}

fn foresight(plan: &Plan, query: &ReviewQuery) -> Option<AnyView> {
    if !matches!(plan.action, Action::Promote | Action::Pin) {
        return None;
    }
    let (state, detail) = match plan.untried.len() {
        0 => (badge(Tone::Good, "Met"), note("Each version has run with the dependencies that it will meet")),
        all => {
            let found = findings(plan.untried.iter().map(|it| {
                let stays = &it.place.artifact;
                let remedy = match [&it.needs, stays].into_iter().find(|name| is_unticked(plan, name)) {
                    Some(name) => format!("Tick {name} again.").into_any(),
                    None => (query.is_promotion() && query.mode() != Mode::All && !moves(plan, stays))
                        .then(|| add_link(stays))
                        .into_any(),
                };
                (it.message.clone(), remedy)
            }));
            (badge(Tone::Warn, count(all, "new pair")), (found, tried_set(plan, query)).into_any())
        }
    };
    let together = check("Ran together", state, detail);

    let left_out = |loss: &Loss| is_unticked(plan, &loss.place.artifact);
    let remedy = |loss| {
        if left_out(loss) { "It is left out. Tick it to accept that." } else { "It is ticked, so that is accepted." }
    };
    let (state, detail) = match (plan.losses.len(), plan.losses.iter().filter(|loss| !left_out(loss)).count()) {
        (0, _) => (badge(Tone::Good, "None"), note("No hotfix is replaced, and nothing goes back unasked")),
        (all, accepted) => (
            if accepted > 0 {
                badge(Tone::Bad, format!("{accepted} accepted"))
            } else {
                badge(Tone::Warn, format!("{all} left out"))
            },
            findings(plan.losses.iter().map(|loss| (loss.message.clone(), remedy(loss).into_any()))),
        ),
    };
    Some((together, check("Losses", state, detail)).into_any())
}

/// The way to the set that did run together, if this review is not that already.
fn tried_set(plan: &Plan, query: &ReviewQuery) -> Option<AnyView> {
    let url = &viewing().url;
    if query.is_promotion() {
        let lacks_partners =
            query.mode() == Mode::Single && plan.untried.iter().any(|it| moves(plan, &it.place.artifact));
        return lacks_partners.then(|| offer("Promote the set that ran together", with_dependencies(url)));
    }
    let partners =
        plan.untried.iter().filter(|it| !is_unticked(plan, &it.needs)).filter_map(|it| Some((&it.needs, it.ran_with?)));
    let mut partners: BTreeMap<_, _> = partners.collect();
    partners.retain(|name, _| !moves(plan, name));
    let pins = partners.iter().map(|(name, digest)| ("pin", format!("{name}@{digest}")));
    (!partners.is_empty()).then(|| offer("Pin the set that ran together", paths::with_query(url, pins)))
}

fn with_dependencies(url: &str) -> String {
    paths::with_parameter(url, "mode", Some(Mode::WithDependencies.as_str()))
}

fn conflicts(plan: &Plan, query: &ReviewQuery) -> AnyView {
    let url = &viewing().url;
    let would_settle = |side: fn(&Conflict) -> &Name| {
        plan.conflicts.iter().any(|it| it.add.as_ref() == Some(side(it)) && !is_unticked(plan, side(it)))
    };
    let dependencies = query.mode() == Mode::Single && would_settle(|it| &it.violation.needs.name);
    let remedy = |it: &Conflict| match &it.add {
        Some(name) if is_unticked(plan, name) => format!("Tick {name} again.").into_any(),
        Some(name) => add_link(name),
        None => it.remedy.clone().into_any(),
    };
    view! {
        {findings(plan.conflicts.iter().map(|it| (it.message.clone(), remedy(it))))}
        {dependencies.then(|| offer("Include the dependencies", with_dependencies(url)))}
        {would_settle(|it| &it.violation.artifact)
            .then(|| offer("Add all that must move too", paths::with_parameter(url, "dependants", Some("true"))))}
    }
    .into_any()
}

/// What a plan that nothing refuses will do.
fn outcome(plan: &Plan, query: &ReviewQuery) -> String {
    let (to, changes) = (&query.to, count(plan.lines.len(), "change"));
    let own = count(plan.lines.iter().filter(|line| line.environment == *to).count(), "artifact");
    match (plan.action, plan.terms.schedule) {
        _ if plan.gates.iter().any(GateResult::awaits_approval) => format!("Request approval for {changes}"),
        (_, Some(Schedule::At(time))) => format!("Schedule {changes} for {}", time.in_words()),
        _ if plan.lacks_only_time() => format!("Apply {changes} once the gates are met"),
        _ if plan.terms.r#override => format!("Override the gates and apply {changes}"),
        (Action::Undo, _) => format!("Undo {changes} in {to}"),
        (Action::Pin, _) => format!("Pin {own} in {to}"),
        (Action::Unpin, _) => format!("Unpin {own} in {to}"),
        _ => format!("Apply {changes} to {to}"),
    }
}

pub fn confirm(plan: &Plan, query: &ReviewQuery, has_bad_schedule: bool) -> AnyView {
    // Without scripts the page cannot know that a reason has been typed, so a missing one leaves the button on.
    let unmet = plan.gates.iter().find(|it| it.state == GateState::Unmet && it.gate != GateKind::Reason);
    let refusal = match unmet {
        _ if plan.lines.is_empty() => Some("Nothing to change"),
        _ if plan.has_blocking_conflict() => Some("Refused: dependencies are unmet"),
        _ if plan.open_losses().count() > 0 => Some("Refused: reload to see what would be lost"),
        Some(gate) if gate.gate == GateKind::Block => Some("Refused: a version is blocked"),
        Some(_) => Some("Refused: a gate is not met"),
        None => has_bad_schedule.then_some("Refused: the schedule cannot be kept"),
    };
    let name = plan.lacks_only_time().then_some("terms[when_ready]");
    view! {
        <button id="confirm" class="primary" data-live disabled=refusal.is_some() name=name value="true">
            {refusal.map_or_else(|| outcome(plan, query), String::from)}
        </button>
    }
    .into_any()
}

/// Takes the place of the checks and the button.
pub fn stale(error: &Error) -> AnyView {
    view! {
        <ul id="checks" data-live aria-live="polite">
            {check("This review", badge(Tone::Bad, "Stale"), note(&error.detail))}
        </ul>
        <a id="confirm" class="button primary" data-live href=viewing().url.clone()>
            "Review a new plan"
        </a>
    }
    .into_any()
}
