//! `serve`.

use axum::{
    Router,
    http::{HeaderName, HeaderValue, Response, header},
};
use clap::Args;
use pinion_app::Site;
use pinion_cli::Output;
use pinion_engine::{Config, Engine};
use pinion_model::{Error, Result};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};
use tower::util::MapResponseLayer;
use tower_http::{
    CompressionLevel,
    catch_panic::CatchPanicLayer,
    compression::{CompressionLayer, DefaultPredicate, Predicate, predicate::NotForContentType},
};
use url::Url;

use crate::{
    api, assets, demo::Demo, listen::Listen, observe, protocols, single_sign_on::SingleSignOn, storage::Storage,
};

/// For every answer that does not set its own. Only pages loosen the policy, so no artifact's file can run as one.
static DEFAULT_HEADERS: [(HeaderName, HeaderValue); 4] = [
    (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("default-src 'none'; frame-ancestors 'none'; sandbox")),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
];

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    listen: Listen,
    /// Where people reach the server, if through a proxy. With https, cookies are marked Secure
    #[arg(long, value_name = "URL", env = "PINION_PUBLIC_URL", value_parser = origin)]
    public_url: Option<String>,
    /// Run a throw-away installation filled with examples, and print a link that signs you in
    #[arg(long)]
    demo: bool,
    /// Let webhooks go to this host although its address is private or link-local
    #[arg(long, value_name = "HOST", env = "PINION_ALLOW_WEBHOOK_HOSTS", value_delimiter = ',')]
    allow_webhook_host: Vec<String>,
    /// What to log: error for failures, info for writes too, debug for every request, trace for every SQL statement
    #[arg(long, value_name = "LEVEL", env = "PINION_LOG", default_value = "info")]
    log: tracing::Level,
    #[command(flatten)]
    single_sign_on: SingleSignOn,
}

fn origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|it| matches!(it.scheme(), "http" | "https") && it.path() == "/");
    url.map(|it| it.origin().ascii_serialization()).ok_or("write it like https://pinion.example, with no path")
}

/// What the server says once it is ready.
#[derive(Serialize)]
struct Ready {
    url: String,
    /// Creates the first admin or, in a demo, signs in.
    link: Option<String>,
    /// Only in a demo.
    token: Option<String>,
}

impl Serve {
    pub async fn run(self, output: Output) -> Result<()> {
        observe::start_log(self.log);
        let listener = self.listen.bind().await?;
        let public_origin = self.public_url;
        let url = public_origin.clone().map_or_else(|| listener.url(), Ok)?;
        let is_https = listener.is_https() || url.starts_with("https:");

        let provider = self.single_sign_on.provider()?.map(std::sync::Arc::new);
        let config =
            Config { origin: Some(url.clone()), private_webhook_hosts: self.allow_webhook_host, ..self.storage.into() };
        let demo = if self.demo { Some(Demo::create(config.clone()).await?) } else { None };
        let (engine, link) = match &demo {
            Some(demo) => (demo.engine.clone(), Some(demo.link.clone())),
            None => {
                let engine = Engine::open(config).await?;
                (engine.clone(), engine.setup_link().await?)
            }
        };
        let router = router(
            &engine,
            Site { assets: assets::FOLDER, has_islands: assets::HAS_ISLANDS, public_origin, is_https, provider },
        );
        let stop = told_to_stop()?;
        let ready = Ready {
            link: link.map(|path| format!("{url}{path}")),
            token: demo.as_ref().map(|it| it.token.clone()),
            url,
        };
        output.result(&ready, Ready::text)?;
        tracing::info!(url = ready.url, version = env!("CARGO_PKG_VERSION"), "started");

        let automation = tokio::spawn(engine.clone().automate());
        let watched = engine.clone();
        let stop = async move {
            stop.await;
            watched.stop_watching()
        };
        let has_finished = listener.serve(router.with_state(()), stop).await;
        automation.abort();
        if has_finished {
            engine.close().await;
        }
        tracing::info!(has_finished, "stopped");
        Ok(())
    }
}

impl Ready {
    fn text(&self) -> String {
        let next = match (&self.link, &self.token) {
            (Some(link), Some(token)) => format!(
                "\nThis is a demo, and it is deleted when the server stops. Sign in:\n  {link}\nFor commands:\n  \
                 export PINION_URL={} PINION_TOKEN={token}",
                self.url
            ),
            (Some(link), None) => format!("\nCreate the first admin at this link, which works once:\n  {link}"),
            _ => String::new(),
        };
        format!("Pinion is listening on {}{next}", self.url)
    }
}

fn router(engine: &Engine, site: Site) -> Router {
    let requests = observe::Requests::default();
    Router::new()
        .merge(observe::router(engine.clone(), requests.clone()))
        .merge(api::router(engine.clone()))
        .merge(protocols::router(engine.clone(), site.clone()))
        .merge(assets::router())
        .merge(pinion_app::router(engine.clone(), site))
        // As one layer, because the router boxes and clones each for every request.
        .layer((
            MapResponseLayer::new(with_default_headers),
            CompressionLayer::new()
                .quality(CompressionLevel::Fastest)
                .compress_when(DefaultPredicate::new().and(NotForContentType::const_new(protocols::GZIP))),
            axum::middleware::from_fn_with_state(requests, observe::measure),
            CatchPanicLayer::new(),
        ))
}

fn with_default_headers<B>(mut response: Response<B>) -> Response<B> {
    for (name, value) in &DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert_with(|| value.clone());
    }
    response
}

fn told_to_stop() -> Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).map_err(Error::internal);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
