//! A project's environments, and the form for a new one.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::{Right, Scope},
    environment::{EnvironmentSummary, Settings},
};

use super::{Page, environment_settings::settings_fields};
use crate::{
    actions::CreateEnvironment,
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(visitor: Visitor, Path(project): Path<Name>) -> Page {
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let form = || {
        view! {
            <form class="card padded stack" method="post" action=CreateEnvironment::url()>
                <h2>"New environment"</h2>
                {hidden("project", &project)}
                {name_field("Name", visitor.typed())}
                {settings_fields(&Settings::default(), environments.iter())}
                <button class="primary">"Create environment"</button>
            </form>
        }
    };
    let body = || {
        view! {
            <div class="heading">
                <h1>"Environments"</h1>
                <div class="tools">
                    <a class="button" href=viewing().paths.comparison(None)>
                        "Compare"
                    </a>
                </div>
            </div>
            {follow_changes(true)}
            <div class="split">
                <div id="environments" data-live>
                    {table(
                        &["Environment", "Upstream", "Settings", "Revision", "State"],
                        environments.iter().map(row),
                        "",
                    )}
                </div>
                {viewing().rights.allow(Right::Administer, &Scope::project(&project)).then(form)}
            </div>
        }
    };
    visitor.page(Some(&project), Section::Environments, "Environments", body).await
}

/// Its settings other than the upstream, where they are not the usual ones.
pub fn trait_badges(settings: &Settings) -> AnyView {
    let traits = Settings { upstream: None, ..settings.clone() }.traits();
    traits.into_iter().map(|words| badge(Tone::Plain, words)).collect_view().into_any()
}

fn row(it: &EnvironmentSummary) -> AnyView {
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=viewing().paths.environment(&it.name)>
                    {it.name.to_string()}
                </a>
                {it
                    .name
                    .is_default_environment()
                    .then(|| view! { <small>"Takes pushes that name no environment"</small> })}
            </th>
            <td>{it.settings.upstream.as_ref().map(Name::to_string)}</td>
            <td>{frozen_badge(&it.name, &it.settings.gates)}{trait_badges(&it.settings)}</td>
            <td>{it.revision}</td>
            <td>
                <code title=it.state.to_string()>{it.state.short()}</code>
            </td>
        </tr>
    }
    .into_any()
}
