//! Forms that change people, grants and tokens.

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    access::{Grant, Role},
    people::UserEdit,
};

use super::{Done, Retry, act};

pub fn grant_from(role: Role, scope: &str) -> Result<Grant> {
    Ok(Grant::new(role, scope.parse()?))
}

pub fn scope_field(scope: &pinion_model::access::Scope) -> String {
    [&scope.project, &scope.environment].into_iter().flatten().map(|name| &**name).collect::<Vec<_>>().join("/")
}

#[server(prefix = "/actions", endpoint = "grant")]
pub async fn grant_role(user: Name, role: Role, scope: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        let grant = grant_from(role, &scope)?;
        engine.grant(&actor, &user, &grant).await.map(|_| Done::stay(format!("{user} is now {grant}.")))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "revoke")]
pub async fn revoke_role(user: Name, role: Role, scope: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        let grant = grant_from(role, &scope)?;
        engine.revoke(&actor, &user, &grant).await.map(|_| Done::stay(format!("{user} is no longer {grant}.")))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "set-disabled")]
pub async fn set_disabled(user: Name, disabled: bool) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.edit_user(&actor, &user, &UserEdit { disabled: Some(disabled), emails: None }).await?;
        Ok(Done::stay(format!(
            "{user} is {}.",
            if disabled { "disabled, and their tokens are revoked" } else { "enabled" }
        )))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "set-emails")]
pub async fn set_emails(user: Name, emails: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        let edit = UserEdit { disabled: None, emails: Some(emails.split([',', ' ']).map(String::from).collect()) };
        engine.edit_user(&actor, &user, &edit).await.map(|_| Done::stay(format!("Set the addresses of {user}.")))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "revoke-token")]
pub async fn revoke_token(id: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.revoke_token(&actor, &id).await.map(|token| Done::stay(format!("Revoked token {}.", token.id)))
    })
    .await
}
