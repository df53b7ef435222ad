//! Where an installation keeps its data.

use std::path::PathBuf;

use clap::Args;
use pinion_engine::Config;

#[derive(Args, Clone)]
pub struct Storage {
    /// The data folder: the signing key, large files and the SQLite database
    #[arg(long, value_name = "DIR", env = "PINION_DATA", default_value = "pinion-data")]
    data: PathBuf,
    /// Use PostgreSQL: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "PINION_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Keep large files elsewhere: file:///FOLDER
    #[arg(long, value_name = "URL", env = "PINION_BLOBS", hide_env_values = true)]
    blobs: Option<String>,
}

impl From<Storage> for Config {
    fn from(Storage { data, database, blobs }: Storage) -> Self {
        Self { database, blobs, ..Self::new(data) }
    }
}
