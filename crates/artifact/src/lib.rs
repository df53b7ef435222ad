//! From files to a version: which files belong, their manifest, their kind, and what their metadata declares.
//! The client and the server run the same code, so a folder and an archive of it get one digest.

pub mod archive;
pub mod diff;
pub mod disk;
pub mod folder;
pub mod kind;
pub mod kubernetes;
pub mod limits;
mod links;
pub mod manifest;
pub mod metadata;
pub mod select;
pub mod spool;
pub mod stream;
pub mod tarball;
pub mod tree;

use std::borrow::Cow;

pub use manifest::Manifest;
use pinion_model::{Error, Result};

/// The text of a file that a person wrote. Only for reading: an artifact's bytes are never altered.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Like [`text`], with each line end as LF.
pub(crate) fn plain_text(bytes: &[u8]) -> String {
    text(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// Like [`text`], for a file whose every character is kept, so that none may be replaced.
pub fn exact_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Error::invalid("The file is not UTF-8 text.").remedy("Save it as UTF-8.")),
    }
}
