//! What machines fetch and report, and what a copy reads.

use axum::{Json, extract::State, response::Response};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    delivery::{ContentsRequest, Node, NodeFilter, NodeReport, Nodes},
    page::{Page, Paging},
    reference::EnvironmentAt,
    time::Moment,
    version::{Origin, OriginsRequest},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, InEnvironment, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_contents))
        .routes(routes!(get_origins))
        .routes(routes!(list_objects))
        .routes(routes!(list_nodes))
        .routes(routes!(report_node, remove_node))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InNode {
    node: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct At {
    at: Option<Moment>,
}

#[derive(Serialize, ToSchema)]
struct Objects {
    #[schema(value_type = Vec<Object>)]
    items: Vec<serde_json::Value>,
}

/// Fetch files and manifests by hash, in any order, each after its length in 8 big-endian bytes
#[utoipa::path(
    post, path = "/projects/{project}/contents", params(InProject), request_body = ContentsRequest,
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn get_contents(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(request): Body<ContentsRequest>,
) -> Result<Response, Problem> {
    Ok(pinion_app::attachment("application/octet-stream", None, engine.contents(&actor, &at.project, &request).await?))
}

/// Read the provenance of many pushes
#[utoipa::path(
    post, path = "/projects/{project}/origins", params(InProject), request_body = OriginsRequest,
    responses((status = OK, body = Page<Origin>))
)]
async fn get_origins(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(request): Body<OriginsRequest>,
) -> Answer<Page<Origin>> {
    Ok(Json(engine.origins(&actor, &at.project, &request).await?.into()))
}

/// Render an environment's Kubernetes objects
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/objects", params(InEnvironment, At),
    responses((status = OK, body = Objects))
)]
async fn list_objects(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(place): Path<InEnvironment>,
    Query(At { at }): Query<At>,
) -> Answer<Objects> {
    Ok(Json(Objects {
        items: engine.objects(&actor, &place.project, &EnvironmentAt { name: place.environment, at }).await?,
    }))
}

/// List the machines that sync an environment
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/nodes", params(InEnvironment, NodeFilter, Paging),
    responses((status = OK, body = Nodes))
)]
async fn list_nodes(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Query(filter): Query<NodeFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Nodes> {
    Ok(Json(engine.nodes(&actor, &at.project, &at.environment, &filter, &paging).await?))
}

/// Report what a machine holds
#[utoipa::path(
    put, path = "/projects/{project}/environments/{environment}/nodes/{node}", params(InEnvironment, InNode),
    request_body = NodeReport, responses((status = OK, body = Node))
)]
async fn report_node(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Path(it): Path<InNode>,
    Body(report): Body<NodeReport>,
) -> Answer<Node> {
    Ok(Json(engine.report_node(&actor, &at.project, &at.environment, &it.node, report).await?))
}

/// Forget a machine
#[utoipa::path(
    delete, path = "/projects/{project}/environments/{environment}/nodes/{node}", params(InEnvironment, InNode),
    responses((status = OK, body = Node))
)]
async fn remove_node(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Path(it): Path<InNode>,
) -> Answer<Node> {
    Ok(Json(engine.remove_node(&actor, &at.project, &at.environment, &it.node).await?))
}
