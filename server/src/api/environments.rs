//! Projects, their environments, and the matrix.

use axum::{
    Json,
    extract::State,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    environment::{Environment, EnvironmentSummary, NewEnvironment, Revision, RevisionDetail},
    graph::Graph,
    matrix::{Matrix, MatrixFilter},
    page::{Page, Paging},
    reference::EnvironmentAt,
    time::Moment,
    trends::{Trends, TrendsRequest},
    version::{NewProject, Project},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, InEnvironment, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(get_matrix))
        .routes(routes!(list_environments, create_environment))
        .routes(routes!(get_environment))
        .routes(routes!(list_revisions))
        .routes(routes!(get_revision))
        .routes(routes!(get_graph))
        .routes(routes!(get_trends))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InRevision {
    project: Name,
    environment: Name,
    revision: Moment,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct At {
    /// Answers with the environment as it was then.
    at: Option<Moment>,
}

/// List the projects in which the caller has a role
#[utoipa::path(get, path = "/projects", responses((status = OK, body = Page<Project>)))]
async fn list_projects(Caller(actor): Caller, engine: State<Engine>) -> Answer<Page<Project>> {
    Ok(Json(engine.projects(&actor).await?.into()))
}

/// Create a project
#[utoipa::path(post, path = "/projects", request_body = NewProject, responses((status = CREATED, body = Project)))]
async fn create_project(
    Caller(actor): Caller,
    engine: State<Engine>,
    Body(new): Body<NewProject>,
) -> Result<(StatusCode, Json<Project>), Problem> {
    Ok((StatusCode::CREATED, Json(engine.create_project(&actor, &new.name).await?)))
}

/// Show what is where
#[utoipa::path(
    get, path = "/projects/{project}/matrix", params(InProject, MatrixFilter, Paging),
    responses((status = OK, body = Matrix))
)]
async fn get_matrix(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(filter): Query<MatrixFilter>,
    Query(paging): Query<Paging>,
) -> Answer<Matrix> {
    Ok(Json(engine.matrix(&actor, &at.project, &filter, &paging).await?))
}

/// List environments, each after its upstream
#[utoipa::path(
    get, path = "/projects/{project}/environments", params(InProject),
    responses((status = OK, body = Page<EnvironmentSummary>))
)]
async fn list_environments(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
) -> Answer<Page<EnvironmentSummary>> {
    Ok(Json(engine.environments(&actor, &at.project).await?.into()))
}

/// Create an environment
#[utoipa::path(
    post, path = "/projects/{project}/environments", params(InProject), request_body = NewEnvironment,
    responses((status = CREATED, body = Environment))
)]
async fn create_environment(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(new): Body<NewEnvironment>,
) -> Result<(StatusCode, Json<Environment>), Problem> {
    Ok((StatusCode::CREATED, Json(engine.create_environment(&actor, &at.project, &new).await?)))
}

/// Show an environment with its pins
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}", params(InEnvironment, At),
    responses((status = OK, body = Environment))
)]
async fn get_environment(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(it): Path<InEnvironment>,
    Query(when): Query<At>,
) -> Result<Response, Problem> {
    if when.at.is_some() {
        return Ok(Json(
            engine.environment(&actor, &it.project, &EnvironmentAt { name: it.environment, at: when.at }).await?,
        )
        .into_response());
    }
    let current = engine.current_environment(&actor, &it.project, &it.environment).await?;
    let headers = [
        (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (header::ETAG, super::etag::of(current.hash)),
    ];
    Ok((headers, current.json.clone()).into_response())
}

/// List an environment's revisions, newest first
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/revisions", params(InEnvironment, Paging),
    responses((status = OK, body = Page<Revision>))
)]
async fn list_revisions(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Query(paging): Query<Paging>,
) -> Answer<Page<Revision>> {
    Ok(Json(engine.history(&actor, &at.project, &at.environment, &paging).await?))
}

/// Show one revision with its lines
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/revisions/{revision}", params(InRevision),
    responses((status = OK, body = RevisionDetail))
)]
async fn get_revision(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InRevision>,
) -> Answer<RevisionDetail> {
    Ok(Json(engine.revision(&actor, &at.project, &at.environment, at.revision).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Focus {
    /// Only this artifact, what it needs and what needs it.
    focus: Option<Name>,
}

/// Show an environment's dependency graph
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/graph", params(InEnvironment, At, Focus),
    responses((status = OK, body = Graph))
)]
async fn get_graph(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(it): Path<InEnvironment>,
    Query(when): Query<At>,
    Query(Focus { focus }): Query<Focus>,
) -> Answer<Graph> {
    let which = EnvironmentAt { name: it.environment, at: when.at };
    Ok(Json(engine.graph(&actor, &it.project, &which, focus.as_ref()).await?))
}

/// Show an environment's promotions, lead time and undos, week by week
#[utoipa::path(
    get, path = "/projects/{project}/environments/{environment}/trends", params(InEnvironment, TrendsRequest),
    responses((status = OK, body = Trends))
)]
async fn get_trends(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InEnvironment>,
    Query(request): Query<TrendsRequest>,
) -> Answer<Trends> {
    Ok(Json(engine.trends(&actor, &at.project, &at.environment, &request).await?))
}
