//! The two pages that need no session: signing in, and following a secret link.

use axum::{
    extract::{Path, Query},
    response::{IntoResponse, Redirect},
};
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_engine::LinkPurpose;
use serde::Deserialize;

use super::Page;
use crate::{
    actions::{RedeemLink, SignIn},
    parts::{hidden, new_password_field},
    paths,
    visitor::Guest,
};

#[derive(Deserialize)]
pub struct Next {
    next: Option<String>,
}

fn user_field(name: Option<String>, is_fixed: bool) -> impl IntoView {
    view! {
        <label class="field">
            <span>"Name"</span>
            <input
                name="name"
                value=name
                required
                readonly=is_fixed
                autofocus=!is_fixed
                autocomplete="username"
                autocapitalize="none"
            />
        </label>
    }
}

pub async fn page(guest: Guest, Query(Next { next }): Query<Next>) -> Page {
    let form = |typed| {
        view! {
            <h1>"Sign in"</h1>
            {guest
                .site
                .provider
                .is_some()
                .then(|| {
                    view! {
                        <a
                            class="button"
                            href=paths::with_query(paths::TO_PROVIDER, next.iter().map(|next| ("next", next)))
                        >
                            "Sign in with single sign-on"
                        </a>
                    }
                })}
            <form class="stack" method="post" action=SignIn::url()>
                {hidden("next", next.unwrap_or_default())}
                {user_field(typed, false)}
                <label class="field">
                    <span>"Password"</span>
                    <input type="password" name="password" required autocomplete="current-password" />
                </label>
                <button class="primary">"Sign in"</button>
            </form>
            <small>"No account yet? An admin can send you a link. A new server prints one for its first admin."</small>
        }
    };
    Ok(guest.plain_page("Sign in", form).await)
}

pub async fn welcome_page(guest: Guest, Path(secret): Path<String>) -> Page {
    let (title, name) = match guest.engine.link_purpose(&secret).await? {
        LinkPurpose::Setup => ("Create the first admin", None),
        LinkPurpose::Invitation(name) => ("Choose your password", Some(name.to_string())),
        LinkPurpose::Demo(name) => {
            guest.start_session(&name).await?;
            return Ok(Redirect::to(paths::HOME).into_response());
        }
    };
    let form = |typed| {
        view! {
            <h1>{title}</h1>
            <form class="stack" method="post" action=RedeemLink::url()>
                {hidden("secret", secret)}
                {user_field(name.clone().or(typed), name.is_some())}
                {new_password_field()}
                <button class="primary">"Save and sign in"</button>
            </form>
        }
    };
    Ok(guest.plain_page(title, form).await)
}
