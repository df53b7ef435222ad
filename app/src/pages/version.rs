//! One version: its provenance, its pushes and its files.

use axum::extract::Path;
use leptos::prelude::*;
use pinion_model::{
    Name,
    provenance::short_commit,
    version::{File, FileType, PushRecord, VersionDetail},
};

use super::{
    Page,
    artifact::{dependency_links, pin_menu, pinned_in},
};
use crate::{parts::*, shell::Section, visitor::Visitor};

pub async fn page(visitor: Visitor, Path((project, artifact, version)): Path<(Name, Name, String)>) -> Page {
    let detail = visitor.engine.version(&visitor.actor, &project, &format!("{artifact}@{version}").parse()?).await?;
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let VersionDetail { kind, version, files, pushes, .. } = detail;
    let (title, scm) = (format!("{artifact}@{}", version.digest.short()), version.scm.clone().unwrap_or_default());
    let body = || {
        view! {
            <div class="heading">
                <h1>{artifact_link(&artifact)} " " {digest_link(&artifact, version.digest, version.version_number, None)}</h1>
                {badge(Tone::Plain, kind)}
                <div class="tools">{pin_menu(&artifact, &version, &environments)}</div>
            </div>
            <div class="card padded">
                {facts([
                    ("Digest", Some(code(version.digest))),
                    ("Label", version.label.as_ref().map(|label| label.to_string().into_any())),
                    ("Pinned in", Some(if version.environments.is_empty() { "no environment".into_any() } else { pinned_in(&version) })),
                    ("Needs", Some(dependency_links(&version.dependencies))),
                    ("First pushed", Some((when(version.created_at), format!(" by {}", version.creator)).into_any())),
                    ("Last change", Some(commit(version.scm.as_ref()))),
                    ("Author", scm.author.map(IntoAny::into_any)),
                    ("Checked out", version.scm.as_ref().map(|scm| code(&scm.commit))),
                    ("Repository", scm.remote.map(code)),
                    ("Path", scm.path.map(code)),
                ])}
            </div>
            <h2>"Pushes"</h2>
            {table(&["Pushed ↓", "Creator", "Commits since the push before"], pushes.iter().map(push_row), "")}
            <h2>"Files"</h2>
            {table(&["Path", "Size"], files.iter().map(file_row), "")}
        }
    };
    visitor.page(Some(&project), Section::Artifacts, &title, body).await
}

fn push_row(push: &PushRecord) -> AnyView {
    let commits =
        push.commits.iter().map(|it| view! { <div>{code(short_commit(&it.id))} " " {it.subject.clone()}</div> });
    view! {
        <tr>
            <td>{when(push.pushed_at)}</td>
            <td>{push.creator.to_string()}</td>
            <td class="wide">{if push.commits.is_empty() { commit(push.scm.as_ref()) } else { commits.collect_view().into_any() }}</td>
        </tr>
    }
    .into_any()
}

fn file_row(file: &File) -> AnyView {
    let note = match file.file_type {
        FileType::Plain => None,
        FileType::Executable => Some(badge(Tone::Plain, "executable")),
        FileType::Link => Some(badge(Tone::Plain, "link")),
    };
    view! { <tr><td class="wide">{code(&file.path)} " " {note}</td><td>{pinion_model::words::count(file.size, "byte")}</td></tr> }.into_any()
}
