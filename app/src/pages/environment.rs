//! One environment's pins.

use std::collections::HashMap;

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Name,
    access::Right,
    environment::{EnvironmentSummary, Pin},
    outdated::Outdated,
    page::Paging,
    reference::EnvironmentAt,
    time::Moment,
    version::Push,
};
use serde::Deserialize;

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
    Graph,
    Gates,
    Nodes,
    Delivery,
    Trends,
    Settings,
}

/// The top of each of an environment's pages.
pub fn heading(it: &EnvironmentSummary, tab: Tab) -> AnyView {
    let (viewing, name) = (viewing(), &it.name);
    let paths = &viewing.paths;
    let pages = [
        ("Pins", paths.environment(name), tab == Tab::Pins),
        ("History", paths.history(name), tab == Tab::History),
        ("Dependencies", paths.graph(name), tab == Tab::Graph),
        ("Gates", paths.gates(name), tab == Tab::Gates),
        ("Nodes", paths.nodes(name), tab == Tab::Nodes),
        ("Delivery", paths.delivery(name), tab == Tab::Delivery),
        ("Trends", paths.trends(name), tab == Tab::Trends),
        ("Attributes and settings", paths.environment_settings(name), tab == Tab::Settings),
    ];
    let takes_promotions = viewing.may(Right::Release, name) && !it.settings.archived && !name.is_default_environment();
    view! {
        <div id="environment" class="heading" data-live>
            <h1>{name.to_string()}</h1>
            <span>{frozen_badge(name, &it.settings.gates)}{trait_badges(&it.settings)}</span>
            <small>
                {format!("Revision {}", it.revision)} " · state "
                <code title=it.state.to_string()>{it.state.short()}</code>
                {it
                    .settings
                    .upstream
                    .as_ref()
                    .map(|upstream| (" · after ", link(paths.environment(upstream), upstream)))}
            </small>
            <div class="tools">
                {super::gates::stop_button(it)}
                <a class="button" href=crate::paths::with_query(&paths.comparison(None), [("from", name)])>
                    "Compare"
                </a>
                {takes_promotions
                    .then(|| {
                        view! {
                            <a
                                class="button"
                                class:primary=it.settings.upstream.is_some()
                                href=paths.promote(None, name)
                            >
                                "Promote to here"
                            </a>
                        }
                    })}
            </div>
        </div>
        <div class="heading">{tabs("Environment", pages)}</div>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct At {
    at: Option<Moment>,
}

pub async fn page(visitor: Visitor, Path((project, name)): Path<(Name, Name)>, Query(At { at }): Query<At>) -> Page {
    let (engine, actor) = (&visitor.engine, &visitor.actor);
    let now = engine.environment(actor, &project, &name.clone().into()).await?;
    let shown = if at.is_some() {
        engine.environment(actor, &project, &EnvironmentAt { name: name.clone(), at }).await?
    } else {
        now.clone()
    };
    let is_current = shown.summary.revision == now.summary.revision;
    let nodes = engine.nodes(actor, &project, &name, &Default::default(), &Paging::first(1)).await?.counts;
    let outdated = if is_current { engine.outdated(actor, &project, &name).await? } else { Vec::new() };
    let outdated: HashMap<_, _> = outdated.iter().map(|it| (&it.artifact, it)).collect();
    let body = || {
        let rows = shown
            .pins
            .iter()
            .map(|(artifact, pin)| row(&shown.summary, artifact, pin, outdated.get(artifact).copied(), is_current));
        let violations =
            shown.violations().into_iter().map(|it| view! { <p class="notice warn">{format!("Conflict: {it}.")}</p> });
        view! {
            {heading(&now.summary, Tab::Pins)}
            <div id="pins" data-live>
                {(!is_current).then(|| looking_back(&shown.summary))}
                {super::nodes::nodes_badge(&name, nodes).filter(|_| is_current).map(|badge| view! { <p>{badge}</p> })}
                {violations.collect_view()}
                {table(
                    &["Artifact", "Digest", "Last change", "Newer", "Pinned in revision", ""],
                    rows,
                    "Nothing is pinned here. Promote or push to it.",
                )}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &name, body).await
}

fn looking_back(then: &EnvironmentSummary) -> AnyView {
    let (viewing, name, revision) = (viewing(), &then.name, then.revision);
    view! {
        <div class="notice info heading">
            <strong>{format!("This is {name} as it was at revision {revision}.")}</strong>
            <div class="tools">
                <a class="button" href=viewing.paths.comparison(Some((&format!("{name}@{revision}"), name)))>
                    "Compare with now"
                </a>
                {viewing
                    .may(Right::Release, name)
                    .then(|| {
                        view! {
                            <a class="button" href=viewing.paths.restore(name, revision)>
                                "Restore this"
                            </a>
                        }
                    })}
            </div>
        </div>
    }
    .into_any()
}

/// Each links to the diff from the pin.
fn newer(environment: &EnvironmentSummary, it: &Outdated) -> AnyView {
    let upstream = it
        .upstream
        .as_ref()
        .zip(environment.settings.upstream.as_ref())
        .map(|(push, name)| (push, format!("in {name}")));
    let latest =
        it.latest.as_ref().filter(|latest| it.upstream.as_ref().is_none_or(|push| push.digest != latest.digest));
    let tag = |(push, text): (&Push, String)| {
        view! {
            <a class="badge info" href=viewing().paths.diff(&it.artifact, Some(it.pinned.digest), Some(push.digest))>
                {text}
            </a>
        }
    };
    upstream.into_iter().chain(latest.map(|push| (push, "latest push".into()))).map(tag).collect_view().into_any()
}

fn row(it: &EnvironmentSummary, artifact: &Name, pin: &Pin, outdated: Option<&Outdated>, is_current: bool) -> AnyView {
    let viewing = viewing();
    let action = (is_current && viewing.may(Right::Release, &it.name) && !it.settings.archived).then(|| {
        let (text, href) = match pin.inherited {
            true => ("Pin", viewing.paths.pin(artifact, pin.push.digest, &it.name)),
            false => ("Unpin", viewing.paths.unpin(artifact, &it.name)),
        };
        view! {
            <a class="button quiet" href=href aria-label=format!("{text} {artifact}")>
                {text}
            </a>
        }
    });
    view! {
        <tr>
            <th scope="row">{artifact_link(artifact)}</th>
            <td>
                {pushed_digest(artifact, &pin.push)} " " {pin.inherited.then(|| badge(Tone::Plain, "inherited"))}
                {byline(&pin.push)}
            </td>
            <td class="wide">{pin.push.subject.clone()}</td>
            <td>{outdated.map(|outdated| newer(it, outdated))}</td>
            <td>{link(viewing.paths.revision(&it.name, pin.revision), pin.revision)}</td>
            <td class="actions">{action}</td>
        </tr>
    }
    .into_any()
}
