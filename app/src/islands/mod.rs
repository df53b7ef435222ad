//! What runs in the browser. An island gives behaviour to HTML that the server rendered, and renders no data itself.

mod conveniences;
mod dom;
mod live_form;
mod live_page;
mod selection;

#[cfg(feature = "ssr")]
pub use self::{conveniences::Conveniences, live_form::LiveForm, live_page::LivePage, selection::Selection};
