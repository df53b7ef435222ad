//! Gates, and what comes with them: tickets, exceptions and the standing of requests.

use leptos::prelude::*;
use pinion_model::{
    Name,
    check::{CheckResult, Outcome},
    environment::EnvironmentSummary,
    gate::{Exception, GateKind, GateResult, GateState, Gates, Ticket},
    request::Status,
};

use super::{Tone, badge, when, with_commas};
use crate::shell::viewing;

/// Past these, a gate lists no more reports.
const REPORTS_SHOWN: usize = 5;

/// One row of a verdict.
pub fn check(name: impl ToString, state: AnyView, detail: AnyView) -> AnyView {
    view! {
        <li class="check">
            <div>
                <span>{name.to_string()}</span>
                {state}
            </div>
            {detail}
        </li>
    }
    .into_any()
}

pub fn note(text: impl ToString) -> AnyView {
    view! { <small>{text.to_string()}</small> }.into_any()
}

/// The result in a word, linked to its run if that has a page.
pub fn check_outcome(it: &CheckResult) -> AnyView {
    let class = if it.result == Outcome::Passed { "badge good" } else { "badge bad" };
    match it.url.clone() {
        Some(url) => view! {
            <a class=class href=url rel="noreferrer">
                {format!("{} ↗", it.result)}
            </a>
        }
        .into_any(),
        None => view! { <span class=class>{it.result.as_str()}</span> }.into_any(),
    }
}

fn gate(it: &GateResult, names_environment: bool) -> AnyView {
    let state = match it.state {
        GateState::Waiting if it.gate == GateKind::Approvals => badge(Tone::Warn, "Needed"),
        GateState::Unmet if it.gate == GateKind::Reason => badge(Tone::Warn, "Needed"),
        GateState::Met => badge(Tone::Good, it.state.in_words()),
        GateState::Waiting => badge(Tone::Warn, it.state.in_words()),
        GateState::Unmet | GateState::Skipped => badge(Tone::Bad, it.state.in_words()),
    };
    // Most often one run has reported for all the versions.
    let mut reports: Vec<&CheckResult> =
        it.checks.iter().filter(|report| it.state == GateState::Met || report.result == Outcome::Failed).collect();
    reports.sort_by_key(|it| it.event);
    reports.dedup_by_key(|it| it.event);
    let reports = reports
        .into_iter()
        .take(REPORTS_SHOWN)
        .map(|it| view! { <small>{check_outcome(it)}{format!("{}, ", it.reporter)}{when(it.at)}</small> });
    let approvals = it.approvals.iter().map(|it| (format!("{}, ", it.approver), when(it.at)).into_any());
    let detail = view! {
        {match it.state == GateState::Met && !it.approvals.is_empty() {
            true => view! { <small>"Approved by " {with_commas(approvals)}</small> }.into_any(),
            false => note(format!("{} {}", it.detail, it.remedy.as_deref().unwrap_or_default())),
        }}
        {reports.collect_view()}
    };
    check(
        if names_environment { format!("{} ({})", it.title, it.environment) } else { it.title.clone() },
        state,
        detail.into_any(),
    )
}

pub fn gate_rows(gates: &[GateResult]) -> AnyView {
    let are_of_several = gates.iter().any(|it| it.environment != gates[0].environment);
    gates.iter().map(|it| gate(it, are_of_several)).collect_view().into_any()
}

pub fn ticket_of<'a>(environments: &'a [EnvironmentSummary], name: Option<&Name>) -> Option<&'a Ticket> {
    environments.iter().find(|it| Some(&it.name) == name)?.settings.gates.ticket.as_ref()
}

/// A reason, with its tickets as links.
pub fn with_tickets(reason: &str, ticket: Option<&Ticket>) -> AnyView {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (place, url) in ticket.iter().flat_map(|it| it.find(reason)).filter_map(|(place, url)| Some((place, url?))) {
        pieces.extend((place.start > done).then(|| reason[done..place.start].to_owned().into_any()));
        done = place.end;
        pieces.push(
            view! {
                <a href=url rel="noreferrer">
                    {reason[place].to_owned()}
                </a>
            }
            .into_any(),
        );
    }
    pieces.extend((done < reason.len()).then(|| reason[done..].to_owned().into_any()));
    pieces.into_any()
}

/// A row's summary as a link, over its reason.
pub fn deed(
    href: String,
    summary: &str,
    exception: Option<Exception>,
    reason: Option<&String>,
    ticket: Option<&Ticket>,
) -> AnyView {
    view! {
        <td class="wide">
            {super::link(href, summary)} " " {exception.map(exception_badge)}
            {reason.map(|reason| view! { <small>{with_tickets(reason, ticket)}</small> })}
        </td>
    }
    .into_any()
}

pub fn exception_badge(exception: Exception) -> AnyView {
    badge(Tone::Bad, exception.in_words())
}

pub fn status_badge(status: Status) -> AnyView {
    let tone = match status {
        Status::Waiting => Tone::Warn,
        Status::Applied => Tone::Good,
        Status::Rejected | Status::Refused => Tone::Bad,
        Status::Withdrawn | Status::Stale => Tone::Plain,
    };
    badge(tone, status)
}

pub fn frozen_badge(environment: &Name, gates: &Gates) -> Option<AnyView> {
    let frozen = gates.frozen(viewing().now).ok()??;
    let class = if frozen.is_stop() { "badge bad" } else { "badge warn" };
    Some(
        view! {
            <a class=class href=viewing().paths.gates(environment) title=frozen.in_words()>
                {frozen.word()}
            </a>
        }
        .into_any(),
    )
}
