//! What a search finds. The arrow keys go through it.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{Name, provenance::short_commit, search::Found};

use super::{Page, Search};
use crate::{
    parts::*,
    paths::ProjectPaths,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(visitor: Visitor, Path(project): Path<Name>, Query(Search { q }): Query<Search>) -> Page {
    let found = visitor.engine.search(&visitor.actor, &project, &q).await?;
    let empty = "Nothing fits. Try a reference such as web@staging, part of a name or of a commit's subject, or the first digits of a digest or a commit.";
    let body = || {
        view! {
            <div class="heading">
                <h1>"Search"</h1>
                <Filters>{search_field("Name, reference, digest, commit or subject".into(), q)}</Filters>
            </div>
            <div id="found" data-live>
                {found.unresolved.clone().map(|why| view! { <p class="notice warn">{why}</p> })}
                {table(&["Found", "Is", "Commit", "Pushed"], rows(&found), empty)}
            </div>
        }
    };
    visitor.page(Some(&project), Section::Elsewhere, "Search", body).await
}

fn rows(found: &Found) -> Vec<AnyView> {
    let paths = &viewing().paths;
    let environments =
        found.environments.iter().map(|it| (paths.environment(it), it.to_string(), "environment".into(), None, None));
    let artifacts = found
        .artifacts
        .iter()
        .map(|it| (paths.artifact(&it.name), it.name.to_string(), it.kind.clone(), Some(&it.latest), None));
    let versions = found.versions.iter().map(|it| {
        let name = format!("{}@{}", it.artifact, it.push.digest.short());
        (paths.version(&it.artifact, it.push.digest), name, "version".into(), Some(&it.push), it.matched.as_ref())
    });
    let meant = found.reference.iter().map(|it| {
        let (page, name) = (
            ProjectPaths(it.project.clone()).version(&it.artifact, it.push.digest),
            format!("{}@{}", it.artifact, it.push.digest.short()),
        );
        (page, name, "version".into(), Some(&it.push), None)
    });
    let rows = meant.chain(environments).chain(artifacts).chain(versions).enumerate().map(
        |(place, (href, name, what, push, matched))| {
            let own = push.and_then(|push| Some((push.commit.as_ref()?, push.subject.clone().unwrap_or_default())));
            let commit = matched.map(|it| (&it.id, it.subject.clone())).or(own);
            view! {
                <tr>
                    // With the focus on the first, Enter twice opens it.
                    <th scope="row">
                        <a class="name" href=href data-result autofocus=place == 0>
                            {name}
                        </a>
                    </th>
                    <td>{what}</td>
                    <td class="wide">{commit.map(|(id, subject)| (code(short_commit(id)), " ", subject))}</td>
                    <td>{push.map(byline)}</td>
                </tr>
            }
            .into_any()
        },
    );
    rows.collect()
}
