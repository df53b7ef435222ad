//! ETags for every JSON answer to a GET, so that a script that polls gets 304 until something changes.

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use pinion_model::FileHash;

pub async fn conditional_get(request: Request, next: Next) -> Response {
    let (is_get, held) = (request.method() == Method::GET, request.headers().get(header::IF_NONE_MATCH).cloned());
    let mut response = next.run(request).await;
    if !is_get || response.status() != StatusCode::OK {
        return response;
    }
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|value| value == "application/json");
    if is_json && !response.headers().contains_key(header::ETAG) {
        let (mut head, body) = response.into_parts();
        let Ok(bytes) = axum::body::to_bytes(body, usize::MAX).await else {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        };
        head.headers.insert(header::ETAG, of(FileHash::of(&bytes)));
        response = Response::from_parts(head, Body::from(bytes));
    }
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
    match response.headers().get(header::ETAG) {
        Some(tag) if held.is_some_and(|held| matches(&held, tag)) => {
            (StatusCode::NOT_MODIFIED, [(header::ETAG, tag)]).into_response()
        }
        _ => response,
    }
}

pub fn of(body: FileHash) -> HeaderValue {
    tag(&body.to_string()[..32])
}

/// Weak, because compression may change the bytes.
pub fn tag(text: &str) -> HeaderValue {
    HeaderValue::from_str(&format!("W/\"{text}\"")).expect("hashes are ASCII")
}

fn matches(held: &HeaderValue, tag: &HeaderValue) -> bool {
    let bare = |tag: &str| tag.trim().trim_start_matches("W/").to_owned();
    let tag = bare(tag.to_str().unwrap_or_default());
    held.to_str().unwrap_or_default().split(',').any(|held| held.trim() == "*" || bare(held) == tag)
}
