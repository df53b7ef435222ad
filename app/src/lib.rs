//! Pinion in a browser. The server renders every page whole, and every form posts to a server function, so all of it
//! works without scripts. The islands are the only part that is built for wasm, and only add convenience.

#![recursion_limit = "256"]

mod islands;

#[cfg(feature = "ssr")]
mod actions;
#[cfg(feature = "ssr")]
mod pages;
#[cfg(feature = "ssr")]
mod parts;
#[cfg(feature = "ssr")]
mod paths;
#[cfg(feature = "ssr")]
mod routes;
#[cfg(feature = "ssr")]
mod session_store;
#[cfg(feature = "ssr")]
mod shell;
#[cfg(feature = "ssr")]
mod streams;
#[cfg(feature = "ssr")]
mod visitor;

#[cfg(feature = "ssr")]
pub use routes::{Site, form_paths, page_paths, router};
#[cfg(feature = "ssr")]
pub use streams::{attachment, event_stream, exported, resumed_after};
#[cfg(feature = "ssr")]
pub use visitor::origin;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
