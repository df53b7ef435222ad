//! Gates, requests and the audit, as commands. The engine's tests have the rules.

use crate::harness::*;

/// `as NAME …` runs a command as one of `release`, `oncall` and `ci`.
const AS: &str = r#"as() { PINION_TOKEN=$(cat $1.token) pinion "${@:2}"; }"#;

fn with_people() -> Server {
    let server = Server::start().with_cookbooks();
    let script = "pinion user add release --role manager; pinion user add oncall --role manager
        pinion user add ci --role developer --service; pinion user grant oncall --role override
        for user in release oncall ci; do pinion admin token --user $user > $user.token; done";
    server.sh(script).ok();
    server
}

#[test]
fn a_gated_release_from_request_to_review() {
    let server = with_people();
    let transcript = [
        r"pinion env gates production --approvals 1 --order --check smoke@staging=ci --ticket 'OPS-\d+'",
        "pinion env gates production",
        "as release promote --all --from staging --to production",
        "as release promote --all --from staging --to production -m OPS-1",
        "as oncall inbox",
        "as release approve 1",
        "as oncall approve 1",
        "as release wait 1 --timeout 0",
        "as ci report smoke passed -e staging --revision 1 --url https://ci.example/1",
        "as release wait 1 2> /dev/null",
        "as release freeze production -m 'Orders fail'",
        "as release undo -e production -m OPS-2",
        "as release block web@staging -m 'Drops orders'",
        "as oncall pin tls -e production --override -m 'Certificates expire tonight'",
        "pinion status",
        "pinion exceptions",
        "as release unfreeze production -m OPS-2",
        "as oncall reject 2 -m 'Not yet'",
        "as release wait 2",
    ];
    let transcript = transcript.map(|command| (command, server.sh(&format!("{AS}; {command}"))));
    insta::assert_snapshot!(transcript.map(|(command, ran)| ran.transcript(command)).join("\n"));
}

#[test]
fn a_waiting_plan_is_accepted_with_its_id_and_a_saved_plan_keeps_its_terms() {
    let server = Server::start().with_cookbooks();
    server.sh("pinion freeze production; pinion promote --all --from staging --to production --schedule ready --dry-run --json > plan.json").ok();
    let saved = std::fs::read(server.path("plan.json")).unwrap();
    let answer = server.api_as(&server.token, "POST", &format!("{PROJECT}/changes"), saved);
    assert_eq!((answer.status, &answer.json()["id"]), (202, &json!(1)));
    let again = server.sh("pinion apply plan.json --json");
    assert_eq!((again.status, &serde_json::from_str::<Value>(&again.out).unwrap()["id"]), (4, &json!(1)));
    assert_eq!(server.sh("pinion unfreeze production >&2; pinion wait 1 --json").json()["status"], "applied");
}

#[test]
fn exports_and_packs_verify_with_no_server() {
    let server = Server::start().with_cookbooks();
    let script = "pinion audit export --output old.jsonl; pinion admin key > old.key; pinion admin rotate-key
        pinion promote --all --from staging --to production; pinion audit export -o new.jsonl; pinion audit export -o new.csv
        pinion audit evidence production -o pack.zip; pinion audit export --server -o server.jsonl";
    server.sh(script).ok();
    let offline =
        |arguments: &str| server.sh(&format!("unset PINION_URL PINION_TOKEN; pinion audit verify {arguments}"));
    assert!(offline("new.jsonl --key $(cat old.key) --since old.jsonl").ok().contains("only extended since event 4"));
    assert!(offline("pack.zip --key $(pinion admin key)").ok().contains("no revision of production is missing"));
    offline(r"<(printf '\xef\xbb\xbf'; sed 's/$/\r/' server.jsonl)").ok();
    assert!(offline("old.jsonl --key $(pinion admin key)").fails(1).contains("and not by"));
    assert!(offline("<(sed 5s/admin/other/ new.jsonl)").fails(1).contains("Event 4 was edited"));
    assert!(offline("new.csv").fails(1).contains("CSV cannot be verified"));
    assert!(server.sh("pinion audit export -o new.csv").fails(1).contains("exists"));
}
