use crate::story::*;

#[tokio::test]
async fn a_developer_pushes_only_to_default_and_open_environments() {
    let it = Story::new().await;
    it.create("dev", json!({"open": true})).await.unwrap();
    let dev = it.as_new("dev", "developer", None).await;
    dev.push("_default", &["A 1.0"]).await.unwrap();
    dev.push("dev", &["A 1.0"]).await.unwrap();
    refused(dev.send("staging", &[source("A 1.0")], json!({}), &[]).await, Code::Forbidden);
    refused(dev.pin("dev", "A").await, Code::Forbidden);
}

#[tokio::test]
async fn a_grant_on_an_environment_reads_only_what_it_has_pinned() {
    let it = Story::new().await;
    it.push("production", &["A 1.0"]).await.unwrap();
    it.push("production", &["A 2.0"]).await.unwrap();
    it.push("staging", &["A 3.0", "B 1.0"]).await.unwrap();
    let node = it.as_new("node", "viewer", Some("production")).await;

    assert!(node.file("A@1.0", "pinion.toml").await.is_ok());
    for hidden in ["A@3.0", "A@staging", "B", &format!("A@{}", digest("A 3.0"))] {
        refused(node.file(hidden, "pinion.toml").await, Code::NotFound);
    }
    refused(node.environment("staging").await, Code::Forbidden);
    refused(
        node.engine.diff(&node.actor, &node.project, &from_json(json!({"from": "A@2.0", "to": "A@3.0"}))).await,
        Code::NotFound,
    );
    let found = async |text: &str| {
        node.engine.search(&node.actor, &node.project, &digest(text).short()).await.unwrap().versions.len()
    };
    assert_eq!((found("A 2.0").await, found("A 3.0").await), (1, 0));
    let listed = node.engine.artifacts(&node.actor, &node.project, "", &Paging::default()).await.unwrap().items;
    assert_eq!(listed.iter().map(|it| it.latest.digest).collect::<Vec<_>>(), [digest("A 2.0")]);
    assert_eq!(
        node.engine
            .artifact(&node.actor, &node.project, &name("A"), "", &Paging::default())
            .await
            .unwrap()
            .versions
            .len(),
        2
    );
    let matrix = node.engine.matrix(&node.actor, &node.project, &Default::default(), &Paging::default()).await.unwrap();
    assert_eq!((matrix.columns.len(), matrix.total), (1, 1));
}

#[tokio::test]
async fn a_manager_of_an_environment_also_reads_what_its_upstream_offers_now() {
    let it = Story::new().await;
    let release = it.as_new("release", "manager", Some("production")).await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    let withdrawn = release.plan(promote_all()).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();

    refused(release.file("A@1.0", "pinion.toml").await, Code::NotFound);
    refused(release.apply(&withdrawn).await, Code::Forbidden);
    refused(release.plan(json!({"from": "staging@1", "to": "production", "mode": "all"})).await, Code::Forbidden);
    refused(release.push("staging", &["A 3.0"]).await, Code::Forbidden);

    let offered = release.plan(promote_all()).await.unwrap();
    it.push("staging", &["B 1.0"]).await.unwrap();
    release.apply(&offered).await.unwrap();
    assert_eq!(release.pins("production").await, "A 2.0");
}

#[tokio::test]
async fn naming_a_hash_reveals_and_obtains_nothing() {
    let it = Story::new().await;
    it.create("dev", json!({"open": true})).await.unwrap();
    it.push_with("production", &[source("A 1.0").file("secret", "hunter2")], json!({})).await.unwrap();
    let elsewhere =
        Story { project: it.engine.create_project(&it.actor, &name("other")).await.unwrap().name, ..it.clone() };
    elsewhere.create("dev", json!({"open": true})).await.unwrap();

    for stranger in [it.as_new("dev", "developer", Some("dev")).await, elsewhere.as_new("other", "admin", None).await] {
        for guess in [source("B 1.0").file("mine", "hunter2"), source("A 1.0").file("secret", "hunter2")] {
            let guess = [guess];
            let mut missing = stranger.missing("dev", &guess).await.unwrap();
            assert!(missing.contains(&FileHash::of(b"hunter2")));
            missing.retain(|hash| *hash != FileHash::of(b"hunter2"));
            refused(stranger.send("dev", &guess, json!({}), &missing).await, Code::MissingFiles);
        }
    }
}

#[tokio::test]
async fn an_admin_of_an_environment_cannot_widen_what_it_sees() {
    let it = Story::new().await;
    let owner = it.as_new("owner", "admin", Some("staging")).await;
    owner.edit("staging", json!({"open": true})).await.unwrap();
    refused(owner.edit("staging", json!({"overlay": true})).await, Code::Forbidden);
    refused(owner.edit("staging", json!({"upstream": "_default"})).await, Code::Forbidden);
    refused(owner.create("mine", json!({})).await, Code::Forbidden);
    let wider = from_json(json!({"role": "viewer", "project": "default"}));
    refused(owner.engine.grant(&owner.actor, &name("owner"), &wider).await, Code::Forbidden);
}

#[tokio::test]
async fn a_push_to_default_does_not_show_overlays_that_its_author_cannot_read() {
    let it = Story::new().await;
    it.create("lab", json!({"overlay": true})).await.unwrap();
    let change = it.as_new("dev", "developer", Some("_default")).await.push("_default", &["A 1.0: B"]).await.unwrap();
    assert!(!json!(change).to_string().contains("\"lab\""));
    assert_eq!(it.pins("lab").await, "A 1.0 (inherited)");
}

#[tokio::test]
async fn the_audit_log_is_for_auditors_within_their_scope() {
    let it = Story::new().await;
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(promote_all()).await.unwrap();
    let manager = it.as_new("release", "manager", None).await;
    refused(
        it.engine.events(&manager.actor, Some(&it.project), &Default::default(), &Paging::default()).await,
        Code::Forbidden,
    );

    let auditor = it.as_new("audit", "auditor", Some("production")).await;
    assert_eq!(
        auditor.events().await,
        [
            "admin: Created production",
            "admin: Promoted A from staging to production",
            "admin: Made audit auditor on environment production of default"
        ]
    );
    refused(it.engine.event(&auditor.actor, Some(&it.project), 1).await, Code::NotFound);
    refused(it.engine.event(&auditor.actor, None, 1).await, Code::Forbidden);
}

#[tokio::test]
async fn a_push_of_the_same_content_elsewhere_stays_hidden() {
    let it = Story::new().await;
    it.push("production", &["A 1.0"]).await.unwrap();
    let embargoed = [source("A 1.0").with(json!({"scm": {"commit": "abcdef1", "subject": "embargo"}}))];
    it.push_with("_default", &embargoed, json!({})).await.unwrap();

    let Story { engine, actor, project, .. } = it.as_new("node", "viewer", Some("production")).await;
    let seen = json!([
        json!(engine.version(&actor, &project, &"A".parse().unwrap()).await.unwrap()),
        json!(engine.artifacts(&actor, &project, "", &Paging::default()).await.unwrap()),
        json!(engine.search(&actor, &project, "embargo").await.unwrap()),
    ]);
    assert!(!seen.to_string().contains("embargo"), "{seen}");
}
