//! One's own roles and password.

use leptos::{prelude::*, server_fn::ServerFn};

use super::{Tab, settings_page};
use crate::{actions::ChangePassword, pages::Page, parts::*, paths, visitor::Visitor};

pub async fn page(visitor: Visitor) -> Page {
    let body = || {
        let rows = visitor.actor.rights().grants.iter().map(|grant| {
            view! {
                <tr>
                    <th scope="row">{grant.role.as_str()}</th>
                    <td>{grant.scope().to_string()}</td>
                    <td>{grant.role.description()}</td>
                </tr>
            }
        });
        view! {
            <div class="split">
                {table(&["Your role", "On", "Which"], rows, "You have no role yet. Ask an admin for one.")}
                <div class="stack">
                    <form class="card padded stack" method="post" action=ChangePassword::url()>
                        <h2>{format!("Password of {}", visitor.actor.name())}</h2>
                        <label class="field">
                            <span>"Current password"</span>
                            <input type="password" name="current" autocomplete="current-password" />
                            <small>"Leave it empty if you have none yet"</small>
                        </label>
                        {new_password_field()}
                        <button class="primary">"Set password"</button>
                    </form>
                    {visitor
                        .site
                        .provider
                        .is_some()
                        .then(|| {
                            view! {
                                <div class="card padded stack">
                                    <h2>"Single sign-on"</h2>
                                    <small>
                                        "Sign in at the identity provider, and that identity leads to this account from then on."
                                    </small>
                                    <a class="button" href=paths::with_query(paths::TO_PROVIDER, [("link", true)])>
                                        "Link this account"
                                    </a>
                                </div>
                            }
                        })}
                </div>
            </div>
        }
    };
    settings_page(&visitor, Tab::Account, body).await
}
