//! A cookbook's `metadata.json`.

use std::collections::BTreeMap;

use pinion_model::{Error, Name, label::Label};
use serde::Deserialize;

use super::{Declared, dependency};

#[derive(Deserialize)]
struct ChefJson {
    name: Option<Name>,
    version: Option<Label>,
    #[serde(default)]
    dependencies: BTreeMap<String, Constraints>,
}

/// Chef 0.9 wrote lists, and cookbooks of that age are still about.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a constraint in quotes")]
enum Constraints {
    One(String),
    List(Vec<String>),
}

pub(super) fn read(file: &str, source: &str) -> Declared {
    let unreadable = |error: Error| {
        error.within(file).remedy(r#"Correct it or, if this is no cookbook, put kind = "folder" in pinion.toml."#)
    };
    let json: ChefJson = match pinion_model::json::parse(source.as_bytes()) {
        Ok(json) => json,
        Err(error) => return Declared::unreadable(unreadable(error)),
    };
    let dependencies = json.dependencies.iter().map(|(name, constraints)| match constraints {
        Constraints::One(constraint) => dependency(name, constraint),
        Constraints::List(constraints) => dependency(name, &constraints.join(", ")),
    });
    let dependencies = dependencies.collect::<Result<_, _>>().map_err(|error| error.within(file));
    Declared { name: Ok(json.name), label: Ok(json.version), dependencies }
}
