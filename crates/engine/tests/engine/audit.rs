use ed25519_dalek::{Signature, VerifyingKey};
use hex::FromHex;
use pinion_model::event::{EventBody, chain_hash, chain_start};

use crate::story::*;

/// Checks every link and signature of a chain, and answers its events, oldest first.
pub async fn verified_events(it: &Story, project: Option<&Name>) -> Vec<EventBody> {
    let newest =
        it.engine.events(&it.actor, project, &Default::default(), &Paging::first(1)).await.unwrap().items[0].sequence;
    let (mut previous, mut events) = (chain_start(), Vec::new());
    for sequence in 1..=newest {
        let event = it.engine.event(&it.actor, project, sequence).await.unwrap();
        assert_eq!((event.previous, event.hash), (previous, chain_hash(previous, FileHash::of(event.body.as_bytes()))));
        let key = VerifyingKey::from_bytes(&FromHex::from_hex(&event.key).unwrap()).unwrap();
        key.verify_strict(event.hash.as_bytes(), &Signature::from_bytes(&FromHex::from_hex(&event.signature).unwrap()))
            .unwrap();
        previous = event.hash;
        events.push(serde_json::from_str(&event.body).unwrap());
    }
    events
}

#[tokio::test(flavor = "multi_thread")]
async fn two_engines_on_one_database_keep_one_chain_without_gaps() {
    let it = Story::new().await;
    let replica = it.replica().await;
    let pushes = (0..20).map(|index| {
        let it = if index % 2 == 0 { it.clone() } else { replica.clone() };
        tokio::spawn(async move { it.push("staging", &[&format!("A {index}.0")]).await.unwrap() })
    });
    futures_util::future::try_join_all(pushes).await.unwrap();

    let events = verified_events(&it, Some(&it.project)).await;
    assert_eq!(
        events.iter().filter_map(|event| event.entry.revision).skip(3).collect::<Vec<_>>(),
        Vec::from_iter(1..=20)
    );
    assert_eq!(verified_events(&it, None).await[0].entry.summary, "Created project default");
}

#[tokio::test]
async fn a_change_whose_event_cannot_be_written_does_not_happen() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let next_place = "UPDATE events SET sequence = 5 WHERE chain = 'default' AND sequence = 1";
    it.tamper(next_place).await;
    refused(it.change(promote_all()).await, Code::Internal);
    assert_eq!(it.pins("production").await, "");
}

#[tokio::test]
async fn the_database_does_not_open_with_another_key() {
    let it = Story::new().await;
    std::fs::write(it.config.data.join("signing.key"), "11".repeat(32)).unwrap();
    assert!(refused(Engine::open(it.config.clone()).await, Code::Invalid).contains("signing.key"));
}

async fn found(it: &Story, filter: Value) -> Vec<String> {
    let events = it.engine.events(&it.actor, Some(&it.project), &from_json(filter), &Paging::default()).await.unwrap();
    events.items.into_iter().rev().map(|event| event.summary).collect()
}

#[tokio::test]
async fn events_of_one_instant_are_read_once_each_while_more_arrive() {
    let it = Story::new().await;
    for index in 0..117 {
        it.push("staging", &[&format!("A {index}.0")]).await.unwrap();
    }
    let (mut read, mut paging) = (Vec::new(), Paging::first(50));
    while paging.cursor.is_some() || read.is_empty() {
        let page = it.engine.events(&it.actor, Some(&it.project), &Default::default(), &paging).await.unwrap();
        read.extend(page.items.iter().map(|event| event.sequence));
        paging.cursor = page.next;
        it.push("staging", &[&format!("B {}.0", read.len())]).await.unwrap();
    }
    assert_eq!(read, Vec::from_iter((1..=120).rev()));
}

#[tokio::test]
async fn the_log_is_filtered_by_artifact_actor_action_and_period() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0", "B 1.0"]).await.unwrap();
    it.wait(DAY);
    let release = it.as_person("release", &["manager"]).await;
    release.change(promote("B")).await.unwrap();
    it.wait(DAY);
    it.gate(json!({"order": true})).await;
    it.gate(json!({"order": false})).await;

    let promoted = "Promoted B from staging to production";
    assert_eq!(found(&it, json!({"artifact": "b"})).await, ["Pushed A and B to staging", promoted]);
    assert_eq!(found(&it, json!({"artifact": "B", "actor": "release", "environment": "production"})).await, [promoted]);
    assert_eq!(
        found(&it, json!({"since": "2027-01-16", "until": "2027-01-16"})).await,
        ["Made release manager on project default", promoted]
    );
    assert_eq!(
        found(&it, json!({"action": "gate"})).await,
        ["Edited production (order: no → yes)", "Edited production (order: yes → no)"]
    );
    assert!(
        found(&it, json!({"since": "2030-01-01"})).await.is_empty()
            && found(&it, json!({"until": "2020-01-01"})).await.is_empty()
    );
    refused(
        it.engine.events(&it.actor, None, &from_json(json!({"action": "promtoe"})), &Paging::default()).await,
        Code::Invalid,
    );
}

#[tokio::test]
async fn a_refusal_is_an_event_but_not_again_within_its_minute() {
    let it = Story::new().await;
    let dev = it.as_new("dev", "developer", None).await;
    it.push("staging", &["A 1.0: B", "B 1.0"]).await.unwrap();
    for wait in [0, MINUTE, 0] {
        refused(dev.push("production", &["A 2.0"]).await, Code::Forbidden);
        it.wait(wait);
    }
    refused(it.change(promote("A")).await, Code::Dependencies);
    let refusals = found(&it, json!({"action": "refusal", "environment": "production"})).await;
    assert_eq!(refusals[..2], ["Refused: You may not push to production."; 2]);
    assert!(refusals.len() == 3 && refusals[2].starts_with("Refused: Promote A from staging to production."));
}
