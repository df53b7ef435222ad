use crate::story::*;

#[tokio::test]
async fn the_three_promotions_end_in_equal_states() {
    let it = Story::new().await;
    it.push("staging", &["a 1.0: b", "b 1.0: a", "c 1.0: a", "d 1.0"]).await.unwrap();

    assert!(
        refused(it.change(promote("c")).await, Code::Dependencies)
            .contains("c needs a, which is not pinned in production")
    );
    assert_eq!(it.environment("production").await.unwrap().summary.revision, 0);

    it.change(json!({"from": "staging", "to": "production", "artifacts": ["c"], "mode": "with_dependencies"}))
        .await
        .unwrap();
    assert_eq!(it.pins("production").await, "a 1.0, b 1.0, c 1.0");

    let change = it.change(promote_all()).await.unwrap();
    assert_eq!(change.revisions[0].state, it.environment("staging").await.unwrap().summary.state);
    assert!(it.change(promote_all()).await.unwrap().revisions.is_empty());
    assert_eq!(it.environment("production").await.unwrap().summary.revision, 2);
}

#[tokio::test]
async fn of_two_who_saw_the_same_pin_one_wins_and_the_other_is_told() {
    let it = Story::new().await;
    let other = it.as_new("oncall", "manager", None).await;
    it.push("production", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    let to_two = it.plan(promote("A")).await.unwrap();
    it.push("staging", &["A 3.0"]).await.unwrap();
    let to_three = other.plan(promote("A")).await.unwrap();

    let (first, second) = tokio::join!(it.apply(&to_two), other.apply(&to_three));
    let (winner, label, loser) = if first.is_ok() { ("admin", "A 2.0", second) } else { ("oncall", "A 3.0", first) };
    let told = refused(loser, Code::StalePlan);
    assert!(told.contains(winner) && told.contains(&digest(label).to_string()), "{told}");
    assert_eq!(it.pins("production").await, label);
}

#[tokio::test]
async fn a_pin_that_moved_away_and_back_makes_a_plan_stale() {
    let it = Story::new().await;
    it.push("staging", &["A 2.0", "B 1.0"]).await.unwrap();
    let plan = it.plan(promote_all()).await.unwrap();
    it.push("production", &["A 1.0"]).await.unwrap();
    it.unpin("production", "A").await.unwrap();
    refused(it.apply(&plan).await, Code::StalePlan);
    assert_eq!(it.pins("production").await, "");
}

#[tokio::test]
async fn what_was_reviewed_lands_though_the_source_and_other_pins_moved() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let plan = it.plan(promote("A")).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.push("production", &["B 1.0"]).await.unwrap();
    it.apply(&plan).await.unwrap();
    assert_eq!(it.pins("production").await, "A 1.0, B 1.0");
}

#[tokio::test]
async fn dependencies_and_rights_are_checked_again_on_applying() {
    let it = Story::new().await;
    let release = it.as_new("release", "manager", None).await;
    it.push("production", &["B 1.0"]).await.unwrap();
    it.push("staging", &["A 1.0: B", "B 1.0"]).await.unwrap();
    let plan = release.plan(promote("A")).await.unwrap();
    it.unpin("production", "B").await.unwrap();
    refused(release.apply(&plan).await, Code::Dependencies);

    it.push("production", &["B 1.0"]).await.unwrap();
    it.engine
        .revoke(&it.actor, &name("release"), &from_json(json!({"role": "manager", "project": "default"})))
        .await
        .unwrap();
    refused(release.apply(&plan).await, Code::Forbidden);
}

#[tokio::test]
async fn a_plan_cannot_claim_a_source_that_never_had_its_digest() {
    let it = Story::new().await;
    it.push("_default", &["A 9.0"]).await.unwrap();
    it.push("staging", &["A 1.0"]).await.unwrap();
    let mut plan = json!(it.plan(promote("A")).await.unwrap());
    plan["lines"][0]["to"] = json!(digest("A 9.0"));
    assert!(refused(it.change(plan).await, Code::Invalid).contains("did not pin that version"));
}

#[tokio::test]
async fn several_targets_move_together_or_not_at_all() {
    let it = Story::new().await;
    it.create("europe", json!({})).await.unwrap();
    it.push("production", &["B 1.0"]).await.unwrap();
    it.push("staging", &["A 1.0: B", "B 1.0"]).await.unwrap();
    let both = |mode| json!({"from": "staging", "to": ["production", "europe"], "artifacts": ["A"], "mode": mode});
    refused(it.change(both("single")).await, Code::Dependencies);
    assert_eq!(it.pins("production").await, "B 1.0");
    assert_eq!(it.change(both("with_dependencies")).await.unwrap().revisions.len(), 2);
}

#[tokio::test]
async fn a_reviewed_prune_pin_and_unpin_apply() {
    let it = Story::new().await;
    it.push("production", &["A 1.0", "B 1.0", "C 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    for (request, after) in [
        (json!({"from": "staging", "to": "production", "mode": "all", "prune": true, "except": ["C"]}), "A 2.0, C 1.0"),
        (json!({"action": "pin", "environment": "production", "references": ["A@1.0"]}), "A 1.0, C 1.0"),
        (json!({"action": "unpin", "environment": "production", "artifacts": ["C"]}), "A 1.0"),
        (
            json!({"from": "production@1", "to": "production", "mode": "all", "acknowledge": true}),
            "A 1.0, B 1.0, C 1.0",
        ),
    ] {
        it.apply(&it.plan(request).await.unwrap()).await.unwrap();
        assert_eq!(it.pins("production").await, after);
    }
}

#[tokio::test]
async fn default_is_never_a_target_and_only_warns() {
    let it = Story::new().await;
    assert!(!it.push("_default", &["A 1.0: B"]).await.unwrap().plan.conflicts[0].blocking);
    it.push("staging", &["C 1.0"]).await.unwrap();
    refused(it.change(json!({"from": "staging", "to": "_default", "mode": "all"})).await, Code::Invalid);
    refused(it.edit("_default", json!({"dependencies": "enforce"})).await, Code::Invalid);
}

#[tokio::test]
async fn a_repeated_idempotency_key_changes_nothing_twice() {
    let it = Story::new().await;
    let keyed = Story { actor: it.actor.clone().with_idempotency_key("one").unwrap(), ..it.clone() };
    it.push("staging", &["A 1.0"]).await.unwrap();
    let first = keyed.change(promote_all()).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();

    assert_eq!(json!(keyed.change(promote_all()).await.unwrap()), json!(first));
    assert_eq!(it.pins("production").await, "A 1.0");
    refused(keyed.change(promote("A")).await, Code::KeyReused);
}
