//! Small things on every page: the search key, copying digests, local times, and diffs that load when opened.

use std::time::Duration;

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, HtmlElement, KeyboardEvent, RequestInit};

use super::dom;

const SAY_COPIED_FOR: Duration = Duration::from_millis(1500);

#[island]
pub fn Conveniences() -> impl IntoView {
    let copied = RwSignal::new(false);
    Effect::new(move || {
        // Browsers offer the clipboard only over HTTPS and on this machine.
        let _ =
            document().body().map(|body| body.class_list().toggle_with_force("can-copy", window().is_secure_context()));
        let _ = window_event_listener(ev::keydown, |event| shortcut(&event));
        let _ = window_event_listener(ev::mouseover, |event| {
            dom::target(&event, "time[datetime]").iter().for_each(show_local_time)
        });
        let _ = window_event_listener(ev::click, move |event| {
            if let Some(text) = dom::target(&event, "[data-copy]").and_then(|it| it.get_attribute("data-copy")) {
                spawn_local(async move {
                    copied.set(JsFuture::from(window().navigator().clipboard().write_text(&text)).await.is_ok());
                    set_timeout(move || copied.set(false), SAY_COPIED_FOR);
                });
            }
            dom::target(&event, "summary").and_then(|summary| summary.parent_element()).into_iter().for_each(load_diff);
        });
        dom::all("input[data-local-zone]").iter().for_each(offer_local_zone);
        dom::all("details[open][data-diff]").into_iter().for_each(load_diff);
    });
    view! {
        <div class="toast" aria-live="polite">
            {move || copied.get().then_some("Copied the digest")}
        </div>
    }
}

fn shortcut(event: &KeyboardEvent) {
    let is_typing = dom::target(event, "textarea, select, input:not([type=checkbox])").is_some();
    let focus = |element: Option<HtmlElement>| element.map(|it| it.focus()).map(|_| event.prevent_default());
    let step = |by: isize| {
        let results = dom::all::<HtmlElement>("#filters input, a[data-result]");
        let now = results.iter().position(|it| document().active_element().as_ref() == Some(it))?;
        focus(results.get(now.checked_add_signed(by)?).cloned())
    };
    match event.key().as_str() {
        "/" if !is_typing && !event.ctrl_key() && !event.meta_key() => focus(dom::all("#search").pop()),
        "ArrowDown" if !dom::all::<Element>("a[data-result]").is_empty() => step(1),
        "ArrowUp" => step(-1),
        "Escape" => dom::all::<Element>("details.menu[open]").pop().and_then(|menu| {
            menu.remove_attribute("open").ok()?;
            focus(menu.first_element_child()?.dyn_into().ok())
        }),
        _ => None,
    };
}

fn show_local_time(time: &Element) {
    let instant = js_sys::Date::new(&time.get_attribute("datetime").into());
    let language = window().navigator().language().unwrap_or("en".into());
    let style = js_sys::JSON::parse(r#"{"dateStyle": "full", "timeStyle": "long"}"#).unwrap_or(JsValue::UNDEFINED);
    let _ = time.set_attribute("title", &String::from(instant.to_locale_string(&language, &style)));
}

fn offer_local_zone(field: &web_sys::HtmlInputElement) {
    let options = js_sys::Intl::DateTimeFormat::default().resolved_options();
    if let Some(zone) = js_sys::Reflect::get(&options, &"timeZone".into()).ok().and_then(|zone| zone.as_string()) {
        field.set_value(&zone);
    }
}

/// Puts the diff in place of the link to it. If that fails, the link stays.
fn load_diff(details: Element) {
    let Some(url) = details.get_attribute("data-diff") else { return };
    let _ = details.remove_attribute("data-diff");
    spawn_local(async move {
        let diff =
            dom::fetch_page(&url, &RequestInit::new()).await.ok().and_then(|page| page.query_selector(".diff").ok()?);
        let _ = diff.zip(details.last_element_child()).map(|(diff, link)| link.replace_with_with_node_1(&diff));
    });
}
