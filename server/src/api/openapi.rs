//! What all operations share, added to the OpenAPI document in one place.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::problem::{self, ProblemBody};

/// Also names the schemas that only parameters or the push stream use.
#[derive(OpenApi)]
#[openapi(components(schemas(
    ProblemBody,
    pinion_model::time::Moment,
    pinion_model::reference::Reference,
    pinion_model::push::PushRequest,
    pinion_model::event::Limit
)))]
struct Shared;

/// The router's wildcard is an ordinary parameter to OpenAPI.
pub fn documented_path(route: &str) -> String {
    route.replace("{*", "{")
}

pub fn complete(mut document: utoipa::openapi::OpenApi) -> Value {
    document.merge(Shared::openapi());
    let mut document = json!(document);
    document["info"] =
        json!({"title": "Pinion", "version": env!("CARGO_PKG_VERSION"), "license": {"name": "Apache-2.0"}});
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document["security"] = json!([{"token": []}]);

    let paths = document["paths"].as_object_mut().expect("a document has paths");

    *paths = std::mem::take(paths).into_iter().map(|(path, item)| (documented_path(&path), item)).collect();
    for (method, operation) in paths.values_mut().filter_map(Value::as_object_mut).flatten() {
        let problem = json!({problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}});
        operation["responses"]["default"] = json!({"description": "A refusal or a failure", "content": problem});
        let (name, description) = match method.as_str() {
            "get" => ("If-None-Match", "The ETag of an earlier answer. If it still holds, the answer is 304."),
            _ => (
                "Idempotency-Key",
                "A request repeated with the same key within a day gets the first answer, and happens once.",
            ),
        };
        if method == "get" {
            operation["responses"]["304"] = json!({"description": "Unchanged"});
        }
        let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
        parameters
            .push(json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}}));
        operation["parameters"] = parameters.into();
    }
    document
}
