//! Where other tools find an environment. As in the API, a handler only translates.

mod chef;
mod helm;
mod terraform;

use axum::{
    Router,
    extract::{FromRequestParts, Path, Query, State},
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::get,
};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use hyper::ext::ReasonPhrase;
use pinion_engine::{Actor, Engine};
use pinion_model::{Code, Error, Name, words::shorten};
use serde::Deserialize;

pub const GZIP: &str = "application/gzip";

#[derive(Clone)]
struct Tools {
    engine: Engine,
    site: pinion_app::Site,
}

pub fn router(engine: Engine, site: pinion_app::Site) -> Router {
    Router::new()
        .route("/chef/{project}/{environment}/repository.tar.gz", get(chef_repository))
        .merge(chef::routes())
        .merge(helm::routes())
        .merge(terraform::routes())
        .with_state(Tools { engine, site })
}

/// An error as plain text. It is in the status line too, which is all that Helm and Terraform show.
struct Refusal(Error);

type Answer = Result<Response, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = pinion_engine::for_outsiders(self.0);
        let mut response =
            (StatusCode::from_u16(error.code.http_status()).unwrap_or_default(), format!("{error}\n")).into_response();
        if let Ok(reason) = ReasonPhrase::try_from(shorten(&error.to_string(), 400)) {
            response.extensions_mut().insert(reason);
        }
        if error.code == Code::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"Pinion\""));
        }
        response
    }
}

/// The owner of a token that came as the Basic password, or as a bearer token.
struct Tool(Actor);

impl FromRequestParts<Tools> for Tool {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, tools: &Tools) -> Result<Self, Refusal> {
        let token =
            parts.headers.get(header::AUTHORIZATION).and_then(|value| match value.to_str().ok()?.split_once(' ')? {
                (scheme, token) if scheme.eq_ignore_ascii_case("bearer") => Some(token.to_owned()),
                (_, basic) => {
                    Some(String::from_utf8(STANDARD.decode(basic.trim()).ok()?).ok()?.split_once(':')?.1.into())
                }
            });
        let token = token.ok_or_else(|| {
            Error::new(Code::Unauthenticated, "The request has no token.")
                .remedy("Give one as the password, with any user name.")
        })?;
        Ok(Self(tools.engine.actor_of_token(token.trim()).await?))
    }
}

#[derive(Deserialize)]
struct InQuery {
    token: Option<String>,
}

/// `chef-client --recipe-url` can send no header, so this alone takes its token in the URL too.
async fn chef_repository(
    tool: Result<Tool, Refusal>,
    State(tools): State<Tools>,
    Query(query): Query<InQuery>,
    Path((project, environment)): Path<(Name, pinion_model::reference::EnvironmentAt)>,
) -> Answer {
    let actor = match query.token {
        Some(token) => tools.engine.actor_of_token(&token).await?,
        None => tool?.0,
    };
    Ok(pinion_app::attachment(GZIP, None, tools.engine.environment_archive(&actor, &project, &environment).await?))
}
