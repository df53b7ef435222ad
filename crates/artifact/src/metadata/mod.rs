//! Kind, name, label and dependencies, read only from a version's own files.

pub mod hcl;
mod own_files;
pub(crate) mod pinion_toml;
mod ruby;
pub(crate) mod schema;
pub mod yaml;

use std::{collections::BTreeSet, sync::Arc};

use pinion_model::{
    Error, Name, Result, address::Subfolder, constraint::Grammar, dependency::Dependency, label::Label,
};
use tree_sitter::{Node, Tree};

use self::{own_files::OwnFiles, pinion_toml::PinionToml};
pub use self::{
    own_files::{ENTRY_FILE, read_entry},
    pinion_toml::read as read_toml,
};
pub use crate::links::Contents;
use crate::{
    Manifest,
    kind::{Kind, Kinds, Reader},
};

pub struct Metadata {
    pub kind: Arc<Kind>,
    pub name: Option<Name>,
    pub label: Option<Label>,
    pub dependencies: Vec<Dependency>,
    /// The first document that was read, whole.
    pub document: serde_json::Value,
    /// The files that this was read from.
    pub read_from: Vec<String>,
    /// The folder that is meant, if the artifact is its whole package.
    pub entry: Subfolder,
    /// The first path that its files use and that lies outside it, with the file that does so.
    pub reaches_out: Option<(String, String)>,
}

/// Why the name, the label or the dependencies cannot be known. Each fails by itself, as `pinion.toml` can stand in for it.
#[derive(Default)]
struct Unknown {
    name: Option<Error>,
    label: Option<Error>,
    dependencies: Option<Error>,
}

fn dependency(name: &str, constraint: &str) -> Result<Dependency> {
    Dependency::new(name.trim().parse()?, constraint, Grammar::Pessimistic)
}

/// These parsers use no stack for nesting, so no file can overflow the server's.
fn syntax_tree(language: impl Into<tree_sitter::Language>, text: &str) -> Result<Tree> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.into()).map_err(Error::internal)?;
    parser.parse(text, None).ok_or_else(|| Error::internal("the parser gave up"))
}

fn first_fault(tree: &Tree) -> Option<Node<'_>> {
    let root = Some(tree.root_node()).filter(Node::has_error);
    std::iter::successors(root, |node| node.children(&mut node.walk()).find(Node::has_error)).last()
}

/// The one value that all documents give, if they agree.
fn agreed<T>(declared: Vec<(String, String)>, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    let first = declared.first().filter(|(_, first)| declared.iter().all(|(_, other)| other == first));
    first.map(|(place, text)| parse(text).map_err(|error| error.within(place))).transpose()
}

/// A folder within these files that would be of a secret kind if it were pushed by itself.
pub(crate) fn secret_folder(manifest: &Manifest, contents: Contents, kinds: &Kinds) -> Result<Option<String>> {
    let folders = manifest.entries().iter().filter_map(|it| it.path.rsplit_once('/')).map(|(folder, _)| folder);
    for folder in folders.filter(|_| kinds.iter().any(|it| it.secret)).collect::<BTreeSet<_>>() {
        let mut files = OwnFiles::new(manifest, contents)?;
        files.entry = Subfolder::default().join(folder).unwrap_or_default();
        let declared = files.optional(pinion_toml::FILE)?.and_then(|text| PinionToml::parse(&text).ok()?.kind);
        if kinds.of(declared.as_deref(), &files).is_ok_and(|it| it.secret) {
            return Ok(Some(folder.into()));
        }
    }
    Ok(None)
}

/// The path and text of each file that `kind` reads its metadata from.
pub fn texts(manifest: &Manifest, contents: Contents, kind: &Kind) -> Result<Vec<(String, String)>> {
    let files = OwnFiles::new(manifest, contents)?;
    kind.own_texts(files.metadata(kind).1, &files)
}

