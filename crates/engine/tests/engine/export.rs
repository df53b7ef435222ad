use std::io::{Cursor, Read};

use futures_util::TryStreamExt;
use pinion_engine::Export;
use pinion_model::{
    audit::{self, ExportFormat, Verified},
    event::canonical,
};

use crate::story::*;

async fn bytes(export: Result<Export>) -> Vec<u8> {
    export.unwrap().content.map_ok(Vec::from).try_concat().await.unwrap()
}

async fn export(it: &Story, filter: Value) -> Vec<String> {
    let export = it.engine.export(&it.actor, Some(&it.project), &from_json(filter), ExportFormat::JsonLines).await;
    String::from_utf8(bytes(export).await).unwrap().lines().map(String::from).collect()
}

fn verify(lines: &[String], key: Option<&str>, earlier: Option<&Verified>) -> Result<Verified> {
    audit::verify(lines.iter().cloned().map(Ok), key, earlier)
}

/// Nine events, over three days.
async fn busy() -> Story {
    let it = Story::new().await;
    for version in ["A 1.0", "A 2.0", "B 1.0"] {
        it.push("staging", &[version]).await.unwrap();
        it.change(with(promote_all(), json!({"reason": "=1+1, \"é\";@x <b>"}))).await.unwrap();
        it.wait(DAY);
    }
    it
}

