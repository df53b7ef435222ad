//! BLAKE3 hashes: of one file, and of a manifest.

use std::{fmt, str::FromStr};

use crate::{Error, Result};

const PREFIX: &str = "b3:";
const SHORT_DIGITS: usize = 12;

/// The hash of one file's raw bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileHash([u8; 32]);

text_type!(FileHash, "The BLAKE3 hash of a file, as 64 lower-case hex digits.");

impl FileHash {
    pub fn of(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<blake3::Hash> for FileHash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl FromStr for FileHash {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        faster_hex::hex_decode_array_with_case(text.as_bytes(), faster_hex::CheckCase::Lower)
            .map(Self)
            .map_err(|_| Error::invalid(format!("{text:?} is not a hash.")).remedy("Give 64 lower-case hex digits."))
    }
}

impl fmt::Display for FileHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(faster_hex::hex_encode(&self.0, &mut [0; 64]).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for FileHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The identity of a version, or of an environment's state: the hash of the text that lists its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(FileHash);

text_type!(Digest, "`b3:` and 64 lower-case hex digits.");

impl Digest {
    pub fn of(listing: &str) -> Self {
        Self(FileHash::of(listing.as_bytes()))
    }

    /// A manifest is stored like any other file, under this hash.
    pub fn manifest_hash(self) -> FileHash {
        self.0
    }

    /// The digits that people see.
    pub fn short(&self) -> String {
        self.0.to_string()[..SHORT_DIGITS].to_owned()
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.strip_prefix(PREFIX).and_then(|hex| hex.parse().ok()).map(Self).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a digest.")).remedy("Give b3: and 64 lower-case hex digits.")
        })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.0)
    }
}
