use crate::harness::*;

const CURL: &str = r#"api() { curl -sS --fail-with-body -H "Authorization: Bearer $PINION_TOKEN" "$PINION_URL/api/v1/projects/default/$1" "${@:2}"; }"#;

#[test]
fn curl_and_tar_are_enough_to_push_promote_and_download() {
    let server = Server::start();
    let long = "long-name/".repeat(20);
    server.write("web/metadata.rb", "name 'web'\r\n");
    server.write(&format!("web/{long}café"), b"\x00\r\n");
    server.write("web/large", vec![1; 3_000_001]);
    let digests = server.sh(&format!(
        r#"{CURL}
        chmod +x web/large; ln -s {long}café web/far; ln -s .//large web/near
        tar -cz -C web . | api 'pushes?environment=staging&commit=abcdef1' --data-binary @- >&2
        api plans -d '{{"from": "staging", "to": "production", "artifacts": ["web"]}}' > plan.json
        api changes -d @plan.json >&2
        mkdir copy; api artifacts/web/versions/production/archive.tar | tar -x -C copy
        pinion digest web; pinion digest copy; pinion resolve web@production"#
    ));
    let digests = digests.ok();
    assert_eq!(
        digests,
        format!("{}\n", server.get("/environments/production")["pins"]["web"]["digest"].as_str().unwrap()).repeat(3)
    );
    assert_eq!(server.get("/artifacts/web")["versions"][0]["scm"]["commit"], "abcdef1");
}

#[test]
fn an_archive_with_a_secret_is_refused() {
    let server = Server::start();
    server.write("conf/.env", "KEY=1");
    let refused = server.sh(&format!("{CURL}\ntar -c conf | api pushes --data-binary @-"));
    assert!(refused.status != 0 && refused.out.contains(".env looks like a secret"), "{refused:?}");
}

#[test]
fn errors_are_problems_with_a_code() {
    let server = Server::start().with_cookbooks();
    for (method, path, body, status, code) in [
        ("POST", "/changes", r#"{"from":"staging","to":"production","artifacts":["web"]}"#, 409, "dependencies"),
        ("POST", "/changes?dry_run=true", r#"{"from":"staging","to":"production","mode":"all"}"#, 400, "invalid"),
        ("POST", "/changes", "{", 400, "invalid"),
        ("POST", "/plans", r#"{"from":"staging"}"#, 400, "invalid"),
        ("POST", "/pushes", "not an archive", 400, "invalid"),
        ("POST", "/pushes?enviroment=staging", "", 400, "invalid"),
        ("POST", "/environments", r#"{"name":"STAGING"}"#, 409, "exists"),
        ("GET", "/environments/nowhere", "", 404, "not_found"),
        ("GET", "/environments/a%20b", "", 400, "invalid"),
        ("GET", "/artifacts/web?cursor=x", "", 400, "invalid"),
        ("GET", "/nothing", "", 404, "not_found"),
        ("DELETE", "/changes", "", 405, "method_not_allowed"),
    ] {
        let answer = server.api_as(&server.token, method, &format!("{PROJECT}{path}"), body);
        assert_eq!(answer.header("content-type"), "application/problem+json", "{path}");
        assert_eq!(
            (answer.status, &answer.json()["status"], &answer.json()["code"]),
            (status, &json!(status), &json!(code)),
            "{path}"
        );
    }
}

#[test]
fn an_etag_holds_until_something_changes() {
    let server = Server::start().with_cookbooks();
    let (path, bearer) = (format!("{PROJECT}/environments/production"), format!("Bearer {}", server.token));
    let first = server.api_as(&server.token, "GET", &path, "");
    let again =
        || server.http("GET", &path, &[("authorization", &bearer), ("if-none-match", first.header("etag"))], "").status;
    assert_eq!(again(), 304);
    server.sh("pinion promote --all --from staging --to production").ok();
    assert_eq!(again(), 200);
}

#[test]
fn a_write_repeated_with_its_key_happens_once() {
    let server = Server::start();
    let headers = [("authorization", &*format!("Bearer {}", server.token)), ("idempotency-key", "one")];
    let create = |name: &str| {
        server.http("POST", &format!("{PROJECT}/environments"), &headers, json!({"name": name}).to_string())
    };
    let (first, second) = (create("qa"), create("qa"));
    assert_eq!((first.status, second.status, first.text), (201, 201, second.text));
    assert_eq!(create("lab").json()["code"], "idempotency_key_reused");
}
