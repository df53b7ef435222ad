//! People, service accounts and their roles.

use axum_extra::extract::Form;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::{Grant, Right, Role, Scope},
    people::{Invited, NewUser, User},
};
use serde::Deserialize;

use super::{Tab, grant_fields, scopes, settings_page, shown_once};
use crate::{
    actions::{GrantRole, RevokeRole, SetDisabled, SetEmails, grant_from, scope_field},
    pages::Page,
    parts::*,
    paths,
    shell::viewing,
    visitor::{Flash, Visitor},
};

pub async fn page(visitor: Visitor) -> Page {
    let (users, scopes) = (visitor.engine.users(&visitor.actor).await?, scopes(&visitor, Right::Administer).await?);
    let is_server_admin = visitor.actor.rights().allow(Right::Administer, &Scope::SERVER);
    let body = || {
        view! {
            <div class="split">
                {table(
                    &["Name", "Roles", ""],
                    users.iter().map(|user| row(user, is_server_admin && user.name != *visitor.actor.name())),
                    "",
                )}
                <div class="stack">
                    {is_server_admin
                        .then(|| {
                            view! {
                                <form
                                    class="card padded stack"
                                    method="post"
                                    action=paths::PEOPLE
                                    aria-label="Add an account"
                                >
                                    <h2>"Add an account"</h2>
                                    {name_field("Name", visitor.typed())}
                                    {grant_fields(&scopes)}
                                    {tick_box(
                                        "Service account",
                                        "For a script or a machine: it has tokens, and no password",
                                        "service",
                                        false,
                                    )}
                                    <button class="primary">"Add account"</button>
                                </form>
                            }
                        })}
                    <form class="card padded stack" method="post" action=GrantRole::url() aria-label="Grant a role">
                        <h2>"Grant a role"</h2>
                        {select("To", "user", options(users.iter().map(|it| (&it.name, &it.name)), ""))}
                        {grant_fields(&scopes)}
                        <button>"Grant role"</button>
                    </form>
                </div>
            </div>
        }
    };
    settings_page(&visitor, Tab::People, body).await
}

fn row(user: &User, may_manage: bool) -> AnyView {
    let name = &user.name;
    let grant = |grant: &Grant| {
        let fields =
            vec![hidden("user", name), hidden("role", grant.role), hidden("scope", scope_field(&grant.scope()))];
        let revoke = (viewing().rights.allow(Right::Administer, &grant.scope()))
            .then(|| action_button(RevokeRole::url(), fields, "Revoke", format!("Revoke {grant} from {name}")));
        view! { <div class="inline">{grant.to_string()}{revoke}</div> }
    };
    let toggle = if user.disabled { "Enable" } else { "Disable" };
    let emails = (viewing().rights.allow(Right::Administer, &Scope::SERVER) && !user.service).then(|| {
        let field = text_field(
            "Addresses that they commit under",
            "emails",
            user.emails.join(", "),
            "So that they cannot approve their own commits",
        );
        form_menu(
            "Addresses",
            SetEmails::url(),
            view! {
                {hidden("user", name)}
                {field}
                <button class="primary">"Save addresses"</button>
            },
        )
    });
    let actions = may_manage.then(|| {
        let invite = || {
            action_button(
                paths::INVITATIONS,
                vec![hidden("user", name)],
                "Password link",
                format!("Password link for {name}"),
            )
        };
        let fields = vec![hidden("user", name), hidden("disabled", !user.disabled)];
        (
            (!user.service && !user.disabled).then(invite),
            action_button(SetDisabled::url(), fields, toggle, format!("{toggle} {name}")),
        )
    });
    view! {
        <tr>
            <th scope="row">
                <strong>{name.to_string()}</strong>
                <small>{user.standing()}</small>
                {user.emails.iter().map(note).collect_view()}
            </th>
            <td class="wide">{user.grants.iter().map(grant).collect_view()}</td>
            <td class="actions">
                <div class="inline">{emails}{actions}</div>
            </td>
        </tr>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct NewAccount {
    name: String,
    role: Role,
    scope: String,
    #[serde(default)]
    service: bool,
}

pub async fn add(visitor: Visitor, Form(NewAccount { name, role, scope, service }): Form<NewAccount>) -> Page {
    let new = NewUser { name: name.trim().parse()?, service, grant: Some(grant_from(role, &scope)?), password: None };
    show_invitation(visitor.engine.add_user(&visitor.actor, &new).await?, visitor).await
}

#[derive(Deserialize)]
pub struct Invitee {
    user: Name,
}

pub async fn invite(visitor: Visitor, Form(Invitee { user }): Form<Invitee>) -> Page {
    show_invitation(visitor.engine.invite(&visitor.actor, &user).await?, visitor).await
}

async fn show_invitation(Invited { user, invitation }: Invited, mut visitor: Visitor) -> Page {
    let Some(path) = invitation else {
        visitor.flash =
            Some(Flash { text: format!("Added {}. Make it a token under Tokens.", user.name), ..Flash::default() });
        return page(visitor).await;
    };
    let what = format!("Send {} this link to choose a password. It works once, for a week.", user.name);
    shown_once(&visitor, Tab::People, what, format!("{}{path}", visitor.origin)).await
}
