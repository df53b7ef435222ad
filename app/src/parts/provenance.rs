//! Digests, times and commits.

use leptos::prelude::*;
use pinion_model::{
    Digest, Name, Time,
    provenance::{Commit, Scm, commit_url, short_commit},
    version::Push,
};

use super::{Tone, badge};
use crate::shell::viewing;

/// As many as the stylesheet has.
const SWATCHES: i64 = 12;

/// The swatch follows the version's number in steps of five, so that neighbours lie far apart on the colour wheel.
pub fn digest_link(artifact: &Name, digest: Digest, version_number: i64, title: Option<String>) -> AnyView {
    let class = format!("digest swatch-{}", (version_number * 5 + artifact.len() as i64) % SWATCHES);
    view! {
        <span class="copyable">
            <a class=class href=viewing().paths.version(artifact, digest) title=title>
                {digest.short()}
            </a>
            <button
                type="button"
                class="copy"
                tabindex="-1"
                aria-label="Copy the digest"
                data-copy=digest.to_string()
            ></button>
        </span>
    }
    .into_any()
}

/// A digest with its provenance at hand.
pub fn pushed_digest(artifact: &Name, push: &Push) -> AnyView {
    let commit = push
        .commit
        .as_deref()
        .map(short_commit)
        .into_iter()
        .chain(push.subject.as_deref())
        .collect::<Vec<_>>()
        .join(" ");
    let title = format!("{commit}\n{}", push.byline(viewing().now));
    digest_link(artifact, push.digest, push.version_number, Some(title.trim().into()))
}

pub fn byline(push: &Push) -> AnyView {
    let label = push.label.as_ref().map(|label| format!("{label} · "));
    view! { <small>{label} {when(push.pushed_at)} {format!(" · {}", push.creator)}</small> }.into_any()
}

pub fn when(time: Time) -> AnyView {
    view! {
        <time datetime=time.to_string() title=time.to_string()>
            {time.relative_to(viewing().now)}
        </time>
    }
    .into_any()
}

/// The subject over the commit and its branch.
pub fn commit(scm: Option<&Scm>) -> AnyView {
    let Some(scm) = scm else { return view! { <span class="muted">"Not from git"</span> }.into_any() };
    let id = scm.changed_in.as_ref().unwrap_or(&scm.commit);
    view! {
        {scm.subject.clone()}
        <small>
            {commit_id(id, scm.remote.as_deref())} {scm.branch.as_ref().map(|branch| format!(" on {branch}"))} " "
            {scm.uncommitted.then(|| badge(Tone::Warn, "uncommitted changes"))}
        </small>
    }
    .into_any()
}

/// Linked to its forge, if the remote names one.
pub fn commit_id(id: &str, remote: Option<&str>) -> AnyView {
    let short = view! { <code title=id.to_owned()>{short_commit(id).to_owned()}</code> };
    match remote.and_then(|remote| commit_url(remote, id)) {
        Some(url) => view! {
            <a href=url rel="noreferrer">
                {short}
            </a>
        }
        .into_any(),
        None => short.into_any(),
    }
}

pub fn commit_list(commits: &[Commit], remote: Option<&str>) -> AnyView {
    let item = |it: &Commit| {
        let author = Some(it.author.split(" <").next().unwrap_or_default()).filter(|name| !name.is_empty());
        let author = author.map(|name| format!(" · {name}")).unwrap_or_default();
        view! {
            <li>
                {commit_id(&it.id, remote)} " " {it.subject.clone()}
                <span class="muted">{author} " · " {when(it.time)}</span>
            </li>
        }
    };
    view! { <ul class="commits">{commits.iter().map(item).collect_view()}</ul> }.into_any()
}
