//! The document and the header round every page.

use std::sync::Arc;

use axum::{
    http::header,
    response::{Html, IntoResponse, Response},
};
use hydration_context::SsrSharedContext;
use leptos::{
    nonce::{provide_nonce, use_nonce},
    prelude::*,
    server_fn::ServerFn,
};
use pinion_model::{
    Name, Time,
    access::{Right, Rights, Scope},
    version::Project,
};

use crate::{
    actions::SignOut,
    islands::Conveniences,
    pages::Page,
    parts::{Tone, badge},
    paths::{self, ProjectPaths},
    routes::Site,
    visitor::{Flash, Guest, Visitor},
};

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Ccircle cx='8' cy='8' r='6.5' fill='none' stroke='%232f4fd8' stroke-width='3' stroke-dasharray='2.9 2.2'/%3E\
    %3Ccircle cx='8' cy='8' r='4' fill='none' stroke='%232f4fd8' stroke-width='3'/%3E%3C/svg%3E";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Overview,
    Artifacts,
    Environments,
    Approvals,
    Audit,
    Settings,
    Elsewhere,
}

/// What any part of a page may want to know of the request.
pub struct Viewing {
    pub paths: ProjectPaths,
    pub now: Time,
    pub rights: Rights,
    pub url: String,
    pub recent_event: i64,
}

pub fn viewing() -> Arc<Viewing> {
    expect_context()
}

impl Viewing {
    /// For deciding what to offer. The engine decides what is allowed.
    pub fn may(&self, right: Right, environment: &Name) -> bool {
        self.rights.allow(right, &Scope::environment(&self.paths.0, environment))
    }
}

impl Visitor {
    /// `project` is `None` on a page that belongs to none.
    pub async fn page<V: IntoView + 'static>(
        &self,
        project: Option<&Name>,
        section: Section,
        title: &str,
        body: impl FnOnce() -> V,
    ) -> Page {
        let projects = self.engine.projects(&self.actor).await?;
        let current = self.current_project(project, &projects).await?;
        let waiting = match &current {
            Some(project) => {
                self.engine.inbox(&self.actor, project).await.map(|it| it.requests.len() + it.exceptions.len())?
            }
            None => 0,
        };
        let viewing = Viewing {
            paths: ProjectPaths(current.clone().unwrap_or_else(Name::default_project)),
            now: self.engine.now(),
            rights: self.actor.rights().clone(),
            url: self.url.clone(),
            recent_event: self.recent_event,
        };
        Ok(document(&self.site, title, || {
            provide_context(Arc::new(viewing));
            view! {
                <a class="skip" href="#main">
                    "Skip to the content"
                </a>
                <Header section projects current waiting user=self.actor.name().clone() />
                <main id="main">{self.flash.as_ref().map(notice)} {body().into_any()}</main>
                <Conveniences />
            }
            .into_any()
        }))
    }

    pub async fn current_project(
        &self,
        named: Option<&Name>,
        projects: &[Project],
    ) -> pinion_model::Result<Option<Name>> {
        let last = self.last_project().await?;
        let mut readable = projects.iter().map(|project| &project.name);
        let current = [named, last.as_ref()]
            .into_iter()
            .flatten()
            .find(|name| readable.clone().any(|it| it == *name))
            .or(readable.next());
        if let Some(current) = current.filter(|_| current != last.as_ref()) {
            self.remember_project(current).await?;
        }
        Ok(current.cloned())
    }
}

impl Guest {
    /// A page with one small panel and no header.
    pub async fn plain_page<V: IntoView + 'static>(
        &self,
        title: &str,
        body: impl FnOnce(Option<String>) -> V,
    ) -> Response {
        // It must also show that the database is down, and then there is no session to read.
        let flash = self.take_flash().await.unwrap_or_default();
        document(&self.site, title, || {
            view! {
                <main id="main" class="alone">
                    <a class="brand" href=paths::HOME>
                        "Pinion"
                    </a>
                    {flash.as_ref().map(notice)}
                    <div class="card padded">{body(flash.and_then(|flash| flash.typed)).into_any()}</div>
                </main>
            }
            .into_any()
        })
    }
}

