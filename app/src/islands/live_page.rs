//! Keeps a page up to date with changes made elsewhere.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{EventSource, MessageEvent, RequestInit};

use super::dom;

/// Announces each change after the event `after`. With `reloads` it also fetches the page's live parts again.
#[island]
pub fn LivePage(events: String, after: String, reloads: bool) -> impl IntoView {
    let (after, asked, events) = (StoredValue::new(after), StoredValue::new(0), StoredValue::new(events));
    // A burst of changes causes one more refresh after the one under way, and not one each.
    let (is_busy, is_due) = (StoredValue::new(false), StoredValue::new(false));
    let catch_up = move || async move {
        while is_due.try_update_value(std::mem::take) == Some(true) {
            dom::announce(dom::CHANGED);
            let Some(url) = window().location().href().ok().filter(|_| reloads) else { continue };
            // With none of its parts left it has become another page, as an empty overview does at the first push.
            if dom::refresh(&url, &RequestInit::new(), asked).await == Ok(false) {
                let _ = window().location().reload();
            }
        }
        is_busy.set_value(false);
    };
    Effect::new(move || {
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            after.set_value(event.last_event_id());
            is_due.set_value(true);
            if !is_busy.get_value() {
                is_busy.set_value(true);
                spawn_local(catch_up());
            }
        });
        let (on_message, source) = (on_message.into_js_value(), StoredValue::new_local(None::<EventSource>));
        // A browser has only six connections to a server, so a hidden tab gives its own back and catches up later.
        let connect_if_seen = move || {
            source.get_value().inspect(EventSource::close);
            let url = format!("{}?after={}", events.get_value(), after.get_value());
            let new = (!document().hidden()).then(|| EventSource::new(&url).ok()).flatten();
            source.set_value(new.inspect(|it| it.set_onmessage(Some(on_message.unchecked_ref()))));
        };
        connect_if_seen();
        let _ = window_event_listener_untyped("visibilitychange", move |_| connect_if_seen());
    });
}
