//! Kinds of artifact.

use axum::{Json, extract::State};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    kind::{KindFile, NewKind},
    page::Page,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Routes,
    extract::{Body, Caller, Path},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_kinds, add_kind)).routes(routes!(get_kind, remove_kind))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InKind {
    kind: Name,
}

/// List the kinds, in the order in which they are tried
#[utoipa::path(get, path = "/kinds", responses((status = OK, body = Page<KindFile>)))]
async fn list_kinds(Caller(actor): Caller, engine: State<Engine>) -> Answer<Page<KindFile>> {
    Ok(Json(engine.kinds(&actor).await?.into()))
}

/// Add a kind, or replace one that was added
#[utoipa::path(post, path = "/kinds", request_body = NewKind, responses((status = OK, body = KindFile)))]
async fn add_kind(Caller(actor): Caller, engine: State<Engine>, Body(new): Body<NewKind>) -> Answer<KindFile> {
    Ok(Json(engine.add_kind(&actor, &new).await?))
}

/// Show a kind with its file
#[utoipa::path(get, path = "/kinds/{kind}", params(InKind), responses((status = OK, body = KindFile)))]
async fn get_kind(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InKind>) -> Answer<KindFile> {
    Ok(Json(engine.kind(&actor, &at.kind).await?))
}

/// Remove a kind that no artifact has
#[utoipa::path(delete, path = "/kinds/{kind}", params(InKind), responses((status = OK, body = KindFile)))]
async fn remove_kind(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InKind>) -> Answer<KindFile> {
    Ok(Json(engine.remove_kind(&actor, &at.kind).await?))
}
