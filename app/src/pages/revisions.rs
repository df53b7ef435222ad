//! An environment's history, and one revision of it.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{
    Name,
    access::Right,
    environment::{Revision, RevisionDetail},
    page::Paging,
    time::Moment,
    words::count,
};

use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{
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
                    history.items.iter().map(row),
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

fn row(it: &Revision) -> AnyView {
    view! {
        <tr>
            <th scope="row">{it.revision}</th>
            <td class="wide">
                {link(viewing().paths.revision(&it.environment, it.revision), &it.summary)}
                {it.reason.clone().map(|reason| view! { <small>{reason}</small> })}
            </td>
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
    let RevisionDetail { revision: it, lines } = visitor.engine.revision(&visitor.actor, &project, &name, at).await?;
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
                    <ul>{lines.iter().map(|edit| line(edit, CHANGE_WORDS, LineExtras::default())).collect_view()}</ul>
                </section>
                <div class="card padded">
                    {facts([
                        ("Actor", Some(it.actor.to_string().into_any())),
                        ("When", Some(when(it.at))),
                        ("Reason", it.reason.clone().map(IntoAny::into_any)),
                        ("Source", source),
                        ("State after", Some(code(it.state.short()))),
                        (
                            "Audit",
                            viewing
                                .may(Right::Audit, &name)
                                .then(|| link(paths::event(Some(&project), it.event), format!("Event {}", it.event))),
                        ),
                    ])}
                </div>
            </div>
        }
    };
    visitor.page(Some(&project), Section::Environments, &title, body).await
}
