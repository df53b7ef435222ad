//! Pieces that several pages share.

mod fields;
mod gates;
mod lines;
mod provenance;
mod structure;

pub use self::{fields::*, gates::*, lines::*, provenance::*, structure::*};
