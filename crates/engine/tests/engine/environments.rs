use pinion_model::matrix::{MatrixFilter, Standing};

use crate::story::*;

#[tokio::test]
async fn an_overlay_follows_default_until_it_pins_for_itself() {
    let it = Story::new().await;
    it.push("_default", &["A 1.0", "B 1.0"]).await.unwrap();
    it.create("lab", json!({"overlay": true})).await.unwrap();
    assert_eq!(it.pins("lab").await, "A 1.0 (inherited), B 1.0 (inherited)");
    assert_eq!(it.pins("staging").await, "");

    let state = it.pin("lab", "A@1.0").await.unwrap().revisions[0].state;
    assert_eq!(state, it.environment("_default").await.unwrap().summary.state);

    let change = it.push("_default", &["A 2.0", "B 2.0: C"]).await.unwrap();
    assert_eq!(it.pins("lab").await, "A 1.0, B 2.0 (inherited)");
    let summaries: Vec<_> = change.revisions.iter().map(|revision| &revision.summary).collect();
    assert_eq!(summaries, ["Pushed A and B to _default", "lab followed _default for B"]);
    assert!(change.plan.conflicts.iter().any(|conflict| conflict.environment == name("lab") && !conflict.blocking));

    it.unpin("lab", "A").await.unwrap();
    it.unpin("_default", "B").await.unwrap();
    assert_eq!(it.pins("lab").await, "A 2.0 (inherited)");
}

#[tokio::test]
async fn an_unpin_in_an_overlay_is_stale_if_what_it_falls_back_to_has_moved() {
    let it = Story::new().await;
    it.create("lab", json!({"overlay": true})).await.unwrap();
    it.push("lab", &["A 1.0"]).await.unwrap();
    let plan = it.plan(json!({"action": "unpin", "environment": "lab", "artifacts": ["A"]})).await.unwrap();
    it.push("_default", &["A 2.0"]).await.unwrap();
    refused(it.apply(&plan).await, Code::StalePlan);
}

#[tokio::test]
async fn becoming_an_overlay_and_ceasing_to_be_one_are_checked_plans() {
    let it = Story::new().await;
    it.push("_default", &["B 1.0"]).await.unwrap();
    it.edit("staging", json!({"overlay": true})).await.unwrap();
    it.push("staging", &["A 1.0: B"]).await.unwrap();
    refused(it.edit("staging", json!({"overlay": false})).await, Code::Dependencies);
    it.unpin("staging", "A").await.unwrap();
    it.edit("staging", json!({"overlay": false})).await.unwrap();
    assert_eq!(it.pins("staging").await, "");
}

#[tokio::test]
async fn an_archived_environment_keeps_its_history_and_takes_no_changes() {
    let it = Story::new().await;
    it.push("production", &["A 1.0"]).await.unwrap();
    assert!(
        refused(it.edit("staging", json!({"archived": true})).await, Code::Invalid).contains("upstream of production")
    );
    it.edit("production", json!({"archived": true})).await.unwrap();
    refused(it.push("production", &["A 2.0"]).await, Code::Archived);
    assert_eq!(it.pins("production@1").await, "A 1.0");
    it.edit("production", json!({"archived": false})).await.unwrap();
    it.push("production", &["A 2.0"]).await.unwrap();
}

#[tokio::test]
async fn names_and_upstreams_are_checked() {
    let it = Story::new().await;
    refused(it.create("Staging", json!({})).await, Code::Exists);
    refused(it.create("latest", json!({})).await, Code::Invalid);
    refused(it.create("qa", json!({"upstream": "nowhere"})).await, Code::NotFound);
    assert!(
        refused(it.edit("staging", json!({"upstream": "production"})).await, Code::Invalid).contains("after itself")
    );
    it.edit("production", json!({"upstream": null})).await.unwrap();
    it.edit("staging", json!({"upstream": "production"})).await.unwrap();
}

#[tokio::test]
async fn attributes_are_edited_apart_from_pins_and_are_not_promoted() {
    let it = Story::new().await;
    let edit = |attributes: Value, since: i64| json!({"action": "attributes", "environment": "staging", "attributes": attributes, "since": since});
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(edit(json!({"port": 80, "odd": "\u{0}'"}), 0)).await.unwrap();
    refused(it.change(edit(json!({"port": 81}), 1)).await, Code::StalePlan);
    it.push("staging", &["A 2.0"]).await.unwrap();
    refused(it.change(edit(json!({"id": [2e19]}), 9)).await, Code::Invalid);
    it.change(promote_all()).await.unwrap();

    assert_eq!(json!(it.environment("staging").await.unwrap().attributes), json!({"port": 80, "odd": "\u{0}'"}));
    assert!(it.environment("staging@1").await.unwrap().attributes.is_empty());
    assert!(it.environment("production").await.unwrap().attributes.is_empty());
    let revision = it.engine.revision(&it.actor, &it.project, &name("staging"), "2".parse().unwrap()).await.unwrap();
    assert_eq!(json!(revision.lines), json!([{"type": "attributes", "from": {}, "to": {"port": 80, "odd": "\u{0}'"}}]));
}

#[tokio::test]
async fn an_environment_can_be_read_as_it_was_at_a_time() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let then = it.engine.now().plus(500);
    it.wait(1000);
    it.push("staging", &["A 2.0"]).await.unwrap();
    assert_eq!(it.pins(&format!("staging@{then}")).await, "A 1.0");
    refused(it.environment("staging@2001-01-01T00:00Z").await, Code::NotFound);
    refused(it.environment("staging@3").await, Code::NotFound);
}

#[tokio::test]
async fn the_matrix_compares_pushes_so_a_revert_is_a_step_forward() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0", "B 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
    it.push("staging", &["A 3.0", "C 1.0"]).await.unwrap();
    it.push("staging", &["A 1.0"]).await.unwrap();

    let differences = MatrixFilter { differences: true, ..Default::default() };
    let matrix = it.engine.matrix(&it.actor, &it.project, &differences, &Paging::default()).await.unwrap();
    let standings: Vec<_> = matrix.rows.iter().map(|row| (&*row.artifact, row.cells[1].standing)).collect();
    assert_eq!(standings, [("A", Standing::Behind { steps: 2 }), ("C", Standing::NotPinned)]);
    assert_eq!((matrix.total, matrix.columns.len(), matrix.columns[1].promotable), (3, 2, 2));
}
