//! Digests, times and commits.

use leptos::prelude::*;
use pinion_model::{
    Digest, Name, Time,
    provenance::{Scm, short_commit},
    version::Push,
};

use super::{Tone, badge};
use crate::shell::viewing;

/// As many as the stylesheet has.
const SWATCHES: i64 = 12;

/// The swatch follows the version's number in steps of five, so that neighbours lie far apart on the colour wheel.
pub fn digest_link(artifact: &Name, digest: Digest, version_number: i64, title: Option<String>) -> AnyView {
    let class = format!("digest swatch-{}", (version_number * 5 + artifact.len() as i64) % SWATCHES);
    view! { <a class=class href=viewing().paths.version(artifact, digest) title=title>{digest.short()}</a> }.into_any()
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
    view! { <small title=push.pushed_at.to_string()>{push.byline(viewing().now)}</small> }.into_any()
}

pub fn when(time: Time) -> AnyView {
    view! { <time datetime=time.to_string() title=time.to_string()>{time.relative_to(viewing().now)}</time> }.into_any()
}

/// The subject over the commit and its branch.
pub fn commit(scm: Option<&Scm>) -> AnyView {
    let Some(scm) = scm else { return view! { <span class="muted">"Not from git"</span> }.into_any() };
    let id = scm.changed_in.as_ref().unwrap_or(&scm.commit);
    view! {
        {scm.subject.clone()}
        <small>
            <code title=id.clone()>{short_commit(id).to_owned()}</code>
            {scm.branch.as_ref().map(|branch| format!(" on {branch}"))} " "
            {scm.uncommitted.then(|| badge(Tone::Warn, "uncommitted changes"))}
        </small>
    }
    .into_any()
}
