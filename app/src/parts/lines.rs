//! The lines of a plan, a revision or a comparison.

use leptos::prelude::*;
use pinion_model::{
    plan::{Edit, Loss, LossKind, PinEdit},
    version::Push,
};

use super::{Tone, artifact_link, badge, byline, commit_list, pushed_digest};
use crate::shell::viewing;

/// What a line shows beside its edit.
#[derive(Default)]
pub struct LineExtras {
    /// Before the name, as a tick box is.
    pub lead: Option<AnyView>,
    pub note: Option<String>,
    pub warning: Option<AnyView>,
    /// Its diff loads at once, and not when asked for.
    pub is_open: bool,
}

fn side(edit: &PinEdit, push: Option<&Push>, absent: AnyView) -> AnyView {
    let shown = push.map_or(absent, |push| (pushed_digest(&edit.artifact, push), byline(push)).into_any());
    view! { <div class="side">{shown}</div> }.into_any()
}

/// `absent` names a side that has no pin: the first, then the second.
pub fn line(
    edit: &Edit,
    absent: [&'static str; 2],
    LineExtras { lead, note, warning, is_open }: LineExtras,
) -> AnyView {
    let Edit::Pin(pin) = edit else {
        let name = if matches!(edit, Edit::Settings { .. }) { "Settings" } else { "Attributes" };
        let differences = edit.differences().into_iter().map(|difference| view! { <small>{difference}</small> });
        return view! {
            <li class="line">
                <div class="what">
                    <strong>{name}</strong>
                    {differences.collect_view()}
                </div>
            </li>
        }
        .into_any();
    };
    let (from, to) = (pin.from_push.as_ref(), pin.to_push.as_ref());
    let diff = (pin.from != pin.to).then(|| {
        let url = viewing().paths.diff(&pin.artifact, pin.from, pin.to);
        view! {
            <details class="on-demand" class:unasked=is_open open=is_open data-diff=url.clone()>
                <summary aria-label=format!("Diff of {}", pin.artifact)>"Diff"</summary>
                <p class="padded">
                    <a href=url.clone()>{format!("Open the diff of {}", pin.artifact)}</a>
                </p>
            </details>
        }
    });
    view! {
        <li class="line">
            {lead}
            <div class="what">
                {artifact_link(&pin.artifact)} " " {pin.inherited.then(|| badge(Tone::Info, "inherited"))}
                {to
                    .and_then(|push| push.subject.clone())
                    .map(|subject| view! { <span class="subject">{subject}</span> })}
                {note.map(|note| view! { <small>{note}</small> })} {warning}
            </div>
            <div class="move">
                {side(pin, from, badge(Tone::Good, absent[0]))} <span class="arrow" role="img" aria-label="becomes">
                    "→"
                </span> {side(pin, to, badge(Tone::Warn, absent[1]))}
            </div> {diff}
        </li>
    }
    .into_any()
}

pub const CHANGE_WORDS: [&str; 2] = ["new", "unpinned"];

/// In a longer plan an open diff would only push the other lines out of sight.
pub const OPEN_FIRST_DIFF_UP_TO: usize = 5;

pub fn loss_warning(loss: &Loss) -> AnyView {
    let words = if loss.kind == LossKind::Hotfix { "Would lose a hotfix" } else { "Would go back in time" };
    view! { <div class="loss">{badge(Tone::Bad, words)} {commit_list(&loss.commits, None)}</div> }.into_any()
}
