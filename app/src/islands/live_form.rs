//! Sends a form as it is edited, and shows the answer in place.

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, FormData, HtmlFormElement, RequestInit, UrlSearchParams};

use super::dom;

/// The button that does the same by loading a page. It stays only where this island does not run.
#[island]
pub fn LiveForm(form: String, label: String, #[prop(optional)] post_to: Option<String>) -> impl IntoView {
    let (is_live, newest) = (RwSignal::new(false), StoredValue::new(0_u32));
    let (id, target) = (form.clone(), post_to.clone());
    Effect::new(move || {
        let (id, target) = (id.clone(), target.clone());
        is_live.set(true);
        // Heard at the window, because the form's fields may themselves be replaced.
        let _ = window_event_listener(ev::input, move |event| {
            let field =
                event.target().and_then(|it| it.dyn_into::<Element>().ok()).filter(|it| it.tag_name() != "TEXTAREA");
            let form = field.and_then(|it| it.closest("form").ok()?).filter(|form| form.id() == id);
            if let Some(form) = form {
                let sent = send(form.unchecked_into(), target.clone(), newest);
                spawn_local(async move { is_live.set(sent.await.unwrap_or(false)) });
            }
        });
    });
    view! {
        <button type="submit" form=form formaction=post_to hidden=is_live data-fallback>
            {label}
        </button>
    }
}

/// Answers whether the page is now up to date. If not, the button comes back.
async fn send(form: HtmlFormElement, post_to: Option<String>, newest: StoredValue<u32>) -> Result<bool, JsValue> {
    newest.update_value(|count| *count += 1);
    let ticket = newest.get_value();
    let fields = UrlSearchParams::new_with_str_sequence_sequence(&FormData::new_with_form(&form)?.into())?;
    let request = RequestInit::new();
    if post_to.is_some() {
        request.set_method("POST");
        request.set_body(&fields);
    }
    let url = post_to.clone().unwrap_or_else(|| format!("{}?{}", form.action(), String::from(fields.to_string())));
    let fresh = dom::fetch_page(&url, &request).await?;
    // Answers can overtake each other.
    if ticket != newest.get_value() {
        return Ok(true);
    }
    if post_to.is_none() {
        window().history()?.replace_state_with_url(&JsValue::NULL, "", Some(&url))?;
    }
    dom::replace_live_parts(&fresh)
}