impl Metadata {
    pub fn read(manifest: &Manifest, contents: Contents, kinds: &Kinds) -> Result<Self> {
        let files = OwnFiles::new(manifest, contents)?;
        let own = PinionToml::parse(&files.optional(pinion_toml::FILE)?.unwrap_or_default())?;
        let kind = kinds.of(own.kind.as_deref(), &files)?;
        let (mut names, mut labels, mut dependencies, mut unknown, mut reaches_out) =
            (Vec::new(), Vec::new(), Vec::new(), Unknown::default(), None);
        let (reader, paths) = files.metadata(&kind);
        let way_out = |error: Error| match error.code {
            pinion_model::Code::Invalid => error.remedy(format!(
                "Correct it or, if it is not of the kind {}, put kind = \"folder\" in pinion.toml.",
                kind.name
            )),
            _ => error,
        };
        let texts = kind.own_texts(paths, &files)?;
        let read_from = texts.iter().map(|(path, _)| path.clone()).collect();
        let mut first = None;
        for (path, text) in texts {
            // No path leads out without two dots, and looking for those is far quicker than a pattern.
            let used = kind
                .reaches
                .iter()
                .filter(|_| text.contains(".."))
                .flat_map(|it| it.0.captures_iter(&text))
                .filter_map(|groups| Some(groups.get(1)?.as_str()));
            let mut outside = used.filter(|used| files.entry.join(&format!("{path}/../{used}")).is_none());
            reaches_out = reaches_out.or_else(|| Some((files.entry.file(&path), outside.next()?.into())));
            let documents = match reader {
                Reader::Chef => ruby::read(&path, &text, &|path| files.optional(path), &mut unknown).map(|it| vec![it]),
                Reader::Json => {
                    pinion_model::json::parse(text.as_bytes()).map(|it| vec![it]).map_err(|error| error.within(&path))
                }
                Reader::Yaml => yaml::read(&text).map_err(|error| error.within(&path)),
                Reader::Toml => pinion_toml::read(&path, &text).map(|it| vec![it]),
                Reader::Hcl => hcl::read(&text).map(|it| vec![it]).map_err(|error| error.within(&path)),
            };
            let mut documents = documents.map_err(way_out)?;
            // An empty file must still meet the schema.
            documents.extend(documents.is_empty().then(|| serde_json::json!({})));
            first = first.or_else(|| documents.first().cloned());
            for (index, document) in documents.iter().enumerate() {
                let place = if documents.len() > 1 { format!("{path}, document {}", index + 1) } else { path.clone() };
                let declared =
                    kind.schema()?.read(document, &kind.prefix).map_err(|error| way_out(error.within(&place)))?;
                names.extend(declared.names.into_iter().map(|it| (place.clone(), it)));
                labels.extend(declared.labels.into_iter().map(|it| (place.clone(), it)));
                dependencies.extend(declared.dependencies);
            }
        }
        names.retain(|(_, name)| !name.is_empty());
        let name = own
            .name
            .map_or_else(|| unknown.name.map_or_else(|| agreed(names, schema::as_name), Err), |name| Ok(Some(name)))?;
        let label = own
            .label
            .map_or_else(|| unknown.label.map_or_else(|| agreed(labels, str::parse), Err), |label| Ok(Some(label)))?;
        let mut dependencies =
            own.dependencies.map_or_else(|| unknown.dependencies.map_or(Ok(dependencies), Err), |own| Ok(own.0))?;
        let mut seen = BTreeSet::new();
        dependencies.retain(|it| seen.insert(it.in_full()));
        for it in dependencies.iter_mut().filter(|it| it.external && kind.wants_copies()) {
            it.not_built_in = !files.below("").any(|path| kind.is_copy_of(&it.name, path));
        }
        dependencies.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            name,
            label: label.or(kind.default_label.clone()),
            dependencies,
            kind,
            document: first.unwrap_or_default(),
            read_from,
            entry: files.entry,
            reaches_out,
        })
    }

    /// The name that the user chose, else the one that the files declare, else the folder's, with its kind's prefix.
    /// Also says whether it came to the folder's.
    pub fn name_or(&self, chosen: Option<&Name>, folder: Option<&str>) -> Result<(Name, bool)> {
        let (name, is_folders) = match chosen.or(self.name.as_ref()) {
            Some(name) => (Some(name.clone()), false),
            None => (self.entry.name().or(folder).and_then(|folder| folder.parse().ok()), true),
        };
        let name = name.ok_or_else(|| {
            Error::invalid("Its files declare no name, and its folder's name cannot serve as one.")
                .remedy("Give a name with the push (--name), or in pinion.toml.")
        })?;
        Ok((self.kind.prefixed(&name)?, is_folders))
    }
}
