//! Sends a form as it is edited, and shows the answer in place.

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::JsValue;
use web_sys::{FormData, HtmlFormElement, RequestInit, UrlSearchParams};

use super::dom;

/// The button that does the same by loading a page. It stays only where this island does not run.
/// A form that posts is also sent whenever the project changes, since no reload could bring its answer back.
#[island]
pub fn LiveForm(form: String, label: String, #[prop(optional)] post_to: Option<String>) -> impl IntoView {
    let (is_live, asked) = (RwSignal::new(false), StoredValue::new(0));
    let (selector, target) = (StoredValue::new(format!("#{form}")), StoredValue::new(post_to.clone()));
    let send_now = move || {
        if let Some(form) = dom::all(&selector.get_value()).pop() {
            spawn_local(async move { is_live.set(send(form, target.get_value(), asked).await.unwrap_or(false)) });
        }
    };
    Effect::new(move || {
        is_live.set(true);
        // Heard at the window, because the form's fields may themselves be replaced.
        let _ = window_event_listener(ev::input, move |event| {
            if dom::target(&event, &format!("{} :is(input, select, [data-gated])", selector.get_value())).is_some() {
                send_now();
            }
        });
        if target.get_value().is_some() {
            let _ = window_event_listener_untyped(dom::CHANGED, move |_| send_now());
        }
    });
    view! {
        <button type="submit" form=form formaction=post_to hidden=is_live data-fallback>
            {label}
        </button>
    }
}

/// Answers whether the page is now up to date. If not, the button comes back.
async fn send(form: HtmlFormElement, post_to: Option<String>, asked: StoredValue<u32>) -> Result<bool, JsValue> {
    let fields = UrlSearchParams::new_with_str_sequence_sequence(&FormData::new_with_form(&form)?.into())?;
    let request = RequestInit::new();
    if let Some(url) = post_to {
        request.set_method("POST");
        request.set_body(&fields);
        return dom::refresh(&url, &request, asked).await;
    }
    let url = format!("{}?{}", form.action(), String::from(fields.to_string()));
    // Some browsers limit how often the address may change. The answer matters more.
    let _ = window().history()?.replace_state_with_url(&JsValue::NULL, "", Some(&url));
    dom::refresh(&url, &request, asked).await
}
