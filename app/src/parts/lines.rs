//! The lines of a plan or a revision.

use leptos::prelude::*;
use pinion_model::{
    plan::{Edit, PinEdit},
    version::Push,
};

use super::{Tone, artifact_link, badge, byline, pushed_digest};

fn side(edit: &PinEdit, push: Option<&Push>, absent: AnyView) -> AnyView {
    let shown = push.map_or(absent, |push| (pushed_digest(&edit.artifact, push), byline(push)).into_any());
    view! { <div class="side">{shown}</div> }.into_any()
}

/// `lead` goes before the name, as a tick box does, and `note` under it.
pub fn line(edit: &Edit, lead: Option<AnyView>, note: Option<String>) -> AnyView {
    let Edit::Pin(pin) = edit else {
        let name = if matches!(edit, Edit::Settings { .. }) { "Settings" } else { "Attributes" };
        let differences = edit.differences().into_iter().map(|difference| view! { <small>{difference}</small> });
        return view! { <li class="line"><div class="what"><strong>{name}</strong>{differences.collect_view()}</div></li> }.into_any();
    };
    let (from, to) = (pin.from_push.as_ref(), pin.to_push.as_ref());
    let goes_back = from.zip(to).is_some_and(|(from, to)| to.step < from.step && to.digest != from.digest);
    view! {
        <li class="line">
            {lead}
            <div class="what">
                {artifact_link(&pin.artifact)} " "
                {goes_back.then(|| badge(Tone::Bad, "older than what it replaces"))}
                {pin.inherited.then(|| badge(Tone::Info, "inherited"))}
                {to.and_then(|push| push.subject.clone()).map(|subject| view! { <span class="subject">{subject}</span> })}
                {note.map(|note| view! { <small>{note}</small> })}
            </div>
            <div class="move">
                {side(pin, from, badge(Tone::Good, "new"))}
                <span class="arrow" role="img" aria-label="becomes">"→"</span>
                {side(pin, to, badge(Tone::Warn, "unpinned"))}
            </div>
        </li>
    }
    .into_any()
}
