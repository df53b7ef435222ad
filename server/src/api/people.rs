//! People, service accounts and grants.

use axum::{Json, extract::State, http::StatusCode};
use pinion_engine::Engine;
use pinion_model::{
    Name,
    access::Grant,
    page::Page,
    people::{Identity, Invited, NewUser, PasswordChange, User, UserEdit},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_me))
        .routes(routes!(set_password))
        .routes(routes!(list_users, add_user))
        .routes(routes!(edit_user))
        .routes(routes!(invite_user))
        .routes(routes!(add_grant, remove_grant))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InUser {
    user: Name,
}

/// Say who the caller is, and what they may do
#[utoipa::path(get, path = "/me", responses((status = OK, body = Identity)))]
async fn get_me(Caller(actor): Caller) -> Json<Identity> {
    Json(actor.identity())
}

/// Set the caller's password, and end their browser sessions
#[utoipa::path(put, path = "/me/password", request_body = PasswordChange, responses((status = OK, body = Identity)))]
async fn set_password(
    Caller(actor): Caller,
    engine: State<Engine>,
    Body(change): Body<PasswordChange>,
) -> Answer<Identity> {
    engine.change_password(&actor, &change).await?;
    Ok(Json(actor.identity()))
}

/// List people and service accounts
#[utoipa::path(get, path = "/users", responses((status = OK, body = Page<User>)))]
async fn list_users(Caller(actor): Caller, engine: State<Engine>) -> Answer<Page<User>> {
    Ok(Json(engine.users(&actor).await?.into()))
}

/// Add a person or a service account
#[utoipa::path(post, path = "/users", request_body = NewUser, responses((status = CREATED, body = Invited)))]
async fn add_user(
    Caller(actor): Caller,
    engine: State<Engine>,
    Body(new): Body<NewUser>,
) -> Result<(StatusCode, Json<Invited>), Problem> {
    Ok((StatusCode::CREATED, Json(engine.add_user(&actor, &new).await?)))
}

/// Disable or enable an account, or set its addresses
#[utoipa::path(
    patch, path = "/users/{user}", params(InUser), request_body = UserEdit,
    responses((status = OK, body = User))
)]
async fn edit_user(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InUser>,
    Body(edit): Body<UserEdit>,
) -> Answer<User> {
    Ok(Json(engine.edit_user(&actor, &at.user, &edit).await?))
}

/// Make a link at which a person chooses a new password
#[utoipa::path(post, path = "/users/{user}/invitation", params(InUser), responses((status = OK, body = Invited)))]
async fn invite_user(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InUser>) -> Answer<Invited> {
    Ok(Json(engine.invite(&actor, &at.user).await?))
}

/// Give a role
#[utoipa::path(
    post, path = "/users/{user}/grants", params(InUser), request_body = Grant,
    responses((status = OK, body = User))
)]
async fn add_grant(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InUser>,
    Body(grant): Body<Grant>,
) -> Answer<User> {
    Ok(Json(engine.grant(&actor, &at.user, &grant).await?))
}

/// Take a role away
#[utoipa::path(delete, path = "/users/{user}/grants", params(InUser, Grant), responses((status = OK, body = User)))]
async fn remove_grant(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InUser>,
    Query(grant): Query<Grant>,
) -> Answer<User> {
    Ok(Json(engine.revoke(&actor, &at.user, &grant).await?))
}
