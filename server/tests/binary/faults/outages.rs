//! Each fault must give a clear error, and the server must get over it by itself.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use super::{services::Cluster, *};

const PUSH: &str = "pinion push -e staging big";

fn with_big(server: &Server, seed: u64) {
    server.write("big/large", noise(seed, 12_000_000));
}

/// The head of a push that announces far more than it sends.
fn start_upload(server: &Server) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let request = json!({"environment": "staging", "artifacts": []}).to_string();
    write!(
        stream,
        "POST {PROJECT}/pushes HTTP/1.1\r\nhost: pinion\r\nauthorization: Bearer {}\r\n\
         content-type: application/vnd.pinion.push\r\ncontent-length: 100000000\r\n\r\n",
        server.token
    )
    .unwrap();
    let frames = [
        &(request.len() as u64).to_be_bytes(),
        request.as_bytes(),
        &50_000_000_u64.to_be_bytes(),
        &noise(1, 9_000_000),
    ];
    stream.write_all(&frames.concat()).unwrap();
    stream
}

#[test]
fn a_full_disk() {
    let server = Server::start().with_cookbooks();
    let limit = |size| server.sh(&format!("prlimit --pid {} --fsize={size}:", server.pid())).ok();
    with_big(&server, 1);
    limit("0");
    let full = server.post_once("one", "/changes", &promote_all("")).unwrap();
    assert!(full.status == 503 && full.text.contains("disk is full"), "{full:?}");
    assert!(server.sh(PUSH).fails(1).contains("no room"));
    assert_eq!(server.get("/environments/production")["revision"], 0);

    limit("unlimited");
    for _ in 0..2 {
        assert_eq!(
            server.post_once("one", "/changes", &promote_all("")).unwrap().json()["revisions"][0]["revision"],
            1
        );
    }
    server.sh(PUSH).ok();
    assert_sound(&server, "");
}

#[test]
fn a_client_that_hangs_up_or_stalls() {
    let first = Server::start();
    let server = first.beside(&["--data", first.path("pinion-data").to_str().unwrap(), "--client-timeout", "2s"]);
    drop(start_upload(&server));
    let mut answer = String::new();
    start_upload(&server).read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("too slowly"), "{answer}");
    let mut silent = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    silent.read_to_string(&mut answer).unwrap();

    assert_eq!(first.sh("pinion admin gc --dry-run").ok(), "There is nothing to free.\n");
    assert_eq!(first.sh("ls -A pinion-data | grep -v -e ^pinion.db -e ^signing.key").ok(), "blobs\n");
    with_big(&first, 1);
    first.sh(&format!("PINION_URL={} {PUSH}", server.url)).ok();
}

#[test]
fn the_database_restarts_and_then_s3_does() {
    let cluster = Cluster::start();
    let [one, other] = &cluster.replicas;
    let readiness = |server: &Server| server.http("GET", "/readyz", &[], "").status;
    with_big(one, 1);
    one.sh(PUSH).ok();

    cluster.postgres.tell("stop").ok();
    let refused = one.post_once("one", "/changes", &promote_all("")).unwrap();
    assert!(refused.status == 503 && refused.text.contains("database is busy, or does not answer"), "{refused:?}");
    assert_eq!((readiness(other), other.http("GET", "/healthz", &[], "").status), (503, 200));
    cluster.postgres.tell("start").ok();
    for replica in &cluster.replicas {
        eventually("it is ready", || readiness(replica) == 200);
        assert_eq!(
            replica.post_once("one", "/changes", &promote_all("")).unwrap().json()["revisions"][0]["revision"],
            1
        );
    }

    cluster.s3.tell("stop").ok();
    with_big(one, 2);
    assert!(one.sh(PUSH).fails(1).contains("store for large files"));
    let cut_off = other.sh("pinion sync production synced").fails(1);
    assert!(cut_off.contains("store for large files"), "{cut_off}");
    assert!(!other.path("synced/big").exists());
    other.sh("mkdir small; echo text > small/file; pinion push -e staging small").ok();
    cluster.s3.tell("start").ok();
    one.sh(PUSH).ok();
    eventually("the old file is served", || other.sh("pinion sync production synced").status == 0);
    assert!(std::fs::read(other.path("synced/big/large")).unwrap() == noise(1, 12_000_000));
    assert_sound(one, &cluster.storage);
}
