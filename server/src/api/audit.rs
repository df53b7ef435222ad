//! The audit logs.

use axum::{Json, extract::State};
use pinion_engine::Engine;
use pinion_model::{
    event::{EventEntry, EventFilter, SignedEvent},
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Routes,
    extract::{Caller, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_events))
        .routes(routes!(get_event))
        .routes(routes!(list_server_events))
        .routes(routes!(get_server_event))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InEvent {
    sequence: i64,
}

/// List a project's events, newest first
#[utoipa::path(
    get, path = "/projects/{project}/audit", params(InProject, EventFilter, Paging),
    responses((status = OK, body = Page<EventEntry>))
)]
async fn list_events(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(filter): Query<EventFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Page<EventEntry>> {
    Ok(Json(engine.events(&actor, Some(&at.project), &filter, &paging).await?))
}

/// Show one of a project's events, with its hash and signature
#[utoipa::path(
    get, path = "/projects/{project}/audit/{sequence}", params(InProject, InEvent),
    responses((status = OK, body = SignedEvent))
)]
async fn get_event(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Path(event): Path<InEvent>,
) -> Answer<SignedEvent> {
    Ok(Json(engine.event(&actor, Some(&at.project), event.sequence).await?))
}

/// List the server's own events, newest first
#[utoipa::path(get, path = "/audit", params(EventFilter, Paging), responses((status = OK, body = Page<EventEntry>)))]
async fn list_server_events(
    Caller(actor): Caller,
    engine: State<Engine>,
    Query(filter): Query<EventFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Page<EventEntry>> {
    Ok(Json(engine.events(&actor, None, &filter, &paging).await?))
}

/// Show one of the server's own events, with its hash and signature
#[utoipa::path(get, path = "/audit/{sequence}", params(InEvent), responses((status = OK, body = SignedEvent)))]
async fn get_server_event(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(event): Path<InEvent>,
) -> Answer<SignedEvent> {
    Ok(Json(engine.event(&actor, None, event.sequence).await?))
}
