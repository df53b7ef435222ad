//! The parts of a request as types. Whatever does not fit is answered as a problem.

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, header, request::Parts},
};
use pinion_engine::{Actor, Engine};
use pinion_model::{Code, Error, Name, json};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use super::Problem;

/// Room for the manifests of the largest push, and for a plan of 10,000 lines.
const MAX_BODY: usize = pinion_artifact::limits::MAX_LISTING_BYTES as usize;
/// For a body that is read before anyone has signed in.
pub const MAX_ANONYMOUS_BODY: usize = 16 << 10;

/// The owner of the bearer token. It is each handler's first argument, so a stranger learns nothing else.
/// Cookies do not count here, which is why the API needs no defence against forged requests.
pub struct Caller(pub Actor);

impl FromRequestParts<Engine> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Problem> {
        let text = |name| parts.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let authorization = text(header::AUTHORIZATION.as_str()).unwrap_or_default();
        let (_, token) = authorization
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| {
                Error::new(Code::Unauthenticated, "The request has no token.")
                    .remedy("Send the header `Authorization: Bearer TOKEN`.")
            })?;
        let actor = engine.actor_of_token(token.trim()).await?;
        Ok(Self(match text("idempotency-key") {
            Some(key) => actor.with_idempotency_key(&key)?,
            None => actor,
        }))
    }
}

macro_rules! part_of_url {
    ($part:ident) => {
        pub struct $part<T>(pub T);

        impl<T: DeserializeOwned + Send> FromRequestParts<Engine> for $part<T> {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Problem> {
                let found = axum::extract::$part::from_request_parts(parts, engine).await;
                Ok(Self(
                    found
                        .map_err(|rejection| Error::invalid(rejection.body_text()).remedy("See /api/v1/openapi.json."))?
                        .0,
                ))
            }
        }
    };
}

part_of_url!(Path);
part_of_url!(Query);

/// One that announces more than `limit` is refused unread.
pub async fn read_body(headers: &HeaderMap, body: axum::body::Body, limit: usize) -> Result<bytes::Bytes, Error> {
    let too_large =
        || Error::new(Code::TooLarge, format!("The body is over {limit} bytes.")).remedy("Send less at once.");
    let announced = headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    if announced.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    axum::body::to_bytes(body, limit).await.map_err(|cause| match cause.into_inner() {
        cause if cause.is::<http_body_util::LengthLimitError>() => too_large(),
        cause => Error::invalid(format!("The body was cut off: {cause}.")).remedy("Send it again."),
    })
}

/// JSON, whatever the content type says, so that a plain `curl -d` works. No body counts as `{}`.
pub struct Body<T, const LIMIT: usize = MAX_BODY>(pub T);

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest<Engine> for Body<T, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &Engine) -> Result<Self, Problem> {
        let (parts, body) = request.into_parts();
        let bytes = read_body(&parts.headers, body, LIMIT).await?;
        Ok(Self(json::parse(if bytes.is_empty() { b"{}" } else { &bytes })?))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct InProject {
    pub project: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct InEnvironment {
    pub project: Name,
    pub environment: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct InEvent {
    pub sequence: i64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct InReference {
    pub project: Name,
    pub reference: pinion_model::reference::Reference,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// Only items that hold this text.
    #[serde(default)]
    #[param(required = false)]
    pub q: String,
}
