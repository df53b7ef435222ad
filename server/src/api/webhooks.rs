//! Webhooks.

use axum::{Json, extract::State, http::StatusCode};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    page::{Page, Paging},
    webhook::{AddedWebhook, Delivery, NewWebhook, Webhook},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, InEvent, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_webhooks, add_webhook))
        .routes(routes!(remove_webhook))
        .routes(routes!(list_deliveries))
        .routes(routes!(resend))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InWebhook {
    project: Name,
    webhook: Name,
}

/// List webhooks
#[utoipa::path(
    get, path = "/projects/{project}/webhooks", params(InProject),
    responses((status = OK, body = Page<Webhook>))
)]
async fn list_webhooks(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
) -> Answer<Page<Webhook>> {
    Ok(Json(engine.webhooks(&actor, &at.project).await?.into()))
}

/// Add a webhook
#[utoipa::path(
    post, path = "/projects/{project}/webhooks", params(InProject),
    request_body = NewWebhook, responses((status = CREATED, body = AddedWebhook))
)]
async fn add_webhook(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(new): Body<NewWebhook>,
) -> Result<(StatusCode, Json<AddedWebhook>), Problem> {
    Ok((StatusCode::CREATED, Json(engine.add_webhook(&actor, &at.project, &new).await?)))
}

/// Remove a webhook
#[utoipa::path(
    delete, path = "/projects/{project}/webhooks/{webhook}", params(InWebhook),
    responses((status = OK, body = Webhook))
)]
async fn remove_webhook(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InWebhook>) -> Answer<Webhook> {
    Ok(Json(engine.remove_webhook(&actor, &at.project, &at.webhook).await?))
}

/// List a webhook's deliveries, newest first
#[utoipa::path(
    get, path = "/projects/{project}/webhooks/{webhook}/deliveries", params(InWebhook, Paging),
    responses((status = OK, body = Page<Delivery>))
)]
async fn list_deliveries(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InWebhook>,
    Query(paging): Query<Paging>,
) -> Answer<Page<Delivery>> {
    Ok(Json(engine.deliveries(&actor, &at.project, &at.webhook, &paging).await?))
}

/// Send an event to a webhook again
#[utoipa::path(
    post, path = "/projects/{project}/webhooks/{webhook}/deliveries/{sequence}/resend", params(InWebhook, InEvent),
    responses((status = OK, body = Delivery))
)]
async fn resend(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InWebhook>,
    Path(event): Path<InEvent>,
) -> Answer<Delivery> {
    Ok(Json(engine.redeliver(&actor, &at.project, &at.webhook, event.sequence).await?))
}
