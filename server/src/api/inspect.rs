//! Diffs, comparisons, search, and the stream of changes.

use axum::{Json, extract::State, http::HeaderMap, response::Response};
use pinion_engine::Engine;
use pinion_model::{
    comparison::{Comparison, ComparisonRequest},
    diff::{Diff, DiffRequest},
    event::EventEntry,
    outdated::Outdated,
    page::Page,
    search::Found,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Caller, InEnvironment, InProject, Path, Query, Search},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_diff))
        .routes(routes!(get_comparison))
        .routes(routes!(list_outdated))
        .routes(routes!(search))
        .routes(routes!(watch))
}

/// Show what differs between two versions
#[utoipa::path(
    get, path = "/projects/{project}/diff", params(InProject, DiffRequest),
    responses((status = OK, body = Diff))
)]
async fn get_diff(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(request): Query<DiffRequest>,
) -> Answer<Diff> {
    Ok(Json(engine.diff(&actor, &at.project, &request).await?))
}

/// Show what differs between two environments, or one at two moments
#[utoipa::path(
    get, path = "/projects/{project}/comparison", params(InProject, ComparisonRequest),
    responses((status = OK, body = Comparison))
)]
async fn get_comparison(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(request): Query<ComparisonRequest>,
) -> Answer<Comparison> {
    Ok(Json(engine.compare(&actor, &at.project, &request).await?))
}

/// List the pins that have something newer, or came from an address that can move
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/outdated", params(InEnvironment),
    responses((status = OK, body = Page<Outdated>))
)]
async fn list_outdated(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
) -> Answer<Page<Outdated>> {
    Ok(Json(engine.outdated(&actor, &at.project, &at.environment).await?.into()))
}

/// Find by reference, name, digest, commit or subject
#[utoipa::path(
    get, path = "/projects/{project}/search", params(InProject, Search),
    responses((status = OK, body = Found))
)]
async fn search(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(search): Query<Search>,
) -> Answer<Found> {
    Ok(Json(engine.search(&actor, &at.project, &search.q).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct After {
    /// Starts after this sequence number, and not from now. The header `Last-Event-ID` does the same.
    after: Option<i64>,
}

/// Stream changes, requests, checks and blocks as server-sent events
#[utoipa::path(
    get, path = "/projects/{project}/events", params(InProject, After),
    responses((status = OK, content_type = "text/event-stream", body = EventEntry))
)]
async fn watch(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(start): Query<After>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let after = pinion_app::resumed_after(&headers).or(start.after);
    Ok(pinion_app::event_stream(engine.watch(&actor, &at.project, after).await?))
}
