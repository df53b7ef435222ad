//! Kind, name, label and dependencies, read only from a version's own files.

mod chef_json;
pub(crate) mod pinion_toml;
mod ruby;

use pinion_model::{
    Error, Name, Result,
    dependency::Dependency,
    label::{Constraint, Label},
};

use self::pinion_toml::PinionToml;
pub use crate::links::Contents;
use crate::{
    Manifest,
    kind::{Kind, Reader},
    text,
};

#[derive(Debug)]
pub struct Metadata {
    pub kind: &'static Kind,
    pub name: Option<Name>,
    pub label: Option<Label>,
    pub dependencies: Vec<Dependency>,
}

/// What a kind's own file says. Each part fails by itself, because `pinion.toml` can stand in for it.
struct Declared {
    name: Result<Option<Name>>,
    label: Result<Option<Label>>,
    dependencies: Result<Vec<Dependency>>,
}

impl Default for Declared {
    fn default() -> Self {
        Self { name: Ok(None), label: Ok(None), dependencies: Ok(Vec::new()) }
    }
}

impl Declared {
    fn unreadable(error: Error) -> Self {
        Self { name: Err(error.clone()), label: Err(error.clone()), dependencies: Err(error) }
    }
}

fn dependency(name: &str, constraint: &str) -> Result<Dependency> {
    Ok(Dependency { name: name.trim().parse()?, constraint: Constraint::optional(constraint)?, external: false })
}

impl Metadata {
    pub fn read(manifest: &Manifest, contents: Contents) -> Result<Self> {
        let read = |path: &str| Ok(manifest.read(path, contents)?.map(|bytes| text(&bytes).into_owned()));
        let own = PinionToml::parse(&read(pinion_toml::FILE)?.unwrap_or_default())?;
        let kind = Kind::of(own.kind.as_deref(), |name| manifest.get(name).is_some())?;

        let declared = match kind.metadata.iter().find(|file| manifest.get(file.name).is_some()) {
            None => Declared::default(),
            Some(file) => {
                let source = read(file.name)?.ok_or_else(|| {
                    Error::invalid(format!("{} is a link to no file.", file.name)).remedy("Mend or remove the link.")
                })?;
                match file.reader {
                    Reader::ChefJson => chef_json::read(file.name, &source),
                    Reader::ChefRuby => ruby::read(file.name, &source, &read)?,
                }
            }
        };

        let label = own.label.map_or(declared.label, |label| Ok(Some(label)))?;
        let mut dependencies = own.dependencies.map_or(declared.dependencies, |own| Ok(own.0))?;
        dependencies.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            kind,
            name: own.name.map_or(declared.name, |name| Ok(Some(name)))?,
            label: label.or_else(|| kind.default_label?.parse().ok()),
            dependencies,
        })
    }

    /// The name that the user chose, else the one that the files declare, else the folder's.
    /// Also says whether it came to the last.
    pub fn name_or(&self, chosen: Option<&Name>, folder: Option<&str>) -> Result<(Name, bool)> {
        match chosen.or(self.name.as_ref()) {
            Some(name) => Ok((name.clone(), false)),
            None => folder.and_then(|folder| folder.parse().ok()).map(|name| (name, true)).ok_or_else(|| {
                Error::invalid("Its files declare no name, and its folder's name cannot serve as one.")
                    .remedy("Give a name with the push (--name), or in pinion.toml.")
            }),
        }
    }
}
