//! API tokens.

use axum_extra::extract::Form;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::{Right, Role, Scope},
    people::{NewToken, Token},
};
use serde::Deserialize;

use super::{Tab, scopes, settings_page, shown_once};
use crate::{
    actions::{RevokeToken, grant_from},
    pages::Page,
    parts::*,
    paths,
    visitor::Visitor,
};

pub async fn page(visitor: Visitor) -> Page {
    let (tokens, mut scopes) = (visitor.engine.tokens(&visitor.actor).await?, scopes(&visitor, Right::Read).await?);
    scopes.retain(|(value, _)| !value.is_empty());
    let mut owners = vec![(String::new(), format!("Me ({})", visitor.actor.name()))];
    if visitor.actor.rights().allow(Right::Administer, &Scope::SERVER) {
        let services = visitor.engine.users(&visitor.actor).await?.into_iter().filter(|it| it.service && !it.disabled);
        owners.extend(services.map(|it| (it.name.to_string(), format!("Service account {}", it.name))));
    }
    let roles = Role::ALL
        .iter()
        .filter(|role| **role != Role::Admin)
        .map(|role| (role.as_str(), format!("Only what the role {role} may")));
    let body = || {
        view! {
            <div class="split">
                {table(
                    &["Token", "Owner", "Limit", "Created", "Expires", ""],
                    tokens.iter().map(row),
                    "There are no tokens yet.",
                )} <form class="card padded stack" method="post" action=paths::TOKENS>
                    <h2>"New token"</h2>
                    <label class="field">
                        <span>"What it is for"</span>
                        <input name="description" maxlength="200" />
                    </label>
                    {select("Acts as", "service", options(owners, ""))}
                    {select(
                        "May do",
                        "role",
                        options([("", "All that its owner may".into())].into_iter().chain(roles), ""),
                    )}
                    {select(
                        "Works on",
                        "scope",
                        options([(String::new(), "Everything".into())].into_iter().chain(scopes), ""),
                    )}
                    {select(
                        "Expires",
                        "days",
                        options([("7", "In a week"), ("90", "In 90 days"), ("365", "In a year"), ("", "Never")], "90"),
                    )}
                    <button class="primary">"Create token"</button>
                </form>
            </div>
        }
    };
    settings_page(&visitor, Tab::Tokens, body).await
}

fn row(token: &Token) -> AnyView {
    view! {
        <tr>
            <th scope="row">{token.description.clone()}<small>{code(&token.id)}</small></th>
            <td>{token.owner.to_string()}</td>
            <td>{token.limit.as_ref().map_or("none".into(), ToString::to_string)}</td>
            <td>{when(token.created_at)}</td>
            <td>{token.expires_at.map_or("never".into_any(), when)}</td>
            <td class="actions">
                {action_button(
                    RevokeToken::url(),
                    vec![hidden("id", &token.id)],
                    "Revoke",
                    format!("Revoke token {}", token.id),
                )}
            </td>
        </tr>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Fields {
    description: Option<String>,
    service: Option<Name>,
    role: Option<Role>,
    scope: String,
    days: Option<u32>,
}

pub async fn create(visitor: Visitor, Form(Fields { description, service, role, scope, days }): Form<Fields>) -> Page {
    // The role admin takes nothing away, so with it a limit narrows only where the token works.
    let limit =
        (role.is_some() || !scope.is_empty()).then(|| grant_from(role.unwrap_or(Role::Admin), &scope)).transpose()?;
    let issued = visitor
        .engine
        .create_token(&visitor.actor, &NewToken { service, description, limit, expires_in_days: days })
        .await?;
    shown_once(
        &visitor,
        Tab::Tokens,
        format!("The new token of {}", issued.details.owner),
        issued.token.unwrap_or_default(),
    )
    .await
}
