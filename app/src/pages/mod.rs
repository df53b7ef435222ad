//! One file for each page. A page loads what it shows from the engine, and then renders it.

pub mod approvals;
pub mod artifact;
pub mod artifacts;
pub mod audit;
pub mod comparison;
pub mod delivery;
pub mod diff;
pub mod environment;
pub mod environment_settings;
pub mod environments;
mod failure;
pub mod file;
pub mod gates;
mod getting_started;
pub mod graph;
pub mod nodes;
pub mod overview;
pub mod request;
pub mod review;
pub mod revisions;
pub mod search;
pub mod settings;
pub mod sign_in;
pub mod single_sign_on;
pub mod trends;
pub mod version;

use axum::response::Response;
use serde::Deserialize;

pub use self::failure::{Failure, not_found, show_failures};

pub type Page = Result<Response, Failure>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
}
