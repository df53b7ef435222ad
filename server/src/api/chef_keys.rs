//! The keys of knife and chef-client.

use axum::{Json, extract::State};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    chef::{ChefKey, NewChefKeys},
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
    Routes::new().routes(routes!(list_chef_keys, add_chef_keys)).routes(routes!(remove_chef_key))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InKey {
    user: Name,
    key: String,
}

/// List your Chef keys or, as an admin, everyone's
#[utoipa::path(get, path = "/chef-keys", responses((status = OK, body = Page<ChefKey>)))]
async fn list_chef_keys(Caller(actor): Caller, engine: State<Engine>) -> Answer<Page<ChefKey>> {
    Ok(Json(engine.chef_keys(&actor).await?.into()))
}

/// Register Chef keys, all or none
#[utoipa::path(post, path = "/chef-keys", request_body = NewChefKeys, responses((status = OK, body = Page<ChefKey>)))]
async fn add_chef_keys(
    Caller(actor): Caller,
    engine: State<Engine>,
    Body(new): Body<NewChefKeys>,
) -> Answer<Page<ChefKey>> {
    Ok(Json(engine.add_chef_keys(&actor, &new).await?.into()))
}

/// Remove a Chef key
#[utoipa::path(delete, path = "/chef-keys/{user}/{key}", params(InKey), responses((status = OK, body = ChefKey)))]
async fn remove_chef_key(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InKey>) -> Answer<ChefKey> {
    Ok(Json(engine.remove_chef_key(&actor, &at.user, &at.key).await?))
}
