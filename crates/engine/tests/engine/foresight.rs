//! The command's tests cover losses that turn on real commits.

use pinion_model::plan::LossKind;

use crate::story::*;

async fn hotfixes(it: &Story) -> usize {
    let matrix = it.engine.matrix(&it.actor, &it.project, &Default::default(), &Paging::default()).await.unwrap();
    matrix.rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.hotfix).count()
}

#[tokio::test]
async fn a_hotfix_is_not_replaced_until_excepted_or_acknowledged() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0", "B 1.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
    it.push("production", &["A 1.1"]).await.unwrap();
    it.push("staging", &["A 2.0", "B 2.0"]).await.unwrap();
    assert_eq!(hotfixes(&it).await, 1);

    let plan = it.plan(promote_all()).await.unwrap();
    assert_eq!((plan.allowed, plan.losses[0].kind), (false, LossKind::Hotfix));
    assert!(refused(it.apply(&plan).await, Code::Unacknowledged).contains("is a hotfix in production"));
    it.change(json!({"from": "staging", "to": "production", "mode": "all", "except": ["A"]})).await.unwrap();
    assert_eq!(it.pins("production").await, "A 1.1, B 2.0");

    let change =
        it.change(json!({"from": "staging", "to": "production", "mode": "all", "acknowledge": ["A"]})).await.unwrap();
    let revision = it.engine.revision(&it.actor, &it.project, &name("production"), "4".parse().unwrap()).await.unwrap();
    let event = it.engine.event(&it.actor, Some(&it.project), revision.revision.event).await.unwrap();
    assert!(event.body.contains(&change.plan.losses[0].message));
    assert_eq!(hotfixes(&it).await, 0);
}

#[tokio::test]
async fn it_is_no_hotfix_if_it_only_filled_the_environment_or_the_upstream_has_had_it() {
    let it = Story::new().await;
    it.push("production", &["A 1.0", "B 1.0"]).await.unwrap();
    it.push("production", &["B 1.1"]).await.unwrap();
    it.pin("staging", "B@production").await.unwrap();
    it.push("staging", &["A 2.0", "B 2.0"]).await.unwrap();
    assert_eq!(hotfixes(&it).await, 0);
    assert!(it.change(promote_all()).await.unwrap().plan.losses.is_empty());
}

#[tokio::test]
async fn a_promotion_back_in_time_is_a_loss_and_a_revert_is_not() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
    it.change(json!({"action": "undo", "environment": "staging"})).await.unwrap();
    assert!(refused(it.change(promote_all()).await, Code::Unacknowledged).contains("back in time"));

    it.push("staging", &["A 2.0"]).await.unwrap();
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
}

#[tokio::test]
async fn a_pair_that_never_shared_an_environment_is_named_with_the_one_that_did() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0: B", "B 1.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
    it.push("staging", &["A 2.0: B"]).await.unwrap();
    it.push("staging", &["B 2.0"]).await.unwrap();
    assert!(it.plan(promote("A")).await.unwrap().untried.is_empty(), "it ran with B 1.0 before that moved");

    assert_eq!(it.plan(promote("B")).await.unwrap().untried[0].place.artifact, name("A"), "A 1.0 never met B 2.0");

    it.push("staging", &["A 3.0: B"]).await.unwrap();
    for request in [promote("A"), json!({"action": "pin", "environment": "production", "references": ["A@3.0"]})] {
        let plan = it.plan(request).await.unwrap();
        assert_eq!(
            (plan.allowed, plan.untried[0].meets, plan.untried[0].ran_with),
            (true, digest("B 1.0"), Some(digest("B 2.0")))
        );
    }
    it.pin("staging", "B@1.0").await.unwrap();
    it.pin("staging", "B@2.0").await.unwrap();
    assert!(it.plan(promote("A")).await.unwrap().untried.is_empty(), "B 1.0 has since joined it for a while");
}
