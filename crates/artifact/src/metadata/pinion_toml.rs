//! `pinion.toml`, which any kind may have. What it states overrides the kind's own metadata.

use std::collections::BTreeMap;

use pinion_model::{Error, Name, Result, dependency::Dependency, label::Label};
use serde::Deserialize;
use toml::Value;

use super::dependency;

pub const FILE: &str = "pinion.toml";
const HINT: &str =
    r#"It takes name, kind and label, each in quotes, and [dependencies] such as tls = ">= 1.2" or base = "*"."#;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinionToml {
    pub kind: Option<String>,
    pub name: Option<Name>,
    pub label: Option<Label>,
    pub dependencies: Option<Dependencies>,
}

pub fn read<T: serde::de::DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line =
            error.span().and_then(|span| text.get(..span.start)).map_or(1, |before| before.matches('\n').count() + 1);
        Error::invalid(format!("{file}:{line}: {}.", error.message().trim().trim_end_matches('.')))
    })
}

impl PinionToml {
    pub fn parse(text: &str) -> Result<Self> {
        read(FILE, text).map_err(|error| error.remedy(HINT))
    }
}

/// A table of names and what is needed of each, or a list of names.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Dependencies(pub Vec<Dependency>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Detailed {
    constraint: String,
    external: bool,
}

impl TryFrom<Value> for Dependencies {
    type Error = Box<dyn std::error::Error>;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let entries: BTreeMap<String, Value> = match value {
            names @ Value::Array(_) => {
                names.try_into::<Vec<String>>()?.into_iter().map(|name| (name, "*".into())).collect()
            }
            table => table.try_into()?,
        };
        let dependencies = entries.into_iter().map(|(name, needed)| {
            let Detailed { constraint, external } = match needed {
                table @ Value::Table(_) => table.try_into().map_err(|error| format!("{name}: {}", error.message()))?,
                Value::String(constraint) => Detailed { constraint, external: false },
                _ => return Err(format!("the constraint on {name} is not in quotes").into()),
            };
            Ok(Dependency { external, ..dependency(&name, &constraint)? })
        });
        dependencies.collect::<Result<_, _>>().map(Self)
    }
}
