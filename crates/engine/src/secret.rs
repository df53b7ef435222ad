//! Random secrets, and the hashes that stand for them in the database.

use pinion_model::{Error, FileHash, Result};

pub fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(Error::internal)
}

pub fn random_hex<const BYTES: usize>() -> Result<String> {
    random::<BYTES>().map(hex::encode)
}

/// A fast hash is enough, because these secrets are too long to guess.
pub fn hash(secret: &str) -> FileHash {
    FileHash::of(secret.as_bytes())
}
