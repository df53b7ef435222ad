//! Pieces that several pages share.

mod fields;
mod lines;
mod provenance;
mod structure;

pub use self::{fields::*, lines::*, provenance::*, structure::*};
