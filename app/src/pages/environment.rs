//! One environment's pins.

use axum::extract::Path;
use leptos::prelude::*;
use pinion_model::{
    Name,
    access::Right,
    environment::{Environment, EnvironmentSummary, Pin},
};

use super::{Page, environments::trait_badges};
use crate::{
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Pins,
    History,
    Settings,
}

/// The top of each of an environment's pages.
pub fn heading(it: &EnvironmentSummary, tab: Tab) -> AnyView {
    let (viewing, name) = (viewing(), &it.name);
    let paths = &viewing.paths;
    let pages = [
        ("Pins", paths.environment(name), tab == Tab::Pins),
        ("History", paths.history(name), tab == Tab::History),
        ("Attributes and settings", paths.environment_settings(name), tab == Tab::Settings),
    ];
    let takes_promotions = viewing.may(Right::Release, name) && !it.settings.archived && !name.is_default_environment();
    view! {
        <div class="heading">
            <h1>{name.to_string()}</h1>
            <span>{trait_badges(&it.settings)}</span>
            <small>
                {format!("Revision {}", it.revision)} " · state " <code title=it.state.to_string()>{it.state.short()}</code>
                {it.settings.upstream.as_ref().map(|upstream| (" · after ", link(paths.environment(upstream), upstream)))}
            </small>
            <div class="tools">
                {tabs("Environment", pages)}
                {takes_promotions.then(|| view! { <a class="button primary" href=paths.promote(None, name)>"Promote to here"</a> })}
            </div>
        </div>
    }
    .into_any()
}

pub async fn page(visitor: Visitor, Path((project, name)): Path<(Name, Name)>) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let body = || {
        let rows = environment.pins.iter().map(|(artifact, pin)| row(&environment, artifact, pin));
        let violations = environment
            .violations()
            .into_iter()
            .map(|it| view! { <p class="notice warn">{format!("Conflict: {it}.")}</p> });
        view! {
            {heading(&environment.summary, Tab::Pins)}
            {violations.collect_view()}
            {table(&["Artifact", "Digest", "Last change", "Pinned in revision", ""], rows, "Nothing is pinned here. Promote or push to it.")}
        }
    };
    visitor.page(Some(&project), Section::Environments, &name, body).await
}

fn row(Environment { summary: it, .. }: &Environment, artifact: &Name, pin: &Pin) -> AnyView {
    let viewing = viewing();
    let action = (viewing.may(Right::Release, &it.name) && !it.settings.archived).then(|| {
        let (text, href) = match pin.inherited {
            true => ("Pin", viewing.paths.pin(artifact, pin.push.digest, &it.name)),
            false => ("Unpin", viewing.paths.unpin(artifact, &it.name)),
        };
        view! { <a class="button quiet" href=href aria-label=format!("{text} {artifact}")>{text}</a> }
    });
    view! {
        <tr>
            <th scope="row">{artifact_link(artifact)}</th>
            <td>{pushed_digest(artifact, &pin.push)} " " {pin.inherited.then(|| badge(Tone::Plain, "inherited"))} {byline(&pin.push)}</td>
            <td class="wide">{pin.push.subject.clone()}</td>
            <td>{link(viewing.paths.revision(&it.name, pin.revision), pin.revision)}</td>
            <td class="actions">{action}</td>
        </tr>
    }
    .into_any()
}
