//! Finding elements, and replacing the parts of a page that are marked `data-live` with those of a fresh answer.

use leptos::prelude::{GetValue, StoredValue, UpdateValue, document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{CustomEvent, Document, DomParser, Element, Event, HtmlElement, RequestInit, Response, SupportedType};

/// Sent to the window after parts of the page were replaced.
pub const REFRESHED: &str = "pinion:refreshed";
/// Sent to the window when something in the project has changed.
pub const CHANGED: &str = "pinion:changed";

pub fn announce(name: &str) {
    let _ = CustomEvent::new(name).and_then(|event| window().dispatch_event(&event));
}

pub fn all<T: JsCast>(selector: &str) -> Vec<T> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.item(index)?.dyn_into().ok()).collect()
}

/// The element that an event happened on, or the nearest round it, that fits `selector`.
pub fn target(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

pub async fn fetch_page(url: &str, request: &RequestInit) -> Result<Document, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str_and_init(url, request)).await?.dyn_into()?;
    if response.status() >= 500 {
        return Err(response.into());
    }
    let html = JsFuture::from(response.text()?).await?.as_string().unwrap_or_default();
    DomParser::new()?.parse_from_string(&html, SupportedType::TextHtml)
}

/// Answers whether the page is up to date. `asked` counts requests, because their answers can overtake each other.
pub async fn refresh(url: &str, request: &RequestInit, asked: StoredValue<u32>) -> Result<bool, JsValue> {
    asked.update_value(|count| *count += 1);
    let (ticket, address) = (asked.get_value(), window().location().href()?);
    let fresh = fetch_page(url, request).await?;
    if ticket != asked.get_value() || address != window().location().href()? {
        return Ok(true);
    }
    let place = Place::note();
    let parts =
        all::<Element>("[data-live]").into_iter().filter_map(|old| Some((fresh.get_element_by_id(&old.id())?, old)));
    let parts: Vec<_> = parts.collect();
    let is_same_page = parts.iter().any(|(_, old)| old.closest("main").is_ok_and(|main| main.is_some()));
    // Someone may be typing in an open menu.
    let is_in_use = |part: &Element| part.query_selector("details.menu[open] > form").is_ok_and(|form| form.is_some());
    for (new, old) in parts.iter().filter(|(new, old)| !new.is_equal_node(Some(old)) && !is_in_use(old)) {
        old.replace_with_with_node_1(new)?;
    }
    place.restore();
    announce(REFRESHED);
    Ok(is_same_page)
}

/// Where someone is in the page: what has the focus, and how far each scrolling part is scrolled.
struct Place {
    focused: Option<Element>,
    scrolled: Vec<(f64, f64)>,
}

const SCROLLING: &str = "[role=region]";

impl Place {
    fn note() -> Self {
        let scrolled =
            all::<Element>(SCROLLING).iter().map(|it| (it.scroll_left().into(), it.scroll_top().into())).collect();
        Self { focused: document().active_element(), scrolled }
    }

    fn restore(self) {
        if let Some(old) = self.focused.filter(|it| !it.is_connected()) {
            let identity = |it: &Element| ["id", "aria-label", "href"].map(|name| it.get_attribute(name));
            let twin = all::<HtmlElement>(&format!("main {}", old.tag_name()))
                .into_iter()
                .find(|it| identity(it) == identity(&old));
            let _ = twin.map(|it| it.focus());
        }
        all::<Element>(SCROLLING)
            .iter()
            .zip(self.scrolled)
            .for_each(|(it, (left, top))| it.scroll_to_with_x_and_y(left, top));
    }
}
