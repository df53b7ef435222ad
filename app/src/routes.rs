//! The table of pages, and what every request to the app passes through.

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    http::{HeaderMap, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use pinion_engine::Engine;
use pinion_model::{Code, Error};
use tower_sessions::{
    Expiry, SessionManagerLayer,
    cookie::{SameSite, time::Duration},
};

use crate::{
    actions,
    pages::{
        self, Failure, approvals, artifact, artifacts, audit, comparison, delivery, diff, environment,
        environment_settings, environments, file, gates, graph, nodes, overview, request, review, revisions, search,
        settings, sign_in, single_sign_on, trends, version,
    },
    paths,
    session_store::Store,
    streams,
};

const SESSION_LIFE: Duration = Duration::days(7);
/// Room for the review of 10,000 lines.
pub const MAX_FORM_BYTES: usize = 16 << 20;

/// What the binary tells the app about itself.
#[derive(Clone)]
pub struct Site {
    /// The folder, below the root, from which the stylesheet and the islands are served.
    pub assets: &'static str,
    pub has_islands: bool,
    /// Such as `https://pinion.example`, if people reach the server through a proxy.
    pub public_origin: Option<String>,
    /// Whether they reach it over TLS, its own or a proxy's.
    pub is_https: bool,
    pub provider: Option<std::sync::Arc<pinion_engine::Provider>>,
}

#[derive(Clone)]
pub struct App {
    pub engine: Engine,
    pub site: Site,
}

fn pages() -> Vec<(&'static str, MethodRouter<App>)> {
    vec![
        (paths::HOME, get(overview::home)),
        ("/projects/{project}", get(overview::page)),
        ("/projects/{project}/review", get(review::page)),
        ("/projects/{project}/diff", get(diff::page)),
        ("/projects/{project}/comparison", get(comparison::page)),
        ("/projects/{project}/search", get(search::page)),
        ("/projects/{project}/events", get(streams::changes)),
        ("/projects/{project}/artifacts", get(artifacts::page)),
        ("/projects/{project}/artifacts/{artifact}", get(artifact::page)),
        ("/projects/{project}/artifacts/{artifact}/versions/{version}", get(version::page)),
        ("/projects/{project}/artifacts/{artifact}/versions/{version}/files/{*path}", get(file::page)),
        ("/projects/{project}/artifacts/{artifact}/versions/{version}/archive.tar", get(streams::archive)),
        ("/projects/{project}/environments", get(environments::page)),
        ("/projects/{project}/environments/{environment}", get(environment::page)),
        ("/projects/{project}/environments/{environment}/graph", get(graph::page)),
        ("/projects/{project}/environments/{environment}/settings", get(environment_settings::page)),
        ("/projects/{project}/environments/{environment}/revisions", get(revisions::list_page)),
        ("/projects/{project}/environments/{environment}/revisions/{revision}", get(revisions::page)),
        ("/projects/{project}/environments/{environment}/gates", get(gates::page)),
        ("/projects/{project}/environments/{environment}/trends", get(trends::page)),
        ("/projects/{project}/environments/{environment}/nodes", get(nodes::page)),
        ("/projects/{project}/environments/{environment}/delivery", get(delivery::page)),
        ("/projects/{project}/approvals", get(approvals::inbox_page)),
        ("/projects/{project}/requests", get(approvals::requests_page)),
        ("/projects/{project}/requests/{request}", get(request::page)),
        ("/projects/{project}/exceptions", get(approvals::exceptions_page)),
        ("/projects/{project}/blocks", get(approvals::blocks_page)),
        ("/projects/{project}/webhooks", get(settings::webhooks::page)),
        ("/projects/{project}/webhooks/{webhook}", get(settings::webhooks::log_page)),
        ("/projects/{project}/evidence", get(audit::evidence)),
        ("/projects/{project}/audit", get(audit::list_page)),
        ("/projects/{project}/audit/export", get(audit::export)),
        ("/projects/{project}/audit/{sequence}", get(audit::event_page)),
        ("/audit", get(audit::list_page)),
        ("/audit/export", get(audit::export)),
        ("/audit/{sequence}", get(audit::event_page)),
        (paths::ACCOUNT, get(settings::account::page)),
        (paths::TOKENS, get(settings::tokens::page)),
        (paths::PEOPLE, get(settings::people::page)),
        (paths::PROJECTS, get(settings::projects::page)),
        (paths::CHEF_KEYS, get(settings::chef_keys::page)),
        (paths::KINDS, get(settings::kinds::list_page)),
        ("/settings/kinds/{kind}", get(settings::kinds::page)),
        (paths::SIGN_IN, get(sign_in::page)),
        (paths::TO_PROVIDER, get(single_sign_on::leave)),
        (paths::FROM_PROVIDER, get(single_sign_on::come_back)),
        ("/welcome/{secret}", get(sign_in::welcome_page)),
    ]
}

/// Forms whose answer is a page of its own, such as a secret that is shown once. The others are server functions.
fn forms_with_answers() -> Vec<(&'static str, MethodRouter<App>)> {
    vec![
        ("/projects/{project}/review", post(review::check_again)),
        ("/projects/{project}/webhooks", post(settings::webhooks::add)),
        (paths::TOKENS, post(settings::tokens::create)),
        (paths::PEOPLE, post(settings::people::add)),
        (paths::INVITATIONS, post(settings::people::invite)),
    ]
}

/// The path of every page, for tests that sweep them all.
pub fn page_paths() -> Vec<&'static str> {
    pages().into_iter().map(|(path, _)| path).collect()
}

/// Every path that a form can post to, for tests that sweep them all.
pub fn form_paths() -> Vec<&'static str> {
    forms_with_answers().into_iter().map(|(path, _)| path).chain(actions::paths()).collect()
}

pub fn router(engine: Engine, site: Site) -> Router {
    // Lax, so that a link from a chat or a ticket opens signed in. Writes are guarded by their origin.
    let sessions = SessionManagerLayer::new(Store(engine.clone()))
        .with_name("pinion")
        .with_secure(site.is_https)
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(SESSION_LIFE));
    let app = App { engine, site };
    let actions = actions::paths().map(|path| (path, post(actions::handle)));
    (pages().into_iter().chain(forms_with_answers()).chain(actions))
        .fold(Router::new(), |router, (path, handler)| router.route(path, handler))
        .fallback(pages::not_found)
        .layer(middleware::from_fn_with_state(app.clone(), refuse_forged_writes))
        .layer(middleware::from_fn_with_state(app.clone(), pages::show_failures))
        .layer(sessions)
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .with_state(app)
}

async fn refuse_forged_writes(State(app): State<App>, request: Request, next: Next) -> Response {
    if request.method().is_safe() || is_from_own_page(request.headers(), &app.site) {
        return next.run(request).await;
    }
    let refusal = Error::new(Code::Forbidden, "This form was not sent from a page of this server.");
    Failure(refusal.remedy("Open the page again. Behind a proxy, start the server with --public-url.")).into_response()
}

/// Browsers set these headers and no page can. `Sec-Fetch-Site` is missing over plain HTTP, where `Origin` serves.
pub fn is_from_own_page(headers: &HeaderMap, site: &Site) -> bool {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    match (text("sec-fetch-site"), text(header::ORIGIN.as_str())) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => {
            origin == crate::origin(site, headers)
                || text(header::HOST.as_str()).is_some_and(|host| origin == format!("http://{host}"))
        }
        (None, None) => false,
    }
}
