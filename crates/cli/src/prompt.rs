//! What commands ask of the person at the terminal, or read from standard input.

use std::{io::Read, path::Path};

use pinion_model::{Error, Result};

fn no_answer(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("No answer could be read: {cause}."))
        .remedy("Run this in a terminal, or give the answers as options, such as --user and --password-stdin.")
}

pub fn confirm(question: &str) -> Result<bool> {
    dialoguer::Confirm::new().with_prompt(question).default(false).wait_for_newline(true).interact().map_err(no_answer)
}

pub fn line(question: &str) -> Result<String> {
    dialoguer::Input::new().with_prompt(question).interact_text().map_err(no_answer)
}

pub fn password(question: &str) -> Result<String> {
    dialoguer::Password::new().with_prompt(question).allow_empty_password(true).interact().map_err(no_answer)
}

pub fn new_password() -> Result<String> {
    let prompt =
        dialoguer::Password::new().with_prompt("New password").with_confirmation("Once more", "The two differ.");
    prompt.interact().map_err(no_answer)
}

/// One line. Secrets are never arguments, because other users can read those.
pub fn secret_from_stdin() -> Result<String> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).map_err(no_answer)?;
    Ok(line.trim_end_matches(['\r', '\n']).into())
}

/// A JSON file or, for `-`, standard input.
pub fn json_file<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T> {
    let mut bytes = Vec::new();
    let read = match file == "-" {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|cause| Error::io(file, cause))?;
    pinion_model::json::parse(pinion_artifact::exact_text(&bytes)?.as_bytes())
        .map_err(|error| error.within(file.display()))
}
