//! Settings: one's own account, tokens, people and projects.

pub mod account;
pub mod people;
pub mod projects;
pub mod tokens;

use leptos::prelude::*;
use pinion_model::{
    Result,
    access::{Right, Role, Scope},
};

use super::Page;
use crate::{actions::scope_field, parts::*, paths, shell::Section, visitor::Visitor};

async fn settings_page<V: IntoView + 'static>(visitor: &Visitor, path: &str, body: impl FnOnce() -> V) -> Page {
    let administers = visitor.actor.rights().allow_anywhere(Right::Administer);
    let pages = [
        ("Account", paths::ACCOUNT),
        ("Tokens", paths::TOKENS),
        ("People", paths::PEOPLE),
        ("Projects", paths::PROJECTS),
    ];
    let title = pages.iter().find(|(_, it)| *it == path).map_or("Settings", |(title, _)| title);
    let pages = pages
        .into_iter()
        .filter(|(_, it)| *it != paths::PEOPLE || administers)
        .map(|(name, it)| (name, it.into(), it == path));
    let page = || {
        view! {
            <div class="heading">
                <h1>"Settings"</h1>
                {tabs("Settings", pages)}
            </div>
            {body().into_any()}
        }
    };
    visitor.page(None, Section::Settings, title, page).await
}

/// Answers a form with a secret that is stored nowhere, and so cannot wait in the session for a redirect.
async fn shown_once(visitor: &Visitor, back: &'static str, what: String, secret: String) -> Page {
    let body = || {
        view! {
            <div class="card padded stack">
                <h2>{what}</h2>
                <code class="secret" data-testid="secret">
                    {secret}
                </code>
                <p class="muted">"Copy it now. It is not stored, so it cannot be shown again."</p>
                <div>
                    <a class="button" href=back>
                        "Done"
                    </a>
                </div>
            </div>
        }
    };
    settings_page(visitor, back, body).await
}

/// Every scope on which the visitor has `right`, as the value and text of an option.
async fn scopes(visitor: &Visitor, right: Right) -> Result<Vec<(String, String)>> {
    let mut scopes = vec![Scope::SERVER];
    for project in visitor.engine.projects(&visitor.actor).await? {
        let environments = visitor.engine.environments(&visitor.actor, &project.name).await?;
        scopes.push(Scope::project(&project.name));
        scopes.extend(environments.iter().map(|it| Scope::environment(&project.name, &it.name)));
    }
    scopes.retain(|scope| visitor.actor.rights().allow(right, scope));
    Ok(scopes.iter().map(|scope| (scope_field(scope), scope.to_string())).collect())
}

fn grant_fields(scopes: &[(String, String)]) -> AnyView {
    let roles = Role::ALL.iter().map(|role| (role, format!("{role}: {}", role.description())));
    (select("Role", "role", options(roles, "")), select("On", "scope", options(scopes.iter().cloned(), ""))).into_any()
}
