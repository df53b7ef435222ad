use crate::story::*;

fn undo(environment: &str, revision: Option<u32>) -> Value {
    json!({"action": "undo", "environment": environment, "revision": revision})
}

#[tokio::test]
async fn an_undo_keeps_later_changes_and_names_what_has_moved_since() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0", "B 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0", "B 2.0", "C 1.0"]).await.unwrap();
    it.push("staging", &["B 3.0", "D 1.0"]).await.unwrap();

    let plan = it.plan(undo("staging", Some(2))).await.unwrap();
    assert_eq!(json!(plan.moved_since), json!([{"subject": "the pin of B", "revision": 3}]));
    assert_eq!(it.apply(&plan).await.unwrap().revisions[0].summary, "Undid revision 2 of staging");
    assert_eq!(it.pins("staging").await, "A 1.0, B 3.0, D 1.0");

    it.change(undo("staging", None)).await.unwrap();
    assert_eq!(it.pins("staging").await, "A 2.0, B 3.0, C 1.0, D 1.0");
    refused(it.change(undo("production", None)).await, Code::Invalid);
}

#[tokio::test]
async fn an_undo_is_an_ordinary_plan() {
    let it = Story::new().await;
    it.push("staging", &["B 1.0"]).await.unwrap();
    let reviewed = it.plan(undo("staging", Some(1))).await.unwrap();
    it.push("staging", &["A 1.0: B"]).await.unwrap();
    refused(it.apply(&reviewed).await, Code::Dependencies);
    it.push("staging", &["B 2.0"]).await.unwrap();
    refused(it.apply(&reviewed).await, Code::StalePlan);

    it.edit("staging", json!({"open": true})).await.unwrap();
    let (manager, of_settings) =
        (it.as_new("release", "manager", None).await, it.plan(undo("staging", None)).await.unwrap());
    refused(manager.change(undo("staging", None)).await, Code::Forbidden);
    refused(manager.apply(&of_settings).await, Code::Forbidden);
    it.apply(&of_settings).await.unwrap();
    assert!(!it.environment("staging").await.unwrap().summary.settings.open);
}

#[tokio::test]
async fn an_undo_cannot_be_made_to_pin_what_was_never_there() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    let mut plan = json!(it.plan(undo("staging", None)).await.unwrap());
    plan["lines"][0]["environment"] = json!("production");
    refused(it.change(plan).await, Code::Invalid);
}

#[tokio::test]
async fn a_restore_brings_back_the_pins_and_attributes_of_a_moment() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0", "B 1.0"]).await.unwrap();
    let (then, time) = (it.environment("staging").await.unwrap(), it.engine.now());
    it.wait(1000);
    it.push("staging", &["A 2.0", "C 1.0"]).await.unwrap();
    it.unpin("staging", "B").await.unwrap();
    it.change(json!({"action": "attributes", "environment": "staging", "attributes": {"a": 1}})).await.unwrap();

    let request = from_json(json!({"from": "staging@1", "to": "staging"}));
    assert_eq!(it.engine.compare(&it.actor, &it.project, &request).await.unwrap().lines.len(), 4);
    it.apply(&it.plan(json!({"action": "restore", "environment": "staging", "at": time})).await.unwrap())
        .await
        .unwrap();
    let now = it.environment("staging").await.unwrap();
    assert_eq!((now.summary.state, now.attributes, now.summary.revision), (then.summary.state, then.attributes, 5));
}

#[tokio::test]
async fn an_overlay_inherits_again_only_where_that_gives_the_old_digest() {
    let it = Story::new().await;
    it.push("_default", &["A 1.0", "B 1.0"]).await.unwrap();
    it.create("lab", json!({"overlay": true})).await.unwrap();
    it.push("lab", &["A 2.0"]).await.unwrap();
    it.push("_default", &["B 2.0"]).await.unwrap();
    assert!(refused(it.change(undo("lab", None)).await, Code::Invalid).contains("only followed _default"));
    it.apply(&it.plan(json!({"action": "restore", "environment": "lab", "at": 0})).await.unwrap()).await.unwrap();
    assert_eq!(it.pins("lab").await, "A 1.0 (inherited), B 1.0");
}
