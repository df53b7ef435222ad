//! The key that signs events. It lies outside the database, so that editing the database cannot forge history.

use std::{fs, io::Write, path::Path};

use ed25519_dalek::SigningKey;
use pinion_model::{Error, Result};

use crate::secret;

const FILE: &str = "signing.key";

pub fn public(key: &SigningKey) -> String {
    hex::encode(key.verifying_key().as_bytes())
}

/// `expected` is the public key that the database has been signed with, if it is not new.
pub fn load(data: &Path, expected: Option<&str>) -> Result<SigningKey> {
    let file = data.join(FILE);
    if expected.is_none() && !file.exists() {
        create(data, &file, secret::random_hex::<32>()?).map_err(|cause| Error::io(&file, cause))?;
    }
    let seed = fs::read_to_string(&file).ok().and_then(|text| hex::FromHex::from_hex(text.trim()).ok());
    let key = seed.map(|seed| SigningKey::from_bytes(&seed));
    key.filter(|key| expected.is_none_or(|expected| expected == public(key))).ok_or_else(|| {
        Error::invalid(format!(
            "{} is missing, unreadable, or not the key of this database's audit log.",
            file.display()
        ))
        .remedy("Copy it from the data folder that the database was first used with, or from a backup.")
    })
}

/// Whole or not at all, on disk before anything is signed with it, and readable only by its owner.
fn create(data: &Path, file: &Path, seed: String) -> std::io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(data)?;
    writeln!(new, "{seed}")?;
    new.as_file().sync_all()?;
    new.persist_noclobber(file)?;
    fs::File::open(data)?.sync_all()
}

pub fn exists(data: &Path) -> bool {
    data.join(FILE).exists()
}
