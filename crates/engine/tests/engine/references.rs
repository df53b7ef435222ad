use crate::story::*;

async fn label(it: &Story, reference: &str) -> Result<String> {
    Ok(it.engine.resolve(&it.actor, &it.project, &reference.parse()?).await?.push.label.unwrap().to_string())
}

/// Staging has gone from `web 1.0` to `web 3.0`, each from a commit of its own.
async fn three() -> Story {
    let it = Story::new().await;
    for (version, commit, changed_in) in [
        ("web 1.0", "aaaaaaa1", "aaaaaaa1"),
        ("web 2.0", "bbbbbbb2", "ccccccc3"),
        ("web 3.0", "ddddddd4", "ddddddd4"),
        ("web 3.0", "eeeeeee5", "ddddddd4"),
    ] {
        it.push_with(
            "staging",
            &[source(version).with(json!({"scm": {"commit": commit, "changed_in": changed_in}}))],
            json!({}),
        )
        .await
        .unwrap();
    }
    it
}

#[tokio::test]
async fn each_form_finds_its_version() {
    let (it, two) = (three().await, digest("web 2.0"));
    for (meant, references) in [
        ("3.0", "web web@latest web@staging default/web@env:staging web@eeeeeee".to_owned()),
        ("2.0", format!("web@staging~1 web@v2 web@label:2.0.0 web@{two} {two} web@{0} {0}", &two.short()[..8])),
        (
            "2.0",
            format!(
                "web@bbbbbbb web@scm:ccccccc3 ccccccc https://pinion.example/projects/default/artifacts/web/versions/{two}"
            ),
        ),
        ("1.0", "web@staging~2".into()),
    ] {
        for reference in references.split(' ') {
            assert_eq!(label(&it, reference).await.unwrap(), meant, "{reference}");
        }
    }
    for nothing in ["web@staging~3", "web@production", "web@4", "web@label:1.1", "other@staging", "b3:00000000"] {
        refused(label(&it, nothing).await, Code::NotFound);
    }
    it.unpin("staging", "web").await.unwrap();
    assert_eq!(label(&it, "web@staging~1").await.unwrap(), "3.0");
}

#[tokio::test]
async fn what_fits_twice_is_refused_with_the_candidates() {
    let it = three().await;
    it.create("2.0", json!({})).await.unwrap();
    it.pin("2.0", "web@1.0").await.unwrap();
    let refusal = refused(label(&it, "web@2.0").await, Code::Ambiguous);
    assert!(refusal.contains("web@env:2.0") && refusal.contains("web@label:2.0"), "{refusal}");
    assert_eq!([label(&it, "web@env:2.0").await.unwrap(), label(&it, "web@label:2.0").await.unwrap()], ["1.0", "2.0"]);
    it.push_with("staging", &[source("web 1.0").file("a", "")], json!({})).await.unwrap();
    assert!(refused(label(&it, "web@1.0").await, Code::Ambiguous).contains(&digest("web 1.0").short()));
}

#[tokio::test]
async fn a_reference_reaches_only_what_its_reader_may() {
    let it = three().await;
    it.pin("production", "web@1.0").await.unwrap();
    let (lead, two) = (it.as_new("lead", "manager", Some("production")).await, digest("web 2.0").to_string());
    assert_eq!(label(&lead, "web@staging").await.unwrap(), "3.0");
    for hidden in ["web@staging~1", "web@2.0", "bbbbbbb", &two] {
        refused(label(&lead, hidden).await, Code::NotFound);
    }
    it.engine.create_project(&it.actor, &name("shop")).await.unwrap();
    let shop = Story { project: name("shop"), ..it.clone() };
    shop.push("_default", &["web 9.0"]).await.unwrap();
    assert_eq!(label(&it, "shop/web").await.unwrap(), "9.0");
    refused(label(&lead, "shop/web").await, Code::Forbidden);
    refused(it.pin("production", "shop/web").await, Code::Invalid);
}

#[tokio::test]
async fn a_floating_reference_is_exact_once_it_is_in_a_plan() {
    let it = three().await;
    let plan = it.plan(with(in_production("pin"), json!({"references": ["web@staging"]}))).await.unwrap();
    it.push("staging", &["web 4.0"]).await.unwrap();
    it.apply(&plan).await.unwrap();
    it.push("_default", &["web 5.0"]).await.unwrap();
    let [found] = &it.engine.outdated(&it.actor, &it.project, &name("production")).await.unwrap()[..] else { panic!() };
    assert_eq!(
        json!([found.pinned.label, found.upstream.as_ref().unwrap().label, found.latest.as_ref().unwrap().label]),
        json!(["3.0", "4.0", "5.0"])
    );
    assert!(it.engine.outdated(&it.actor, &it.project, &name("_default")).await.unwrap().is_empty());
    let found = it.engine.search(&it.actor, &it.project, "web@staging~1").await.unwrap();
    assert_eq!(found.reference.unwrap().push.digest, digest("web 3.0"));
}
