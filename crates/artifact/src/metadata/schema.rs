//! A kind's JSON Schema: it checks a document, and its annotations say what the document declares.

use std::collections::BTreeMap;

use jsonschema::{PatternOptions, ValidationError, Validator};
use pinion_model::{
    Error, Name, Result, address::less_secrets, constraint::Grammar, dependency::Dependency, provenance::clean_text,
    words::shorten,
};
use serde::Deserialize;
use serde_json::Value;

const KEYWORD: &str = "x-pinion";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Role {
    Name,
    Label,
    Dependency,
    DependencyName,
    Constraint,
    Alias,
    Source,
}

#[derive(Deserialize)]
enum Mark {
    #[serde(rename = "x-pinion")]
    Role(Role),
    #[serde(rename = "x-pinion-grammar")]
    Grammar(Grammar),
    #[serde(rename = "x-pinion-external")]
    External(bool),
    #[serde(rename = "x-pinion-prefix")]
    Prefix(String),
    #[serde(rename = "x-pinion-strip")]
    Strip(String),
}

/// Those of one schema object. A keyword may have a list of values.
fn marks(schema: &Value) -> impl Iterator<Item = Result<Mark, serde_json::Error>> {
    let ours = schema.as_object().into_iter().flatten().filter(|(keyword, _)| keyword.starts_with(KEYWORD));
    let each = ours.flat_map(|(keyword, value)| {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(move |it| (keyword, it))
    });
    each.map(|(keyword, value)| serde_json::from_value(serde_json::json!({ keyword: value })))
}

pub struct Schema(Validator);

/// What one document declares. Names and labels are still text, since several documents may have to agree.
#[derive(Default)]
pub struct Declared {
    pub names: Vec<String>,
    pub labels: Vec<String>,
    pub dependencies: Vec<Dependency>,
}

fn violation(error: &ValidationError) -> Error {
    let place = Some(error.instance_path().to_string()).filter(|place| !place.is_empty()).unwrap_or("its top".into());
    // Without the value, which may be large or secret.
    Error::invalid(format!(
        "At {place}, {} (rule {}).",
        shorten(&error.masked_with("the value").to_string(), 200),
        error.schema_path()
    ))
}

/// Registries and clusters allow a few characters that a name does not.
pub fn as_name(text: &str) -> Result<Name> {
    text.trim().trim_start_matches('@').replace('/', ".").replace(':', "-").parse()
}

impl Schema {
    /// A reference to anything outside the schema is refused, so a schema fetches nothing.
    pub fn new(source: &Value) -> Result<Self> {
        let options = jsonschema::options().offline().with_pattern_options(PatternOptions::regex());
        options.build(source).map(Self).map_err(|cause| {
            Error::invalid(format!("schema{}: {}.", cause.instance_path(), shorten(&cause.to_string(), 300)))
                .remedy("Give a JSON Schema whose every $ref starts with #.")
        })
    }

    /// A misspelt annotation would silently mark nothing.
    pub fn check_annotations(source: &Value) -> Result<()> {
        marks(source).try_for_each(|mark| {
            mark.map(drop)
                .map_err(|cause| Error::invalid(format!("schema: {cause}.")).remedy("Correct the annotation."))
        })?;
        source
            .as_object()
            .into_iter()
            .flat_map(|it| it.values())
            .chain(source.as_array().into_iter().flatten())
            .try_for_each(Self::check_annotations)
    }

    /// `prefix` goes before the names of dependencies that are not external, unless the schema gives another.
    pub fn read(&self, document: &Value, prefix: &str) -> Result<Declared> {
        self.0.validate(document).map_err(|error| violation(&error))?;
        let (evaluation, mut places) = (self.0.evaluate(document), BTreeMap::<String, Vec<Mark>>::new());
        for entry in evaluation.iter_annotations() {
            places
                .entry(entry.instance_location.to_string())
                .or_default()
                .extend(marks(entry.annotations.value()).flatten());
        }
        let marked = Marked { document, places };
        let with = |role| marked.places.keys().filter(|place| marked.has(place, role)).collect::<Vec<_>>();
        let texts = |role| with(role).into_iter().filter_map(|place| marked.text(place)).collect();
        let dependency = |place: &String| marked.dependency(place, prefix).map_err(|error| error.within(place));
        Ok(Declared {
            names: texts(Role::Name),
            labels: texts(Role::Label),
            dependencies: with(Role::Dependency).into_iter().map(dependency).collect::<Result<_>>()?,
        })
    }
}

/// A document, with the marks on each of its places, by JSON pointer.
struct Marked<'a> {
    document: &'a Value,
    places: BTreeMap<String, Vec<Mark>>,
}

impl Marked<'_> {
    fn has(&self, place: &str, role: Role) -> bool {
        self.places[place].iter().any(|mark| matches!(mark, Mark::Role(it) if *it == role))
    }

    fn text(&self, place: &str) -> Option<String> {
        let text = match self.document.pointer(place)? {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
            _ => return None,
        };
        let strip = self.places[place]
            .iter()
            .find_map(|mark| if let Mark::Strip(start) = mark { text.strip_prefix(start) } else { None });
        Some(strip.unwrap_or(&text).into())
    }

    /// Where nothing in it is marked as its name, that is its key, and its value is its constraint.
    fn dependency(&self, place: &str, own_prefix: &str) -> Result<Dependency> {
        let within = || {
            self.places
                .get_key_value(place)
                .into_iter()
                .chain(self.places.range(format!("{place}/")..format!("{place}0")))
        };
        let part = |role| within().find(|(place, _)| self.has(place, role)).and_then(|(place, _)| self.text(place));
        let (mut grammar, mut external, mut prefix) = (Grammar::default(), false, None);
        for mark in within().flat_map(|(_, marks)| marks) {
            match mark {
                Mark::Grammar(it) => grammar = *it,
                Mark::External(it) => external = *it,
                Mark::Prefix(it) => prefix = Some(it.as_str()),
                Mark::Role(_) | Mark::Strip(_) => {}
            }
        }
        let key = || place.rsplit('/').next().unwrap_or_default().replace("~1", "/").replace("~0", "~");
        let is_only_constraint = ![Role::DependencyName, Role::Source].iter().any(|role| self.has(place, *role));
        let constraint =
            part(Role::Constraint).or_else(|| self.text(place).filter(|_| is_only_constraint)).unwrap_or_default();
        let name = as_name(&part(Role::DependencyName).unwrap_or_else(key))?;
        let name: Name = format!("{}{name}", prefix.unwrap_or(if external { "" } else { own_prefix })).parse()?;
        let (dependency, source) = match Dependency::new(name.clone(), &constraint, grammar) {
            // What is never enforced need not be understood, and may be a tag or a URL.
            Err(_) if external => (Dependency::new(name, "", grammar)?, part(Role::Source).or(Some(constraint))),
            dependency => (dependency?, part(Role::Source)),
        };
        let (mut alias, mut source) = (part(Role::Alias), source.as_deref().map(less_secrets));
        alias.iter_mut().chain(&mut source).for_each(clean_text);
        Ok(Dependency { external, alias, source, ..dependency })
    }
}
