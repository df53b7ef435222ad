//! A PostgreSQL and an S3 server that a test has to itself, so that it can stop them.

use std::process::Command;

use crate::harness::*;

pub struct Service {
    kind: &'static str,
    folder: tempfile::TempDir,
    pub url: String,
}

impl Service {
    pub fn new(kind: &'static str) -> Self {
        let mut service = Self { kind, folder: tempfile::tempdir().unwrap(), url: String::new() };
        service.url = service.tell("start").ok().trim().into();
        service
    }

    pub fn tell(&self, verb: &str) -> Ran {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/service");
        run(Command::new(script).args([self.kind, verb]).arg(self.folder.path()), "")
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.tell("stop");
    }
}

/// Two servers that share nothing but the database, the bucket and the signing key.
pub struct Cluster {
    pub replicas: [Server; 2],
    pub postgres: Service,
    pub s3: Service,
    /// The options that name the installation, for a shell.
    pub storage: String,
}

impl Cluster {
    pub fn start() -> Self {
        let (postgres, s3) = (Service::new("postgres"), Service::new("s3"));
        let key = postgres.folder.path().join("signing.key");
        let storage = ["--database", &postgres.url, "--blobs", &s3.url, "--signing-key", key.to_str().unwrap()];
        let first = Server::start_with(&storage);
        let second = first.beside(&[&storage[..], &["--allow-webhook-host", "127.0.0.1"]].concat());
        let storage = storage.map(|it| format!("'{it}'")).join(" ");
        Self { replicas: [first, second], postgres, s3, storage }
    }
}
