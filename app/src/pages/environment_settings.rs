//! One environment's attributes and settings.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::Right,
    environment::{DependencyPolicy, Environment, EnvironmentSummary, Settings},
};

use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{
    actions::{Archive, EditAttributes, EditSettings},
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(visitor: Visitor, Path((project, name)): Path<(Name, Name)>) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let others = visitor.engine.environments(&visitor.actor, &project).await?;
    let body = || {
        view! {
            {heading(&environment.summary, Tab::Settings)}
            <div class="split">
                {attributes(&environment, visitor.typed())} {settings(&environment.summary, &others)}
            </div>
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("Settings of {name}"), body).await
}

/// Which environment a form is for, and the revision that it shows.
pub fn identifying_fields(it: &EnvironmentSummary) -> Vec<AnyView> {
    vec![hidden("project", &viewing().paths.0), hidden("environment", &it.name), hidden("since", it.revision)]
}

fn attributes(Environment { summary: it, attributes, .. }: &Environment, typed: Option<String>) -> AnyView {
    let may_edit = viewing().may(Right::Release, &it.name) && !it.settings.archived;
    let text = typed.unwrap_or_else(|| serde_json::to_string_pretty(attributes).unwrap_or_default());
    view! {
        <form class="card padded stack" method="post" action=EditAttributes::url()>
            {identifying_fields(it)}
            <label class="field">
                <span>"Attributes"</span>
                <small>"A JSON object that belongs to this environment. Promotions leave it alone."</small>
                {text_area("attributes", text, 16)
                    .attr("class", "source")
                    .attr("spellcheck", "false")
                    .attr("readonly", !may_edit)}
            </label>
            {may_edit
                .then(|| {
                    view! {
                        {reason_field(it.settings.gates.needs_reason())}
                        <button class="primary">"Save attributes"</button>
                    }
                })}
        </form>
    }
    .into_any()
}

pub fn settings_fields<'a>(settings: &Settings, upstreams: impl Iterator<Item = &'a EnvironmentSummary>) -> AnyView {
    let mut names: Vec<&Name> = upstreams.filter(|it| !it.settings.archived).map(|it| &it.name).collect();
    // Its upstream may be one that this admin cannot see, and saving must not drop it.
    names.extend(settings.upstream.iter().filter(|upstream| !names.contains(upstream)).collect::<Vec<_>>());
    let upstreams = [("", "None")].into_iter().chain(names.into_iter().map(|name| (&**name, &**name)));
    let policies = [
        (DependencyPolicy::Enforce, "Enforce: refuse a conflict"),
        (DependencyPolicy::Warn, "Warn: allow and show a conflict"),
        (DependencyPolicy::Ignore, "Ignore"),
    ];
    view! {
        {select("Upstream", "settings[upstream]", options(upstreams, settings.upstream.as_deref().unwrap_or_default()))}
        {select("Dependencies", "settings[dependencies]", options(policies, settings.dependencies.as_str()))}
        {tick_box(
            "Follow",
            "Promotes from its upstream by itself, through its gates",
            "settings[follow]",
            settings.follow,
        )}
        {tick_box("Open", "Developers may push here", "settings[open]", settings.open)}
        {tick_box("Overlay", "Falls back to _default for what it does not pin", "settings[overlay]", settings.overlay)}
    }
    .into_any()
}

fn settings(it: &EnvironmentSummary, all: &[EnvironmentSummary]) -> AnyView {
    let may_edit = viewing().may(Right::Administer, &it.name) && !it.name.is_default_environment();
    let reason = || (may_edit && !it.settings.gates.is_empty()).then(|| reason_field(false));
    let (archive, consequence) = match it.settings.archived {
        true => ("Bring back", "It takes changes again."),
        false => (
            "Archive",
            "It takes no more changes and leaves the overview. Its history stays, and it can be brought back.",
        ),
    };
    view! {
        <div class="stack">
            <form class="card padded" method="post" action=EditSettings::url()>
                <fieldset class="stack" disabled=!may_edit>
                    {identifying_fields(it)}
                    {settings_fields(&it.settings, all.iter().filter(|other| other.name != it.name))}
                    {reason()}
                    {may_edit.then(|| view! { <button class="primary">"Save settings"</button> })}
                    <small>"Id " {code(&it.id)}</small>
                </fieldset>
            </form>
            {may_edit
                .then(|| {
                    view! {
                        <form class="card padded stack" method="post" action=Archive::url()>
                            {identifying_fields(it)}
                            {hidden("archived", !it.settings.archived)}
                            <small>{consequence}</small>
                            {reason()}
                            <button>{format!("{archive} {}", it.name)}</button>
                        </form>
                    }
                })}
        </div>
    }
    .into_any()
}
