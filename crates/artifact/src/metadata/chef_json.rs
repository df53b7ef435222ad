//! A cookbook's `metadata.json`.

use std::collections::BTreeMap;

use pinion_model::Error;
use serde::Deserialize;

use super::{Declared, dependency};

#[derive(Deserialize)]
struct ChefJson {
    name: Option<String>,
    version: Option<String>,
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
    let in_file = |error: Error| error.within(file);
    // Chef demands a name. Without one this is likely some other program's file, and a kind is for life.
    let name = json.name.ok_or_else(|| unreadable(Error::invalid("It has no name.")));
    Declared {
        name: name.and_then(|name| name.parse().map(Some).map_err(in_file)),
        label: json.version.map(|label| label.parse()).transpose().map_err(in_file),
        dependencies,
    }
}
