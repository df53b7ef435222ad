use crate::story::*;

async fn following() -> Story {
    let it = Story::new().await;
    it.edit("production", json!({"follow": true})).await.unwrap();
    it
}

async fn after_push(it: &Story, versions: &[&str]) -> String {
    it.push("staging", versions).await.unwrap();
    it.run_due().await;
    it.pins("production").await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scheduled_plan_survives_a_restart_and_runs_once_on_several_replicas() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let time = it.engine.now().plus(30_000);
    refused(it.change(with(promote("A"), json!({"schedule": it.engine.now()}))).await, Code::Invalid);
    let id = it.ask(with(promote("A"), json!({"schedule": time}))).await;
    assert_eq!((it.run_due().await, it.pins("production").await), (time, String::new()));

    it.engine.close().await;
    it.wait(HOUR);
    let (it, other) = (it.replica().await, it.replica().await);
    tokio::join!(it.run_due(), other.run_due(), it.run_due());
    assert_eq!(
        (it.request(id).await.request.status, it.environment("production").await.unwrap().summary.revision),
        (Status::Applied, 1)
    );
}

#[tokio::test]
async fn a_plan_waits_out_a_freeze_only_if_asked_to() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(with(in_production("freeze"), json!({"window": "daily 07:00 to 09:00 UTC"}))).await.unwrap();
    assert!(it.plan(promote("A")).await.unwrap().lacks_only_time());
    let id = it.ask(with(promote("A"), json!({"schedule": "ready"}))).await;
    it.wait(HOUR - 1);
    assert_eq!((it.run_due().await, it.request(id).await.request.status), (it.engine.now().plus(1), Status::Waiting));
    it.wait(1);
    it.run_due().await;
    assert_eq!(it.pins("production").await, "A 1.0");
}

#[tokio::test]
async fn an_undo_holds_the_artifact_until_someone_promotes_it() {
    let it = following().await;
    after_push(&it, &["A 1.0", "B 1.0"]).await;
    assert_eq!(after_push(&it, &["A 2.0"]).await, "A 2.0, B 1.0");
    it.change(in_production("undo")).await.unwrap();
    assert_eq!((after_push(&it, &["A 3.0", "B 2.0"]).await, it.cell().await.held), ("A 1.0, B 2.0".into(), true));
    it.change(promote("A")).await.unwrap();
    assert_eq!(after_push(&it, &["A 4.0"]).await, "A 4.0, B 2.0");

    it.change(json!({"action": "undo", "environment": "staging"})).await.unwrap();
    it.run_due().await;
    assert_eq!(it.pins("production").await, "A 3.0, B 2.0", "an undo in the upstream is followed");
    it.push("production", &["B 2.1"]).await.unwrap();
    assert_eq!(after_push(&it, &["B 3.0"]).await, "A 3.0, B 2.1", "a hotfix is not replaced");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_has_soaked_goes_ahead_unless_it_needs_what_has_not() {
    let it = following().await;
    it.gate(json!({"soak": "1h"})).await;
    after_push(&it, &["A 1.0", "B 1.0: C", "C 1.0"]).await;
    it.wait(30 * MINUTE);
    assert_eq!(after_push(&it, &["C 2.0"]).await, "");
    it.wait(30 * MINUTE);
    let other = it.replica().await;
    tokio::join!(it.run_due(), other.run_due());
    assert_eq!(it.pins("production").await, "A 1.0");
    it.change(in_production("freeze")).await.unwrap();
    it.wait(30 * MINUTE);
    it.run_due().await;
    assert_eq!(it.pins("production").await, "A 1.0");
    it.change(in_production("unfreeze")).await.unwrap();
    it.run_due().await;
    assert_eq!(it.pins("production").await, "A 1.0, B 1.0, C 2.0");
    assert_eq!(it.events().await.iter().filter(|it| it.starts_with("pinion: Promoted")).count(), 2);
}

#[tokio::test]
async fn a_follower_asks_for_approval_once_and_takes_a_rejection_as_a_hold() {
    let it = following().await;
    let oncall = it.as_person("oncall", &["manager"]).await;
    it.gate(json!({"approvals": 1})).await;
    after_push(&it, &["A 1.0"]).await;
    after_push(&it, &["A 2.0"]).await;
    refused(it.respond(1, "approve").await, Code::Forbidden);
    oncall.respond(1, "approve").await.unwrap();
    it.run_due().await;
    oncall.respond(2, "reject").await.unwrap();
    it.run_due().await;
    let cell = it.cell().await;
    assert_eq!((it.pins("production").await, cell.held, cell.request), ("A 1.0".into(), true, None));
}

#[tokio::test]
async fn an_undo_in_the_upstream_ends_a_followers_request() {
    let it = following().await;
    after_push(&it, &["A 1.0"]).await;
    it.gate(json!({"approvals": 1})).await;
    after_push(&it, &["A 2.0"]).await;
    it.change(json!({"action": "undo", "environment": "staging"})).await.unwrap();
    assert_eq!(it.request(1).await.request.status, Status::Stale);
}
