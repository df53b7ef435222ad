//! Server functions: what forms post to. Each calls one operation of the engine, which authorizes it.

mod changes;
mod chef_keys;
mod gates;
mod kinds;
mod nodes;
mod people;
mod sessions;

use std::str::FromStr;

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, StatusCode, Uri, header, request::Parts},
    response::IntoResponse,
};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use pinion_engine::{Actor, Engine};
use pinion_model::{Code, Error, Result};

pub use self::{changes::*, chef_keys::*, gates::*, kinds::*, nodes::*, people::*, sessions::*};
use crate::{
    pages::Page,
    paths,
    routes::MAX_FORM_BYTES,
    visitor::{Flash, Guest},
};

const MAX_ANONYMOUS_FORM_BYTES: usize = 16 << 10;

type Acted = Result<(), ServerFnError>;

pub fn paths() -> impl Iterator<Item = &'static str> {
    leptos::server_fn::axum::server_fn_paths().map(|(path, _)| path)
}

/// Server functions read their whole body with no limit, so it is read here first.
pub async fn handle(guest: Guest, request: Request) -> Page {
    let limit = if guest.actor().await.is_ok() { MAX_FORM_BYTES } else { MAX_ANONYMOUS_FORM_BYTES };
    let (mut parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, limit).await;
    let body = body.map_err(|_| {
        Error::new(Code::TooLarge, "The form is too large, or your session has ended.").remedy("Reload its page.")
    })?;
    // Otherwise a form that cannot be read is sent back with its error in the URL, where any link could forge one.
    parts.headers.remove(header::ACCEPT);
    let provide = move || provide_context(guest.clone());
    let response = leptos_axum::handle_server_fns_with_context(provide, Request::from_parts(parts, Body::from(body)))
        .await
        .into_response();
    match response.status().is_redirection() {
        true => Ok(response),
        false => {
            Err(Error::invalid("The form could not be read.").remedy("Reload its page, and send it again.").into())
        }
    }
}

/// Where the browser goes after a form has worked, and what it is told there.
struct Done {
    /// `None` for the page that the form was on.
    to: Option<String>,
    notice: Option<String>,
}

impl Done {
    fn go(to: String) -> Self {
        Self { to: Some(to), notice: None }
    }

    fn stay(notice: String) -> Self {
        Self { to: None, notice: Some(notice) }
    }

    fn saying(self, notice: impl Into<String>) -> Self {
        Self { notice: Some(notice.into()), ..self }
    }
}

/// Where the browser goes after a form has failed, if not back, and the text that the form should hold again.
#[derive(Default)]
struct Retry {
    at: Option<String>,
    typed: Option<String>,
}

impl Retry {
    fn keeping(typed: &str) -> Self {
        Self { at: None, typed: Some(typed.into()) }
    }

    fn keeping_all(fields: &impl serde::Serialize) -> Self {
        Self { at: None, typed: serde_json::to_string(fields).ok() }
    }
}

/// Runs a form's work for whoever is signed in.
async fn act<F>(retry: Retry, work: impl FnOnce(Engine, Actor) -> F) -> Acted
where
    F: Future<Output = Result<Done>>,
{
    let guest: Guest = expect_context();
    match guest.actor().await {
        Err(error) if error.code == Code::Unauthenticated => {
            redirect(&paths::with_query(paths::SIGN_IN, [("next", referrer())]))
        }
        Err(error) => conclude(Err(error), retry).await,
        Ok(actor) => conclude(work(guest.engine, actor).await, retry).await,
    }
}

async fn conclude(outcome: Result<Done>, retry: Retry) -> Acted {
    let (to, flash) = match outcome {
        Ok(done) => (done.to, done.notice.map(|text| Flash { text, ..Flash::default() })),
        Err(error) => (retry.at, Some(Flash::of_error(error, retry.typed))),
    };
    if let Some(flash) = flash {
        expect_context::<Guest>().set_flash(flash).await?;
    }
    redirect(&to.unwrap_or_else(referrer))
}

fn referrer() -> String {
    let referrer =
        expect_context::<Parts>().headers.get(header::REFERER).and_then(|it| Uri::try_from(it.as_bytes()).ok());
    referrer.as_ref().and_then(Uri::path_and_query).map_or(paths::HOME, |it| it.as_str()).into()
}

fn redirect(to: &str) -> Acted {
    let response: ResponseOptions = expect_context();
    response.set_status(StatusCode::SEE_OTHER);
    response.insert_header(header::LOCATION, HeaderValue::from_str(paths::local(to))?);
    Ok(())
}

/// A field that was left empty has no value.
pub fn optional<T: FromStr<Err = Error>>(text: &str) -> Result<Option<T>> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose()
}
