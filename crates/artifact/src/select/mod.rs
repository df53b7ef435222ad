//! Which files of a folder belong to its artifact. The walk is the same on a disk and in an archive.

mod patterns;
mod rules;

use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use pinion_model::{Error, Result};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

pub use self::rules::Git;
pub(crate) use self::rules::{NoGit, Rules};
use crate::{
    kind::Kind,
    limits::{self, MAX_DEPTH, MAX_FILES},
    metadata::pinion_toml::{self, PinionToml},
    text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    File,
    Link,
    Folder,
    /// A pipe, socket or device.
    Special,
}

pub(crate) type Listing = Vec<(OsString, Node)>;

pub(crate) trait Tree {
    fn list(&self, folder: &Path) -> Result<Listing>;

    /// A small file, through any link.
    fn read(&self, file: &Path) -> Result<Vec<u8>>;

    /// Where a link leads and what is there, if its content is wanted. `path` is its place in the artifact.
    fn follow(&self, _link: &Path, _path: &str) -> Result<Option<(PathBuf, Node)>> {
        Ok(None)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub path: String,
    pub rule: String,
}

pub(crate) struct Selected {
    pub path: String,
    /// Where the tree has it, which may be spelt otherwise than `path`.
    pub location: PathBuf,
    pub is_link: bool,
}

#[derive(Default)]
pub(crate) struct Selection {
    pub files: Vec<Selected>,
    pub left_out: Vec<LeftOut>,
    /// Git ignores the artifact's own folder.
    pub is_ignored: bool,
}

/// `outer` holds the rules of the folder above `root`.
pub(crate) fn select(tree: &dyn Tree, root: &Path, outer: &Rules, git: &dyn Git) -> Result<Selection> {
    let listing = tree.list(root)?;
    let has_file = |wanted: &str| listing.iter().any(|(name, node)| name == wanted && *node != Node::Folder);
    let own = match has_file(pinion_toml::FILE) {
        true => PinionToml::parse(&text(&tree.read(&root.join(pinion_toml::FILE))?))?,
        false => PinionToml::default(),
    };
    let kind = Kind::of(own.kind.as_deref(), has_file)?;
    let rules = outer.enter(tree, root, &listing)?;
    let selection = Selection { is_ignored: rules.git_ignores_folder(), ..Selection::default() };

    let mut walk = Walk { tree, git, selection };
    walk.folder(root, "", listing, &rules.for_artifact(kind))?;
    walk.selection.left_out.sort_by(|a, b| a.path.cmp(&b.path));
    check_spellings(&walk.selection.files)?;
    check_metadata_is_kept(&walk.selection, kind)?;
    Ok(walk.selection)
}

/// macOS decomposes names that other systems keep composed.
fn composed(name: &str) -> String {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

struct Walk<'a> {
    tree: &'a dyn Tree,
    git: &'a dyn Git,
    selection: Selection,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str, listing: Listing, rules: &Rules) -> Result<()> {
        for (name, node) in listing {
            let (location, path) = (folder.join(&name), prefix.to_owned() + &composed(&name.to_string_lossy()));
            if name == ".git" {
                self.leave_out(path, "git's own data".into());
            } else if node == Node::Folder {
                self.subfolder(&location, path, rules)?;
            } else if let Some(rule) = rules.leave_out(&location, &path, self.git)? {
                self.leave_out(path, rule);
            } else {
                self.file(location, path, node, rules)?;
            }
        }
        Ok(())
    }

    /// An ignored folder is walked too: git may track a file in it, or `.pinionignore` bring one back.
    fn subfolder(&mut self, folder: &Path, path: String, rules: &Rules) -> Result<()> {
        let listing = limits::check(path.split('/').count(), MAX_DEPTH, "parts in one path")
            .map_err(|error| error.within(&path))
            .and_then(|()| self.tree.list(folder));
        let inner = rules.enter(self.tree, folder, listing.as_deref().unwrap_or_default())?;
        match (listing, inner.folder_left_out(&path)) {
            // The only folders that git tracks are submodules.
            (Ok(listing), None) if listing.is_empty() && self.git.tracks(folder)? => {
                return Err(Error::invalid(format!("{path} is a submodule that is not checked out."))
                    .remedy("Run `git submodule update --init --recursive`, or leave it out with .pinionignore."));
            }
            (Ok(listing), _) => self.folder(folder, &(path + "/"), listing, &inner)?,
            (Err(_), Some(rule)) => self.leave_out(path + "/", rule),
            (Err(error), None) => return Err(error),
        }
        Ok(())
    }

    fn file(&mut self, location: PathBuf, path: String, node: Node, rules: &Rules) -> Result<()> {
        let refuse = |fault| {
            Err(Error::invalid(format!("{path} {fault}.")).remedy("Remove it, or leave it out with .pinionignore."))
        };
        let followed = if node == Node::Link { self.tree.follow(&location, &path)? } else { None };
        if let Some((target, _)) = &followed
            && rules::is_well_known_secret(&target.file_name().unwrap_or_default().to_string_lossy())
            && !self.git.tracks(target)?
        {
            return refuse("leads to what looks like a secret");
        }
        let node = followed.map_or(node, |(_, node)| node);
        let is_utf8 = location.iter().rev().take(path.split('/').count()).all(|part| part.to_str().is_some());
        match node {
            Node::Folder => self.subfolder(&location, path, rules),
            Node::Special => refuse("is neither a file, a folder nor a link"),
            _ if !is_utf8 => refuse("has a name that is not UTF-8"),
            _ => {
                self.selection.files.push(Selected { path, location, is_link: node == Node::Link });
                limits::check(self.selection.files.len(), MAX_FILES, "files in one version")
            }
        }
    }

    fn leave_out(&mut self, path: String, rule: String) {
        self.selection.left_out.push(LeftOut { path, rule });
    }
}

/// Two spellings that compose to one path would be one file on some systems and two on others.
fn check_spellings(files: &[Selected]) -> Result<()> {
    let mut seen = HashMap::new();
    for file in files.iter().filter(|file| !file.path.is_ascii()) {
        if let Some(other) = seen.insert(&file.path, &file.location) {
            let [one, other] = [other, &file.location].map(|it| it.to_string_lossy().escape_default().to_string());
            return Err(Error::invalid(format!("{one} and {other} are two spellings of {}.", file.path))
                .remedy("Rename or remove one."));
        }
    }
    Ok(())
}

/// Without its metadata an artifact would silently lose its kind, its label and its dependencies.
fn check_metadata_is_kept(Selection { files, left_out, .. }: &Selection, kind: &Kind) -> Result<()> {
    let is_metadata = |path: &str| kind.metadata.iter().any(|file| file.name == path);
    let has_metadata = files.iter().any(|file| is_metadata(&file.path));
    match left_out.iter().find(|it| it.path == pinion_toml::FILE || (!has_metadata && is_metadata(&it.path))) {
        Some(LeftOut { path, rule }) => {
            Err(Error::invalid(format!("{path} describes the artifact, but is left out by {rule}."))
                .remedy(format!("Change that rule, or add the line `!{path}` to .pinionignore.")))
        }
        None => Ok(()),
    }
}
