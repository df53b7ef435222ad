//! Which files of a folder belong to its artifact. The walk is the same on a disk and in an archive.

mod of_kind;
mod patterns;
mod rules;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use pinion_model::{Error, Result, address::Subfolder};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::{patterns::GitStyle, rules::Rules};
use crate::{
    kind::{Files, Kind},
    limits::{self, MAX_DEPTH, MAX_FILES},
    metadata::{
        ENTRY_FILE,
        pinion_toml::{self, PinionToml},
        read_entry,
    },
    text,
    tree::{Listing, Node, Tree},
};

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

/// The files below one folder of a tree, before any is left out.
struct Unselected<'a> {
    tree: &'a dyn Tree,
    folder: PathBuf,
    listing: Listing,
}

impl Unselected<'_> {
    /// Empty if there is no such folder.
    fn list(&self, below: &str) -> std::borrow::Cow<'_, Listing> {
        match below.split('/').next().filter(|first| !first.is_empty()) {
            None => std::borrow::Cow::Borrowed(&self.listing),
            Some(first) if self.listing.contains(&(first.into(), Node::Folder)) => {
                std::borrow::Cow::Owned(self.tree.list(&self.folder.join(below)).unwrap_or_default())
            }
            Some(_) => Default::default(),
        }
    }
}

impl Files for Unselected<'_> {
    fn paths(&self, below: &str, depth: usize) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for (name, node) in self.list(below).iter() {
            let path = format!("{below}{}", name.to_string_lossy());
            match (node, depth) {
                (Node::File | Node::Link, 0) => paths.push(path),
                (Node::Folder, 1..) => paths.extend(self.paths(&(path + "/"), depth - 1)?),
                _ => {}
            }
        }
        Ok(paths)
    }

    fn has(&self, path: &str) -> Result<bool> {
        let (below, wanted) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.list(below).iter().any(|(name, node)| name == wanted && *node != Node::Folder))
    }

    /// One that cannot be read may yet be left out. If it is not, it fails later.
    fn text(&self, path: &str) -> Result<String> {
        Ok(crate::plain_text(&self.tree.read(&self.folder.join(path)).unwrap_or_default()))
    }
}

/// `outer` holds the rules of the folder above `root`. The kind is that of `entry`, or of the folder that the files name.
pub(crate) fn select(tree: &dyn Tree, root: &Path, outer: &Rules, entry: Option<Subfolder>) -> Result<Selection> {
    let listing = tree.list(root)?;
    let named =
        || listing.contains(&(ENTRY_FILE.into(), Node::File)).then(|| read_entry(&tree.read(&root.join(ENTRY_FILE))?));
    let entry = entry.map(Ok).or_else(named).transpose()?.unwrap_or_default();
    let folder = root.join(&*entry);
    let files =
        Unselected { tree, listing: if entry.is_empty() { listing.clone() } else { tree.list(&folder)? }, folder };
    let own = match files.has(pinion_toml::FILE)? {
        true => PinionToml::parse(&text(&tree.read(&files.folder.join(pinion_toml::FILE))?))?,
        false => PinionToml::default(),
    };
    let kind = outer.kinds.of(own.kind.as_deref(), &files)?;
    let rules = outer.enter(tree, root, &listing)?;
    let selection = Selection { is_ignored: rules.git_ignores_folder(), ..Selection::default() };
    let (mut walk, rules) = (Walk { tree, root, selection }, rules.for_artifact(kind.clone(), tree, root, &listing)?);
    walk.folder(root, "", listing, &rules)?;
    walk.selection.left_out.sort_by(|a, b| a.path.cmp(&b.path));
    check_spellings(&walk.selection.files)?;
    check_metadata_is_kept(&walk.selection, &kind, &entry)?;
    Ok(walk.selection)
}

/// macOS decomposes names that other systems keep composed.
fn composed(name: &str) -> String {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

struct Walk<'a> {
    tree: &'a dyn Tree,
    root: &'a Path,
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
            } else if let Some(rule) = rules.leave_out(&location, &path, self.tree)? {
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
            (Ok(listing), None) if listing.is_empty() && self.tree.tracks(folder)? => {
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
        let followed = if node == Node::Link { self.tree.follow(self.root, &location, &path)? } else { None };
        if let Some((target, _)) = &followed
            && rules::is_well_known_secret(&target.file_name().unwrap_or_default().to_string_lossy())
            && !self.tree.tracks(target)?
        {
            return refuse("leads to what looks like a secret");
        }
        let node = followed.map_or(node, |(_, node)| node);
        let is_utf8 = location.iter().rev().take(path.split('/').count()).all(|part| part.to_str().is_some());
        match node {
            Node::Folder => self.subfolder(&location, path, rules),
            Node::Unusable(fault) => refuse(fault),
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
fn check_metadata_is_kept(Selection { files, left_out, .. }: &Selection, kind: &Kind, entry: &Subfolder) -> Result<()> {
    let is_metadata = |path: &str| kind.recognize.iter().any(|it| it.is_literal() && entry.file(it.text()) == path);
    let has_metadata = files.iter().any(|file| is_metadata(&file.path));
    match left_out
        .iter()
        .find(|it| it.path == entry.file(pinion_toml::FILE) || (!has_metadata && is_metadata(&it.path)))
    {
        Some(LeftOut { path, rule }) => {
            Err(Error::invalid(format!("{path} describes the artifact, but is left out by {rule}."))
                .remedy(format!("Change that rule, or add the line `!{path}` to .pinionignore.")))
        }
        None => Ok(()),
    }
}
