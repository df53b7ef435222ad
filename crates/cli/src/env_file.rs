//! Environments as TOML. `docs/environment-files.md` describes the format.

use std::{collections::BTreeMap, fs, path::Path};

use clap::ValueEnum;
use pinion_artifact::exact_text;
use pinion_model::{
    Error, Name, Result,
    environment::{Attributes, Environment},
    gate::Window,
    json,
    plan::Declaration,
    reference::Reference,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toml::Table;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Settings,
    Gates,
    Attributes,
    Pins,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    environments: BTreeMap<Name, Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    settings: Option<Table>,
    gates: Option<Table>,
    attributes: Option<toml::Value>,
    pins: Option<BTreeMap<Name, String>>,
}

/// A date stays the text that it was written as.
fn as_json(value: toml::Value) -> Result<Value> {
    Ok(match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Float(number) if !number.is_finite() => {
            return Err(Error::invalid(format!("{number} is no number in JSON.")).remedy("Put it in quotes."));
        }
        toml::Value::Array(items) => items.into_iter().map(as_json).collect::<Result<_>>()?,
        toml::Value::Table(members) => {
            Value::Object(members.into_iter().map(|(key, it)| Ok((key, as_json(it)?))).collect::<Result<_>>()?)
        }
        other => json!(other),
    })
}

/// TOML has no null, so empty text stands for no upstream and no ticket.
fn with_nulls(table: Table) -> Result<Value> {
    as_json(table.into()).map(|mut it| {
        it.as_object_mut().into_iter().flatten().filter(|(_, it)| *it == "").for_each(|(_, it)| *it = Value::Null);
        it
    })
}

impl Section {
    fn declaration(self, environment: Name) -> Result<Declaration> {
        let mut settings = self.settings.map(with_nulls).transpose()?;
        if let Some(gates) = self.gates {
            settings.get_or_insert_default()["gates"] = with_nulls(gates)?;
        }
        let attributes = |it: toml::Value| match it {
            toml::Value::String(text) => json::parse::<Attributes>(text.as_bytes()),
            table => json::convert(as_json(table)?),
        };
        let reference = |(artifact, word): (Name, String)| {
            Reference::of(&artifact, word.trim().strip_prefix(&format!("{artifact}@")).unwrap_or(word.trim()))
        };
        let in_toml = |error: Error| {
            Error { detail: error.detail.replace("The JSON cannot be read: ", ""), ..error }
                .remedy("`pinion env export` shows the form.")
        };
        Ok(Declaration {
            environment,
            settings: settings.map(json::convert).transpose().map_err(in_toml)?,
            attributes: self.attributes.map(attributes).transpose().map_err(|error| error.within("attributes"))?,
            references: self.pins.map(|pins| pins.into_iter().map(reference).collect()).transpose()?,
            prune: false,
            acknowledge: Default::default(),
            reason: None,
        })
    }
}

pub fn read(path: &Path) -> Result<Vec<Declaration>> {
    let bytes =
        fs::read(if path == "-" { "/dev/stdin".as_ref() } else { path }).map_err(|cause| Error::io(path, cause))?;
    let text = exact_text(&bytes).map_err(|error| error.within(path.display()))?;
    let file: File = pinion_artifact::metadata::read_toml(&path.to_string_lossy(), &text)
        .map_err(|error| error.remedy("`pinion env export` shows the form."))?;
    file.environments
        .into_iter()
        .map(|(name, it)| {
            it.declaration(name.clone()).map_err(|error| error.within(format!("{}: {name}", path.display())))
        })
        .collect()
}

fn without_nulls(value: &mut Value) {
    value.as_object_mut().into_iter().for_each(|it| it.retain(|_, member| !member.is_null()));
    value.as_object_mut().into_iter().flat_map(|it| it.values_mut()).for_each(without_nulls);
    value.as_array_mut().into_iter().flatten().for_each(without_nulls);
}

fn with_empty_text(mut part: Value) -> Value {
    part.as_object_mut().into_iter().flatten().filter(|(_, it)| it.is_null()).for_each(|(_, it)| *it = "".into());
    without_nulls(&mut part);
    part
}

fn section(name: &Name, part: Part, value: &Value) -> Result<String> {
    toml::to_string_pretty(&json!({"environments": {&**name: BTreeMap::from([(part, value)])}}))
        .map_err(Error::internal)
}

/// Keys are in order and nothing tells the time, so the same environment always gives the same text.
pub fn write(it: &Environment, parts: &[Part]) -> Result<String> {
    let (name, mut settings) = (&it.summary.name, it.summary.settings.clone());
    settings.gates.freezes.retain(|it| it.window != Window::UntilLifted);
    let mut settings = json!(settings);
    let gates = settings.as_object_mut().and_then(|it| it.remove("gates")).unwrap_or_default();
    let write = |part: &Part| match part {
        Part::Settings => section(name, *part, &with_empty_text(settings.clone())),
        Part::Gates => section(name, *part, &with_empty_text(gates.clone())),
        Part::Attributes => {
            // What TOML cannot hold, such as null, is kept whole as the text of JSON.
            let attributes = json!(it.attributes);
            let is_held = toml::Value::try_from(&attributes)
                .ok()
                .and_then(|it| as_json(it).ok())
                .is_some_and(|it| it == attributes);
            section(name, *part, &if is_held { attributes } else { format!("{attributes:#}\n").into() })
        }
        Part::Pins => {
            let line = |(artifact, pin): (&Name, &pinion_model::environment::Pin)| {
                let line = toml::to_string(&json!({&**artifact: pin.push.digest})).map_err(Error::internal)?;
                Ok(pin.push.label.as_ref().map_or(line.clone(), |label| format!("{}  # {label}\n", line.trim_end())))
            };
            [section(name, *part, &json!({}))]
                .into_iter()
                .chain(it.pins.iter().filter(|(_, pin)| !pin.inherited).map(line))
                .collect()
        }
    };
    let sections =
        Part::value_variants().iter().filter(|it| parts.contains(it)).map(write).collect::<Result<Vec<_>>>()?;
    Ok(sections.join("\n"))
}
