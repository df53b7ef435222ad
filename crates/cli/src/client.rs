//! Calls to the JSON API.

use std::{io::Read, time::Duration};

use pinion_artifact::kind::Kinds;
use pinion_model::{Code, Error, Name, Result, kind::KindFile, page::Page};
use serde::{Serialize, de::DeserializeOwned};
use ureq::{
    Agent, AsSendBody, Body, SendBody,
    config::ConfigBuilder,
    http::{Method, Request},
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};
use url::Url;

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    /// Without a closing slash.
    pub url: String,
    token: Option<String>,
    pub project: Name,
    time_limit: Option<Duration>,
}

pub fn base_url(text: &str) -> Result<String> {
    match Url::parse(text.trim()) {
        Ok(url)
            if matches!(url.scheme(), "http" | "https") && url.password().is_none() && url.username().is_empty() =>
        {
            Ok(url.as_str().trim_end_matches('/').into())
        }
        // Not quoted, because it may hold a password.
        _ => Err(Error::invalid("The server's URL cannot be used.")
            .remedy("Write it like https://pinion.example, with no user in it.")),
    }
}

/// `?a=1&b=2`, from those that have a value.
pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let pairs = pairs.into_iter().filter_map(|(key, value)| Some((key, value?)));
    format!("?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}

pub fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// A proxy could not reach this machine's own loopback.
pub fn agent_config(is_loopback: bool) -> ConfigBuilder<AgentScope> {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .timeout_connect(Some(Duration::from_secs(15)))
        .user_agent(concat!("pinion/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
    if is_loopback { config.proxy(None) } else { config }
}

impl Client {
    pub fn new(url: String, token: Option<String>, project: Name) -> Self {
        // A redirect is not followed, so the token reaches only the server that it is for.
        let config = agent_config(Url::parse(&url).is_ok_and(|url| is_loopback(&url))).max_redirects(0);
        Self { agent: config.build().into(), url, token, project, time_limit: None }
    }

    pub fn kinds(&self) -> Result<Kinds> {
        let kinds: Page<KindFile> = self.get("/kinds")?;
        Kinds::with(kinds.items.iter().filter(|it| !it.built_in).map(|it| &*it.text))
    }

    /// The path of something in the current project.
    pub fn in_project(&self, path: impl std::fmt::Display) -> String {
        format!("/projects/{}/{path}", self.project)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(self.call(Method::GET, path, None, ())?)
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(self.call(Method::DELETE, path, None, ())?)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, path, body)
    }

    pub fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: &impl Serialize) -> Result<T> {
        let body = serde_json::to_vec(body).map_err(Error::internal)?;
        self.read(self.call(method, path, Some("application/json"), body)?)
    }

    pub fn post_stream<T: DeserializeOwned>(&self, path: &str, content_type: &str, body: &mut dyn Read) -> Result<T> {
        self.read(self.call(Method::POST, path, Some(content_type), SendBody::from_reader(body))?)
    }

    pub fn download(&self, path: &str) -> Result<impl Read + use<>> {
        self.call(Method::GET, path, None, ()).map(Body::into_reader)
    }

    pub fn post_download(&self, path: &str, body: &impl Serialize) -> Result<impl Read> {
        self.call(Method::POST, path, Some("application/json"), serde_json::to_vec(body).map_err(Error::internal)?)
            .map(Body::into_reader)
    }

    pub fn in_other(&self, project: Name) -> Self {
        Self { project, ..self.clone() }
    }

    /// One whose calls each end after `limit`, whatever becomes of the connection.
    pub fn within(&self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self.clone() }
    }

    fn call(&self, method: Method, path: &str, content_type: Option<&str>, body: impl AsSendBody) -> Result<Body> {
        let mut request = Request::builder().method(method).uri(format!("{}/api/v1{path}", self.url));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if let Some(content_type) = content_type {
            request = request.header("content-type", content_type);
        }
        let request =
            request.body(body).map_err(|cause| Error::invalid(format!("The request cannot be sent: {cause}.")))?;
        let request = self.agent.configure_request(request).timeout_global(self.time_limit).build();
        let (head, body) = self.agent.run(request).map_err(|cause| self.unreachable(cause))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        Err(self
            .read(body)
            .unwrap_or_else(|_| self.unreachable(format!("it answered {}, and not as Pinion does", head.status))))
    }

    fn read<T: DeserializeOwned>(&self, body: Body) -> Result<T> {
        let mut bytes = Vec::new();
        body.into_reader().read_to_end(&mut bytes).map_err(|cause| self.unreachable(cause))?;
        serde_json::from_slice(&bytes)
            .map_err(|cause| self.unreachable(format!("its answer is not Pinion's ({cause})")))
    }

    pub fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(Code::Unavailable, format!("The call to {} failed: {cause}.", self.url))
            .remedy("Check the URL, and that the server is running. For a private certificate, set SSL_CERT_FILE.")
    }
}
