//! One's own roles and password.

use leptos::{prelude::*, server_fn::ServerFn};

use super::settings_page;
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
            </div>
        }
    };
    settings_page(&visitor, paths::ACCOUNT, body).await
}
