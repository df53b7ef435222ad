//! Where an installation keeps its data.

use std::{ffi::OsString, path::PathBuf};

use clap::Args;
use pinion_engine::Config;

#[derive(Args, Clone)]
pub struct Storage {
    /// A TOML file of settings, named like these options. Options and variables go before it
    #[arg(long, value_name = "FILE", env = "PINION_CONFIG")]
    config: Option<PathBuf>,
    /// The data folder: the signing key, large files and the SQLite database
    #[arg(long, value_name = "DIR", env = "PINION_DATA", default_value = "pinion-data")]
    data: PathBuf,
    /// Use PostgreSQL: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "PINION_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Keep large files elsewhere: file:///FOLDER, or s3://BUCKET/PREFIX with its keys in the usual AWS_ variables
    #[arg(long, value_name = "URL", env = "PINION_BLOBS", hide_env_values = true)]
    blobs: Option<String>,
    /// The key that signs the audit log, in place of signing.key in the data folder. Replicas share one
    #[arg(long, value_name = "FILE", env = "PINION_SIGNING_KEY")]
    signing_key: Option<PathBuf>,
}

impl From<Storage> for Config {
    fn from(Storage { config: _, data, database, blobs, signing_key }: Storage) -> Self {
        let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        let aws_variables = std::env::vars_os().filter_map(text).filter(|(name, _)| name.starts_with("AWS_")).collect();
        Self { database, blobs, signing_key, aws_variables, ..Self::new(data) }
    }
}
