//! Artifacts, their versions and their content.

use axum::{
    Json,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use pinion_engine::{Download, Engine};
use pinion_model::{
    Name,
    page::{Page, Paging},
    reference::Reference,
    version::{Artifact, ArtifactSummary, Resolved, VersionDetail},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes, etag,
    extract::{Caller, InProject, InReference, Path, Query, Search},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_artifacts))
        .routes(routes!(get_artifact))
        .routes(routes!(get_version))
        .routes(routes!(download_archive))
        .routes(routes!(download_file))
        .routes(routes!(resolve_reference))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InArtifact {
    project: Name,
    artifact: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InVersion {
    project: Name,
    artifact: Name,
    /// Whatever can follow the `@` of a reference, such as a digest, a label, an environment or `latest`.
    version: String,
}

impl InVersion {
    fn reference(&self) -> pinion_model::Result<Reference> {
        Reference::of(&self.artifact, &self.version)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InFile {
    path: String,
}

/// List artifacts by name
#[utoipa::path(
    get, path = "/projects/{project}/artifacts", params(InProject, Search, Paging),
    responses((status = OK, body = Page<ArtifactSummary>))
)]
async fn list_artifacts(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(search): Query<Search>,
    Query(paging): Query<Paging>,
) -> Answer<Page<ArtifactSummary>> {
    Ok(Json(engine.artifacts(&actor, &at.project, &search.q, &paging).await?))
}

/// List an artifact's versions, newest first
#[utoipa::path(
    get, path = "/projects/{project}/artifacts/{artifact}", params(InArtifact, Search, Paging),
    responses((status = OK, body = Artifact))
)]
async fn get_artifact(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InArtifact>,
    Query(search): Query<Search>,
    Query(paging): Query<Paging>,
) -> Answer<Artifact> {
    Ok(Json(engine.artifact(&actor, &at.project, &at.artifact, &search.q, &paging).await?))
}

/// Show a version with its files and pushes
#[utoipa::path(
    get, path = "/projects/{project}/artifacts/{artifact}/versions/{version}", params(InVersion),
    responses((status = OK, body = VersionDetail))
)]
async fn get_version(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InVersion>) -> Answer<VersionDetail> {
    Ok(Json(engine.version(&actor, &at.project, &at.reference()?).await?))
}

fn attachment(content_type: &'static str, download: Download) -> Response {
    (
        [(header::ETAG, etag::tag(&download.digest.to_string()))],
        pinion_app::attachment(content_type, None, download.content),
    )
        .into_response()
}

/// Download a version as a tar archive
#[utoipa::path(
    get, path = "/projects/{project}/artifacts/{artifact}/versions/{version}/archive.tar", params(InVersion),
    responses((status = OK, content_type = "application/x-tar"))
)]
async fn download_archive(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InVersion>,
) -> Result<Response, Problem> {
    Ok(attachment("application/x-tar", engine.download(&actor, &at.project, &at.reference()?).await?))
}

/// Download one file of a version
#[utoipa::path(
    get, path = "/projects/{project}/artifacts/{artifact}/versions/{version}/files/{*path}", params(InVersion, InFile),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn download_file(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InVersion>,
    Path(file): Path<InFile>,
) -> Result<Response, Problem> {
    Ok(attachment(
        "application/octet-stream",
        engine.download_file(&actor, &at.project, &at.reference()?, &file.path).await?.1,
    ))
}

/// Say which version a reference means now
#[utoipa::path(
    get, path = "/projects/{project}/references/{reference}", params(InReference),
    responses((status = OK, body = Resolved))
)]
async fn resolve_reference(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InReference>,
) -> Answer<Resolved> {
    Ok(Json(engine.resolve(&actor, &at.project, &at.reference).await?))
}
