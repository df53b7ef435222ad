mod diff;
mod digest;
mod files;
mod fuzz;
mod kinds;
mod metadata;

use std::{fs, os::unix::fs::PermissionsExt, path::Path, sync::Arc};

use pinion_artifact::{
    disk::{Disk, Git, repository_root},
    folder::{Folder, Scanner},
    kind::Kinds,
    metadata::Metadata,
};
use pinion_model::{Digest, Result};

/// A temporary folder. A path that ends in `*` is executable, and a content that starts with `-> ` makes a link.
struct Tree(tempfile::TempDir);

fn tree(files: &[(&str, &str)]) -> Tree {
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in files {
        let at = folder.path().join(path.trim_end_matches('*'));
        fs::create_dir_all(at.parent().unwrap()).unwrap();
        match content.strip_prefix("-> ") {
            Some(target) => std::os::unix::fs::symlink(target, &at).unwrap(),
            None => fs::write(&at, content).unwrap(),
        }
        if path.ends_with('*') {
            fs::set_permissions(&at, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    Tree(folder)
}

/// The command's tests ask real git. Here a file counts as tracked if it says so.
struct TrackedIfItSays;

impl Git for TrackedIfItSays {
    fn tracks(&self, file: &Path) -> Result<bool> {
        Ok(fs::read(file).is_ok_and(|content| content == b"tracked"))
    }
}

fn scanner(kinds: Kinds, follow_links: bool) -> Scanner {
    Scanner::new(Arc::new(Disk { git: Arc::new(TrackedIfItSays), follow_links }), kinds)
}

impl Tree {
    fn scan_with(&self, folder: &str, follow_links: bool) -> Result<Folder> {
        let root = self.0.path().join(folder).canonicalize().unwrap();
        scanner(Kinds::default(), follow_links).scan(repository_root(&root).unwrap_or(&root), &root, None)
    }

    /// With all of the tree as its package.
    fn artifact(&self, folder: &str, kinds: Kinds) -> Result<(Folder, Metadata)> {
        let top = self.0.path().canonicalize().unwrap();
        scanner(kinds, false).artifact(&top, None, &top.join(folder).canonicalize().unwrap())
    }

    fn scan(&self) -> Result<Folder> {
        self.scan_with("", false)
    }

    fn digest(&self) -> Digest {
        self.scan().unwrap().manifest.digest()
    }

    fn paths(&self, folder: &str) -> Vec<String> {
        self.scan_with(folder, false).unwrap().manifest.entries().iter().map(|entry| entry.path.clone()).collect()
    }

    fn refusal(&self) -> String {
        self.artifact("", Kinds::default()).err().unwrap().to_string()
    }
}
