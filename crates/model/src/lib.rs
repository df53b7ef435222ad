//! Pinion's vocabulary and rules. Nothing here does I/O, so every rule is a plain function of its inputs.

#[macro_use]
mod text;

pub mod access;
pub mod address;
pub mod audit;
pub mod check;
pub mod chef;
pub mod comparison;
pub mod constraint;
pub mod delivery;
pub mod dependency;
pub mod diff;
pub mod digest;
pub mod environment;
pub mod error;
pub mod event;
pub mod gate;
pub mod graph;
pub mod json;
pub mod kind;
pub mod label;
pub mod matrix;
pub mod name;
pub mod outdated;
pub mod page;
pub mod people;
pub mod plan;
pub mod provenance;
pub mod push;
pub mod reference;
pub mod request;
pub mod search;
pub mod time;
pub mod trends;
pub mod version;
pub mod webhook;
pub mod words;

pub use digest::{Digest, FileHash};
pub use error::{Code, Error, Result};
pub use name::Name;
pub use time::Time;
