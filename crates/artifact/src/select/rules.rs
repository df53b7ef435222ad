//! The ignore rules in force in one folder, and the order in which they speak.

use std::{path::Path, sync::Arc};

use pinion_model::{Error, Result};

use super::{
    composed,
    of_kind::{IgnoreFile, OfKind},
    patterns::{GitStyle, Verdict},
};
use crate::{
    kind::{IgnoreSyntax, Kind, Kinds},
    text,
    tree::{Listing, Node, Tree},
};

const GITIGNORE: &str = ".gitignore";
const PINIONIGNORE: &str = ".pinionignore";

/// The files of one name from the top folder down, and what they said of the folders on the way.
#[derive(Clone, Default)]
struct Stack {
    files: Vec<Arc<GitStyle>>,
    of_folder: Option<Verdict>,
}

impl Stack {
    /// The deepest file that mentions `path` decides.
    fn verdict(&self, path: &str, is_folder: bool) -> Option<Verdict> {
        self.files.iter().rev().find_map(|file| file.verdict(path, is_folder))
    }

    fn rule_of_folder(&self) -> Option<String> {
        match &self.of_folder {
            Some(Verdict::Out(rule)) => Some(rule.clone()),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Rules {
    /// The folder's path from the top, with a closing slash. Empty until the top is entered.
    place: String,
    /// Absent outside a repository, and in an artifact that is itself ignored.
    git: Option<Stack>,
    pinion: Stack,
    pub kinds: Kinds,
    /// By name, the nearest of each ignore file that also counts from a folder above the artifact.
    nearest: Vec<(String, Arc<IgnoreFile>)>,
    /// Set from the artifact's own folder down.
    kind: Option<OfKind>,
}

impl Rules {
    pub fn new(kinds: Kinds) -> Self {
        Self { kinds, ..Self::default() }
    }

    /// The rules in `folder`, which lies directly in the folder that these are for.
    pub fn enter(&self, tree: &dyn Tree, folder: &Path, listing: &[(std::ffi::OsString, Node)]) -> Result<Rules> {
        let mut inner = self.clone();
        inner.place += &composed(&folder.file_name().unwrap_or("top".as_ref()).to_string_lossy());
        if let Some(git) = inner.git.as_mut().filter(|git| git.rule_of_folder().is_none()) {
            git.of_folder = git.verdict(&inner.place, true);
        }
        inner.pinion.of_folder = inner.pinion.verdict(&inner.place, true).or(inner.pinion.of_folder);
        inner.place.push('/');

        let has = |wanted: &str| listing.iter().find(|(name, _)| name == wanted).map(|(_, node)| *node);
        let read = |name: &str| match has(name) {
            Some(Node::File | Node::Link) => tree.read(&folder.join(name)).map(|bytes| Some(text(&bytes).into_owned())),
            _ => Ok(None),
        };
        if has(".git").is_some() && !(inner.git_ignores_folder() && self.kind.is_some()) {
            inner.git = Some(Stack::default());
        }
        // Git does not follow a link to its ignore file.
        if let Some(git) = inner.git.as_mut().filter(|_| has(GITIGNORE) == Some(Node::File)) {
            let text = read(GITIGNORE)?.unwrap_or_default();
            git.files.push(GitStyle::parse(GITIGNORE, inner.place.len(), &text, false)?.into());
        }
        if let Some(text) = read(PINIONIGNORE)? {
            inner.pinion.files.push(
                GitStyle::parse(
                    PINIONIGNORE,
                    inner.place.len(),
                    &text.replace("\r\n", "\n").replace('\r', "\n"),
                    true,
                )?
                .into(),
            );
        }
        let outer_files = self
            .kinds
            .iter()
            .filter_map(|it| it.ignore_file.as_ref())
            .filter(|it| it.syntax == IgnoreSyntax::Chef && self.kind.is_none());
        for file in outer_files {
            if let Some(text) = read(&file.name)? {
                inner.nearest.insert(0, (file.name.clone(), IgnoreFile::parse(&file.name, file.syntax, &text)?.into()));
            }
        }
        Ok(inner)
    }

    pub fn git_ignores_folder(&self) -> bool {
        self.git.as_ref().is_some_and(|git| git.rule_of_folder().is_some())
    }

    /// Whoever pushes an ignored folder, such as build output, means its files.
    pub fn for_artifact(mut self, kind: Arc<Kind>, tree: &dyn Tree, root: &Path, listing: &Listing) -> Result<Rules> {
        if self.git_ignores_folder() {
            self.git = None;
        }
        self.pinion.of_folder = None;
        let ignore_file = match &kind.ignore_file {
            Some(file) if file.syntax == IgnoreSyntax::Chef => {
                self.nearest.iter().find(|(name, _)| *name == file.name).map(|(_, it)| it.clone())
            }
            Some(file) if listing.iter().any(|(name, node)| *name == *file.name && *node != Node::Folder) => {
                Some(IgnoreFile::parse(&file.name, file.syntax, &text(&tree.read(&root.join(&file.name))?))?.into())
            }
            _ => None,
        };
        Ok(Self { kind: Some(OfKind { kind, ignore_file }), ..self })
    }

    /// The rule that leaves out the folder that these rules are for, which lies at `path` in the artifact.
    pub fn folder_left_out(&self, path: &str) -> Option<String> {
        let by_git = || self.git.as_ref()?.rule_of_folder();
        self.pinion.rule_of_folder().or_else(|| self.rule_of_kind(&format!("{path}/"))).or_else(by_git)
    }

    /// The rule that leaves out the file at `location`, which lies at `path` in the artifact.
    pub fn leave_out(&self, location: &Path, path: &str, tree: &dyn Tree) -> Result<Option<String>> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let place = self.place.clone() + name;
        let let_in_with_others = match (self.pinion.verdict(&place, false), self.pinion.of_folder.clone()) {
            (Some(Verdict::In { by_name: true }), _) => return Ok(None),
            (Some(Verdict::In { .. }), _) => true,
            (Some(Verdict::Out(rule)), _) | (None, Some(Verdict::Out(rule))) => return Ok(Some(rule)),
            (None, of_folder) => of_folder.is_some(),
        };
        if name == ".DS_Store" || name.starts_with("._") {
            return Ok(Some("macOS's own data".into()));
        }
        // A secret comes back only by a line that names it, and not with its folder or by a wildcard.
        if let_in_with_others && !is_well_known_secret(name) {
            return Ok(None);
        }
        if let Some(rule) = self.rule_of_kind(path) {
            return Ok(Some(rule));
        }
        let is_kept = || self.kind.as_ref().is_some_and(|it| it.kind.keep.rule(path).is_some());
        let by_git = self
            .git
            .as_ref()
            .and_then(|stack| match stack.verdict(&place, false) {
                Some(Verdict::Out(rule)) => Some(rule),
                _ => stack.rule_of_folder(),
            })
            .filter(|_| !is_kept());
        if (by_git.is_none() && !is_well_known_secret(name)) || tree.tracks(location)? {
            return Ok(None);
        }
        by_git.map(Some).ok_or_else(|| {
            Error::invalid(format!("{path} looks like a secret, and git does not track it."))
                .remedy(format!("Add the line `{path}` to .pinionignore to leave it out, or `!{path}` to publish it."))
        })
    }

    fn rule_of_kind(&self, path: &str) -> Option<String> {
        self.kind.as_ref()?.rule(path)
    }
}

pub(super) fn is_well_known_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_sample =
        ["example", "sample", "template", "dist", "erb", "tpl", "tmpl", "j2"].iter().any(|end| name.ends_with(end));
    let is_ssh_key = matches!(name.trim_end_matches("_sk"), "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519");
    let is_state = name.ends_with(".tfstate") || name.contains(".tfstate.") && name.ends_with(".backup");
    name == ".env" || name.starts_with(".env.") && !is_sample || is_ssh_key || is_state
}
