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
        let older = versions.iter().skip(1).map(Some).chain([None]);
        let rows = versions.iter().zip(older).map(|(version, older)| row(&name, version, older, &environments));
        view! {
            <div class="heading">
                <h1>{name.to_string()}</h1>
                {badge(Tone::Plain, kind)}
                <small class="relations">
                    "needs " {dependency_links(&needs)} " · needed by "
                    {with_commas(needed_by.iter().map(artifact_link))}
                </small>
                <Filters>{search_field("Filter by creator, commit or text".into(), search.q)}</Filters>
                {compare_two(&name, &versions)}
            </div>
            <div id="versions" data-live>
                {table(
                    &["Digest", "Label", "Pinned in", "Commit", "Creator", "Pushed ↓", ""],
                    rows,
                    "No version fits the filter.",
                )}
                {pager(next)}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Artifacts, &name, body).await
}

pub fn dependency_links(dependencies: &[Dependency]) -> AnyView {
    with_commas(dependencies.iter().map(|it| match it.external {
        true => it.in_full().into_any(),
        false => (artifact_link(&it.name), it.in_full()[it.name.len()..].to_owned()).into_any(),
    }))
}

pub fn pinned_in(version: &Version) -> AnyView {
    let tag = |environment: &Name| {
        let inherited = if version.inherited_in.contains(environment) { " (inherited)" } else { "" };
        view! {
            <a class="badge info" href=viewing().paths.environment(environment)>
                {format!("{environment}{inherited}")}
            </a>
        }
    };
    version.environments.iter().map(tag).collect_view().into_any()
}

pub fn pin_menu(artifact: &Name, version: &Version, environments: &[EnvironmentSummary]) -> Option<AnyView> {
    let viewing = viewing();
    let has_own_pin = |name| version.environments.contains(name) && !version.inherited_in.contains(name);
    let targets = environments.iter().filter(|it| {
        version.block.is_none()
            && !it.settings.archived
            && !has_own_pin(&it.name)
            && viewing.may(Right::Release, &it.name)
    });
    menu("Pin in", targets.map(|it| link(viewing.paths.pin(artifact, version.digest, &it.name), &it.name)).collect())
}

/// Opens with the two newest chosen.
fn compare_two(artifact: &Name, versions: &[Version]) -> Option<AnyView> {
    let reference = |version: &Version| format!("{artifact}@{}", version.digest);
    let choices = |chosen| {
        let described = |it: &Version| {
            let subject = it.scm.as_ref().and_then(|scm| scm.subject.as_deref()).unwrap_or_default();
            let pinned: String = it.environments.iter().map(|name| format!(" [{name}]")).collect();
            format!("{}{pinned} {}", it.digest.short(), pinion_model::words::shorten(subject, 40))
        };
        options(versions.iter().map(|it| (reference(it), described(it))), &reference(chosen))
    };
    let (newest, older) = (versions.first()?, versions.get(1)?);
    let form = view! {
        <details class="menu end" name="menu">
            <summary class="button">"Compare two"</summary>
            <form class="stack padded" action=viewing().paths.diff(artifact, None, None)>
                {select("Old", "from", choices(older))}
                {select("New", "to", choices(newest))}
                <button class="primary">"Show the diff"</button>
            </form>
        </details>
    };
    Some(form.into_any())
}

fn row(artifact: &Name, version: &Version, older: Option<&Version>, environments: &[EnvironmentSummary]) -> AnyView {
    view! {
        <tr class=(!version.environments.is_empty()).then_some("marked")>
            <th scope="row">{digest_link(artifact, version.digest, version.version_number, None)}</th>
            <td>{version.label.as_ref().map(ToString::to_string)}</td>
            <td>{version.block.as_ref().map(|_| badge(Tone::Bad, "blocked"))}{pinned_in(version)}</td>
            <td class="wide">{commit(version.scm.as_ref())}</td>
            <td>{version.creator.to_string()}</td>
            <td>{when(version.created_at)}</td>
            <td class="actions">
                <div class="inline">
                    {older
                        .map(|older| {
                            view! {
                                <a
                                    class="button quiet"
                                    href=viewing().paths.diff(artifact, Some(older.digest), Some(version.digest))
                                    aria-label=format!("Diff of {} against the version below", version.digest.short())
                                >
                                    "Diff"
                                </a>
                            }
                        })} {pin_menu(artifact, version, environments)}
                </div>
            </td>
        </tr>
    }
    .into_any()
}
