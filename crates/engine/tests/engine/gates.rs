use crate::story::*;

fn smoke() -> Value {
    json!([{"name": "smoke", "environment": "staging", "reporters": ["ci"]}])
}

#[tokio::test]
async fn no_route_goes_round_a_stop() {
    let it = Story::new().await;
    it.push("production", &["A 1.0", "B 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.gate(json!({"quick_undo": false})).await;
    let reviewed = it.plan(promote("A")).await.unwrap();
    let release = it.as_person("release", &["manager"]).await;
    release.change(with(in_production("freeze"), json!({"reason": "incident"}))).await.unwrap();

    assert!(
        refused(it.push("production", &["A 3.0"]).await, Code::Gate)
            .contains("stopped until that is lifted: “incident”")
    );
    refused(it.apply(&reviewed).await, Code::Gate);
    for more in [
        json!({"action": "pin", "references": ["A@2.0"]}),
        json!({"action": "unpin", "artifacts": ["B"]}),
        json!({"action": "undo", "revision": 1}),
        json!({"action": "restore", "at": 0}),
        json!({"action": "attributes", "attributes": {"a": 1}}),
    ] {
        refused(it.change(with(in_production(""), more)).await, Code::Gate);
    }
    refused(it.edit("production", json!({"overlay": true})).await, Code::Invalid);
    refused(release.edit("production", json!({"gates": {"freezes": [], "order": true}})).await, Code::Forbidden);
    release.change(in_production("unfreeze")).await.unwrap();
    it.apply(&reviewed).await.unwrap();
}

#[tokio::test]
async fn a_version_must_have_soaked_in_the_upstream_in_one_stay() {
    let it = Story::new().await;
    it.gate(json!({"soak": "2h"})).await;
    assert!(refused(it.push("production", &["A 1.0"]).await, Code::Gate).contains("staging has not pinned"));
    for version in ["A 1.0", "A 2.0", "A 1.0"] {
        it.push("staging", &[version]).await.unwrap();
        it.wait(90 * MINUTE);
    }
    assert!(refused(it.change(promote("A")).await, Code::Gate).contains("another 30 min"));
    refused(it.pin("production", "A@2.0").await, Code::Gate);
    it.wait(30 * MINUTE);
    it.push("staging", &["A 3.0"]).await.unwrap();
    it.pin("production", "A@1.0").await.unwrap();
}

#[tokio::test]
async fn an_inherited_pin_satisfies_no_gate() {
    let it = Story::new().await;
    it.gate(json!({"order": true})).await;
    it.edit("staging", json!({"overlay": true})).await.unwrap();
    it.push("_default", &["A 1.0"]).await.unwrap();
    refused(it.change(promote("A")).await, Code::Gate);
    it.pin("staging", "A").await.unwrap();
    it.change(promote("A")).await.unwrap();
}

#[tokio::test]
async fn the_latest_report_of_a_named_reporter_on_that_digest_decides() {
    let it = Story::new().await;
    let ci = it.as_new("ci", "developer", None).await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.report("A", "passed").await.unwrap();
    it.gate(json!({"checks": smoke()})).await;
    assert!(refused(it.change(promote("A")).await, Code::Gate).contains("no result"));
    assert!(refused(it.report("A", "passed").await, Code::Forbidden).contains("Only ci"));

    ci.report("A", "passed").await.unwrap();
    ci.report("A", "failed").await.unwrap();
    assert!(refused(it.change(promote("A")).await, Code::Gate).contains("smoke failed"));
    it.push("_default", &["A 2.0"]).await.unwrap();
    ci.report("A", "passed").await.unwrap();
    refused(it.pin("production", "A@2.0").await, Code::Gate);
    let change = it.change(promote("A")).await.unwrap();
    assert_eq!(change.plan.gates[0].checks[0].reporter, name("ci"));
}

#[tokio::test]
async fn going_back_needs_no_new_proof_unless_the_version_was_undone_or_has_failed() {
    let it = Story::new().await;
    let ci = it.as_new("ci", "developer", None).await;
    it.gate(json!({"soak": "1h"})).await;
    for version in ["A 1.0", "A 2.0", "A 3.0"] {
        it.push("staging", &[version]).await.unwrap();
        it.wait(HOUR);
        it.change(promote("A")).await.unwrap();
    }
    it.gate(json!({"soak": "1d", "checks": smoke()})).await;
    it.change(with(in_production("undo"), json!({"revision": 4}))).await.unwrap();
    assert!(refused(it.pin("production", "A@3.0").await, Code::Gate).contains("only what came after its undo"));
    it.pin("production", "A@1.0").await.unwrap();
    ci.report("A@2.0", "failed").await.unwrap();
    refused(it.pin("production", "A@2.0").await, Code::Gate);

    it.wait(DAY);
    ci.report("A@3.0", "passed").await.unwrap();
    it.pin("production", "A@3.0").await.unwrap();
}

#[tokio::test]
async fn a_weekly_freeze_holds_by_the_servers_clock() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(with(in_production("freeze"), json!({"window": "Mondays 08:00–09:00 Australia/Brisbane"})))
        .await
        .unwrap();
    it.wait("2027-01-17T22:30Z".parse::<Time>().unwrap().millis() - it.engine.now().millis());
    assert!(
        refused(it.change(promote("A")).await, Code::Gate).contains("until Mon 2027-01-18 09:00 Australia/Brisbane")
    );
    assert!(refused(it.change(in_production("unfreeze")).await, Code::NotFound).contains("Mon 08:00 to 09:00"));
    it.wait(30 * MINUTE);
    it.change(promote("A")).await.unwrap();
    for window in ["2020-01-01 to 2020-01-02 UTC", "Mon 08:00 to 09:00 Mars/Olympus"] {
        refused(it.change(with(in_production("freeze"), json!({"window": window}))).await, Code::Invalid);
    }
}

#[tokio::test]
async fn a_reason_must_name_its_ticket() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.gate(json!({"ticket": {"pattern": r"OPS-\d+"}})).await;
    for reason in [json!(null), json!("  "), json!("soon")] {
        refused(it.change(with(promote("A"), json!({"reason": reason}))).await, Code::Gate);
    }
    it.change(with(promote("A"), json!({"reason": "For OPS-12"}))).await.unwrap();
}

