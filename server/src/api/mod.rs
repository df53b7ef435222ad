//! The JSON API. A handler only translates: it calls one operation of the engine, and holds no rule.

mod artifacts;
mod audit;
mod changes;
mod chef_keys;
mod delivery;
mod environments;
mod etag;
mod extract;
mod gates;
mod inspect;
mod kinds;
mod openapi;
mod parameters;
mod people;
mod problem;
mod pushes;
mod requests;
mod tokens;
mod webhooks;

use axum::{Json, Router, http::header, routing::get};
use bytes::Bytes;
use pinion_engine::Engine;
use pinion_model::{Code, Error};
use utoipa_axum::router::OpenApiRouter;

pub use self::{
    extract::{Caller, read_body},
    problem::Problem,
};

const PREFIX: &str = "/api/v1";

type Answer<T> = Result<Json<T>, Problem>;
type Routes = OpenApiRouter<Engine>;

pub fn router(engine: Engine) -> Router {
    let parts = [
        environments::routes,
        artifacts::routes,
        kinds::routes,
        chef_keys::routes,
        delivery::routes,
        inspect::routes,
        changes::routes,
        pushes::routes,
        requests::routes,
        gates::routes,
        webhooks::routes,
        audit::routes,
        people::routes,
        tokens::routes,
    ];
    let routes = parts.into_iter().fold(Routes::new(), |all, routes| all.merge(routes()));
    let (routes, document) = Routes::new().nest(PREFIX, routes).split_for_parts();
    let document = openapi::complete(document);
    let (known, document) = (parameters::known(&document), Bytes::from(document.to_string()));
    let see_document = format!("See {PREFIX}/openapi.json.");
    let refusal = |code, detail: &str| {
        let error = Error::new(code, detail).remedy(&see_document);
        async move || Problem(error)
    };
    routes
        .route_layer(axum::middleware::from_fn_with_state(known, parameters::refuse_unknown))
        .route(&format!("{PREFIX}/openapi.json"), get(([(header::CONTENT_TYPE, "application/json")], document)))
        .method_not_allowed_fallback(refusal(Code::MethodNotAllowed, "This path does not take that method."))
        .route("/api/{*unknown}", axum::routing::any(refusal(Code::NotFound, "The API has no such path.")))
        .layer(axum::middleware::from_fn(etag::conditional_get))
        .with_state(engine)
}
