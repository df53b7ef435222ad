//! Requests, and the inbox.

use axum::{Json, extract::State};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    page::{Page, Paging},
    request::{Inbox, Remark, Request, RequestDetail, RequestFilter, Response},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Routes,
    extract::{Body, Caller, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_requests))
        .routes(routes!(get_request))
        .routes(routes!(respond))
        .routes(routes!(get_inbox))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InRequest {
    project: Name,
    request: i64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InResponse {
    #[param(inline)]
    response: Response,
}

/// List requests, newest first
#[utoipa::path(
    get, path = "/projects/{project}/requests", params(InProject, RequestFilter, Paging),
    responses((status = OK, body = Page<Request>))
)]
async fn list_requests(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(filter): Query<RequestFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Page<Request>> {
    Ok(Json(engine.requests(&actor, &at.project, &filter, &paging).await?))
}

/// Show a request, with its gates as they stand now
#[utoipa::path(
    get, path = "/projects/{project}/requests/{request}", params(InRequest),
    responses((status = OK, body = RequestDetail))
)]
async fn get_request(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InRequest>) -> Answer<RequestDetail> {
    Ok(Json(engine.request(&actor, &at.project, at.request).await?))
}

/// Approve, reject, withdraw or comment on a request
#[utoipa::path(
    post, path = "/projects/{project}/requests/{request}/{response}", params(InRequest, InResponse),
    request_body = Remark, responses((status = OK, body = RequestDetail))
)]
async fn respond(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InRequest>,
    Path(InResponse { response }): Path<InResponse>,
    Body(remark): Body<Remark>,
) -> Answer<RequestDetail> {
    Ok(Json(engine.respond(&actor, &at.project, at.request, response, &remark).await?))
}

/// List what waits for the caller
#[utoipa::path(
    get, path = "/projects/{project}/inbox", params(InProject),
    responses((status = OK, body = Inbox))
)]
async fn get_inbox(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InProject>) -> Answer<Inbox> {
    Ok(Json(engine.inbox(&actor, &at.project).await?))
}
