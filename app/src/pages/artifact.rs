//! An artifact's versions, newest first.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{
    Name,
    access::Right,
    dependency::Dependency,
    environment::EnvironmentSummary,
    page::Paging,
    version::{Artifact, Version},
};

use super::{Page, Search};
use crate::{
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(search): Query<Search>,
    Query(paging): Query<Paging>,
) -> Page {
    let Artifact { kind, needs, needed_by, versions, next, .. } =
        visitor.engine.artifact(&visitor.actor, &project, &name, &search.q, &paging).await?;
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let body = || {
        let rows = versions.iter().map(|version| row(&name, version, &environments));
        view! {
            <div class="heading">
                <h1>{name.to_string()}</h1>
                {badge(Tone::Plain, kind)}
                <small class="relations">
                    "needs " {dependency_links(&needs)} " · needed by " {with_commas(needed_by.iter().map(artifact_link))}
                </small>
                <Filters>{search_field("Filter by creator, commit or text".into(), search.q)}</Filters>
            </div>
            <div id="versions" data-live>
                {table(&["Digest", "Label", "Pinned in", "Commit", "Creator", "Pushed ↓", ""], rows, "No version fits the filter.")}
                {pager(next)}
            </div>
        }
    };
    visitor.page(Some(&project), Section::Artifacts, &name, body).await
}

pub fn dependency_links(dependencies: &[Dependency]) -> AnyView {
    with_commas(dependencies.iter().map(|it| match it.external {
        true => format!("{it} (external)").into_any(),
        false => {
            (artifact_link(&it.name), it.constraint.as_ref().map(|constraint| format!(" {constraint}"))).into_any()
        }
    }))
}

pub fn pinned_in(version: &Version) -> AnyView {
    let tag = |environment: &Name| {
        let inherited = if version.inherited_in.contains(environment) { " (inherited)" } else { "" };
        view! { <a class="badge info" href=viewing().paths.environment(environment)>{format!("{environment}{inherited}")}</a> }
    };
    version.environments.iter().map(tag).collect_view().into_any()
}

pub fn pin_menu(artifact: &Name, version: &Version, environments: &[EnvironmentSummary]) -> Option<AnyView> {
    let viewing = viewing();
    let has_own_pin = |name| version.environments.contains(name) && !version.inherited_in.contains(name);
    let targets = environments
        .iter()
        .filter(|it| !it.settings.archived && !has_own_pin(&it.name) && viewing.may(Right::Release, &it.name));
    menu("Pin in", targets.map(|it| link(viewing.paths.pin(artifact, version.digest, &it.name), &it.name)).collect())
}

fn row(artifact: &Name, version: &Version, environments: &[EnvironmentSummary]) -> AnyView {
    view! {
        <tr class=(!version.environments.is_empty()).then_some("marked")>
            <th scope="row">{digest_link(artifact, version.digest, version.version_number, None)}</th>
            <td>{version.label.as_ref().map(ToString::to_string)}</td>
            <td>{pinned_in(version)}</td>
            <td class="wide">{commit(version.scm.as_ref())}</td>
            <td>{version.creator.to_string()}</td>
            <td>{when(version.created_at)}</td>
            <td class="actions">{pin_menu(artifact, version, environments)}</td>
        </tr>
    }
    .into_any()
}
