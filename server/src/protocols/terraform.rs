//! Terraform's two ways to a module: a plain HTTP source, and a registry whose addresses are `HOST/PROJECT/NAME/ENVIRONMENT`.

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::get,
};
use pinion_engine::{Actor, Layout, Module, ModuleLink};
use pinion_model::{Error, Name, Result};
use serde_json::json;

use super::{Answer, GZIP, Tool, Tools};

pub fn routes() -> Router<Tools> {
    Router::new()
        .route("/terraform/{project}/{environment}/{artifact}", get(plain_source))
        .route("/.well-known/terraform.json", get(Json(json!({"modules.v1": "/terraform-registry/"}))))
        .route("/terraform-registry/{project}/{artifact}/{system}/versions", get(versions))
        .route("/terraform-registry/{project}/{artifact}/{system}/{version}/download", get(download))
        .route("/terraform-archives/{link}/{layout}/module.tar.gz", get(archive))
}

fn lead_to(link: &ModuleLink, rest: &str, tools: &Tools, headers: &HeaderMap) -> Answer {
    let address = format!("{}/terraform-archives/{}/{rest}", pinion_app::origin(&tools.site, headers), link.0);
    Ok((StatusCode::NO_CONTENT, [("x-terraform-get", address)]).into_response())
}

async fn plain_source(
    Tool(actor): Tool,
    State(tools): State<Tools>,
    Path((project, environment, artifact)): Path<(Name, Name, Name)>,
    headers: HeaderMap,
) -> Answer {
    lead_to(
        &tools.engine.module(&actor, &project, &environment, &artifact).await?.link,
        "entry-on-top/module.tar.gz",
        &tools,
        &headers,
    )
}

async fn in_registry(tools: &Tools, actor: &Actor, project: &Name, artifact: &Name, system: &str) -> Result<Module> {
    tools
        .engine
        .module(actor, project, &tools.engine.environment_of_system(actor, project, system).await?, artifact)
        .await
}

/// Only the pinned one, so that no constraint can choose another.
async fn versions(
    Tool(actor): Tool,
    State(tools): State<Tools>,
    Path((project, artifact, system)): Path<(Name, Name, String)>,
) -> Answer {
    let version = in_registry(&tools, &actor, &project, &artifact, &system).await?.version;
    Ok(Json(json!({"modules": [{"versions": [{"version": version}]}]})).into_response())
}

async fn download(
    Tool(actor): Tool,
    State(tools): State<Tools>,
    Path((project, artifact, system, version)): Path<(Name, Name, String, String)>,
    headers: HeaderMap,
) -> Answer {
    match in_registry(&tools, &actor, &project, &artifact, &system).await? {
        module if module.version == version => lead_to(
            &module.link,
            format!("package/module.tar.gz//{}", &*module.entry).trim_end_matches('/'),
            &tools,
            &headers,
        ),
        module => Err(Error::not_found(format!("{artifact} is pinned at {} now.", module.version))
            .remedy("Run `terraform init -upgrade`.")
            .into()),
    }
}

async fn archive(State(tools): State<Tools>, Path((link, layout)): Path<(ModuleLink, Layout)>) -> Answer {
    Ok(pinion_app::attachment(GZIP, None, tools.engine.module_archive(&link, layout).await?))
}
