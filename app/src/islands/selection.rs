//! The artifacts ticked in the matrix. They stay selected while a filter hides them.

use std::collections::BTreeSet;

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::dom;

const BOXES: &str = "input[type=checkbox][name=artifact]";
const ALL_BOX: &str = "select-all";

#[island]
pub fn Selection() -> impl IntoView {
    let selected = RwSignal::new(BTreeSet::<String>::new());
    let read_boxes = move || {
        let mut selected = selected.write();
        for tick in dom::all::<HtmlInputElement>(BOXES) {
            if tick.checked() {
                selected.insert(tick.value())
            } else {
                selected.remove(&tick.value())
            };
        }
    };
    let write_boxes = move || {
        let boxes = dom::all::<HtmlInputElement>(BOXES);
        boxes.iter().for_each(|tick| tick.set_checked(selected.read_untracked().contains(&tick.value())));
        for all in dom::all::<HtmlInputElement>(&format!("#{ALL_BOX}")) {
            all.set_hidden(false);
            all.set_checked(!boxes.is_empty() && boxes.iter().all(HtmlInputElement::checked));
        }
    };
    Effect::new(move || {
        read_boxes();
        write_boxes();
        let _ = window_event_listener_untyped(dom::REFRESHED, move |_| write_boxes());
        let _ = window_event_listener(ev::change, move |event| {
            if let Some(all) =
                event.target().and_then(|it| it.dyn_into::<HtmlInputElement>().ok()).filter(|it| it.id() == ALL_BOX)
            {
                dom::all::<HtmlInputElement>(BOXES).iter().for_each(|tick| tick.set_checked(all.checked()));
            }
            read_boxes();
            write_boxes();
        });
    });
    let clear = move |_| {
        selected.write().clear();
        write_boxes();
    };
    let count = move || selected.read().len();
    view! {
        <strong>{move || if count() == 0 { "Selected".into() } else { format!("{} selected", count()) }}</strong>
        <button type="button" class="quiet" hidden=move || count() == 0 on:click=clear>
            "Clear"
        </button>
        {move || {
            selected
                .get()
                .into_iter()
                .map(|name| view! { <input type="hidden" name="artifact" value=name /> })
                .collect_view()
        }}
    }
}
