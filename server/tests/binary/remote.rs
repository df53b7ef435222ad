//! Servers on loopback for a push to fetch from.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    path::PathBuf,
    process::{Child, Stdio},
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::IntoResponse,
};

use crate::harness::*;

/// Serves the files of a folder. `FILE.head` holds lines `NAME: VALUE` for the answer's headers, and `FILE.needs` the
/// Authorization without which the answer is 401.
pub struct Site {
    pub host: String,
    pub asked: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Site {
    pub fn serve(folder: PathBuf) -> Self {
        let (runtime, listener) = (tokio::runtime::Runtime::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (host, asked) = (listener.local_addr().unwrap().to_string(), Arc::new(Mutex::new(Vec::new())));
        let log = asked.clone();
        let answer = move |uri: Uri, headers: HeaderMap| {
            log.lock().unwrap().push(uri.to_string());
            let read = |ending: &str| fs::read(folder.join(format!(".{}{ending}", uri.path()))).ok();
            let head = String::from_utf8(read(".head").unwrap_or_default()).unwrap();
            let head: HeaderMap = head
                .lines()
                .map(|it| it.split_once(": ").unwrap())
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            std::future::ready(match (read(""), read(".needs")) {
                (_, Some(needs)) if headers.get("authorization").is_none_or(|it| it.as_bytes() != needs) => {
                    (StatusCode::UNAUTHORIZED, head).into_response()
                }
                (Some(content), _) => (head, content).into_response(),
                (None, _) => {
                    (if head.is_empty() { StatusCode::NOT_FOUND } else { StatusCode::NO_CONTENT }, head).into_response()
                }
            })
        };
        listener.set_nonblocking(true).unwrap();
        runtime.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), Router::new().fallback(answer)).await
        });
        Self { host, asked, _runtime: runtime }
    }
}

/// `docker-registry`, for the user `ci` with the password `hunter2`.
pub struct Registry {
    pub host: String,
    process: Child,
}

impl Registry {
    pub fn start(server: &Server) -> Self {
        server.write("htpasswd", "ci:$2b$04$VIRXJvdNk9gKrRWFqX.3yumu0GkIScc10nlyPHn6QYNht5/nYAkQ2\n");
        server.write(
            "registry.yml",
            "version: 0.1\nlog: {accesslog: {disabled: true}}\nstorage: {inmemory: {}}
http: {addr: '127.0.0.1:0', secret: test}\nauth: {htpasswd: {realm: test, path: htpasswd}}",
        );
        let mut command = isolated("docker-registry", server.folder.path());
        let mut process = command
            .env("OTEL_TRACES_EXPORTER", "none")
            .args(["serve", "registry.yml"])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let host =
            lines.find_map(|line| Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned())).unwrap();
        std::thread::spawn(|| lines.count());
        Self { host, process }
    }

    /// Uploads an image that has no layers, and answers its digest as the registry gives it.
    pub fn upload(&self, server: &Server, repository: &str, tag: &str, config: &str) -> String {
        let script = format!(
            r#"api=http://{}/v2/{repository}; call() {{ curl -fsS -u ci:hunter2 -o /dev/null "$@"; }}
            printf %s '{config}' > config; sum=sha256:$(sha256sum < config | cut -c-64)
            call -T config "$(call -X POST -w '%header{{location}}' $api/blobs/uploads/)&digest=$sum"
            type=application/vnd.oci.image
            printf '{{"schemaVersion":2,"mediaType":"%s","config":{{"mediaType":"%s","digest":"%s","size":{}}},"layers":[]}}' \
                $type.manifest.v1+json $type.config.v1+json $sum > manifest
            call -T manifest -H "content-type: $type.manifest.v1+json" -w '%header{{docker-content-digest}}' $api/manifests/{tag}"#,
            self.host,
            config.len()
        );
        server.sh(&script).ok()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
