use futures_util::TryStreamExt;
use pinion_engine::{Layout, ModuleLink};

use crate::story::*;

async fn report(it: &Story, node: &str, report: Value) -> Result<()> {
    it.engine.report_node(&it.actor, &it.project, &name("staging"), &name(node), from_json(report)).await.map(drop)
}

#[tokio::test]
async fn a_node_is_current_behind_edited_or_silent() {
    let it = Story::new().await;
    let state = async || it.environment("staging").await.unwrap().summary.state;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let (nodes, only_a) = (it.as_new("nodes", "viewer", Some("staging")).await, state().await);
    report(&nodes, "gone", json!({"state": only_a})).await.unwrap();
    it.wait(3 * HOUR);
    it.push("staging", &["B 1.0"]).await.unwrap();
    report(&nodes, "old", json!({"state": only_a})).await.unwrap();
    report(&nodes, "part", json!({"state": only_a, "artifacts": ["A"]})).await.unwrap();
    report(&nodes, "touched", json!({"state": state().await, "edited": ["A/x"]})).await.unwrap();
    report(&nodes, "whole", json!({"state": state().await})).await.unwrap();
    refused(report(&it, "whole", json!({"state": only_a})).await, Code::Exists);
    refused(
        report(&it.as_new("other", "viewer", Some("production")).await, "x", json!({"state": only_a})).await,
        Code::Forbidden,
    );

    let found = it
        .engine
        .nodes(&it.actor, &it.project, &name("staging"), &Default::default(), &Paging::default())
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.items.iter().map(|it| it.status.as_str())),
        ["silent", "behind", "current", "edited", "current"]
    );
    assert_eq!(found.counts.in_words().unwrap(), "2 of 5 nodes current");
}

#[tokio::test]
async fn a_nodes_token_fetches_no_file_outside_its_environment() {
    let it = Story::new().await;
    let (own, other) = (source("A 1.0").file("a", "own"), source("A 2.0").file("a", "other"));
    let digests = [own.manifest().digest(), other.manifest().digest()];
    it.push_with("production", &[own], json!({})).await.unwrap();
    it.push_with("staging", &[other], json!({})).await.unwrap();
    let node = it.as_new("nodes", "viewer", Some("production")).await;
    let fetch = async |digest, content: &str| -> Result<Vec<u8>> {
        let wanted =
            json!({"versions": [{"artifact": "A", "digest": digest, "hashes": [FileHash::of(content.as_bytes())]}]});
        node.engine.contents(&node.actor, &node.project, &from_json(wanted)).await?.map_ok(Vec::from).try_concat().await
    };
    assert_eq!(fetch(digests[0], "own").await.unwrap(), b"\0\0\0\0\0\0\0\x03own");
    for digest in digests {
        refused(fetch(digest, "other").await, Code::NotFound);
    }
    let origins = node
        .engine
        .origins(&node.actor, &node.project, &from_json(json!({"pushes": [["A", 1], ["A", 2]]})))
        .await
        .unwrap();
    assert_eq!(Vec::from_iter(origins.iter().map(|it| it.digest)), digests[..1]);
}

#[tokio::test]
async fn a_modules_link_works_on_any_replica_until_it_expires_or_its_token_goes() {
    let it = Story::new().await;
    it.push_with("staging", &[source("net 1.2").file("main.tf", "")], json!({})).await.unwrap();
    let (node, other) = (it.as_new("nodes", "viewer", Some("staging")).await, it.replica().await);
    let link =
        async || node.engine.module(&node.actor, &node.project, &name("staging"), &name("net")).await.unwrap().link;
    let (first, fetch) = (link().await, async |link| other.engine.module_archive(&link, Layout::Package).await);
    assert!(fetch(ModuleLink(first.0.clone())).await.is_ok());
    refused(fetch(ModuleLink(first.0.replacen('.', "A.", 1))).await, Code::Unauthenticated);
    it.wait(HOUR);
    refused(fetch(first).await, Code::Unauthenticated);
    let second = link().await;
    it.engine.edit_user(&it.actor, &name("nodes"), &from_json(json!({"disabled": true}))).await.unwrap();
    refused(fetch(second).await, Code::Unauthenticated);
}

#[tokio::test]
async fn a_file_is_one_plan_through_the_gates_and_never_lifts_a_stop() {
    let it = Story::new().await;
    let oncall = it.as_person("oncall", &["manager"]).await;
    it.push("production", &["B 1.0"]).await.unwrap();
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.gate(json!({"approvals": 1})).await;
    let file = with(
        in_production("apply"),
        json!({"settings": {"gates": {"approvals": 0, "freezes": []}}, "attributes": {"a": 1}, "references": ["A@staging"], "prune": true}),
    );
    refused(oncall.change(file.clone()).await, Code::Forbidden);
    let id = it.apply(&it.plan(file.clone()).await.unwrap()).await.unwrap().id.unwrap();
    assert_eq!(
        (oncall.respond(id, "approve").await.unwrap(), it.pins("production").await),
        (Status::Applied, "A 1.0".into())
    );
    it.change(in_production("freeze")).await.unwrap();
    assert!(it.plan(file.clone()).await.unwrap().lines.is_empty());
    refused(it.change(with(file, json!({"attributes": {}}))).await, Code::Gate);
}
