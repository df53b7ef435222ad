//! One version: its provenance, its pushes and its files.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Digest, Name,
    access::{Right, Scope},
    check::CheckResult,
    provenance::Fetched,
    reference::Reference,
    version::{File, FileType, PushRecord, Stay, Version, VersionDetail},
    words::size,
};

use super::{
    Page,
    artifact::{dependency_links, pin_menu, pinned_in},
};
use crate::{
    actions::{BlockVersion, UnblockVersion},
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

const FILES_SHOWN: usize = 2000;

pub async fn page(visitor: Visitor, Path((project, artifact, version)): Path<(Name, Name, String)>) -> Page {
    let detail = visitor.engine.version(&visitor.actor, &project, &Reference::of(&artifact, &version)?).await?;
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let VersionDetail { kind, version, needed_by, stays, files, checks, pushes, .. } = detail;
    let (title, scm) = (format!("{artifact}@{}", version.digest.short()), version.scm.clone().unwrap_or_default());
    let body = || {
        let (is_kept, archive) = (version.collected_at.is_none(), viewing().paths.archive(&artifact, version.digest));
        view! {
            <div class="heading">
                <h1>
                    {artifact_link(&artifact)} " "
                    {digest_link(&artifact, version.digest, version.version_number, None)}
                </h1>
                {badge(Tone::Plain, kind)}
                <div class="tools">
                    <button type="button" class="if-can-copy" data-copy=version.digest.to_string()>
                        "Copy digest"
                    </button>
                    {is_kept.then(|| view! { <a class="button" href=archive>"Download"</a> })}
                    {block_menu(&artifact, &version)}
                    {is_kept.then(|| pin_menu(&artifact, &version, &environments))}
                </div>
            </div>
            <div id="facts" class="card padded" data-live>
                {facts([
                    (
                        "Blocked",
                        version
                            .block
                            .as_ref()
                            .map(|it| {
                                (
                                    badge(Tone::Bad, "blocked"),
                                    format!("by {} ", it.actor),
                                    when(it.at),
                                    format!(": {}", it.reason),
                                )
                                    .into_any()
                            }),
                    ),
                    ("Digest", Some(code(version.digest))),
                    ("Label", version.label.as_ref().map(|label| label.to_string().into_any())),
                    (
                        "Pinned in",
                        Some(
                            if version.environments.is_empty() {
                                "no environment".into_any()
                            } else {
                                pinned_in(&version)
                            },
                        ),
                    ),
                    ("Needs", Some(dependency_links(&version.dependencies))),
                    ("Needed by", Some(with_commas(needed_by.iter().map(artifact_link)))),
                    ("First pushed", Some((when(version.created_at), format!(" by {}", version.creator)).into_any())),
                    ("Imported", version.imported.as_ref().map(|it| format!("From {it}").into_any())),
                    ("Fetched from", version.source.as_ref().map(fetched)),
                    ("Last change", Some(commit(version.scm.as_ref()))),
                    ("Author", scm.author.map(IntoAny::into_any)),
                    ("Checked out", version.scm.as_ref().map(|scm| code(&scm.commit))),
                    ("Repository", scm.remote.map(code)),
                    ("Path", scm.path.map(code)),
                ])}
            </div>
            <h2>"Files"</h2>
            {table(
                &["Path", "Size"],
                files.iter().take(FILES_SHOWN).map(|file| file_row(&artifact, version.digest, file)),
        "They were collected, as the version had long been out of use. Pushing it again brings them back.",
            )}
            {(files.len() > FILES_SHOWN)
                .then(|| view! { <small>{format!("`pinion show` lists all {} files.", files.len())}</small> })}
            <div id="past" class="stack" data-live>
                {(!checks.is_empty())
                    .then(|| {
                        view! {
                            <h2>"Checks"</h2>
                            {table(
                                &["Check", "In", "Result", "Reporter", "When ↓"],
                                checks.iter().map(check_row),
                                "",
                            )}
                        }
                    })}
                <h2>"Where it has been pinned"</h2>
                {table(
                    &["Environment", "From ↓", "Until"],
                    stays.iter().map(stay_row),
                    "In no environment that you can see.",
                )}
                <h2>"Pushes"</h2>
                {table(&["Pushed ↓", "Creator", "Commits since the push before"], pushes.iter().map(push_row), "")}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Artifacts, &title, body).await
}

fn block_menu(artifact: &Name, version: &Version) -> Option<AnyView> {
    let viewing = viewing();
    let (label, action, consequence) = match version.block {
        None => (
            "Block",
            BlockVersion::url(),
            "No plan can pin it any more, in any environment. Where it is pinned, it stays.",
        ),
        Some(_) => ("Unblock", UnblockVersion::url(), "Plans can pin it again."),
    };
    let fields = view! {
        {hidden("project", &viewing.paths.0)}
        {hidden("reference", Reference::exact(artifact.clone(), version.digest))}
        {reason_field(version.block.is_none())}
        <small>{consequence}</small>
        <button class="primary">{format!("{label} this version")}</button>
    };
    viewing.rights.allow(Right::Release, &Scope::project(&viewing.paths.0)).then(|| form_menu(label, action, fields))
}

fn check_row(it: &CheckResult) -> AnyView {
    view! {
        <tr>
            <th scope="row">{it.check.to_string()}</th>
            <td>{it.environment.to_string()}</td>
            <td>{check_outcome(it)}</td>
            <td>{it.reporter.to_string()}</td>
            <td>{when(it.at)}</td>
        </tr>
    }
    .into_any()
}

fn fetched(it: &Fetched) -> AnyView {
    (code(&it.address), ", which was ", code(&it.resolved)).into_any()
}

fn push_row(push: &PushRecord) -> AnyView {
    let commits = commit_list(&push.commits, push.scm.as_ref().and_then(|scm| scm.remote.as_deref()));
    view! {
        <tr>
            <td>{when(push.pushed_at)}</td>
            <td>{push.creator.to_string()}</td>
            <td class="wide">
                {if push.commits.is_empty() { commit(push.scm.as_ref()) } else { commits }}
                {push.imported.as_ref().map(|it| note(format!("Imported from {it}")))}
                {push.source.as_ref().map(|it| view! { <small>"From " {fetched(it)}</small> })}
            </td>
        </tr>
    }
    .into_any()
}

fn stay_row(it: &Stay) -> AnyView {
    let paths = &viewing().paths;
    let moment = |time, revision| {
        (when(time), ", ", link(paths.revision(&it.environment, revision), format!("revision {revision}"))).into_any()
    };
    view! {
        <tr>
            <th scope="row">{link(paths.environment(&it.environment), &it.environment)}</th>
            <td>{moment(it.from, it.from_revision)}</td>
            <td>
                {it
                    .until
                    .zip(it.until_revision)
                    .map_or(badge(Tone::Info, "still pinned"), |(time, revision)| moment(time, revision))}
            </td>
        </tr>
    }
    .into_any()
}

fn file_row(artifact: &Name, digest: Digest, file: &File) -> AnyView {
    let note = match file.file_type {
        FileType::Plain => None,
        FileType::Executable => Some(badge(Tone::Plain, "executable")),
        FileType::Link => Some(badge(Tone::Plain, "link")),
    };
    view! {
        <tr>
            <td class="wide">
                <a href=viewing().paths.file(artifact, digest, &file.path)>{code(&file.path)}</a>
                " "
                {note}
            </td>
            <td>{size(file.size)}</td>
        </tr>
    }
    .into_any()
}
