//! No operation runs more SQL statements for more artifacts. The count is the process's, so this test has its own.

#[allow(dead_code, unused_imports)]
#[path = "engine/story.rs"]
mod story;

use story::*;

async fn statements(artifacts: usize) -> Vec<(&'static str, u64)> {
    let (it, mut counts) = (Story::new().await, Vec::new());
    let (engine, actor, project, everything) = (&it.engine, &it.actor, &it.project, Paging::first(1000));
    let chain = |label: &str| {
        Vec::from_iter((0..artifacts).map(|n| source(&format!("a{n} {label}: a{}", (n + 1) % artifacts))))
    };
    it.create("lab", json!({"overlay": true})).await.unwrap();
    macro_rules! count {
        ($($name:literal: $operation:expr,)+) => {$(
            let before = engine.vitals(actor).await.unwrap().statements;
            $operation.await.unwrap();
            counts.push(($name, engine.vitals(actor).await.unwrap().statements - before));
        )+};
    }
    count! {
        "first push": it.push_with("staging", &chain("1.0"), json!({})),
        "push of nothing new": it.push_with("staging", &chain("1.0"), json!({})),
        "push that an overlay inherits": it.push_with("_default", &chain("1.0"), json!({})),
        "promotion with dependencies": it.change(with(promote("a0"), json!({"mode": "with_dependencies"}))),
        "second push": it.push_with("staging", &chain("2.0"), json!({})),
        "gates": it.edit("production", json!({"gates": {"order": true}})),
        "plan": it.plan(promote_all()),
        "matrix": engine.matrix(actor, project, &Default::default(), &everything),
        "promotion of all": it.change(promote_all()),
        "undo": it.change(in_production("undo")),
        "environment in the past": it.environment("staging@1"),
        "audit log": engine.events(actor, Some(project), &Default::default(), &everything),
    }
    counts
}

#[tokio::test]
async fn the_number_of_statements_does_not_grow_with_the_artifacts() {
    let few = statements(3).await;
    assert_eq!(few, statements(150).await);
    println!("{few:#?}");
}
