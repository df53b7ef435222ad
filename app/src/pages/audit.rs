//! The audit log of a project or of the server, and one event of it.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Error, Name,
    access::{Right, Scope},
    audit::{ExportFormat, ExportOptions},
    environment::EnvironmentSummary,
    event::{EventBody, EventEntry, EventFilter, Limit, Period, actions},
    page::Paging,
};
use serde::Deserialize;

use super::Page;
use crate::{
    parts::*,
    paths,
    shell::{Section, viewing},
    streams::exported,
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
        Some(project) => visitor.engine.environments(&visitor.actor, project).await?,
        None => Vec::new(),
    };
    let body = || {
        let (viewing, rows) = (viewing(), events.items.iter().map(|event| row(project, event, &environments)));
        let logs = [
            (format!("Project {}", viewing.paths.0), paths::audit(Some(&viewing.paths.0)), project.is_some()),
            ("Server".into(), paths::audit(None), project.is_none()),
        ];
        let export = |format: ExportFormat, text| {
            link(
                paths::with_query(
                    &format!("{}/export", paths::audit(project)),
                    filter.parts().into_iter().chain([("format", format.to_string())]),
                ),
                text,
            )
        };
        view! {
            <div class="heading">
                <h1>"Audit log"</h1>
                {viewing.rights.allow(Right::Audit, &Scope::SERVER).then(|| tabs("Logs", logs))}
                <div id="exports" class="tools" data-live>
                    {menu(
                        "Trends",
                        environments
                            .iter()
                            .filter(|it| viewing.may(Right::Read, &it.name))
                            .map(|it| link(viewing.paths.trends(&it.name), &it.name))
                            .collect(),
                    )}
                    {evidence_menu(&environments, &filter)}
                    {menu(
                        "Export",
                        vec![
                            export(ExportFormat::JsonLines, "JSON Lines, which can be verified"),
                            export(ExportFormat::Csv, "CSV, for a spreadsheet"),
                        ],
                    )}
                </div>
            </div>
            <div class="heading wide-filters">{filters(&filter, &environments)}</div>
            <div id="events" data-live>
                {table(&["Event ↓", "What", "Actor", "When"], rows, "No event fits the filter.")}
                {pager(events.next)}
            </div>
            {project.map(|_| follow_changes(true))}
        }
    };
    visitor.page(project, Section::Audit, "Audit log", body).await
}

fn period_fields(filter: &EventFilter, class: &'static str) -> AnyView {
    let day = |label: &'static str, name: &'static str, limit: Option<Limit>| {
        let kind = if matches!(limit, Some(Limit::Instant(_))) { "text" } else { "date" };
        view! {
            <label class=class>
                <span>{label}</span>
                <input type=kind name=name value=limit.map(|it| it.to_string()) />
            </label>
        }
    };
    (day("From", "since", filter.since), day("To (UTC)", "until", filter.until)).into_any()
}

fn filters(filter: &EventFilter, environments: &[EnvironmentSummary]) -> AnyView {
    let name = |label: &'static str, field: &'static str, value: &Option<Name>| {
        view! { <input name=field value=value.as_ref().map(Name::to_string) placeholder=label aria-label=label size="14" /> }.into_any()
    };
    let choice = |label: &'static str, field: &'static str, all: Vec<String>, chosen: &Option<Name>| {
        let all =
            [(String::new(), format!("Any {field}"))].into_iter().chain(all.into_iter().map(|it| (it.clone(), it)));
        view! {
            <select name=field aria-label=label>
                {options(all, chosen.as_deref().unwrap_or_default())}
            </select>
        }
        .into_any()
    };
    let is_of_project = !environments.is_empty();
    let fields = view! {
        {is_of_project
            .then(|| choice(
                "Environment",
                "environment",
                environments.iter().map(|it| it.name.to_string()).collect(),
                &filter.environment,
            ))}
        {choice("Action", "action", actions().collect(), &filter.action)}
        {is_of_project.then(|| name("Artifact's name", "artifact", &filter.artifact))}
        {name("Actor's name", "actor", &filter.actor)}
        {period_fields(filter, "inline")}
    };
    view! { <Filters>{fields}</Filters> }.into_any()
}

fn evidence_menu(environments: &[EnvironmentSummary], filter: &EventFilter) -> Option<AnyView> {
    let audited: Vec<&Name> =
        environments.iter().map(|it| &it.name).filter(|name| viewing().may(Right::Audit, name)).collect();
    let chosen = filter.environment.as_ref().or(audited.last().copied())?;
    let menu = view! {
        <details class="menu end" name="menu">
            <summary class="button">"Evidence pack"</summary>
            <form class="stack padded" action=viewing().paths.evidence() aria-label="Evidence pack">
                {select("Of", "environment", options(audited.iter().map(|it| (it, it)), chosen))}
                <div class="pair">{period_fields(filter, "field")}</div>
                <small>
                    "A printable report of every change, with the signed events that prove it. "
                    {code("pinion audit verify")} " checks it."
                </small>
                <button class="primary">"Download the pack"</button>
            </form>
        </details>
    };
    Some(menu.into_any())
}

fn row(project: Option<&Name>, event: &EventEntry, environments: &[EnvironmentSummary]) -> AnyView {
    let ticket = ticket_of(environments, event.environment.as_ref());
    view! {
        <tr>
            <th scope="row">{event.sequence}</th>
            {deed(
                paths::event(project, event.sequence),
                &event.summary,
                event.exception,
                event.reason.as_ref(),
                ticket,
            )}
            <td>{event.actor.to_string()}</td>
            <td>{when(event.at)}</td>
        </tr>
    }
    .into_any()
}

pub async fn export(
    visitor: Visitor,
    Path(at): Path<InLog>,
    Query(filter): Query<EventFilter>,
    Query(options): Query<ExportOptions>,
) -> Page {
    Ok(exported(visitor.engine.export(&visitor.actor, at.project.as_ref(), &filter, options.format).await?))
}

#[derive(Deserialize)]
pub struct Of {
    environment: Name,
}

pub async fn evidence(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(of): Query<Of>,
    Query(period): Query<Period>,
) -> Page {
    Ok(exported(visitor.engine.evidence(&visitor.actor, &project, &of.environment, period).await?))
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
                    ("Request", entry.request.map(|id| link(viewing().paths.request(id), format!("Request {id}")))),
                    ("Exception", entry.exception.map(exception_badge)),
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
