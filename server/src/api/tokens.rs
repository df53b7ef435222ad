//! Tokens.

use axum::{Json, extract::State, http::StatusCode};
use pinion_engine::Engine;
use pinion_model::{
    page::Page,
    people::{IssuedToken, Login, NewToken, Token},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Problem, Routes,
    extract::{Body, Caller, MAX_ANONYMOUS_BODY, Path},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(log_in)).routes(routes!(list_tokens, create_token)).routes(routes!(revoke_token))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InToken {
    token: String,
}

/// Trade a name and password for a token that lasts 90 days
#[utoipa::path(post, path = "/login", security(()), request_body = Login, responses((status = OK, body = IssuedToken)))]
async fn log_in(engine: State<Engine>, Body(login): Body<Login, MAX_ANONYMOUS_BODY>) -> Answer<IssuedToken> {
    Ok(Json(engine.log_in(&login).await?))
}

/// List the caller's tokens or, for an admin of the server, everyone's
#[utoipa::path(get, path = "/tokens", responses((status = OK, body = Page<Token>)))]
async fn list_tokens(Caller(actor): Caller, engine: State<Engine>) -> Answer<Page<Token>> {
    Ok(Json(engine.tokens(&actor).await?.into()))
}

/// Make a token
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = CREATED, body = IssuedToken)))]
async fn create_token(
    Caller(actor): Caller,
    engine: State<Engine>,
    Body(new): Body<NewToken>,
) -> Result<(StatusCode, Json<IssuedToken>), Problem> {
    Ok((StatusCode::CREATED, Json(engine.create_token(&actor, &new).await?)))
}

/// Revoke a token, named by its id
#[utoipa::path(delete, path = "/tokens/{token}", params(InToken), responses((status = OK, body = Token)))]
async fn revoke_token(Caller(actor): Caller, engine: State<Engine>, Path(at): Path<InToken>) -> Answer<Token> {
    Ok(Json(engine.revoke_token(&actor, &at.token).await?))
}
