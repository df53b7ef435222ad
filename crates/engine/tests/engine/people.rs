use pinion_model::time::SECOND;

use crate::story::*;

const PASSWORD: &str = "correct horse battery";

async fn sign_in(it: &Story, user: &str, password: &str) -> Result<Name> {
    it.engine.sign_in(&from_json(json!({"name": user, "password": password}))).await
}

async fn token(it: &Story, request: Value) -> Result<String> {
    it.engine.create_token(&it.actor, &from_json(request)).await.map(|issued| issued.token.unwrap())
}

#[tokio::test]
async fn an_invitation_works_once() {
    let it = Story::new().await;
    let invited = it.engine.add_user(&it.actor, &from_json(json!({"name": "release"}))).await.unwrap();
    let secret = invited.invitation.unwrap().rsplit('/').next().unwrap().to_owned();
    refused(it.engine.redeem_link(&secret, "", "short").await, Code::Invalid);
    assert_eq!(it.engine.redeem_link(&secret, "admin", PASSWORD).await.unwrap(), name("release"));
    refused(it.engine.redeem_link(&secret, "", "another password").await, Code::NotFound);
    assert_eq!(sign_in(&it, " Release ", PASSWORD).await.unwrap(), name("release"));
}

#[tokio::test]
async fn guessing_is_throttled_alike_for_known_and_unknown_names() {
    let it = Story::new().await;
    it.engine.add_user(&it.actor, &from_json(json!({"name": "release", "password": PASSWORD}))).await.unwrap();
    for user in ["release", "nobody"] {
        let guesses = futures_util::future::join_all((0..8).map(|_| sign_in(&it, user, "a wrong guess"))).await;
        let throttled = guesses.iter().filter(|guess| guess.as_ref().unwrap_err().code == Code::Throttled).count();
        assert_eq!(throttled, 3, "{user}");
    }
    refused(sign_in(&it, "RELEASE", PASSWORD).await, Code::Throttled);
    it.wait(6 * SECOND);
    sign_in(&it, "release", PASSWORD).await.unwrap();
}

#[tokio::test]
async fn a_token_is_narrowed_expires_and_cannot_mint_a_wider_one() {
    let it = Story::new().await;
    let viewer = it.with_token(&token(&it, json!({"limit": {"role": "viewer"}})).await.unwrap()).await;
    assert!(refused(viewer.push("staging", &["A 1.0"]).await, Code::Forbidden).contains("limited to viewer"));
    refused(token(&viewer, json!({})).await, Code::Forbidden);
    refused(it.engine.change_password(&viewer.actor, &from_json(json!({"new": PASSWORD}))).await, Code::Forbidden);

    let brief = it.with_token(&token(&it, json!({"expires_in_days": 1})).await.unwrap()).await;
    let child = token(&brief, json!({})).await.unwrap();
    it.wait(DAY);
    refused(it.engine.actor_of_token(&child).await, Code::Unauthenticated);
    refused(brief.create("qa", json!({})).await, Code::Unauthenticated);
}

#[tokio::test]
async fn admins_make_tokens_only_for_service_accounts() {
    let it = Story::new().await;
    it.engine.add_user(&it.actor, &from_json(json!({"name": "release"}))).await.unwrap();
    refused(token(&it, json!({"service": "release"})).await, Code::Forbidden);
}

#[tokio::test]
async fn disabling_ends_tokens_and_sessions_for_good() {
    let it = Story::new().await;
    it.as_new("ci", "viewer", None).await;
    let secret = token(&it, json!({"service": "ci"})).await.unwrap();
    it.engine.create_session("id", Some("ci"), "{}", it.engine.now().plus(DAY)).await.unwrap();
    for disabled in [true, false] {
        it.engine.edit_user(&it.actor, &name("ci"), &from_json(json!({"disabled": disabled}))).await.unwrap();
        refused(it.engine.actor_of_token(&secret).await, Code::Unauthenticated);
        assert!(it.engine.session("id").await.unwrap().is_none());
    }
}

#[tokio::test]
async fn the_last_admin_stays() {
    let it = Story::new().await;
    refused(it.engine.revoke(&it.actor, &name("admin"), &from_json(json!({"role": "admin"}))).await, Code::Invalid);
    refused(it.engine.edit_user(&it.actor, &name("admin"), &from_json(json!({"disabled": true}))).await, Code::Invalid);
    refused(it.engine.create_first_admin(&name("second"), None).await, Code::Exists);
    assert!(it.engine.setup_link().await.unwrap().is_none());
}

#[tokio::test]
async fn no_secret_is_stored() {
    let it = Story::new().await;
    let keyed = Story { actor: it.actor.clone().with_idempotency_key("key").unwrap(), ..it.clone() };
    let secret = token(&keyed, json!({})).await.unwrap();
    assert!(keyed.engine.create_token(&keyed.actor, &Default::default()).await.unwrap().token.is_none());

    let stored = "SELECT hash FROM tokens UNION ALL SELECT answer FROM answers UNION ALL SELECT body FROM events";
    let stored: Vec<String> = sqlx::query_scalar(stored).fetch_all(&mut it.raw_database().await).await.unwrap();
    assert!(stored.len() > 5 && !stored.concat().contains(&secret["pinion_".len()..]));
}
