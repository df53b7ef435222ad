//! Where files lie, and the upkeep of all that is stored. The upkeep is only for whoever holds the data.

pub(crate) mod blobs;
mod collect;
mod copy;
pub(crate) mod damage;
mod fsck;
mod large_files;

pub(crate) use self::large_files::LargeFiles;
pub use self::{
    collect::{Garbage, Retention},
    copy::Copied,
    fsck::Checked,
};
