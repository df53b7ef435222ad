use pinion_model::version::FileType;

use crate::story::*;

fn at_commit(text: &str, commit: char, branch: &str) -> [Source; 1] {
    [source(text).with(json!({"scm": {"commit": commit.to_string().repeat(40), "branch": branch}}))]
}

fn lineage(commit: char, ancestors: &str, descendants: &str) -> Value {
    let ids = |letters: &str| letters.chars().map(|letter| letter.to_string().repeat(40)).collect::<Vec<_>>();
    json!({"lineages": [{"commit": commit.to_string().repeat(40), "ancestors": ids(ancestors), "descendants": ids(descendants)}]})
}

#[tokio::test]
async fn a_push_is_one_change_and_again_is_none() {
    let it = Story::new().await;
    assert_eq!(it.push("staging", &["A 1.0: B", "B 1.0: A"]).await.unwrap().revisions.len(), 1);
    let events = it.events().await;
    assert!(it.push("staging", &["A 1.0: B", "B 1.0: A"]).await.unwrap().revisions.is_empty());
    assert_eq!(it.events().await, events);
}

#[tokio::test]
async fn a_refused_push_and_a_dry_run_store_nothing() {
    let it = Story::new().await;
    refused(it.push("staging", &["A 1.0", "B 1.0: C"]).await, Code::Dependencies);
    let dry_run = it.push_with("staging", &[source("A 1.0")], json!({"dry_run": true})).await.unwrap();
    assert_eq!((dry_run.plan.lines.len(), dry_run.revisions.len()), (1, 0));
    assert_eq!(it.missing("staging", &[source("A 1.0")]).await.unwrap().len(), 2);
    assert!(it.engine.artifacts(&it.actor, &it.project, "", &Paging::default()).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn only_missing_files_travel_and_bytes_come_back_unchanged() {
    let it = Story::new().await;
    let large: Vec<u8> = (0..20_000_000_u32).map(|index| (index % 251) as u8).collect();
    let files = |note: &str| {
        [source("A 1.0").file("binary", *b"\x00\r\n").file("empty", "").file("large", large.clone()).file("note", note)]
    };
    it.push_with("staging", &files("one"), json!({})).await.unwrap();
    assert_eq!(it.missing("staging", &files("two")).await.unwrap().len(), 2, "the note and the manifest");

    it.push_with("staging", &files("two"), json!({})).await.unwrap();
    assert_eq!(it.pins("staging").await, "A 1.0", "read from a file that was not sent again");
    assert_eq!(it.file("A", "binary").await.unwrap(), b"\x00\r\n");
    assert_eq!(it.file("A", "empty").await.unwrap(), b"");
    assert!(it.file("A", "large").await.unwrap() == large);
}

#[tokio::test]
async fn the_server_checks_for_itself() {
    let it = Story::new().await;
    let whole = [source("A 1.0").file("data", "1")];
    let all_but_data = [whole[0].manifest().digest().manifest_hash(), FileHash::of(&whole[0].files[0].2)];
    refused(it.send("staging", &whole, json!({}), &all_but_data).await, Code::MissingFiles);

    let mut escaping = source("A 1.0");
    escaping.files.push(("out".into(), FileType::Link, b"../x".into()));
    assert!(
        refused(it.push_with("staging", &[escaping], json!({})).await, Code::Invalid).contains("out leads outside")
    );
}

#[tokio::test]
async fn a_known_digest_keeps_its_first_provenance_and_records_the_new_push() {
    let it = Story::new().await;
    let ci = it.as_new("ci", "manager", None).await;
    let remote = json!({"scm": {"commit": "abcdef1", "remote": "https://ci:hunter2@git.example/r.git", "subject": "a\u{1b}[2Jb"}});
    it.push_with("staging", &[source("A 1.0").with(remote)], json!({})).await.unwrap();
    ci.push("staging", &["A 2.0"]).await.unwrap();
    ci.push("staging", &["A 1.0"]).await.unwrap();

    let detail = it.engine.version(&it.actor, &it.project, &"A@staging".parse().unwrap()).await.unwrap();
    let scm = detail.version.scm.unwrap();
    assert_eq!((detail.version.creator, detail.version.version_number), (name("admin"), 1));
    assert_eq!((scm.remote.unwrap(), scm.subject.unwrap()), ("https://git.example/r.git".into(), "a [2Jb".into()));
    assert_eq!(detail.pushes.iter().map(|push| &*push.creator).collect::<Vec<_>>(), ["ci", "admin"]);

    let first = it.engine.artifact(&it.actor, &it.project, &name("A"), "", &Paging::first(1)).await.unwrap();
    let rest = Paging { cursor: first.next, limit: None };
    let rest = it.engine.artifact(&it.actor, &it.project, &name("A"), "", &rest).await.unwrap();
    assert_eq!(
        (first.versions[0].digest, rest.versions[0].digest, rest.next),
        (digest("A 2.0"), digest("A 1.0"), None)
    );
    assert_eq!(rest.versions[0].environments, [name("staging")]);
}

#[tokio::test]
async fn a_slow_job_for_an_older_commit_is_refused() {
    let it = Story::new().await;
    it.push_with("staging", &at_commit("A 2.0", '2', "main"), lineage('2', "1", "")).await.unwrap();
    let refusal =
        refused(it.push_with("staging", &at_commit("A 1.0", '1', "main"), json!({})).await, Code::OutdatedPush);
    assert!(refusal.contains("1111111 is older than 2222222"), "{refusal}");
    // Here only the pusher's clone knows the order.
    refused(it.push_with("staging", &at_commit("A 0.5", '0', "main"), lineage('0', "", "2")).await, Code::OutdatedPush);

    it.change(promote_all()).await.unwrap();
    refused(it.push_with("production", &at_commit("A 1.0", '1', "main"), json!({})).await, Code::OutdatedPush);
    it.push_with("production", &at_commit("A 1.0", '1', "release"), json!({})).await.unwrap();
    it.push_with("staging", &at_commit("A 1.0", '1', "main"), json!({"allow_older": true})).await.unwrap();
}

#[tokio::test]
async fn a_push_that_changes_nothing_still_outdates_the_commits_before_it() {
    let it = Story::new().await;
    it.push_with("staging", &at_commit("A 1.0", '1', "main"), json!({})).await.unwrap();
    it.push_with("staging", &at_commit("A 1.0", '3', "main"), lineage('3', "21", "")).await.unwrap();
    it.push_with("staging", &at_commit("A 1.0", '1', "main"), json!({})).await.unwrap();
    refused(it.push_with("staging", &at_commit("A 2.0", '2', "main"), lineage('2', "1", "")).await, Code::OutdatedPush);
}

#[tokio::test]
async fn a_name_belongs_to_one_artifact() {
    let it = Story::new().await;
    let from = |text, origin: &str, by_folder: bool| {
        [source(text).with(json!({"origin": origin, "named_after_folder": by_folder}))]
    };
    it.push_with("staging", &from("conf 1.0", "/a/conf", true), json!({})).await.unwrap();
    refused(it.push_with("staging", &from("conf 2.0", "/b/conf", true), json!({})).await, Code::NameConflict);
    it.push_with("staging", &from("conf 2.0", "/b/conf", false), json!({})).await.unwrap();
    it.push_with("staging", &from("conf 3.0", "/b/conf", true), json!({})).await.unwrap();

    refused(it.push("staging", &["Conf 1.0"]).await, Code::NameConflict);
    let cookbook = [source("conf 4.0").file("metadata.rb", "")];
    assert!(
        refused(it.push_with("staging", &cookbook, json!({})).await, Code::NameConflict).contains("folder for life")
    );
    refused(it.push("staging", &["x 1.0", "X 2.0"]).await, Code::Invalid);
}

#[tokio::test]
async fn references_resolve_or_list_their_candidates() {
    let it = Story::new().await;
    it.push("production", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    it.push_with("staging", &[source("A 2.0").file("more", "")], json!({})).await.unwrap();
    let resolve = async |text: &str| {
        it.engine.resolve(&it.actor, &it.project, &text.parse()?).await.map(|it| it.push.version_number)
    };

    for (text, number) in
        [("A", 3), ("A@production", 1), ("A@1.0.0", 1), (&format!("A@{}", digest("A 2.0").short()), 2)]
    {
        assert_eq!(resolve(text).await.unwrap(), number, "{text}");
    }
    assert!(refused(resolve("A@2.0").await, Code::Ambiguous).contains(&digest("A 2.0").short()));
    assert!(refused(resolve("a").await, Code::NotFound).contains("Did you mean A?"));
    refused(resolve("A@_default").await, Code::NotFound);
}
