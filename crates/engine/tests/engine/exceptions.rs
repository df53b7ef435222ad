use pinion_model::gate::Exception;

use crate::story::*;

async fn unreviewed(it: &Story) -> Vec<(i64, Exception)> {
    let page = it.engine.exceptions(&it.actor, &it.project, &Default::default(), &Paging::default()).await.unwrap();
    page.items.iter().map(|it| (it.revision.event, it.revision.exception.unwrap())).collect()
}

/// Production needs an approval, and has just gone from `A 1.0` to `A 2.0`.
async fn released() -> (Story, Story) {
    let it = Story::new().await;
    let oncall = it.as_person("oncall", &["manager"]).await;
    it.push("production", &["A 1.0"]).await.unwrap();
    it.gate(json!({"approvals": 1})).await;
    it.push("staging", &["A 2.0"]).await.unwrap();
    oncall.respond(it.ask(promote("A")).await, "approve").await.unwrap();
    (it, oncall)
}

#[tokio::test]
async fn the_latest_change_is_undone_at_once_and_then_reviewed_by_someone_else() {
    let (it, oncall) = released().await;
    oncall.change(in_production("freeze")).await.unwrap();
    it.wait(DAY);
    oncall.change(in_production("undo")).await.unwrap();
    assert_eq!(it.pins("production").await, "A 1.0");
    assert!(oncall.change(in_production("undo")).await.unwrap().id.is_some(), "undoing an undo gets no pass");

    let [(event, Exception::QuickUndo)] = unreviewed(&it).await[..] else { panic!() };
    let review =
        async |who: &Story| who.engine.review_exception(&who.actor, &who.project, event, &Default::default()).await;
    refused(review(&oncall).await, Code::Forbidden);
    refused(review(&it.as_new("bot", "manager", None).await).await, Code::Forbidden);
    let auditor = it.as_person("audit", &["auditor"]).await;
    assert_eq!(it.engine.inbox(&auditor.actor, &it.project).await.unwrap().exceptions.len(), 1);
    review(&auditor).await.unwrap();
    assert!(unreviewed(&it).await.is_empty());
}

#[tokio::test]
async fn an_undo_waits_like_any_plan_if_it_is_late_not_of_the_latest_or_switched_off() {
    let (it, _) = released().await;
    assert!(it.plan(with(in_production("undo"), json!({"revision": 1}))).await.unwrap().lines.is_empty());
    assert!(!it.plan(in_production("undo")).await.unwrap().waits);
    assert!(it.plan(with(in_production("restore"), json!({"at": 2}))).await.unwrap().waits);
    it.wait(DAY + 1);
    assert!(it.plan(in_production("undo")).await.unwrap().waits);

    let (it, oncall) = released().await;
    it.gate(json!({"quick_undo": false})).await;
    assert!(it.plan(with(in_production("undo"), json!({"revision": 3}))).await.unwrap().waits);
    oncall.respond(it.push("production", &["B 1.0"]).await.unwrap().id.unwrap(), "approve").await.unwrap();
    assert!(it.plan(in_production("undo")).await.unwrap().waits);
}

#[tokio::test]
async fn a_hotfix_skips_order_and_soak_and_keeps_approvals_and_checks() {
    let (it, oncall) = released().await;
    let ci = it.as_new("ci", "developer", None).await;
    it.gate(json!({"soak": "1d", "checks": [{"name": "smoke", "environment": "staging", "reporters": ["ci"]}]})).await;
    refused(it.push("production", &["A 2.1"]).await, Code::Gate);
    let id =
        it.push_with("production", &[source("A 2.1")], json!({"terms": {"hotfix": true}})).await.unwrap().id.unwrap();
    assert_eq!(oncall.respond(id, "approve").await.unwrap(), Status::Waiting);
    ci.report("A@2.1", "passed").await.unwrap();
    it.run_due().await;
    assert_eq!((it.pins("production").await, unreviewed(&it).await[0].1), ("A 2.1".into(), Exception::Hotfix));
}

#[tokio::test]
async fn an_override_takes_its_own_grant_and_a_reason() {
    let (it, _) = released().await;
    it.change(in_production("freeze")).await.unwrap();
    it.push("_default", &["A 3.0"]).await.unwrap();
    let pin = with(in_production("pin"), json!({"references": ["A@3.0"], "override": true}));
    let reasoned = with(pin.clone(), json!({"reason": "outage"}));
    assert!(refused(it.change(reasoned.clone()).await, Code::Forbidden).contains("role override"));
    refused(it.as_person("only", &["override"]).await.change(reasoned.clone()).await, Code::Forbidden);

    let lead = it.as_person("lead", &["manager", "override"]).await;
    refused(lead.change(pin).await, Code::Gate);
    refused(lead.change(with(reasoned.clone(), json!({"schedule": "ready"}))).await, Code::Invalid);
    lead.change(reasoned).await.unwrap();
    assert_eq!((it.pins("production").await, unreviewed(&it).await[0].1), ("A 3.0".into(), Exception::Override));
}

#[tokio::test]
async fn an_undo_does_not_turn_an_override_into_a_pass() {
    let it = Story::new().await;
    let (ci, lead) = (it.as_new("ci", "developer", None).await, it.as_person("lead", &["manager", "override"]).await);
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.gate(json!({"soak": "1h", "checks": [{"name": "smoke", "environment": "staging", "reporters": ["ci"]}]})).await;
    ci.report("A", "failed").await.unwrap();
    lead.change(with(promote("A"), json!({"override": true, "reason": "outage"}))).await.unwrap();
    it.unpin("production", "A").await.unwrap();
    let undo = it.change(in_production("undo")).await.unwrap().plan;
    assert_eq!(
        (undo.exception, json!([undo.gates[0].state, undo.gates[1].state])),
        (Some(Exception::QuickUndo), json!(["skipped", "skipped"]))
    );
    it.unpin("production", "A").await.unwrap();
    refused(it.pin("production", "A@staging").await, Code::Gate);
    ci.report("A", "failed").await.unwrap();
    refused(it.change(in_production("undo")).await, Code::Gate);
}