fn notice(flash: &Flash) -> impl IntoView + use<> {
    let (class, role) = if flash.is_error { ("notice bad", "alert") } else { ("notice good", "status") };
    view! {
        <p class=class role=role>
            {flash.text.clone()}
        </p>
    }
}

/// Rendered in one go from data that is already loaded, so a page needs no script to appear and has its true status.
fn document(site: &Site, title: &str, body: impl FnOnce() -> AnyView) -> Response {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let (html, nonce) = owner.with(|| {
        provide_nonce();
        let options = LeptosOptions::builder().output_name("pinion").site_pkg_dir(site.assets).build();
        let page = view! {
            <!DOCTYPE html>
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{format!("{title} · Pinion")}</title>
                    <link rel="icon" href=ICON />
                    <link rel="stylesheet" href=format!("/{}/pinion.css", site.assets) />
                    {site.has_islands.then(|| view! { <HydrationScripts options islands=true /> })}
                </head>
                <body>{body()}</body>
            </html>
        };
        (page.to_html(), use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default())
    });
    owner.unset_with_forced_cleanup();
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(html)).into_response()
}

#[component]
fn Header(
    section: Section,
    projects: Vec<Project>,
    current: Option<Name>,
    waiting: usize,
    user: Name,
) -> impl IntoView {
    let viewing = viewing();
    let (paths, in_project) = (&viewing.paths, current.is_some());
    let links = [
        (Section::Overview, "Overview", paths.overview(), in_project),
        (Section::Artifacts, "Artifacts", paths.artifacts(), in_project),
        (Section::Environments, "Environments", paths.environments(), in_project),
        (Section::Approvals, "Approvals", paths.approvals(), in_project),
        (
            Section::Audit,
            "Audit",
            paths::audit(current.as_ref()),
            in_project && viewing.rights.allow_within(Right::Audit, &paths.0),
        ),
        (Section::Settings, "Settings", paths::ACCOUNT.into(), true),
    ];
    let links = links.into_iter().filter(|(.., shown)| *shown).map(|(it, label, href, _)| {
        let count = (it == Section::Approvals).then(|| {
            view! {
                <span id="waiting" data-live>
                    {(waiting > 0).then(|| badge(Tone::Info, waiting))}
                </span>
            }
        });
        view! {
            <a href=href aria-current=(it == section).then_some("page")>
                {label}
                {count}
            </a>
        }
    });
    let others = projects
        .into_iter()
        .map(|it| view! { <a href=ProjectPaths(it.name.clone()).overview()>{it.name.to_string()}</a> });
    view! {
        <header class="top">
            <a class="brand" href=paths::HOME>
                "Pinion"
            </a>
            {current
                .map(|current| {
                    view! {
                        <details class="menu" name="menu">
                            <summary class="button" aria-label=format!("Project {current}")>
                                {current.to_string()}
                            </summary>
                            <div>{others.collect_view()}</div>
                        </details>
                    }
                })}
            <nav aria-label="Main">{links.collect_view()}</nav>
            {in_project
                .then(|| {
                    view! {
                        <form class="search" role="search" aria-label="The project" action=paths.search()>
                            <input
                                type="search"
                                id="search"
                                name="q"
                                placeholder="Name, digest or commit"
                                aria-label="Search"
                                aria-keyshortcuts="/"
                            />
                            <kbd aria-hidden="true">"/"</kbd>
                        </form>
                    }
                })}
            <details class="menu end" name="menu">
                <summary aria-label=format!("Signed in as {user}")>{user.to_string()}</summary>
                <div>
                    <a href=paths::ACCOUNT>"Account"</a>
                    <form method="post" action=SignOut::url()>
                        <button>"Sign out"</button>
                    </form>
                </div>
            </details>
        </header>
    }
}
