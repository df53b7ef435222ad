//! Plans and changes.

use axum::{Json, extract::State, http::StatusCode};
use pinion_engine::Engine;
use pinion_model::plan::{Change, Plan, Submission};
use serde_json::{Map, Value};
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, InProject, Path},
};

pub type Changed = Result<(StatusCode, Json<Change>), Problem>;

pub fn changed(change: Change) -> (StatusCode, Json<Change>) {
    (if change.id.is_some() { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(change))
}

pub fn routes() -> Routes {
    Routes::new().routes(routes!(make_plan)).routes(routes!(make_change))
}

/// Plan a promotion or another change
///
/// Changes nothing. A plan that would be refused is answered too, with `allowed` false.
#[utoipa::path(
    post, path = "/projects/{project}/plans", params(InProject), request_body = Submission,
    responses((status = OK, body = Plan))
)]
async fn make_plan(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(body): Body<Map<String, Value>>,
) -> Answer<Plan> {
    Ok(Json(engine.plan(&actor, &at.project, &Submission::from_json(body)?).await?))
}

/// Apply a reviewed plan, or plan and apply in one call
#[utoipa::path(
    post, path = "/projects/{project}/changes", params(InProject), request_body = Submission,
    responses((status = OK, body = Change), (status = ACCEPTED, description = "It waits as the request `id`", body = Change))
)]
async fn make_change(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(body): Body<Map<String, Value>>,
) -> Changed {
    Ok(changed(engine.change(&actor, &at.project, &Submission::from_json(body)?).await?))
}
