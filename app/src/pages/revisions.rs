//! An environment's history, and one revision of it.

use axum::extract::{Path, Query};
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::Right,
    environment::{Revision, RevisionDetail},
    gate::{Evidence, ExceptionReview, Ticket},
    page::Paging,
    plan::Edit,
    provenance::short_commit,
    time::Moment,
    words::count,
};

use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{
    actions::ReviewException,
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn list_page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(paging): Query<Paging>,
) -> Page {
    let history = visitor.engine.history(&visitor.actor, &project, &name, &paging).await?;
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let body = || {
        view! {
            {environments.iter().find(|it| it.name == name).map(|it| heading(it, Tab::History))}
            <form class="heading" action=viewing().paths.environment(&name)>
                <div class="tools">
                    {moment_field("at".into(), "Revision or time".into(), None)}<button>"Show it as it was"</button>
                </div>
            </form>
            <div id="history" data-live>
                {table(
                    &["Revision ↓", "Change", "Actor", "When", ""],
                    history.items.iter().map(|it| row(it, ticket_of(&environments, Some(&name)))),
                    "There are no more revisions.",
                )}
                {pager(history.next)}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("History of {name}"), body).await
}

fn ways_back(Revision { environment: name, revision, .. }: &Revision, class: &'static str) -> AnyView {
    let viewing = viewing();
    let button = |text: &'static str, href| {
        view! {
            <a class=class href=href aria-label=format!("{text}: revision {revision}")>
                {text}
            </a>
        }
    };
    let undo = (*revision > 0 && viewing.may(Right::Release, name))
        .then(|| button("Undo", viewing.paths.undo(name, *revision)));
    (button("As it was then", viewing.paths.environment_at(name, *revision)), undo).into_any()
}

fn row(it: &Revision, ticket: Option<&Ticket>) -> AnyView {
    view! {
        <tr>
            <th scope="row">{it.revision}</th>
            {deed(
                viewing().paths.revision(&it.environment, it.revision),
                &it.summary,
                it.exception,
                it.reason.as_ref(),
                ticket,
            )}
            <td>{it.actor.to_string()}</td>
            <td>{when(it.at)}</td>
            <td class="actions">
                <div class="inline">{ways_back(it, "button quiet")}</div>
            </td>
        </tr>
    }
    .into_any()
}

pub async fn page(visitor: Visitor, Path((project, name, at)): Path<(Name, Name, Moment)>) -> Page {
    let RevisionDetail { revision: it, lines, evidence, review } =
        visitor.engine.revision(&visitor.actor, &project, &name, at).await?;
    let title = format!("Revision {} of {name}", it.revision);
    let body = || {
        let viewing = viewing();
        let source = it.source.as_ref().map(|source| {
            let href = viewing.paths.revision(&source.environment, source.revision.into());
            link(href, format!("{} at revision {}", source.environment, source.revision))
        });
        view! {
            <div class="heading">
                <h1>{format!("Revision {} of ", it.revision)} {link(viewing.paths.environment(&name), &name)}</h1>
                <div class="tools">
                    {ways_back(&it, "button")} <a class="button" href=viewing.paths.history(&name)>
                        "History"
                    </a> <a class="button" href=viewing.paths.overview()>
                        "Back to the overview"
                    </a>
                </div>
            </div>
            <div class="split">
                <section class="card">
                    <header>
                        <h2>{count(lines.len(), "change")}</h2>
                        <small>{it.summary.clone()}</small>
                    </header>
                    <ul>
                        {lines
                            .iter()
                            .map(|edit| line(
                                edit,
                                CHANGE_WORDS,
                                LineExtras {
                                    note: origin(edit),
                                    ..LineExtras::default()
                                },
                            ))
                            .collect_view()}
                    </ul>
                </section>
                <div class="stack">
                    {exception(&it, review.as_ref(), &visitor)}
                    <div class="card padded">
                        {facts([
                            (
                                if evidence.request.is_some() { "Asked for by" } else { "Actor" },
                                Some(it.actor.to_string().into_any()),
                            ),
                            (
                                "Request",
                                evidence.request.map(|id| link(viewing.paths.request(id), format!("Request {id}"))),
                            ),
                            ("When", Some(when(it.at))),
                            (
                                "Reason",
                                it.reason.as_ref().map(|reason| with_tickets(reason, evidence.in_force.ticket.as_ref())),
                            ),
                            ("Source", source),
                            ("State after", Some(code(it.state.short()))),
                            (
                                "Audit",
                                viewing
                                    .may(Right::Audit, &name)
                                    .then(|| link(
                                        paths::event(Some(&project), it.event),
                                        format!("Event {}", it.event),
                                    )),
                            ),
                        ])}
                    </div> {gates_then(&evidence)}
                </div>
            </div>
        }
    };
    visitor.page(Some(&project), Section::Environments, &title, body).await
}

fn origin(edit: &Edit) -> Option<String> {
    let Edit::Pin(pin) = edit else { return None };
    let push = pin.to_push.as_ref()?;
    Some(format!("Pushed by {} from commit {}", push.creator, short_commit(push.commit.as_ref()?)))
}

fn gates_then(Evidence { in_force, gates, .. }: &Evidence) -> Option<AnyView> {
    let card = || {
        view! {
            <section class="card">
                <header>
                    <h2>"Gates at the time"</h2>
                    <small>{in_force.asked_in_words().join(" · ")}</small>
                </header>
                <ul>{gate_rows(gates)}</ul>
            </section>
        }
    };
    (!in_force.is_empty()).then(card).map(IntoAny::into_any)
}

fn exception(it: &Revision, review: Option<&ExceptionReview>, visitor: &Visitor) -> Option<AnyView> {
    let (exception, viewing) = (it.exception?, viewing());
    let may_review = it.actor != *visitor.actor.name()
        && [Right::Release, Right::Audit].iter().any(|right| viewing.may(*right, &it.environment));
    let standing = match review {
        Some(it) => view! { <p>{format!("Reviewed by {} ", it.reviewer)}{when(it.at)}{it.note.as_ref().map(note)}</p> }
            .into_any(),
        None if may_review => view! {
            <form class="stack" method="post" action=ReviewException::url()>
                {hidden("project", &viewing.paths.0)}
                {hidden("event", it.event)}
                <label class="field">
                    <span>"What you found"</span>
                    {text_area("text", visitor.typed().unwrap_or_default(), 2)}
                </label>
                <button class="primary">"Mark as reviewed"</button>
            </form>
        }
        .into_any(),
        None => note("It stays listed until another manager or an auditor has reviewed it."),
    };
    Some(
        view! {
            <section class="card padded stack">
                <h2>"Exception " {exception_badge(exception)}</h2>
                {standing}
            </section>
        }
        .into_any(),
    )
}
