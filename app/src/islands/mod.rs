//! What runs in the browser. An island gives behaviour to HTML that the server rendered, and renders no data itself.

mod dom;
mod live_form;
mod selection;

#[cfg(feature = "ssr")]
pub use self::{live_form::LiveForm, selection::Selection};
