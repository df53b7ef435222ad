//! One request: the lines that it binds, its gates, and what has been said of it.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::Right,
    gate::Ticket,
    plan::{Line, Plan, Reason},
    request::{Note, RequestDetail, Response, Status},
    words::{count, list},
};

use super::Page;
use crate::{
    actions::Respond,
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(visitor: Visitor, Path((project, id)): Path<(Name, i64)>) -> Page {
    let detail = visitor.engine.request(&visitor.actor, &project, id).await?;
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let RequestDetail { request: it, plan, notes, .. } = &detail;
    let ticket = ticket_of(&environments, it.environments.first());
    let body = || {
        let lines = plan.lines.iter().enumerate().map(|(place, line)| bound_line(line, plan, place == 0));
        view! {
            <div id="request" class="heading" data-live>
                <h1>{it.summary.clone()}</h1>
                {status_badge(it.status)}
                <small>{format!("Request {id}, by {} ", it.requester)}{when(it.created_at)}</small>
            </div>
            <div class="split">
                <div class="stack">
                    <section class="card">
                        <header>
                            <h2>{count(plan.lines.len(), "change")}</h2>
                            <small>"exactly these, together or not at all"</small>
                        </header>
                        <ul>{lines.collect_view()}</ul>
                    </section>
                    <section id="notes" class="card" data-live>
                        <header>
                            <h2>"So far"</h2>
                        </header>
                        <ul>{notes.iter().map(|it| said(it, ticket)).collect_view()}</ul>
                    </section>
                </div>
                <aside class="card verdict" aria-label="Verdict">
                    {standing(&detail)}
                    {responses(&detail, visitor.actor.name(), visitor.typed())}
                </aside>
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Approvals, &format!("Request {id}"), body).await
}

fn bound_line(it: &Line, plan: &Plan, is_first: bool) -> AnyView {
    let why = Some(it.reason.to_string()).filter(|_| !matches!(it.reason, Reason::Chosen | Reason::Pushed));
    let place = (plan.environments().len() > 1).then(|| format!("In {}", it.environment));
    let loss = plan.losses.iter().find(|loss| {
        loss.place.environment == it.environment && it.pin().is_some_and(|pin| pin.artifact == loss.place.artifact)
    });
    let note = Some(place.into_iter().chain(why).collect::<Vec<_>>().join(" · ")).filter(|note| !note.is_empty());
    line(
        &it.edit,
        CHANGE_WORDS,
        LineExtras {
            lead: None,
            note,
            warning: loss.map(loss_warning),
            is_open: is_first && plan.lines.len() <= OPEN_FIRST_DIFF_UP_TO,
        },
    )
}

fn said(it: &Note, ticket: Option<&Ticket>) -> AnyView {
    view! {
        <li class="check">
            <strong>{it.actor.to_string()}</strong>
            <span class="muted">{format!(" {} ", it.deed)}{when(it.at)}</span>
            {it.text.as_ref().map(|text| view! { <p class="said">{with_tickets(text, ticket)}</p> })}
        </li>
    }
    .into_any()
}

fn standing(RequestDetail { request: it, plan, approvers, .. }: &RequestDetail) -> AnyView {
    let warning = |title, messages: Vec<&String>| {
        (!messages.is_empty()).then(|| {
            check(
                title,
                badge(Tone::Warn, count(messages.len(), "warning")),
                messages.iter().take(10).map(note).collect_view().into_any(),
            )
        })
    };
    let revisions = it.revisions.iter().map(|it| {
        link(
            viewing().paths.revision(&it.environment, it.revision),
            format!("revision {} of {}", it.revision, it.environment),
        )
    });
    let outcome = match it.status {
        Status::Waiting => None,
        Status::Applied => Some(view! { <small>"As " {with_commas(revisions)}</small> }.into_any()),
        _ => Some(note(it.outcome.as_deref().unwrap_or_default())),
    };
    let lacks_approval = it.status == Status::Waiting && plan.gates.iter().any(|it| it.awaits_approval());
    let who = match approvers.is_empty() {
        true => (
            badge(Tone::Bad, "Nobody"),
            note("Every manager had a hand in it, or has approved. An admin can make another person manager."),
        ),
        false => (().into_any(), note(list(approvers))),
    };
    let rows = view! {
        {warning("Dependencies", plan.conflicts.iter().map(|it| &it.message).collect())}
        {warning("Ran together", plan.untried.iter().map(|it| &it.message).collect())}
        {gate_rows(&plan.gates)}
        {plan.exception.map(|it| check("Exception", exception_badge(it), note("It is marked so in the audit log.")))}
        {plan
            .terms
            .not_before(viewing().now)
            .map(|time| check(
                "Schedule",
                badge(Tone::Warn, "Waiting"),
                view! { <small>{format!("Until {}, ", time.in_words())}{when(time)}</small> }.into_any(),
            ))}
        {lacks_approval.then(|| check("Who can approve", who.0, who.1))}
    };
    view! {
        <div id="standing" data-live aria-live="polite">
            <header class="padded">
                <h2>
                    {if it.status == Status::Waiting {
                        format!("Before it reaches {}", list(&it.environments))
                    } else {
                        "How it ended".into()
                    }}
                </h2>
            </header>
            <ul>
                {outcome.map(|outcome| check("Outcome", status_badge(it.status), outcome))}
                {matches!(it.status, Status::Waiting | Status::Applied).then_some(rows)}
            </ul>
        </div>
    }
    .into_any()
}

/// The button says whether this approval is the last thing that the request waits for.
fn approval_words(plan: &Plan) -> &'static str {
    let applies = plan.terms.not_before(viewing().now).is_none()
        && plan.gates.iter().all(|it| !it.holds_back() || it.approvals_lacking == 1);
    if applies { "Approve and apply" } else { "Approve" }
}

fn responses(
    RequestDetail { request: it, plan, approvers, bar, .. }: &RequestDetail,
    me: &Name,
    typed: Option<String>,
) -> Option<AnyView> {
    let viewing = viewing();
    let (may, waits) =
        (|right| it.environments.iter().any(|name| viewing.may(right, name)), it.status == Status::Waiting);
    let button = |response: Response, text: &'static str, is_offered: bool| {
        is_offered.then(|| {
            view! {
                <button name="response" value=response.as_str() class:primary=response == Response::Approve>
                    {text}
                </button>
            }
        })
    };
    let form = || {
        view! {
            <form class="padded stack" method="post" action=Respond::url()>
                {hidden("project", &plan.project)}
                {hidden("id", it.id)}
                <label class="field">
                    <span>"Comment"</span>
                    {text_area("text", typed.unwrap_or_default(), 2)}
                </label>
                <div id="responses" class="stack" data-live>
                    {button(Response::Approve, approval_words(plan), approvers.contains(me))}
                    {bar.as_ref().filter(|_| may(Right::Release)).map(note)}
                    <div class="tabs">
                        {button(Response::Comment, "Comment", true)}
                        {button(Response::Reject, "Reject", waits && may(Right::Release) && it.requester != *me)}
                        {button(Response::Withdraw, "Withdraw", waits && it.requester == *me)}
                    </div>
                </div>
            </form>
        }
    };
    (may(Right::PushOpen) || may(Right::Audit)).then(form).map(IntoAny::into_any)
}
