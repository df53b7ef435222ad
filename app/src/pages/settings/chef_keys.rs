//! The keys that knife and chef-client sign with.

use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    access::{Right, Scope},
    chef::ChefKey,
};

use super::{Tab, scopes, settings_page};
use crate::{
    actions::{AddChefKey, RemoveChefKey},
    pages::Page,
    parts::*,
    visitor::Visitor,
};

pub async fn page(visitor: Visitor) -> Page {
    let (keys, mut homes) =
        (visitor.engine.chef_keys(&visitor.actor).await?, scopes(&visitor, Right::Administer).await?);
    homes.retain(|(value, _)| value.contains('/') && visitor.actor.rights().allow(Right::Administer, &Scope::SERVER));
    let homes = homes.into_iter().map(|(value, text)| (value, format!("Make it a node of {text}")));
    let body = || {
        view! {
            <div class="split">
                {table(
                    &["Account", "Key", "Registered", ""],
                    keys.iter().map(row),
                    "No keys yet. knife and chef-client need one to sign in.",
                )} <form class="card padded stack" method="post" action=AddChefKey::url()>
                    <h2>"Register a key"</h2>
                    {name_field(
                        "Account, as Chef's node_name",
                        visitor.typed().or(Some(visitor.actor.name().to_string())),
                    )}
                    <label class="field">
                        <span>"Public key"</span>
                        {text_area("key", String::new(), 9)}
                        <small>"What " {code("openssl rsa -in KEY.pem -pubout")} " prints"</small>
                    </label>
                    {select(
                        "If there is no such account",
                        "scope",
                        options([(String::new(), "Refuse".into())].into_iter().chain(homes), ""),
                    )}
                    <button class="primary">"Register key"</button>
                </form>
            </div>
        }
    };
    settings_page(&visitor, Tab::ChefKeys, body).await
}

fn row(it: &ChefKey) -> AnyView {
    let remove = action_button(
        RemoveChefKey::url(),
        vec![hidden("name", &it.owner), hidden("id", &it.id)],
        "Remove",
        format!("Remove the key {}", it.id),
    );
    view! {
        <tr>
            <th scope="row">{it.owner.to_string()}</th>
            <td>{code(&it.id)}</td>
            <td>{when(it.created_at)}</td>
            <td class="actions">{remove}</td>
        </tr>
    }
    .into_any()
}
