//! Kinds of artifact. Each is one file of data, and no code knows one kind from another.

mod file;
mod recognize;

use std::sync::{Arc, LazyLock};

use pinion_model::{Error, Result, kind::KindFile};

pub use self::file::Kind;
pub(crate) use self::{
    file::{IgnoreSyntax, MetadataFiles, Reader},
    recognize::Files,
};

/// In the order in which they are tried. The last recognizes nothing, and takes what is left.
const BUILT_IN: [&str; 8] = [
    include_str!("../../kinds/cookbook.yaml"),
    include_str!("../../kinds/helm-chart.yaml"),
    include_str!("../../kinds/image.yaml"),
    include_str!("../../kinds/terraform-module.yaml"),
    include_str!("../../kinds/kubernetes.yaml"),
    include_str!("../../kinds/role.yaml"),
    include_str!("../../kinds/data-bag.yaml"),
    include_str!("../../kinds/folder.yaml"),
];

static PARSED: LazyLock<[Arc<Kind>; BUILT_IN.len()]> =
    LazyLock::new(|| BUILT_IN.map(|text| Kind::read(text).expect("tests read each built-in kind").into()));

/// The built-in kinds, then those that were added.
#[derive(Clone)]
pub struct Kinds(Arc<[Arc<Kind>]>);

impl Default for Kinds {
    fn default() -> Self {
        Self(PARSED.iter().cloned().collect())
    }
}

impl Kinds {
    pub fn with<'a>(added: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let added = added.into_iter().map(|text| Kind::read(text).map(Arc::new));
        PARSED.iter().cloned().map(Ok).chain(added).collect::<Result<_>>().map(Self)
    }

    /// As they would be with this one added. It may take the place of a built-in one, to try that out.
    pub fn replacing(&self, kind: Kind) -> Self {
        let mut kinds = self.0.to_vec();
        match kinds.iter().position(|it| it.name == kind.name) {
            Some(place) => kinds[place] = kind.into(),
            None => kinds.push(kind.into()),
        }
        kinds[BUILT_IN.len()..].sort_by(|a, b| a.name.cmp(&b.name));
        Self(kinds.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.0.iter()
    }

    pub fn files(&self) -> Vec<KindFile> {
        let file = |(place, it): (usize, &Arc<Kind>)| KindFile {
            name: it.name.clone(),
            description: it.description.clone(),
            built_in: place < BUILT_IN.len(),
            text: it.text.clone(),
        };
        self.iter().enumerate().map(file).collect()
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Kind>> {
        self.iter().find(|kind| kind.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let known = pinion_model::words::all_or_none(self.iter().map(|kind| &kind.name));
            Error::invalid(format!("{name:?} is not a kind."))
                .remedy(format!("Use one of {known}. An admin can add others."))
        })
    }

    /// The kind that `pinion.toml` declares. Failing that, a secret one wins, then one that knows a file by its name over one
    /// that goes by a pattern, and an earlier one over a later.
    pub(crate) fn of(&self, declared: Option<&str>, files: &dyn Files) -> Result<Arc<Kind>> {
        if let Some(declared) = declared {
            return self.named(declared).cloned().map_err(|error| error.within(crate::metadata::pinion_toml::FILE));
        }
        for (is_secret, by_name) in [(true, true), (true, false), (false, true), (false, false)] {
            for kind in self.iter().filter(|it| it.secret == is_secret) {
                if kind.recognizes(files, by_name)? {
                    return Ok(kind.clone());
                }
            }
        }
        Ok(self.0[BUILT_IN.len() - 1].clone())
    }
}
