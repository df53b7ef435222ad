//! The audit logs.

use axum::{Json, extract::State, response::Response};
use pinion_engine::Engine;
use pinion_model::{
    audit::ExportOptions,
    event::{EventEntry, EventFilter, Period, SignedEvent},
    page::{Page, Paging},
};
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Caller, InEnvironment, InEvent, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_events))
        .routes(routes!(get_event))
        .routes(routes!(list_server_events))
        .routes(routes!(get_server_event))
        .routes(routes!(export))
        .routes(routes!(export_server_events))
        .routes(routes!(get_evidence))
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

/// Export a project's events
#[utoipa::path(
    get, path = "/projects/{project}/audit/export", params(InProject, EventFilter, ExportOptions),
    responses((status = OK, content(("application/jsonl"), ("text/csv"))))
)]
async fn export(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(filter): Query<EventFilter>,
    Query(options): Query<ExportOptions>,
) -> Result<Response, Problem> {
    Ok(pinion_app::exported(engine.export(&actor, Some(&at.project), &filter, options.format).await?))
}

/// Export the server's own events
#[utoipa::path(
    get, path = "/audit/export", params(EventFilter, ExportOptions),
    responses((status = OK, content(("application/jsonl"), ("text/csv"))))
)]
async fn export_server_events(
    Caller(actor): Caller,
    engine: State<Engine>,
    Query(filter): Query<EventFilter>,
    Query(options): Query<ExportOptions>,
) -> Result<Response, Problem> {
    Ok(pinion_app::exported(engine.export(&actor, None, &filter, options.format).await?))
}

/// Download an environment's evidence pack
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/evidence", params(InEnvironment, Period),
    responses((status = OK, content_type = "application/zip"))
)]
async fn get_evidence(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Query(period): Query<Period>,
) -> Result<Response, Problem> {
    Ok(pinion_app::exported(engine.evidence(&actor, &at.project, &at.environment, period).await?))
}
