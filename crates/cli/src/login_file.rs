//! What `pinion login` saves.

use std::{fs, io::Write, path::PathBuf};

use etcetera::BaseStrategy;
use pinion_model::{Error, Name, Result};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Login {
    pub url: String,
    pub token: String,
    /// Present if `pinion login` made the token, so that `pinion logout` revokes it.
    pub token_id: Option<String>,
    pub project: Option<Name>,
}

fn path() -> Result<PathBuf> {
    let home =
        etcetera::choose_base_strategy().map_err(|cause| Error::invalid(format!("{cause}.")).remedy("Set HOME."))?;
    Ok(home.config_dir().join("pinion/login.toml"))
}

impl Login {
    pub fn load() -> Result<Option<Self>> {
        let Some(file) = path().ok().filter(|file| file.exists()) else { return Ok(None) };
        let bytes = fs::read(&file).map_err(|cause| Error::io(&file, cause))?;
        // Only the message, because the error as a whole quotes the file, token and all.
        toml::from_str(&pinion_artifact::text(&bytes)).map_err(|error| {
            Error::invalid(format!("{}: {}.", file.display(), error.message())).remedy("Run `pinion login` again.")
        })
    }

    /// Readable only by its owner, from the first byte on.
    pub fn save(&self) -> Result<PathBuf> {
        let (file, text) = (path()?, toml::to_string(self).map_err(Error::internal)?);
        let folder = file.with_file_name("");
        let write = || -> std::io::Result<_> {
            fs::create_dir_all(&folder)?;
            let mut new = tempfile::NamedTempFile::new_in(&folder)?;
            new.write_all(text.as_bytes())?;
            Ok(new.persist(&file)?)
        };
        write().map_err(|cause| Error::io(&file, cause))?;
        Ok(file)
    }

    pub fn delete() -> Result<()> {
        let file = path()?;
        fs::remove_file(&file).map_err(|cause| Error::io(&file, cause))
    }
}
