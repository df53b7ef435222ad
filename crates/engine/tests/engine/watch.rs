use futures_util::StreamExt;

use crate::story::*;

#[tokio::test]
async fn a_watch_resumes_sees_other_processes_and_ends_with_the_right_to_it() {
    let it = Story::new().await;
    let node = it.as_new("node", "viewer", Some("production")).await;
    let replica = Engine::open(it.config.clone()).await.unwrap();
    it.push("staging", &["A 1.0"]).await.unwrap();
    let mut from_start = replica.watch(&node.actor, &it.project, Some(0)).await.unwrap();
    let mut from_now = replica.watch(&it.actor, &it.project, None).await.unwrap();
    it.change(promote_all()).await.unwrap();

    assert_eq!(from_start.next().await.unwrap().unwrap().summary, "Created production");
    for watch in [&mut from_start, &mut from_now] {
        assert_eq!(watch.next().await.unwrap().unwrap().summary, "Promoted A from staging to production");
    }
    it.engine.edit_user(&it.actor, &name("node"), &from_json(json!({"disabled": true}))).await.unwrap();
    it.unpin("production", "A").await.unwrap();
    refused(from_start.next().await.unwrap(), Code::Unauthenticated);
}

#[tokio::test]
async fn a_manager_hears_that_the_upstream_moved_and_nothing_of_its_past() {
    let it = Story::new().await;
    let release = it.as_new("release", "manager", Some("production")).await;
    it.push("staging", &["gone 1.0"]).await.unwrap();
    it.unpin("staging", "gone").await.unwrap();
    let watch = it.engine.watch(&release.actor, &it.project, Some(0)).await.unwrap();
    let heard: Vec<_> =
        watch.take(2).map(|event| event.map(|it| (it.summary, it.revision.unwrap())).unwrap()).collect().await;
    assert_eq!(heard, [("Created production".into(), 0), ("staging changed".into(), 2)]);
}
