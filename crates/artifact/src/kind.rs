//! All that is particular to a kind of artifact. No other code knows one kind from another.

use pinion_model::{Error, Result};

#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// A folder with one of these files is of this kind. The first that it has is read.
    pub metadata: &'static [MetadataFile],
    /// The label of a version that declares none.
    pub default_label: Option<&'static str>,
    /// Of these files only the nearest applies, and each line is an `fnmatch` of a whole relative path.
    pub ignore_file: Option<&'static str>,
    pub skips_top_dot_folders: bool,
}

#[derive(Debug)]
pub struct MetadataFile {
    pub name: &'static str,
    pub reader: Reader,
}

#[derive(Clone, Copy, Debug)]
pub enum Reader {
    ChefJson,
    ChefRuby,
}

const COOKBOOK: Kind = Kind {
    name: "cookbook",
    metadata: &[
        MetadataFile { name: "metadata.json", reader: Reader::ChefJson },
        MetadataFile { name: "metadata.rb", reader: Reader::ChefRuby },
    ],
    default_label: Some("0.0.0"),
    ignore_file: Some("chefignore"),
    skips_top_dot_folders: true,
};

const FOLDER: Kind =
    Kind { name: "folder", metadata: &[], default_label: None, ignore_file: None, skips_top_dot_folders: false };

pub const KINDS: &[Kind] = &[COOKBOOK, FOLDER];

impl Kind {
    /// The kind that `pinion.toml` declares or, failing that, the one whose metadata file is there.
    pub(crate) fn of(declared: Option<&str>, has_file: impl Fn(&str) -> bool) -> Result<&'static Kind> {
        let Some(declared) = declared else {
            return Ok(KINDS
                .iter()
                .find(|kind| kind.metadata.iter().any(|file| has_file(file.name)))
                .unwrap_or(&FOLDER));
        };
        KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(declared.trim())).ok_or_else(|| {
            let known: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            Error::invalid(format!("pinion.toml: {declared:?} is not a kind."))
                .remedy(format!("Use one of {}.", known.join(", ")))
        })
    }
}
