//! What operators watch: health, metrics and the log.
//! A request is named by its route and never by its URL, which may hold a token or a secret link.

use std::time::Instant;

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
    routing::get,
};
use pinion_engine::Engine;
use pinion_model::Error;
use prometheus_client::{
    encoding::{EncodeLabelSet, text::encode},
    metrics::{counter::ConstCounter, family::Family, gauge::ConstGauge, histogram::Histogram},
    registry::{Registry, Unit},
};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::api::{Caller, Problem};

const SECONDS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Labels {
    method: &'static str,
    route: String,
    status: u16,
}

#[derive(Clone)]
pub struct Requests(Family<Labels, Histogram>);

impl Default for Requests {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| Histogram::new(SECONDS)))
    }
}

/// One JSON object a line, on standard error. Only Pinion's own, as libraries log statements and headers.
pub fn start_log(level: Level) {
    let lines =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("pinion", level)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

pub async fn measure(State(requests): State<Requests>, request: Request, next: Next) -> Response {
    let (start, is_read) = (Instant::now(), Method::is_safe(request.method()));
    let method = METHODS.into_iter().find(|it| request.method() == it).unwrap_or("other");
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let response = next.run(request).await;
    let (status, seconds) = (response.status(), start.elapsed().as_secs_f64());
    let milliseconds = (seconds * 1e4).round() / 10.0;
    if is_read && !status.is_server_error() {
        tracing::debug!(method, route, status = status.as_u16(), milliseconds, "request");
    } else {
        tracing::info!(method, route, status = status.as_u16(), milliseconds, "request");
    }
    requests.0.get_or_create(&Labels { method, route, status: status.as_u16() }).observe(seconds);
    response
}

pub fn router(engine: Engine, requests: Requests) -> Router {
    let ready = async |State(engine): State<Engine>| engine.ping().await.map(|()| "ready\n").map_err(Problem);
    Router::new()
        .route("/healthz", get("alive\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(async |caller, engine| metrics(caller, engine, requests).await))
        .with_state(engine)
}

async fn metrics(Caller(actor): Caller, State(engine): State<Engine>, requests: Requests) -> Result<Response, Problem> {
    let (vitals, mut registry) = (engine.vitals(&actor).await?, Registry::with_prefix("pinion"));
    registry.register_with_unit("request_duration", "Requests, until their answers begin", Unit::Seconds, requests.0);
    registry.register("sql_statements", "Statements that this process has run", ConstCounter::new(vitals.statements));
    for (name, help, value) in [
        ("watchers", "Pages and machines that follow changes on this process", vitals.watchers),
        ("events", "Events in all audit logs", vitals.events),
        ("waiting_requests", "Plans that wait for a gate or a time", vitals.waiting_requests),
        ("pending_deliveries", "Notifications that webhooks have not taken yet", vitals.pending_deliveries),
        ("damaged_files", "Stored files that were found missing or altered", vitals.damaged_files),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
    let mut text = String::new();
    encode(&mut text, &registry).map_err(Error::internal)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}