#[tokio::test]
async fn verifying_names_the_first_event_that_was_edited_removed_reordered_or_cut() {
    let lines = export(&busy().await, json!({})).await;
    assert_eq!(verify(&lines, None, None).unwrap().header.rows, 9);
    let fault = |change: &dyn Fn(&mut Vec<String>)| {
        let mut lines = lines.clone();
        change(&mut lines);
        refused(verify(&lines, None, None), Code::Unverified)
    };
    for event in 1..=9 {
        let stub = |line: &String| {
            let mut body: Value = serde_json::from_str(line).unwrap();
            body.as_object_mut().unwrap().remove("proof");
            json!({"sequence": event, "omitted": FileHash::of(canonical(body).as_bytes())}).to_string()
        };
        for (fault, word) in [
            (fault(&|it| it[event] = it[event].replace("\"actor\":\"", "\"actor\":\"x")), "edited"),
            (fault(&|it| it[event] = it[event].replacen('{', r#"{"actor":"x","#, 1)), "edited"),
            (fault(&|it| it[event] = it[event].replace(r#""proof":{"#, r#""proof":{"note":"x","#)), "edited"),
            (fault(&|it| drop(it.remove(event))), if event < 9 { "removed" } else { "cut" }),
            (fault(&|it| it[event] = stub(&it[event])), "removed"),
            (fault(&|it| it.truncate(event)), "cut"),
        ] {
            assert!(fault.starts_with(&format!("Event {event} was {word}")), "{fault}");
        }
    }
    assert!(fault(&|it| it.swap(4, 7)).starts_with("Event 4 was reordered"));
    assert!(fault(&|it| it.push(it[9].clone())).contains("added"));
    assert!(fault(&|it| it[0] = it[0].replace("\"rows\":9", "\"rows\":8")).contains("header"));
}

#[tokio::test]
async fn no_changed_character_goes_unnoticed() {
    let (lines, mut random) =
        (export(&busy().await, json!({"environment": "production"})).await, fastrand::Rng::with_seed(4));
    for _ in 0..300 {
        let (mut changed, line) = (lines.clone(), random.usize(..lines.len()));
        let (place, old) = random.choice(lines[line].char_indices().collect::<Vec<_>>()).unwrap();
        changed[line].replace_range(place..place + old.len_utf8(), if old == '7' { "8" } else { "7" });
        assert!(verify(&changed, None, None).is_err(), "{}", changed[line]);
    }
}

#[tokio::test]
async fn a_filtered_export_verifies_and_reveals_nothing_of_the_rest() {
    let it = busy().await;
    let auditor = it.as_new("audit", "auditor", Some("production")).await;
    it.push("staging", &["embargo 1.0"]).await.unwrap();
    let lines = export(&auditor, json!({"action": "promote"})).await;
    let header = verify(&lines, None, None).unwrap().header;
    assert_eq!(
        (header.rows, header.head.sequence, json!(header.filter)),
        (3, 11, json!({"action": "promote", "auditor of": "production"}))
    );
    assert!(!export(&auditor, json!({})).await.concat().contains("embargo"));
}

#[tokio::test]
async fn an_edit_in_the_database_shows_and_so_does_a_rollback_given_an_earlier_export() {
    let it = busy().await;
    let earlier = verify(&export(&it, json!({"actor": "nobody"})).await, None, None).unwrap();
    it.push("staging", &["C 1.0"]).await.unwrap();
    verify(&export(&it, json!({})).await, None, Some(&earlier)).unwrap();

    it.tamper("DELETE FROM events WHERE chain = 'default' AND sequence > 8; DELETE FROM event_tags WHERE sequence > 8")
        .await;
    assert!(
        refused(verify(&export(&it, json!({})).await, None, None), Code::Unverified).starts_with("Event 9 was cut")
    );
    it.tamper("UPDATE chains SET sequence = 8, hash = (SELECT hash FROM events WHERE chain = name AND sequence = 8) WHERE name = 'default'").await;
    assert!(
        refused(verify(&export(&it, json!({})).await, None, Some(&earlier)), Code::Unverified)
            .starts_with("Event 9 was cut")
    );
    it.push("staging", &["D 1.0"]).await.unwrap();
    assert!(
        refused(verify(&export(&it, json!({})).await, None, Some(&earlier)), Code::Unverified).contains("rewritten")
    );
    it.tamper("UPDATE events SET body = replace(body, 'admin', 'other') WHERE chain = 'default' AND sequence = 5")
        .await;
    assert!(
        refused(verify(&export(&it, json!({})).await, None, None), Code::Unverified).starts_with("Event 5 was edited")
    );
}

#[tokio::test]
async fn a_rotated_key_is_vouched_for_by_the_old_and_taken_up_by_a_running_server() {
    let it = busy().await;
    let (old, earlier) =
        (it.engine.public_key().await.unwrap(), verify(&export(&it, json!({})).await, None, None).unwrap());
    let new = it.replica().await.engine.rotate_key().await.unwrap();
    it.push("staging", &["C 1.0"]).await.unwrap();
    for (filter, key) in
        [(json!({}), &old), (json!({"artifact": "C"}), &old), (json!({"actor": "nobody"}), &new.to_uppercase())]
    {
        assert_eq!(verify(&export(&it, filter).await, Some(key), Some(&earlier)).unwrap().keys, [&*old, &*new]);
    }
    assert_eq!(std::fs::read_to_string(it.config.data.join("signing.key")).unwrap().lines().count(), 1);
    assert!(
        refused(verify(&export(&busy().await, json!({})).await, Some(&old), None), Code::Unverified)
            .contains("and not by")
    );
}

#[tokio::test]
async fn csv_states_what_it_holds_and_starts_no_formula() {
    let it = busy().await;
    let export = it
        .engine
        .export(&it.actor, Some(&it.project), &from_json(json!({"action": "promote"})), ExportFormat::Csv)
        .await;
    let rows: Vec<_> = csv::Reader::from_reader(&bytes(export).await[..]).records().map(|row| row.unwrap()).collect();
    assert_eq!((rows.len(), &rows[0][0], &rows[0][10]), (4, "5", "'=1+1, \"é\";'@x <b>"));
    assert_eq!(
        &rows[3][0],
        "3 events of project default, exported at 2027-01-18T08:00:00.000Z by admin. Filter: action promote."
    );
}

async fn evidence(it: &Story, period: Value) -> (Result<Verified>, String) {
    let pack = bytes(it.engine.evidence(&it.actor, &it.project, &name("production"), from_json(period)).await).await;
    let mut pack = zip::ZipArchive::new(Cursor::new(pack)).unwrap();
    let [events, report] = [audit::EVENTS_FILE, audit::REPORT_FILE].map(|name| {
        let mut text = String::new();
        pack.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    });
    (verify(&Vec::from_iter(events.lines().map(String::from)), None, None), report)
}

#[tokio::test]
async fn an_evidence_pack_adds_up_and_tells_who_held_which_rights() {
    let it = busy().await;
    it.as_new("tester", "manager", Some("staging")).await;
    it.as_person("release", &["manager"]).await;
    it.wait(DAY);
    it.engine.edit_user(&it.actor, &name("release"), &from_json(json!({"disabled": true}))).await.unwrap();

    let (verified, report) = evidence(&it, json!({"since": "2027-01-16", "until": "2027-01-18"})).await;
    let pack = verified.unwrap().header.pack.unwrap();
    assert_eq!(
        json!([pack.opening, pack.closing]),
        json!([{"revision": 1, "pins": {"A": digest("A 1.0")}}, {"revision": 3, "pins": {"A": digest("A 2.0"), "B": digest("B 1.0")}}])
    );
    assert_eq!(
        Vec::from_iter(pack.rights.iter().map(|it| (&*it.user, it.until))),
        [("admin", None), ("release", Some(it.engine.now()))]
    );
    assert!(
        report.contains("Revision 2: Promoted A") && report.contains("&lt;b&gt;") && !report.contains("Revision 1:")
    );
    for period in [json!({}), json!({"until": "2020-01-01"}), json!({"since": "2030-01-01"})] {
        evidence(&it, period).await.0.unwrap();
    }
}

#[tokio::test]
async fn a_pack_fails_if_the_database_hides_a_revision_or_has_other_pins() {
    let it = busy().await;
    it.tamper("UPDATE pin_history SET push_number = 2 WHERE environment = 'production' AND revision = 1").await;
    assert!(
        refused(evidence(&it, json!({"since": "2027-01-16"})).await.0, Code::Unverified)
            .contains("not those that were signed")
    );
    it.tamper("DELETE FROM event_tags WHERE sequence = 7; UPDATE revisions SET event = 9 WHERE event = 7").await;
    assert!(
        refused(evidence(&it, json!({})).await.0, Code::Unverified).contains("Revision 2 of production is missing")
    );
}

#[tokio::test]
async fn a_request_for_two_environments_shows_an_auditor_only_their_own() {
    let it = Story::new().await;
    it.create("other", json!({})).await.unwrap();
    it.push("other", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.gate(json!({"approvals": 1})).await;
    let id = it.ask(with(promote("A"), json!({"to": ["production", "other"]}))).await;
    let theirs = export(&it.as_new("audit", "auditor", Some("production")).await, json!({})).await.concat();
    assert!(theirs.contains(&digest("A 2.0").to_string()) && !theirs.contains(&digest("A 1.0").to_string()));
    assert_eq!(it.request(id).await.notes.len(), 1);
}
