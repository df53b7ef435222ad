//! Checks, blocks and exceptions. The gates themselves are settings, and change by a plan.

use axum::{Json, extract::State};
use pinion_engine::Engine;
use pinion_model::{
    check::{Block, CheckResult, NewBlock, Report},
    gate::{ExceptionFilter, ExceptionRecord},
    page::{Page, Paging},
    request::Remark,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Routes,
    extract::{Body, Caller, InEvent, InProject, InReference, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(report))
        .routes(routes!(list_blocks, block))
        .routes(routes!(unblock))
        .routes(routes!(list_exceptions))
        .routes(routes!(review_exception))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Why {
    reason: Option<String>,
}

/// Report the result of a check
#[utoipa::path(
    post, path = "/projects/{project}/checks", params(InProject),
    request_body = Report, responses((status = OK, body = Page<CheckResult>))
)]
async fn report(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(report): Body<Report>,
) -> Answer<Page<CheckResult>> {
    Ok(Json(engine.report(&actor, &at.project, &report).await?.into()))
}

/// List the blocked versions, newest first
#[utoipa::path(
    get, path = "/projects/{project}/blocks", params(InProject),
    responses((status = OK, body = Page<Block>))
)]
async fn list_blocks(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InProject>) -> Answer<Page<Block>> {
    Ok(Json(engine.blocks(&actor, &at.project).await?.into()))
}

/// Block a version
#[utoipa::path(
    post, path = "/projects/{project}/blocks", params(InProject),
    request_body = NewBlock, responses((status = OK, body = Block))
)]
async fn block(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(new): Body<NewBlock>,
) -> Answer<Block> {
    Ok(Json(engine.block(&actor, &at.project, &new).await?))
}

/// Unblock a version
#[utoipa::path(
    delete, path = "/projects/{project}/blocks/{reference}", params(InReference, Why),
    responses((status = OK, body = Block))
)]
async fn unblock(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InReference>,
    Query(why): Query<Why>,
) -> Answer<Block> {
    Ok(Json(engine.unblock(&actor, &at.project, &at.reference, why.reason.as_deref()).await?))
}

/// List the exceptions that nobody has reviewed, newest first
#[utoipa::path(
    get, path = "/projects/{project}/exceptions", params(InProject, ExceptionFilter, Paging),
    responses((status = OK, body = Page<ExceptionRecord>))
)]
async fn list_exceptions(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(filter): Query<ExceptionFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Page<ExceptionRecord>> {
    Ok(Json(engine.exceptions(&actor, &at.project, &filter, &paging).await?))
}

/// Review an exception, named by the sequence number of its event
#[utoipa::path(
    post, path = "/projects/{project}/exceptions/{sequence}/review", params(InProject, InEvent),
    request_body = Remark, responses((status = OK, body = ExceptionRecord))
)]
async fn review_exception(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Path(event): Path<InEvent>,
    Body(remark): Body<Remark>,
) -> Answer<ExceptionRecord> {
    Ok(Json(engine.review_exception(&actor, &at.project, event.sequence, &remark).await?))
}
