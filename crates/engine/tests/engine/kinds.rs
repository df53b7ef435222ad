use crate::story::*;

const BAG: &str = "name: bag\nprefix: bag.\nsecret: true\nrecognize: [bag.json]
metadata: [{files: bag.json, reader: json}]\nschema: {properties: {v: {x-pinion: label}}}";

async fn add(it: &Story, text: &str) -> Result<()> {
    it.engine.add_kind(&it.actor, &from_json(json!({"text": text}))).await.map(drop)
}

fn bag(artifact: &str, content: &str) -> Source {
    Source { name: name(artifact), files: Vec::new(), extra: json!({}) }.file("bag.json", content)
}

#[tokio::test]
async fn a_kind_is_added_while_running_and_stored_versions_keep_what_was_read() {
    let it = Story::new().await;
    let other = it.replica().await;
    refused(add(&it.as_new("lead", "admin", None).await, BAG).await, Code::Forbidden);
    refused(add(&it, "name: Cookbook").await, Code::Exists);
    add(&it, BAG).await.unwrap();
    let keys = || [bag("bag.keys", r#"{"v": "1.0", "w": "2.0"}"#)];
    assert!(
        refused(other.push_with("staging", &[bag("keys", "{}")], json!({})).await, Code::Invalid).contains("bag.keys")
    );
    other.push_with("staging", &keys(), json!({})).await.unwrap();

    add(&it, &BAG.replace("{v:", "{w:")).await.unwrap();
    other.push_with("production", &keys(), json!({})).await.unwrap();
    other.push_with("staging", &[bag("bag.keys", r#"{"w": "3.0"}"#)], json!({})).await.unwrap();
    assert_eq!([it.pins("production").await, it.pins("staging").await], ["bag.keys 1.0", "bag.keys 3.0"]);
    assert!(refused(it.engine.remove_kind(&it.actor, &name("bag")).await, Code::Invalid).contains("default/bag.keys"));
    let events =
        it.engine.events(&it.actor, None, &from_json(json!({"action": "kind"})), &Paging::default()).await.unwrap();
    assert_eq!(
        Vec::from_iter(events.items.iter().map(|it| &it.summary)),
        ["Replaced the kind bag", "Added the kind bag"]
    );
}

#[tokio::test]
async fn secret_contents_are_for_managers_and_an_environments_own_machines() {
    let it = Story::new().await;
    add(&it, BAG).await.unwrap();
    let secret = r#"{"password": "hunter2"}"#;
    it.push_with("staging", &[bag("bag.keys", secret)], json!({})).await.unwrap();
    for (user, role, environment) in [("node", "viewer", Some("staging")), ("lead", "manager", None)] {
        it.as_new(user, role, environment).await.file("bag.keys", "bag.json").await.unwrap();
    }
    let ci = it.as_new("ci", "developer", None).await;
    let limited = it.engine.create_token(&it.actor, &from_json(json!({"limit": {"role": "viewer"}}))).await.unwrap();
    for who in [&ci, &it.as_person("audit", &["auditor"]).await, &it.with_token(&limited.token.unwrap()).await] {
        refused(who.file("bag.keys", "bag.json").await, Code::Forbidden);
        refused(
            who.engine.diff(&who.actor, &who.project, &from_json(json!({"to": "bag.keys"}))).await,
            Code::Forbidden,
        );
        refused(who.engine.download(&who.actor, &who.project, &"bag.keys".parse().unwrap()).await, Code::Forbidden);
    }
    refused(add(&it, &BAG.replace("true", "false")).await, Code::Invalid);
    let hashes = [FileHash::of(secret.as_bytes())];
    let wanted = json!({"versions": [{"artifact": "bag.keys", "digest": bag("bag.keys", secret).manifest().digest(), "hashes": hashes}]});
    refused(ci.engine.contents(&ci.actor, &ci.project, &from_json(wanted)).await, Code::Forbidden);
    // Naming its hash in an artifact of one's own obtains nothing.
    let copy = [source("copy 1.0").file("stolen", secret)];
    let mut send = ci.missing("_default", &copy).await.unwrap();
    send.retain(|hash| *hash != FileHash::of(secret.as_bytes()));
    refused(ci.send("_default", &copy, json!({}), &send).await, Code::MissingFiles);
}
