//! A kind's file. `docs/kinds.md` describes it.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use pinion_model::{Error, Name, Result, kind::Protocol, label::Label};
use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    limits::{self, MAX_KIND_BYTES},
    metadata::{schema::Schema, yaml},
    select::GitStyle,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    pub name: Name,
    #[serde(default)]
    pub description: String,
    /// What the name of each of its artifacts starts with.
    #[serde(default)]
    pub prefix: String,
    #[serde(default)]
    pub secret: bool,
    #[serde(default)]
    pub protocols: Vec<Protocol>,
    #[serde(default)]
    pub(crate) recognize: Vec<Glob>,
    #[serde(default)]
    containing: Vec<Pattern>,
    #[serde(default)]
    lacking: Vec<Pattern>,
    /// The name of a folder in which nothing of another kind is expected.
    pub inside: Option<String>,
    /// Only a folder whose files all have such names is of this kind, and then each of them is read.
    #[serde(default)]
    pub(crate) alone: bool,
    pub(crate) ignore_file: Option<IgnoreFile>,
    #[serde(default)]
    pub(crate) leave_out: Paths,
    #[serde(default)]
    pub(crate) keep: Paths,
    /// Where a copy of the external dependency `NAME` must lie, if its tool wants one inside the artifact.
    #[serde(default)]
    built_in: Vec<Glob>,
    /// The first of these that the artifact has files for is read.
    #[serde(default)]
    pub(crate) metadata: Vec<MetadataFiles>,
    /// Finds, in the text of those files, the relative paths that they use.
    #[serde(default)]
    pub(crate) reaches: Vec<Pattern>,
    pub(crate) default_label: Option<Label>,
    #[serde(rename = "schema")]
    schema_source: Option<Value>,
    #[serde(skip)]
    schema: OnceLock<Result<Schema>>,
    #[serde(skip)]
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct IgnoreFile {
    pub name: String,
    pub syntax: IgnoreSyntax,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum IgnoreSyntax {
    Git,
    Chef,
    Helm,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetadataFiles {
    pub files: Glob,
    pub reader: Reader,
    #[serde(default)]
    pub except: Paths,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reader {
    Json,
    Yaml,
    Toml,
    Hcl,
    Chef,
}

/// A path in which `*`, `?`, `[…]` and `{a,b}` stay within a part, and `**` spans any number.
/// It is compiled only when needed, as are the other patterns: every push reads all kinds, and uses few.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Glob(globset::Glob, OnceLock<GlobMatcher>);

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(GlobBuilder::new(&text).literal_separator(true).build()?, OnceLock::new()))
    }
}

impl Glob {
    pub fn text(&self) -> &str {
        self.0.glob()
    }

    pub fn is_literal(&self) -> bool {
        !self.text().contains(['*', '?', '[', '{'])
    }

    pub fn matches(&self, path: &str) -> bool {
        if self.is_literal() {
            path == self.text()
        } else {
            self.1.get_or_init(|| self.0.compile_matcher()).is_match(path)
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Regex::new(&text).map(Self)
    }
}

/// Lines in gitignore's syntax.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub(crate) struct Paths(Vec<String>, OnceLock<Result<GitStyle>>);

impl From<Vec<String>> for Paths {
    fn from(lines: Vec<String>) -> Self {
        Self(lines, OnceLock::new())
    }
}

impl Paths {
    fn compiled(&self) -> &Result<GitStyle> {
        self.1.get_or_init(|| GitStyle::parse("its kind", 0, &self.0.join("\n"), true))
    }

    /// The line that matches `path` or a folder above it. A folder's path ends in a slash.
    pub fn rule(&self, path: &str) -> Option<String> {
        if self.0.is_empty() { None } else { self.compiled().as_ref().ok()?.rule_with_parents(path) }
    }
}

impl Kind {
    /// Reads a file that has passed [`Kind::check`] before.
    pub(super) fn read(text: &str) -> Result<Self> {
        let hint = "`pinion kind show helm-chart` prints an example.";
        limits::check(text.len(), MAX_KIND_BYTES, "bytes in a kind's file")?;
        let Ok([document]) = <[Value; 1]>::try_from(yaml::read(text.trim_start_matches('\u{feff}'))?) else {
            return Err(Error::invalid("A kind's file is one YAML document.").remedy(hint));
        };
        let kind = serde_path_to_error::deserialize(document).map_err(|cause| {
            Error::invalid(format!("{}.", cause.to_string().trim_start_matches(".: "))).remedy(hint)
        })?;
        Ok(Self { text: text.into(), ..kind })
    }

    /// Reads a file that someone wrote, and tries every part of it.
    pub fn check(text: &str) -> Result<Self> {
        let kind = Self::read(text)?;
        let refuse = |detail: &str, remedy: &str| Err(Error::invalid(detail).remedy(remedy));
        format!("{}x", kind.prefix).parse::<Name>().map_err(|error| error.within("prefix"))?;
        if kind.recognize.iter().any(|glob| {
            glob.text().contains("**") || glob.text().split('/').any(|part| matches!(part, "" | "." | ".."))
        }) {
            return refuse(
                "recognize: each is a relative path of a fixed depth.",
                "Write it like package.json or modules/*/*.tf.",
            );
        }
        if kind.reaches.iter().any(|pattern| pattern.0.captures_len() != 2) {
            return refuse(
                "reaches: each needs exactly one group.",
                "Put the path in brackets, and write other groups as (?:…).",
            );
        }
        if kind.metadata.is_empty() == kind.schema_source.is_some() {
            return refuse("metadata and schema go together.", "Give both, or neither.");
        }
        for paths in kind.metadata.iter().map(|it| &it.except).chain([&kind.leave_out, &kind.keep]) {
            paths.compiled().as_ref().map_err(Error::clone)?;
        }
        Schema::check_annotations(kind.schema_source.as_ref().unwrap_or(&Value::Null))?;
        kind.schema().map(drop).map(|()| kind)
    }

    pub(crate) fn schema(&self) -> Result<&Schema> {
        self.schema
            .get_or_init(|| Schema::new(self.schema_source.as_ref().unwrap_or(&Value::Bool(true))))
            .as_ref()
            .map_err(Error::clone)
    }

    /// Whether only its text can tell if a file is one of this kind's.
    pub(crate) fn looks_inside(&self) -> bool {
        !(self.containing.is_empty() && self.lacking.is_empty())
    }

    pub(crate) fn is_own_text(&self, text: &str) -> bool {
        self.containing.iter().all(|pattern| pattern.0.is_match(text))
            && !self.lacking.iter().any(|pattern| pattern.0.is_match(text))
    }

    /// Whether `path` is a copy of that dependency, or marks one.
    pub fn is_copy_of(&self, dependency: &Name, path: &str) -> bool {
        path.contains(&**dependency)
            && self
                .built_in
                .iter()
                .filter_map(|it| Glob::try_from(it.text().replace("NAME", dependency)).ok())
                .any(|it| it.matches(path))
    }

    pub(crate) fn wants_copies(&self) -> bool {
        !self.built_in.is_empty()
    }

    pub fn prefixed(&self, name: &Name) -> Result<Name> {
        if name.starts_with(&self.prefix) { Ok(name.clone()) } else { format!("{}{name}", self.prefix).parse() }
    }
}
