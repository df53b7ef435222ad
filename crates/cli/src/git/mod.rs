//! What git knows of a pushed folder, read in-process: no `git` program is needed, and none of its hooks run.

mod checkout;
mod commit_tree;
mod history;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use gix::{ThreadSafeRepository, bstr::BStr};
use pinion_artifact::disk::{Git, repository_root};
use pinion_model::{Error, Result};

pub use self::{
    checkout::{Checkout, Located},
    commit_tree::CommitTree,
};

type GitResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn unreadable(root: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The git repository at {} cannot be read: {cause}.", root.display()))
        .remedy("See what `git status` says there, or push a copy of the folder from outside it.")
}

/// A path as git spells it, from the top of its repository.
fn within<'a>(root: &Path, path: &'a Path) -> &'a BStr {
    path.strip_prefix(root).unwrap_or(path).as_os_str().as_encoded_bytes().into()
}

/// Opens each repository once, and only when it is asked about.
#[derive(Default)]
pub struct Repositories(Mutex<HashMap<PathBuf, Arc<ThreadSafeRepository>>>);

impl Repositories {
    fn open(&self, root: &Path) -> Result<gix::Repository> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !open.contains_key(root) {
            open.insert(root.into(), ThreadSafeRepository::open(root).map_err(|cause| unreadable(root, cause))?.into());
        }
        Ok(open[root].to_thread_local())
    }
}

impl Git for Repositories {
    fn tracks(&self, file: &Path) -> Result<bool> {
        let Some(root) = file.parent().and_then(repository_root) else { return Ok(false) };
        let index = self.open(root)?.index_or_empty().map_err(|cause| unreadable(root, cause))?;
        Ok(index.entry_by_path(within(root, file)).is_some())
    }
}
