//! The matrix: what is where.

use axum::{
    extract::Path,
    response::{IntoResponse, Redirect},
};
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Code, Error, Name,
    access::Right,
    matrix::{Cell, Column, Matrix, MatrixFilter, Row, Standing},
    page::Paging,
    words::count,
};

use super::{Page, getting_started::getting_started};
use crate::{
    islands::Selection,
    parts::*,
    paths::ProjectPaths,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn home(visitor: Visitor) -> Page {
    let project = visitor.current_project(None, &visitor.engine.projects(&visitor.actor).await?).await?;
    let project = project.ok_or_else(|| {
        Error::new(Code::Forbidden, "You have no role in any project yet.").remedy("Ask an admin for one.")
    })?;
    Ok(Redirect::to(&ProjectPaths(project).overview()).into_response())
}

pub async fn page(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(filter): Query<MatrixFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    let matrix = visitor.engine.matrix(&visitor.actor, &project, &filter, &paging).await?;
    let body = || {
        if matrix.total > 0 {
            return overview(matrix, filter);
        }
        view! {
            <div class="heading">
                <h1>"What is where"</h1>
            </div>
            <div id="start" data-live>
                {getting_started(&visitor.origin, &matrix.columns)}
            </div>
            {follow_changes(true)}
        }
        .into_any()
    };
    visitor.page(Some(&project), Section::Overview, "What is where", body).await
}

fn overview(matrix: Matrix, filter: MatrixFilter) -> AnyView {
    let Matrix { columns, rows, next, total, kinds } = matrix;
    let kinds =
        [(String::new(), "All kinds".to_owned())].into_iter().chain(kinds.into_iter().map(|kind| (kind.clone(), kind)));
    let kinds = options(kinds, filter.kind.as_deref().unwrap_or_default());
    let targets = targets(&columns);
    let (selectable, is_empty) = (!targets.is_empty(), rows.is_empty());
    let targets = targets.into_iter().map(|name| {
        view! {
            <button name="to" value=name.to_string()>
                {format!("Promote to {name}")}
            </button>
        }
    });
    view! {
        <div class="heading">
            <h1>"What is where"</h1>
            <Filters>
                {search_field(format!("Filter {}", count(total, "artifact")), filter.q)}
                <select name="kind" aria-label="Kind">
                    {kinds}
                </select> {tick_box("Differences only", "", "differences", filter.differences)}
            </Filters>
        </div>
        <form class="selecting" action=viewing().paths.review()>
            <div id="matrix" data-live>
                <div class="card matrix" role="region" aria-label="Artifacts by environment" tabindex="0">
                    <table>
                        <thead>
                            <tr>
                                <th scope="col">
                                    <div class="cell">
                                        {selectable
                                            .then(|| {
                                                view! {
                                                    <input
                                                        type="checkbox"
                                                        id="select-all"
                                                        aria-label="Select all"
                                                        hidden
                                                    />
                                                }
                                            })} <div>"Artifact"</div>
                                    </div>
                                </th>
                                {columns
                                    .iter()
                                    .enumerate()
                                    .map(|(place, it)| heading(it, &columns[..place]))
                                    .collect_view()}
                            </tr>
                        </thead>
                        <tbody>{rows.iter().map(|it| row(it, &columns, selectable)).collect_view()}</tbody>
                    </table>
                    {is_empty.then(|| nothing_to_show("No artifact fits the filter."))}
                </div>
                {pager(next)}
            </div>
            {selectable
                .then(|| {
                    view! {
                        <div class="selection card" role="group" aria-label="Selection">
                            <Selection />
                            {targets.collect_view()}
                        </div>
                    }
                })}
        </form>
        {follow_changes(true)}
    }
    .into_any()
}

/// Where a selection can be promoted to. The start of a pipeline is fed by pushes, so it is not offered.
fn targets(columns: &[Column]) -> Vec<Name> {
    let environments = columns.iter().map(|it| &it.environment);
    let starts_pipeline = |name| environments.clone().any(|it| it.settings.upstream.as_ref() == Some(name));
    (environments.clone())
        .filter(|it| columns.len() > 1 && !it.name.is_default_environment() && viewing().may(Right::Release, &it.name))
        .filter(|it| it.settings.upstream.is_some() || !starts_pipeline(&it.name))
        .map(|it| it.name.clone())
        .collect()
}

fn heading(Column { environment: it, promotable, nodes }: &Column, before: &[Column]) -> AnyView {
    let (viewing, upstream) = (viewing(), it.settings.upstream.as_ref());
    let follows_neighbour = upstream.is_some() && upstream == before.last().map(|column| &column.environment.name);
    let after = upstream.map(|upstream| format!(" · after {upstream}")).unwrap_or_default();
    view! {
        <th scope="col">
            <div class="cell">
                <div>
                    {follows_neighbour.then(|| view! { <span aria-hidden="true">"→ "</span> })}
                    <a class="name" href=viewing.paths.environment(&it.name)>
                        {it.name.to_string()}
                    </a> " " {it.settings.overlay.then(|| badge(Tone::Plain, "overlay"))}
                    {frozen_badge(&it.name, &it.settings.gates)}
                    {it.settings.follow.then(|| badge(Tone::Plain, "follows"))}
                    <small>{format!("Revision {}{after}", it.revision)}</small>
                    {super::nodes::nodes_badge(&it.name, *nodes)}
                </div>
                {(*promotable > 0 && viewing.may(Right::Release, &it.name))
                    .then(|| {
                        view! {
                            <a
                                class="button"
                                href=viewing.paths.promote(None, &it.name)
                                aria-label=format!("Promote all {promotable} to {}", it.name)
                            >
                                {format!("Promote all {promotable}")}
                            </a>
                        }
                    })}
            </div>
        </th>
    }
    .into_any()
}

fn row(Row { artifact, kind, cells }: &Row, columns: &[Column], selectable: bool) -> AnyView {
    let newest = cells.iter().filter_map(|cell| cell.pin.as_ref()).max_by_key(|pin| pin.push.push_number);
    view! {
        <tr>
            <th scope="row">
                <div class="cell">
                    {selectable
                        .then(|| {
                            view! {
                                <input
                                    type="checkbox"
                                    name="artifact"
                                    value=artifact.to_string()
                                    aria-label=format!("Select {artifact}")
                                />
                            }
                        })}
                    <div>
                        {artifact_link(artifact)} " " <span class="kind">{kind.clone()}</span>
                        {newest
                            .and_then(|pin| pin.push.subject.clone())
                            .map(|subject| view! { <small title=subject.clone()>{subject.clone()}</small> })}
                    </div>
                </div>
            </th>
            {cells.iter().zip(columns).map(|(it, column)| cell(artifact, it, &column.environment.name)).collect_view()}
        </tr>
    }
    .into_any()
}

fn cell(artifact: &Name, cell: &Cell, environment: &Name) -> AnyView {
    let (viewing, Cell { pin, standing, hotfix, block, held, request, violations }) = (viewing(), cell);
    let lags = matches!(standing, Standing::Behind { .. } | Standing::NotPinned);
    let class = match standing {
        _ if lags => Some("lags"),
        Standing::Same => Some("same"),
        _ => None,
    };
    let held = || {
        held.then(|| {
            view! {
                <span class="badge info" title="It follows again once someone promotes it">
                    "held"
                </span>
            }
        })
    };
    let content = match pin {
        None => view! {
            <span class="muted">"Not pinned "</span>
            {held()}
        }
        .into_any(),
        Some(pin) => {
            let words = cell.standing_in_words().map(|words| match standing {
                Standing::Same => view! { <span class="muted">{words}</span> }.into_any(),
                Standing::Behind { .. } => badge(Tone::Warn, words),
                _ => badge(Tone::Info, words),
            });
            view! {
                {pushed_digest(artifact, &pin.push)}
                " "
                {block
                    .as_ref()
                    .map(|it| {
                        view! {
                            <span class="badge bad" title=it.reason.clone()>
                                "blocked"
                            </span>
                        }
                    })}
                {hotfix.then(|| badge(Tone::Bad, "hotfix"))}
                {words}
                {held()}
                {pin.inherited.then(|| badge(Tone::Plain, "inherited"))}
                {(!violations.is_empty()).then(|| badge(Tone::Bad, "conflict"))}
                {(*standing != Standing::Same).then(|| byline(&pin.push))}
                {violations
                    .first()
                    .map(|it| {
                        view! {
                            <small title=it.to_string()>{format!("Needs {}, {}", it.needs, it.shortfall())}</small>
                        }
                    })}
            }
            .into_any()
        }
    };
    let requested = request.map(|id| {
        view! {
            <a class="button quiet" href=viewing.paths.request(id)>
                {format!("Request {id}")}
            </a>
        }
        .into_any()
    });
    let promote = (lags && viewing.may(Right::Release, environment)).then(|| {
        let label = format!("Promote {artifact} to {environment}");
        view! {
            <a class="button" href=viewing.paths.promote(Some(artifact), environment) aria-label=label>
                "Promote"
            </a>
        }
    });
    view! {
        <td class=class>
            <div class="cell">
                <div>{content}</div>
                {requested.or(promote.map(IntoAny::into_any))}
            </div>
        </td>
    }
    .into_any()
}
