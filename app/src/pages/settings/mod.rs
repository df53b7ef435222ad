//! Settings: one's own account, tokens, people, projects, kinds and webhooks.

pub mod account;
pub mod chef_keys;
pub mod kinds;
pub mod people;
pub mod projects;
pub mod tokens;
pub mod webhooks;

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    access::{Right, Role, Scope},
};

use super::Page;
use crate::{
    actions::scope_field,
    parts::*,
    paths::{self, ProjectPaths},
    shell::{Section, viewing},
    visitor::Visitor,
};

/// One of the settings' pages. Webhooks belong to a project.
#[derive(Clone, Copy, PartialEq)]
enum Tab<'a> {
    Account,
    Tokens,
    ChefKeys,
    People,
    Projects,
    Kinds,
    Webhooks(&'a Name),
}

impl Tab<'_> {
    fn title_and_path(self) -> (&'static str, String) {
        match self {
            Self::Account => ("Account", paths::ACCOUNT.into()),
            Self::Tokens => ("Tokens", paths::TOKENS.into()),
            Self::People => ("People", paths::PEOPLE.into()),
            Self::Projects => ("Projects", paths::PROJECTS.into()),
            Self::ChefKeys => ("Chef keys", paths::CHEF_KEYS.into()),
            Self::Kinds => ("Kinds", paths::KINDS.into()),
            Self::Webhooks(project) => ("Webhooks", ProjectPaths(project.clone()).webhooks()),
        }
    }
}

async fn settings_page<V: IntoView + 'static>(visitor: &Visitor, tab: Tab<'_>, body: impl FnOnce() -> V) -> Page {
    let page = || {
        let viewing = viewing();
        let (rights, project) = (&viewing.rights, &viewing.paths.0);
        let people = rights.allow_anywhere(Right::Administer).then_some(Tab::People);
        let webhooks = rights.allow(Right::Administer, &Scope::project(project)).then_some(Tab::Webhooks(project));
        let pages = [
            Some(Tab::Account),
            Some(Tab::Tokens),
            Some(Tab::ChefKeys),
            people,
            Some(Tab::Projects),
            Some(Tab::Kinds),
            webhooks,
        ]
        .into_iter()
        .flatten();
        let pages = pages.map(|it| (it.title_and_path().0, it.title_and_path().1, it == tab));
        view! {
            <div class="heading">
                <h1>"Settings"</h1>
                {tabs("Settings", pages)}
            </div>
            {body().into_any()}
        }
    };
    let project = if let Tab::Webhooks(project) = tab { Some(project) } else { None };
    visitor.page(project, Section::Settings, tab.title_and_path().0, page).await
}

/// Answers a form with a secret, which must not wait in the session for a redirect.
async fn shown_once(visitor: &Visitor, back: Tab<'_>, what: String, secret: String) -> Page {
    let body = || {
        view! {
            <div class="card padded stack">
                <h2>{what}</h2>
                <code class="secret" data-testid="secret">
                    {secret}
                </code>
                <p class="muted">"Copy it now. It cannot be shown again."</p>
                <div>
                    <a class="button" href=back.title_and_path().1>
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
