//! Each environment is a chart repository.

use axum::{
    Json, Router,
    extract::{Path, State},
    response::IntoResponse,
    routing::get,
};
use pinion_model::{Name, reference::EnvironmentAt, time::Moment};

use super::{Answer, GZIP, Tool, Tools};

pub fn routes() -> Router<Tools> {
    Router::new()
        .route("/helm/{project}/{environment}/index.yaml", get(index))
        .route("/helm/{project}/{environment}/{revision}/{artifact}/{file}", get(chart))
}

/// JSON is YAML too, and Helm reads it faster.
async fn index(
    Tool(actor): Tool,
    State(tools): State<Tools>,
    Path((project, environment)): Path<(Name, Name)>,
) -> Answer {
    Ok(Json(tools.engine.chart_index(&actor, &project, &environment).await?).into_response())
}

/// The last part is only the name under which Helm saves it.
async fn chart(
    Tool(actor): Tool,
    State(tools): State<Tools>,
    Path((project, name, revision, artifact, _)): Path<(Name, Name, u32, Name, String)>,
) -> Answer {
    let which = EnvironmentAt { name, at: Some(Moment::Revision(revision)) };
    Ok(pinion_app::attachment(GZIP, None, tools.engine.chart(&actor, &project, &which, &artifact).await?))
}
