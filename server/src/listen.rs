//! Connections: TLS, patience with slow clients, and letting requests finish when the server stops.

use std::{io, path::PathBuf, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::Request,
};
use clap::Args;
use futures_util::{StreamExt, stream};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::{GracefulShutdown, Watcher},
};
use pinion_model::{Error, Result, time::Span};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::{Instant, timeout},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tower::Service;

/// How long requests in flight get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// The time that each byte of a body earns its sender. So the slowest that is served is a kilobyte a second.
const EARNED_BY_BYTE: Duration = Duration::from_millis(1);

#[derive(Args)]
pub struct Listen {
    /// The address to listen on; port 0 takes any free one
    #[arg(long, value_name = "ADDR", env = "PINION_LISTEN", default_value = "127.0.0.1:7460")]
    listen: String,
    /// Serve HTTPS with this certificate and its chain, in PEM
    #[arg(long, value_name = "FILE", env = "PINION_TLS_CERT")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", env = "PINION_TLS_KEY")]
    tls_key: Option<PathBuf>,
    /// How long a client may neither send nor read before it is hung up on
    #[arg(long, value_name = "SPAN", env = "PINION_CLIENT_TIMEOUT", default_value = "60s")]
    client_timeout: Span,
}

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    patience: Duration,
}

impl Listen {
    pub async fn bind(&self) -> Result<Listener> {
        // Each watching machine holds a connection, and the usual soft limit is 1,024.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        let socket = TcpListener::bind(&self.listen).await.map_err(|cause| {
            Error::invalid(format!("Cannot listen on {}: {cause}.", self.listen))
                .remedy("Choose another with --listen HOST:PORT.")
        })?;
        Ok(Listener {
            socket,
            tls: self.tls()?,
            patience: Duration::from_millis(self.client_timeout.0.max(1000).cast_unsigned()),
        })
    }

    fn tls(&self) -> Result<Option<TlsAcceptor>> {
        let (certificate, key) = match (&self.tls_cert, &self.tls_key) {
            (None, None) => return Ok(None),
            (Some(certificate), Some(key)) => (certificate, key),
            _ => {
                return Err(
                    Error::invalid("TLS needs a certificate and its key.").remedy("Give --tls-cert and --tls-key.")
                );
            }
        };
        let chain = CertificateDer::pem_file_iter(certificate)
            .and_then(Iterator::collect)
            .map_err(|cause| Error::io(certificate, cause))?;
        let key = PrivateKeyDer::from_pem_file(key)
            .map_err(|cause| Error::io(key, cause).remedy("Give a private key in PEM, with no passphrase."))?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions();
        let config =
            config.map_err(Error::internal)?.with_no_client_auth().with_single_cert(chain, key).map_err(|cause| {
                Error::invalid(format!("The certificate and the key cannot be used: {cause}."))
                    .remedy("Check that they belong together.")
            })?;
        Ok(Some(Arc::new(config).into()))
    }
}

impl Listener {
    pub fn is_https(&self) -> bool {
        self.tls.is_some()
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!(
            "{}://{}",
            if self.is_https() { "https" } else { "http" },
            self.socket.local_addr().map_err(Error::internal)?
        ))
    }

    /// Until `stop`. Answers whether every request in flight then finished in time.
    pub async fn serve(self, router: Router, stop: impl Future<Output = ()>) -> bool {
        let (Self { socket, tls, patience }, open, mut stop) = (self, GracefulShutdown::new(), pin!(stop));
        loop {
            let accepted = tokio::select! {
                accepted = socket.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted {
                Ok((stream, _)) => {
                    drop(tokio::spawn(connection(stream, tls.clone(), patience, router.clone(), open.watcher())))
                }
                Err(cause) => {
                    tracing::error!("no connection can be accepted: {cause}");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
        drop(socket);
        timeout(GRACE, open.shutdown()).await.is_ok()
    }
}

async fn connection(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    patience: Duration,
    router: Router,
    watcher: Watcher,
) -> io::Result<()> {
    // Answers are small, and would otherwise wait for the acknowledgement of their headers.
    stream.set_nodelay(true)?;
    // The kernel hangs up on a client that takes nothing of an answer.
    rustix::net::sockopt::set_tcp_user_timeout(&stream, patience.as_millis().try_into().unwrap_or(u32::MAX))?;
    match tls {
        Some(tls) => {
            Box::pin(async { requests(timeout(patience, tls.accept(stream)).await??, patience, router, watcher).await })
                .await
        }
        None => requests(stream, patience, router, watcher).await,
    }
}

async fn requests(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    patience: Duration,
    router: Router,
    watcher: Watcher,
) -> io::Result<()> {
    let service = service_fn(move |request: Request<Incoming>| {
        router.clone().call(request.map(|body| impatient(Body::new(body), patience)))
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .serve_connection(TokioIo::new(stream), service);
    watcher.watch(connection).await.map_err(io::Error::other)
}

/// Waiting for the body uses patience up and its bytes earn it back, so a trickle ends as a silence does.
fn impatient(body: Body, patience: Duration) -> Body {
    if body.is_end_stream() {
        return body;
    }
    Body::from_stream(stream::try_unfold((body.into_data_stream(), patience), move |(mut body, left)| async move {
        let start = Instant::now();
        let piece = timeout(left, body.next())
            .await
            .map_err(|_| axum::Error::new("the client sent it too slowly"))?
            .transpose()?;
        Ok::<_, axum::Error>(piece.map(|piece| {
            let left = left.saturating_sub(start.elapsed()) + EARNED_BY_BYTE * piece.len() as u32;
            (piece, (body, left.min(patience)))
        }))
    }))
}
