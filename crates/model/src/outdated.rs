//! Pins that have something newer.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, provenance::Fetched, version::Push};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Outdated {
    pub artifact: Name,
    pub pinned: Push,
    /// The upstream's pin, if that is newer.
    pub upstream: Option<Push>,
    /// The project's newest push, if that is newer.
    pub latest: Option<Push>,
    /// Where the pin came from, if that can move. Only a client looks there.
    pub source: Option<Fetched>,
}
