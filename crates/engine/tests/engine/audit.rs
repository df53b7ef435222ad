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
        assert_eq!((event.previous, event.hash), (previous, chain_hash(previous, &event.body)));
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
    let replica = Story { engine: Engine::open(it.config.clone()).await.unwrap(), ..it.clone() };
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
    sqlx::query(next_place).execute(&mut it.raw_database().await).await.unwrap();
    refused(it.change(promote_all()).await, Code::Internal);
    assert_eq!(it.pins("production").await, "");
}

#[tokio::test]
async fn the_database_does_not_open_with_another_key() {
    let it = Story::new().await;
    std::fs::write(it.config.data.join("signing.key"), "11".repeat(32)).unwrap();
    assert!(refused(Engine::open(it.config.clone()).await, Code::Invalid).contains("signing.key"));
}
