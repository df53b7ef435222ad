use std::{fs, path::PathBuf};

use pinion_engine::Retention;

use crate::story::*;

fn large(byte: u8) -> Vec<u8> {
    vec![byte; 2_000_000]
}

fn with_files(text: &str, byte: u8) -> [Source; 1] {
    [source(text).file("large", large(byte)).file("small", [byte])]
}

fn stored_at(it: &Story, content: &[u8]) -> PathBuf {
    let (hash, store) = (FileHash::of(content).to_string(), it.config.data.join("blobs"));
    fs::read_dir(store).unwrap().next().unwrap().unwrap().path().join(&hash[..2]).join(&hash[2..])
}

async fn faults(it: &Story) -> String {
    it.engine.fsck().await.unwrap().faults.join("\n")
}

fn all_but_newest(it: &Story, unused_for: i64) -> Option<Retention> {
    Some(Retention { keep: 1, unused_since: it.engine.now().plus(-unused_for) })
}

/// Answers the digests that went.
async fn collect(it: &Story, retention: Option<Retention>) -> Vec<Digest> {
    let shown = it.engine.garbage(retention).await.unwrap();
    let taken = it.engine.collect(&shown, retention).await.unwrap();
    assert_eq!(json!(taken), json!(shown));
    assert_eq!(faults(it).await, "");
    taken.versions.into_values().flatten().map(|(_, digest)| digest).collect()
}

#[tokio::test]
async fn damage_is_never_served_is_found_and_is_repaired_by_a_push() {
    let (it, sources) = (Story::new().await, with_files("A 1.0", 7));
    it.push_with("staging", &sources, json!({})).await.unwrap();
    let (file, small) = (stored_at(&it, &large(7)), FileHash::of(&[7]));
    for (damage, path) in ["large", "large", "large", "small"].into_iter().enumerate() {
        match damage {
            0 => fs::write(&file, [&large(7)[1..], &[8]].concat()).unwrap(),
            1 => fs::write(&file, &large(7)[1..]).unwrap(),
            2 => fs::remove_file(&file).unwrap(),
            _ => it.tamper(&format!("UPDATE blobs SET content = substr(content, 2) WHERE hash = '{small}'")).await,
        }
        refused(it.file("A", path).await, Code::Damaged);
        assert!(faults(&it).await.contains("It is in default/A@"));
        assert!(it.push_with("staging", &sources, json!({})).await.unwrap().revisions.is_empty());
        assert!(it.file("A", path).await.unwrap().iter().all(|byte| *byte == 7));
        assert_eq!(faults(&it).await, "");
    }
}

#[tokio::test]
async fn a_check_finds_pins_that_history_or_the_log_does_not_have() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    let back = format!("SET digest = '{}', push_number = 1 WHERE environment = 'staging'", digest("A 1.0"));
    it.tamper(&format!("UPDATE pins {back}")).await;
    assert_eq!(faults(&it).await, "The pins of default/staging disagree with its history: A.");
    it.tamper(&format!("UPDATE pin_history {back}")).await;
    assert!(faults(&it).await.contains("not those that the audit log has"));
    it.tamper("DELETE FROM events WHERE chain = 'default' AND sequence = 2").await;
    assert!(faults(&it).await.contains("The audit log of default"));
}

#[tokio::test]
async fn by_default_only_what_no_version_uses_is_collected() {
    let it = Story::new().await;
    it.push_with("staging", &with_files("A 1.0", 1), json!({})).await.unwrap();
    it.push_with("staging", &with_files("A 2.0", 2), json!({})).await.unwrap();
    refused(it.push_with("staging", &with_files("A 3.0: absent", 3), json!({})).await, Code::Dependencies);
    it.wait(1000 * DAY);
    assert!(stored_at(&it, &large(3)).exists());
    assert_eq!(collect(&it, None).await, []);
    assert_eq!([1, 2, 3].map(|byte| stored_at(&it, &large(byte)).exists()), [true, true, false]);
}

#[tokio::test]
async fn retention_spares_what_is_pinned_awaited_recent_or_was_behind_gates() {
    let it = Story::new().await;
    it.create("lab", json!({})).await.unwrap();
    for version in ["A 1.0", "A 2.0", "A 3.0", "A 4.0", "A 5.0"] {
        it.push("staging", &[version]).await.unwrap();
    }
    it.gate(json!({"reason": true})).await;
    let pin = |version: &str| {
        with(in_production("pin"), json!({"references": [version], "reason": "why", "acknowledge": ["A"]}))
    };
    it.change(pin("A@2.0")).await.unwrap();
    it.change(with(in_production("unpin"), json!({"artifacts": ["A"], "reason": "why"}))).await.unwrap();
    it.pin("lab", "A@3.0").await.unwrap();
    it.ask(with(pin("A@4.0"), json!({"schedule": it.engine.now().plus(200 * DAY)}))).await;
    it.wait(100 * DAY);
    it.push("staging", &["A 6.0"]).await.unwrap();
    it.wait(DAY);
    assert_eq!(collect(&it, all_but_newest(&it, 30 * DAY)).await, [digest("A 1.0")]);

    refused(it.file("A@1.0", "pinion.toml").await, Code::Collected);
    refused(it.change(pin("A@1.0")).await, Code::Collected);
    assert_eq!(it.pins("staging@1").await, "A 1.0");
    it.push("_default", &["A 1.0"]).await.unwrap();
    it.file("A@1.0", "pinion.toml").await.unwrap();
    assert_eq!(faults(&it).await, "");
}

#[tokio::test]
async fn collection_and_its_neighbours_each_look_again() {
    let it = Story::new().await;
    for (version, byte) in [("A 1.0", 1), ("A 2.0", 2), ("A 3.0", 3)] {
        it.push_with("staging", &with_files(version, byte), json!({})).await.unwrap();
    }
    let (sources, retention) = (with_files("B 1.0", 1), all_but_newest(&it, 0));
    let (missing, shown) =
        (it.missing("staging", &sources).await.unwrap(), it.engine.garbage(retention).await.unwrap());
    assert_eq!(shown.versions[&it.project].len(), 2);
    it.pin("production", "A@2.0").await.unwrap();
    assert_eq!(it.engine.collect(&shown, retention).await.unwrap().versions[&it.project].len(), 1);

    refused(it.send("staging", &sources, json!({}), &missing).await, Code::MissingFiles);
    it.push_with("staging", &sources, json!({})).await.unwrap();
    assert_eq!(faults(&it).await, "");
}

#[tokio::test]
async fn data_of_a_newer_release_is_refused_untouched() {
    let it = Story::new().await;
    it.engine.close().await;
    it.tamper("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1").await;
    assert!(refused(Engine::open(it.config.clone()).await, Code::Invalid).contains("newer release"));
    it.tamper("UPDATE _sqlx_migrations SET version = 1 WHERE version = 9999").await;
    assert_eq!(it.replica().await.events().await.len(), 3);
}
