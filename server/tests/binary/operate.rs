//! Settings, TLS, metrics, logs, stopping and recovery.

use crate::{faults::promote_all, harness::*};

#[test]
fn options_go_before_variables_and_those_before_the_file() {
    let server = Server::start();
    server.write("etc/pinion.toml", "\u{feff}Data = '../pinion-data'\r\npublic_url = 'https://pinion.example'\r\n");
    let key = server.sh("pinion admin key").ok();
    assert_eq!(server.sh("cd /; pinion admin key --config ~/etc/pinion.toml").ok(), key);
    let overridden = "PINION_DATA=nowhere pinion admin key --config etc/pinion.toml";
    assert!(server.sh(overridden).fails(1).contains("nowhere holds no installation"));
    assert_eq!(server.sh(&format!("{overridden} --data pinion-data")).ok(), key);
    assert_eq!(
        server.beside(&["--config", server.path("etc/pinion.toml").to_str().unwrap()]).url,
        "https://pinion.example"
    );

    for (text, cause) in
        [("lisen = ':1'", "There is no setting \"lisen\""), ("database = postgres://a:hunter2@b", "line 1")]
    {
        server.write("bad.toml", text);
        let refused = server.sh("pinion serve --config bad.toml").fails(1);
        assert!(refused.contains(cause) && !refused.contains("hunter2"), "{refused}");
    }
}

#[test]
fn it_serves_tls_and_clients_check_the_certificate() {
    let plain = Server::start().with_cookbooks();
    plain
        .sh("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pinion -keyout key.pem -out cert.pem \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE")
        .ok();
    let [data, cert, key] = ["pinion-data", "cert.pem", "key.pem"].map(|it| plain.path(it).display().to_string());
    let server = plain.beside(&["--data", &data, "--tls-cert", &cert, "--tls-key", &key]);
    assert!(server.url.starts_with("https://"));
    assert!(server.sh("pinion env list").fails(1).contains("certificate"));
    server.sh(&format!("SSL_CERT_FILE={cert} pinion sync staging synced; test -f synced/web/metadata.rb")).ok();
}

#[test]
fn metrics_need_a_token_and_the_log_holds_no_secret() {
    let first = Server::start();
    let server =
        first.beside(&["--data", first.path("pinion-data").to_str().unwrap(), "--log", "debug"]).with_cookbooks();
    let invitation = server.sh("pinion user add release --role manager --json").ok();
    let link = invitation.split('"').find_map(|it| Some(&it[it.find("/welcome/")?..])).unwrap();
    let cookie = server.sign_in("admin");
    assert_eq!([server.page("", link).status, server.page(&cookie, "/projects/default").status], [200, 200]);

    assert_eq!(server.http("GET", "/metrics", &[], "").status, 401);
    let metrics = server.api_as(&server.token, "GET", "/metrics", "").text;
    let pushes = r#"pinion_request_duration_seconds_count{method="POST",route="/api/v1/projects/{project}/pushes",status="200"} 1"#;
    assert!(metrics.contains(pushes) && metrics.contains("pinion_damaged_files 0"), "{metrics}");
    let log = server.log();
    assert!(
        log.lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["level"].is_string())
            && log.contains("/pushes")
    );
    for secret in [&server.token, "horse", link, cookie.split_once('=').unwrap().1] {
        assert!(!log.contains(secret) && !metrics.contains(secret), "{secret}");
    }
}

#[test]
fn a_request_in_flight_finishes_before_the_server_stops() {
    use std::io::{BufRead, BufReader, Write};
    let mut server = Server::start().with_cookbooks();
    let (address, body) = (server.url.trim_start_matches("http://").to_owned(), promote_all("").to_string());
    let mut stream = std::net::TcpStream::connect(&address).unwrap();
    let mut answer =
        BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap).filter(|it| !it.is_empty());
    let head = format!(
        "host: pinion\r\nauthorization: Bearer {}\r\nexpect: 100-continue\r\ncontent-length: {}",
        server.token,
        body.len()
    );
    write!(stream, "POST {PROJECT}/changes HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    assert_eq!(answer.next().unwrap(), "HTTP/1.1 100 Continue");

    server.signal(Signal::TERM);
    eventually("it takes no connection", || std::net::TcpStream::connect(&address).is_err());
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(answer.next().unwrap(), "HTTP/1.1 200 OK");
    assert!(server.wait_for_exit().success());
}

#[test]
fn whoever_holds_the_data_can_set_a_password_and_nobody_else_can_read_it() {
    let server = Server::start();
    let cookie = server.sign_in("admin");
    server.sh("echo a-whole-new-password | pinion admin password --user admin --password-stdin").ok();
    assert_eq!(server.page(&cookie, "/projects/default").status, 303);
    server
        .sh("unset PINION_TOKEN; echo a-whole-new-password | pinion login $PINION_URL --user admin --password-stdin")
        .ok();
    assert_eq!(server.sh("pinion admin backup -o saved >&2; stat -c %a pinion-data pinion-data/signing.key saved .config/pinion/*").ok(), "700\n600\n700\n600\n");
}

#[test]
fn a_large_file_is_never_held_in_memory() {
    let server = Server::start();
    let peak = || {
        server.sh(&format!("awk '/VmHWM/ {{ printf $2 }}' /proc/{}/status", server.pid())).ok().parse::<u64>().unwrap()
            >> 10
    };
    let before = peak();
    server.sh("mkdir big; truncate -s 400M big/file; pinion push -e staging big; pinion sync staging synced; cmp {synced/,}big/file").ok();
    assert!(peak() < before + 150, "from {before} to {} MiB", peak());
}
