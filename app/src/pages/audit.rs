//! The audit log of a project or of the server, and one event of it.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Error, Name,
    access::{Right, Scope},
    event::{EventBody, EventEntry, EventFilter},
    page::Paging,
};
use serde::Deserialize;

use super::Page;
use crate::{
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

/// With no project it is the server's own log.
#[derive(Deserialize)]
pub struct InLog {
    project: Option<Name>,
    #[serde(default)]
    sequence: i64,
}

pub async fn list_page(
    visitor: Visitor,
    Path(at): Path<InLog>,
    Query(filter): Query<EventFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    let project = at.project.as_ref();
    let events = visitor.engine.events(&visitor.actor, project, &filter, &paging).await?;
    let environments = match project {
        Some(project) => Some(visitor.engine.environments(&visitor.actor, project).await?),
        None => None,
    };
    let body = || {
        let (viewing, rows) = (viewing(), events.items.iter().map(|event| row(project, event)));
        let logs = [
            (format!("Project {}", viewing.paths.0), paths::audit(Some(&viewing.paths.0)), project.is_some()),
            ("Server".into(), paths::audit(None), project.is_none()),
        ];
        let environments = environments.map(|all| {
            let all = [("", "All environments")].into_iter().chain(all.iter().map(|it| (&*it.name, &*it.name)));
            options(all, filter.environment.as_deref().unwrap_or_default())
        });
        let actor = filter.actor.as_ref().map(Name::to_string);
        view! {
            <div class="heading">
                <h1>"Audit log"</h1>
                {viewing.rights.allow(Right::Audit, &Scope::SERVER).then(|| tabs("Logs", logs))}
                <Filters>
                    <input
                        type="search"
                        name="actor"
                        value=actor
                        placeholder="Actor's name"
                        aria-label="Actor's name"
                    />
                    {environments
                        .map(|options| {
                            view! {
                                <select name="environment" aria-label="Environment">
                                    {options}
                                </select>
                            }
                        })}
                </Filters>
            </div>
            <div id="events" data-live>
                {table(&["Event ↓", "What", "Actor", "When"], rows, "No event fits the filter.")}
                {pager(events.next)}
            </div>
            {project.map(|_| follow_changes(true))}
        }
    };
    visitor.page(project, Section::Audit, "Audit log", body).await
}

fn row(project: Option<&Name>, event: &EventEntry) -> AnyView {
    view! {
        <tr>
            <th scope="row">{event.sequence}</th>
            <td class="wide">
                {link(paths::event(project, event.sequence), &event.summary)}
                {event.reason.clone().map(|reason| view! { <small>{reason}</small> })}
            </td>
            <td>{event.actor.to_string()}</td>
            <td>{when(event.at)}</td>
        </tr>
    }
    .into_any()
}

pub async fn event_page(visitor: Visitor, Path(InLog { project, sequence }): Path<InLog>) -> Page {
    let signed = visitor.engine.event(&visitor.actor, project.as_ref(), sequence).await?;
    let EventBody::<serde_json::Value> { entry, token, details, .. } =
        serde_json::from_str(&signed.body).map_err(Error::internal)?;
    let title = format!("Event {sequence}");
    let body = || {
        let revision = entry.environment.as_ref().zip(entry.revision);
        view! {
            <div class="heading">
                <h1>{title.clone()}</h1>
                <span>{entry.summary}</span>
            </div>
            <div class="card padded">
                {facts([
                    ("Actor", Some(entry.actor.to_string().into_any())),
                    ("Token", token.map(code)),
                    ("Time", Some(entry.at.to_string().into_any())),
                    ("Action", Some(code(entry.action))),
                    ("Reason", entry.reason.map(IntoAny::into_any)),
                    (
                        "Change",
                        revision
                            .map(|(name, number)| link(
                                viewing().paths.revision(name, number),
                                format!("Revision {number} of {name}"),
                            )),
                    ),
                    ("Hash", Some(code(signed.hash))),
                    ("Hash before", Some(code(signed.previous))),
                    ("Signature", Some(code(signed.signature))),
                    ("Public key", Some(code(signed.key))),
                ])}
            </div>
            {(!details.is_null())
                .then(|| {
                    view! {
                        <h2>"Details"</h2>
                        <pre class="card padded" tabindex="0">
                            {format!("{details:#}")}
                        </pre>
                    }
                })}
        }
    };
    visitor.page(project.as_ref(), Section::Audit, &title, body).await
}
