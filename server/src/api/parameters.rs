//! Refuses query parameters that an operation does not have. A guess such as `?dry_run=true` must not be passed over.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use pinion_model::{Error, words::list};
use serde_json::Value;

use super::{Problem, openapi};

/// By method and path, as the OpenAPI document has them.
pub type Known = Arc<HashMap<(String, String), Vec<String>>>;

pub fn known(document: &Value) -> Known {
    let paths = document["paths"].as_object().into_iter().flatten();
    let operations = paths.flat_map(|(path, item)| item.as_object().into_iter().flatten().map(move |it| (path, it)));
    let names = |operation: &Value| {
        let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query");
        in_query.filter_map(|it| it["name"].as_str().map(String::from)).collect()
    };
    Arc::new(
        operations
            .map(|(path, (method, operation))| ((method.to_uppercase(), path.clone()), names(operation)))
            .collect(),
    )
}

pub async fn refuse_unknown(
    known: State<Known>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if let Some(query) = request.uri().query()
        && let Some(known) = known.get(&(request.method().to_string(), openapi::documented_path(path.as_str())))
        && let Some((name, _)) =
            url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| !known.iter().any(|it| it == name))
    {
        let remedy = format!("Nothing was done. In its query this call takes {}.", list(known));
        return Err(Error::invalid(format!("There is no parameter {name:?}.")).remedy(remedy).into());
    }
    Ok(next.run(request).await)
}
