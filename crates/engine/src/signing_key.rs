//! The key that signs events. It lies outside the database, so that editing the database cannot forge history.

use std::{
    fs,
    io::Write,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use ed25519_dalek::{Signer, SigningKey};
use pinion_model::{Code, Error, FileHash, Result, audit::ROTATION};
use serde_json::json;

use crate::{
    Actor, Engine,
    db::{Connection, sql},
    projects::all_names,
    secret,
};

pub fn public(key: &SigningKey) -> String {
    hex::encode(key.verifying_key().as_bytes())
}

pub fn sign(key: &SigningKey, hash: FileHash) -> String {
    hex::encode(key.sign(hash.as_bytes()).to_bytes())
}

/// The public half of the key that signs the next event.
pub async fn current(db: &mut Connection) -> Result<String> {
    sql("SELECT public_key FROM chains WHERE name = ''").one(db).await
}

fn generate() -> Result<SigningKey> {
    secret::random().map(|seed| SigningKey::from_bytes(&seed))
}

/// The file holds one key or, in the middle of a rotation, the old and the new.
pub struct Keys {
    file: PathBuf,
    last_used: Mutex<Option<SigningKey>>,
}

impl Keys {
    pub fn in_file(file: PathBuf) -> Self {
        Self { file, last_used: Mutex::default() }
    }

    fn read(&self) -> Vec<SigningKey> {
        let text = fs::read_to_string(&self.file).unwrap_or_default();
        let seeds = text.split_whitespace().filter_map(|line| hex::FromHex::from_hex(line).ok());
        seeds.map(|seed| SigningKey::from_bytes(&seed)).collect()
    }

    /// Whole or not at all, on disk before anything is signed with it, and readable only by its owner.
    fn save(&self, keys: &[&SigningKey]) -> Result<()> {
        let write = || -> std::io::Result<()> {
            let folder = std::path::absolute(&self.file)?.with_file_name("");
            let mut new = tempfile::NamedTempFile::new_in(&folder)?;
            keys.iter().try_for_each(|key| writeln!(new, "{}", hex::encode(key.as_bytes())))?;
            new.as_file().sync_all()?;
            new.persist(&self.file)?;
            fs::File::open(folder)?.sync_all()
        };
        write().map_err(|cause| Error::io(&self.file, cause))
    }

    fn unusable(&self) -> Error {
        Error::invalid(format!(
            "{} is missing, unreadable, or not the key of this database's audit log.",
            self.file.display()
        ))
        .remedy("Copy it from the data folder that the database was last used with, or from a backup.")
    }

    /// The public key for a database that is new. A key that is there already is never replaced.
    pub fn first(&self) -> Result<String> {
        if !self.file.exists() {
            self.save(&[&generate()?])?;
        }
        self.read().first().map(public).ok_or_else(|| self.unusable())
    }

    /// For a copy of an installation. A file that is there already must hold this key.
    pub fn adopt(&self, key: &SigningKey) -> Result<()> {
        if !self.file.exists() {
            return self.save(&[key]);
        }
        self.find(&public(key)).map(drop).map_err(|error| {
            error.remedy("It may be newer, or another installation's. Give a new data folder and a new --signing-key.")
        })
    }

    /// The file is read again if another process has rotated the key.
    pub fn find(&self, public_key: &str) -> Result<SigningKey> {
        let mut last_used = self.last_used.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |key: &SigningKey| public(key) == public_key;
        *last_used = last_used.take().filter(fits).or_else(|| self.read().into_iter().find(fits));
        last_used.clone().ok_or_else(|| self.unusable())
    }

    /// Like [`Keys::find`], in the middle of someone's request, to whom the server's files are nothing.
    pub fn for_request(&self, public_key: &str) -> Result<SigningKey> {
        self.find(public_key).map_err(|error| Error { code: Code::Internal, ..error })
    }
}

impl Engine {
    /// The public half of the key that signs events now.
    pub async fn public_key(&self) -> Result<String> {
        current(&mut *self.0.database.connection().await?).await
    }

    /// In every chain the old key signs an event that names the new one. Only for whoever holds the data folder.
    pub async fn rotate_key(&self) -> Result<String> {
        let mut write = self.write_as(Actor::system(), None).await?;
        let (old, new) = (write.chain.key.clone(), generate()?);
        self.0.keys.save(&[&old, &new])?;
        let projects = all_names(&mut write.db).await?;
        for project in [None].into_iter().chain(projects.iter().map(Some)) {
            if let Some(project) = project {
                write.continue_in(project).await?;
            }
            write.record(
                ROTATION,
                "Rotated the signing key".into(),
                json!({ "from": public(&old), "to": public(&new) }),
            );
            write.chain.key = new.clone();
        }
        write.commit(()).await?;
        // Under the lock again, so that a second rotation's key is not lost.
        let write = self.write_as(Actor::system(), None).await?;
        self.0.keys.save(&[&write.chain.key]).map(|()| public(&new))
    }
}
