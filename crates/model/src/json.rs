//! JSON that someone wrote, read with errors that name the place.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(unreadable)?;
    reader.end().map_err(unreadable)?;
    Ok(value)
}

pub fn convert<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(unreadable)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The JSON cannot be read: {cause}."))
        .remedy("Correct it at that place, and save it as UTF-8.")
}
