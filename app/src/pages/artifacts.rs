//! All of a project's artifacts, pinned or not.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{Name, page::Paging, version::ArtifactSummary};

use super::{Page, Search};
use crate::{parts::*, shell::Section, visitor::Visitor};

pub async fn page(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(search): Query<Search>,
    Query(paging): Query<Paging>,
) -> Page {
    let artifacts = visitor.engine.artifacts(&visitor.actor, &project, &search.q, &paging).await?;
    let empty = if search.q.is_empty() {
        "Nothing has been pushed yet. The overview shows how."
    } else {
        "No artifact fits the filter."
    };
    let body = || {
        view! {
            <div class="heading">
                <h1>"Artifacts"</h1>
                <Filters>{search_field("Filter by name".into(), search.q)}</Filters>
            </div>
            <div id="artifacts" data-live>
                {table(
                    &["Artifact", "Newest push", "Label", "Last change", "Creator", "Pushed"],
                    artifacts.items.iter().map(row),
                    empty,
                )}
                {pager(artifacts.next)}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Artifacts, "Artifacts", body).await
}

fn row(ArtifactSummary { name, kind, latest }: &ArtifactSummary) -> AnyView {
    view! {
        <tr>
            <th scope="row">{artifact_link(name)} " " <span class="kind">{kind.clone()}</span></th>
            <td>{pushed_digest(name, latest)}</td>
            <td>{latest.label.as_ref().map(ToString::to_string)}</td>
            <td class="wide">{latest.subject.clone()}</td>
            <td>{latest.creator.to_string()}</td>
            <td>{when(latest.pushed_at)}</td>
        </tr>
    }
    .into_any()
}
