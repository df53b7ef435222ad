//! What stands between a plan and its environment, and the button that says what will happen.

use leptos::prelude::*;
use pinion_model::{
    Error,
    environment::{DependencyPolicy, EnvironmentSummary},
    plan::{Action, Conflict, Mode, Plan},
    words::count,
};

use super::query::ReviewQuery;
use crate::{parts::*, paths, shell::viewing};

/// Past these the list says only how many more there are.
const CONFLICTS_SHOWN: usize = 20;

fn check(name: &'static str, state: AnyView, detail: AnyView) -> AnyView {
    view! { <li class="check"><div><span>{name}</span>{state}</div>{detail}</li> }.into_any()
}

fn note(text: impl ToString) -> AnyView {
    view! { <small>{text.to_string()}</small> }.into_any()
}

pub fn checks(plan: &Plan, query: &ReviewQuery, environments: &[EnvironmentSummary]) -> AnyView {
    let ignores =
        environments.iter().any(|it| it.name == query.to && it.settings.dependencies == DependencyPolicy::Ignore);
    let (state, detail) = match plan.conflicts.len() {
        0 if ignores => (badge(Tone::Plain, "Not checked"), note(format!("{} ignores dependencies", query.to))),
        0 => (badge(Tone::Good, "Met"), note("The plan leaves none unmet")),
        all => {
            let state = if plan.allowed {
                badge(Tone::Warn, count(all, "warning"))
            } else {
                badge(Tone::Bad, format!("{all} unmet"))
            };
            (state, conflicts(plan, query))
        }
    };
    view! { <ul id="checks" data-live aria-live="polite">{check("Dependencies", state, detail)}</ul> }.into_any()
}

fn conflicts(plan: &Plan, query: &ReviewQuery) -> AnyView {
    let url = &viewing().url;
    let all_at_once = (query.mode() == Mode::Single && plan.conflicts.iter().any(|it| it.add.as_ref() == Some(&it.violation.needs.name)))
        .then(|| view! { <a class="button" href=paths::with_parameter(url, "mode", Some(Mode::WithDependencies.as_str()))>"Include the dependencies"</a> });
    let conflict = |it: &Conflict| {
        let is_unticked = |name: &pinion_model::Name| {
            plan.excepted.iter().filter_map(|line| line.pin()).any(|pin| pin.artifact == *name)
        };
        let remedy = match &it.add {
            Some(name) if is_unticked(name) => format!("Tick {name} again.").into_any(),
            Some(name) => link(paths::with_query(url, [("artifact", name)]), format!("Add {name} to the plan")),
            None => it.remedy.clone().into_any(),
        };
        view! { <li>{it.message.clone()}<small>{remedy}</small></li> }
    };
    let more = plan.conflicts.len().checked_sub(CONFLICTS_SHOWN).filter(|more| *more > 0);
    view! {
        <ul class="conflicts">{plan.conflicts.iter().take(CONFLICTS_SHOWN).map(conflict).collect_view()}</ul>
        {more.map(|more| note(format!("and {more} more")))}
        {all_at_once}
    }
    .into_any()
}

pub fn confirm(plan: &Plan, query: &ReviewQuery) -> AnyView {
    let own = count(plan.lines.iter().filter(|line| line.environment == query.to).count(), "artifact");
    let text = match plan.action {
        _ if plan.lines.is_empty() => "Nothing to change".into(),
        _ if !plan.allowed => "Refused: dependencies are unmet".into(),
        Action::Pin => format!("Pin {own} in {}", query.to),
        Action::Unpin => format!("Unpin {own} in {}", query.to),
        _ => format!("Apply {} to {}", count(plan.lines.len(), "change"), query.to),
    };
    view! { <button id="confirm" class="primary" data-live disabled=plan.lines.is_empty() || !plan.allowed>{text}</button> }.into_any()
}

/// Takes the place of the checks and the button.
pub fn stale(error: &Error) -> AnyView {
    view! {
        <ul id="checks" data-live aria-live="polite">{check("This review", badge(Tone::Bad, "Stale"), note(&error.detail))}</ul>
        <a id="confirm" class="button primary" data-live href=viewing().url.clone()>"Review a new plan"</a>
    }
    .into_any()
}
