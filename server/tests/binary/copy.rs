use crate::harness::*;

fn pair() -> (Server, Server) {
    let from = Server::start();
    from.write("repo/web/large", vec![7; 2 << 20]);
    from.sh("cd repo; git init -q; git add -A; git commit -qm first; pinion push -e staging web").ok();
    (from, Server::start())
}

#[test]
fn a_copy_keeps_digest_and_provenance_and_sends_only_what_is_missing() {
    let (from, to) = pair();
    let copy = format!("pinion copy --from staging --to-server {} -e production", to.url);
    assert!(from.sh(&copy).fails(1).contains("PINION_TO_TOKEN"));
    let copy = || from.sh(&format!("PINION_TO_TOKEN={} {copy}", to.token)).err;
    assert!(copy().contains("Sending 2.1 MB"));
    let [original, copied] = [&from, &to].map(|it| it.get("/artifacts/web/versions/latest"));
    assert_eq!(
        [&copied["digest"], &copied["scm"], &copied["imported"]["pushed_at"]],
        [&original["digest"], &original["scm"], &original["created_at"]]
    );
    assert_eq!(copied["imported"]["server"], from.url);
    from.sh("echo > repo/web/small; pinion push -e staging repo/web").ok();
    assert!(copy().contains(" bytes that"));
    assert_eq!(to.get("/environments/production")["state"], from.get("/environments/staging")["state"]);
}

#[test]
fn a_bundle_crosses_an_air_gap_and_a_damaged_one_is_refused() {
    let (from, to) = pair();
    let there = to.folder.path().display();
    from.sh(&format!(
        "pinion copy web -o {there}/first; echo > repo/web/small; pinion push -e staging repo/web
        pinion copy --from staging -o {there}/second --without {there}/first"
    ))
    .ok();
    assert!(to.path("second").metadata().unwrap().len() < 2000);
    assert!(to.sh("pinion copy --bundle second -e staging").fails(1).contains("lacks files of web"));
    for damage in ["head -c -1 first", r"LC_ALL=C sed 's/\x07\x07/\x07\x08/' first"] {
        to.sh(&format!("{damage} > damaged; pinion copy --bundle damaged -e staging")).fails(1);
    }
    assert_eq!(to.get("/artifacts")["items"], json!([]));
    to.sh("pinion copy --bundle first -e staging; pinion copy --bundle second -e staging").ok();
    assert_eq!(to.get("/environments/staging")["state"], from.get("/environments/staging")["state"]);
}
