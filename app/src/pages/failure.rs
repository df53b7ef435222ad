//! The one place where an error becomes a page.

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use leptos::prelude::*;
use pinion_model::{Code, Error};

use crate::{
    paths,
    routes::App,
    shell::Section,
    visitor::{Guest, Visitor},
};

const MAX_REJECTION_BYTES: usize = 4096;

/// As a response it only carries its error to [`show_failures`], which knows who is looking.
#[derive(Clone)]
pub struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        axum::Extension(self).into_response()
    }
}

pub async fn not_found() -> Failure {
    Error::not_found("There is no page at this address.").into()
}

pub async fn show_failures(State(app): State<App>, guest: Guest, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let mut response = next.run(Request::from_parts(parts.clone(), body)).await;
    // What axum says of a path or a query that it cannot read is plain text.
    let is_rejection =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/plain"));
    let error = match response.extensions_mut().remove() {
        Some(Failure(error)) => pinion_engine::for_outsiders(error),
        None if is_rejection && response.status().is_client_error() => {
            let cause = axum::body::to_bytes(response.into_body(), MAX_REJECTION_BYTES).await.unwrap_or_default();
            Error::invalid(String::from_utf8_lossy(&cause))
        }
        None => return response,
    };

    let (title, status) = (title(error.code), StatusCode::from_u16(error.code.http_status()).unwrap_or_default());
    let explanation = || {
        view! {
            <h1>{title}</h1>
            <p>{error.detail.clone()}</p>
            {error.remedy.clone().map(|remedy| view! { <p class="muted">{remedy}</p> })}
            <a class="button" href=paths::HOME>
                "Go to the overview"
            </a>
        }
    };
    if let Ok(visitor) = Visitor::from_request_parts(&mut parts, &app).await {
        let page =
            visitor.page(None, Section::Elsewhere, title, || view! { <div class="card empty">{explanation()}</div> });
        if let Ok(page) = page.await {
            return (status, page).into_response();
        }
    }
    (status, guest.plain_page(title, |_| explanation()).await).into_response()
}

fn title(code: Code) -> &'static str {
    match code {
        Code::NotFound => "Not found",
        Code::Forbidden | Code::Unauthenticated => "Not allowed",
        Code::Internal | Code::Unavailable => "Something went wrong",
        _ => "That cannot be done",
    }
}
