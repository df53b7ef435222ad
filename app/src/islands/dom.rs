//! Finding elements, and replacing the parts of a page that are marked `data-live` with those of a fresh answer.

use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{CustomEvent, Document, DomParser, Element, RequestInit, Response, SupportedType};

/// Sent to the window after parts of the page were replaced.
pub const REFRESHED: &str = "pinion:refreshed";

pub fn all<T: JsCast>(selector: &str) -> Vec<T> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.item(index)?.dyn_into().ok()).collect()
}

pub async fn fetch_page(url: &str, request: &RequestInit) -> Result<Document, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str_and_init(url, request)).await?.dyn_into()?;
    let html = JsFuture::from(response.text()?).await?.as_string().unwrap_or_default();
    DomParser::new()?.parse_from_string(&html, SupportedType::TextHtml)
}

/// Answers whether `fresh` had any of the parts.
pub fn replace_live_parts(fresh: &Document) -> Result<bool, JsValue> {
    let pairs =
        all::<Element>("[data-live]").into_iter().filter_map(|old| Some((fresh.get_element_by_id(&old.id())?, old)));
    let mut any = false;
    for (new, old) in pairs {
        old.replace_with_with_node_1(&new)?;
        any = true;
    }
    window().dispatch_event(&CustomEvent::new(REFRESHED)?.into())?;
    Ok(any)
}
