//! Forms that start and end sessions.

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    people::{Login, PasswordChange},
};

use super::{Done, Retry, act, conclude};
use crate::{paths, visitor::Guest};

async fn enter(guest: &Guest, signed_in: Result<Name>, next: String) -> Result<Done> {
    guest.start_session(&signed_in?).await.map(|()| Done::go(next))
}

#[server(prefix = "/actions", endpoint = "sign-in")]
pub async fn sign_in(name: String, password: String, next: String) -> Result<(), ServerFnError> {
    let (guest, retry) = (expect_context::<Guest>(), Retry::keeping(&name));
    let signed_in = guest.engine.sign_in(&Login { name, password }).await;
    conclude(enter(&guest, signed_in, next).await, retry).await
}

#[server(prefix = "/actions", endpoint = "redeem-link")]
pub async fn redeem_link(secret: String, name: String, password: String) -> Result<(), ServerFnError> {
    let guest: Guest = expect_context();
    let signed_in = guest.engine.redeem_link(&secret, &name, &password).await;
    conclude(enter(&guest, signed_in, paths::HOME.into()).await, Retry::keeping(&name)).await
}

#[server(prefix = "/actions", endpoint = "sign-out")]
pub async fn sign_out() -> Result<(), ServerFnError> {
    let ended = expect_context::<Guest>().end_session().await;
    conclude(ended.map(|()| Done::go(paths::SIGN_IN.into())), Retry::default()).await
}

#[server(prefix = "/actions", endpoint = "change-password")]
pub async fn change_password(current: Option<String>, password: String) -> Result<(), ServerFnError> {
    let guest: Guest = expect_context();
    act(Retry::default(), |engine, actor| async move {
        engine.change_password(&actor, &PasswordChange { current, new: password }).await?;
        guest.start_session(actor.name()).await?;
        Ok(Done::stay("Your password is set, and your other sessions have ended.".into()))
    })
    .await
}