#[tokio::test]
async fn a_blocked_version_goes_nowhere_and_shows_where_it_still_is() {
    let it = Story::new().await;
    let oncall = it.as_person("oncall", &["manager", "override"]).await;
    it.push("production", &["A 1.0"]).await.unwrap();
    it.block("A@1.0").await;
    assert_eq!(it.cell().await.block.unwrap().reason, "leaks");
    assert!(refused(it.push("_default", &["A 1.0"]).await, Code::Gate).contains("admin blocked A"));

    it.push("production", &["A 2.0"]).await.unwrap();
    refused(
        oncall.change(with(in_production("undo"), json!({"override": true, "reason": "outage"}))).await,
        Code::Gate,
    );
    it.engine.unblock(&it.actor, &it.project, &"A@1.0".parse().unwrap(), None).await.unwrap();
    it.change(in_production("undo")).await.unwrap();
    assert!(it.cell().await.block.is_none());
}

#[tokio::test]
async fn gates_that_could_never_work_are_refused() {
    let it = Story::new().await;
    refused(it.edit("staging", json!({"gates": {"order": true}})).await, Code::Invalid);
    refused(it.edit("staging", json!({"follow": true})).await, Code::Invalid);
    refused(it.edit("_default", json!({"gates": {"approvals": 1}})).await, Code::Invalid);
    let elsewhere = json!([{"name": "smoke", "environment": "nowhere", "reporters": ["ci"]}]);
    refused(it.edit("production", json!({"gates": {"checks": elsewhere}})).await, Code::NotFound);
}

#[tokio::test]
async fn a_failure_from_before_the_gate_counts_against_going_back() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.as_new("ci", "developer", None).await.report("A", "failed").await.unwrap();
    it.change(promote("A")).await.unwrap();
    it.gate(json!({"checks": smoke()})).await;
    it.unpin("production", "A").await.unwrap();
    assert!(refused(it.change(promote("A")).await, Code::Gate).contains("smoke failed"));
}

#[tokio::test]
async fn a_second_stop_is_not_lifted_by_a_request_that_came_before_it() {
    let it = Story::new().await;
    it.gate(json!({"approvals": 1})).await;
    it.change(in_production("freeze")).await.unwrap();
    let id = it.ask(in_production("unfreeze")).await;
    assert!(refused(it.change(in_production("freeze")).await, Code::Exists).contains("asks to lift"));
    it.change(with(in_production("freeze"), json!({"reason": "another incident"}))).await.unwrap();
    assert_eq!(it.request(id).await.request.status, Status::Stale);
}
