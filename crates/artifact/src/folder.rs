//! An artifact's files, selected from a tree and hashed.

use std::{
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use pinion_model::{Error, FileHash, Result, address::Subfolder, version::FileType};
use rayon::prelude::*;

use crate::{
    Manifest,
    kind::Kinds,
    manifest::Entry,
    metadata::{ENTRY_FILE, Metadata, secret_folder},
    select::{LeftOut, Rules, Selected, select},
    tree::{Tree, read_small},
};

/// Reads folders of one tree. They share the ignore files above them, which are read once.
pub struct Scanner {
    pub tree: Arc<dyn Tree>,
    pub kinds: Kinds,
    outer_rules: Mutex<HashMap<PathBuf, Rules>>,
}

pub struct Folder {
    /// Where the tree has the artifact's top.
    pub root: PathBuf,
    pub manifest: Manifest,
    pub left_out: Vec<LeftOut>,
    /// Git ignores the folder itself, as it does build output.
    pub is_ignored: bool,
    /// Where the tree has each file, which may be spelt otherwise than in the manifest.
    pub locations: Vec<PathBuf>,
    tree: Arc<dyn Tree>,
    contents: HashMap<FileHash, Content>,
}

enum Content {
    InTree { location: PathBuf, is_link: bool, size: u64 },
    Made(String),
}

impl Scanner {
    pub fn new(tree: Arc<dyn Tree>, kinds: Kinds) -> Self {
        Self { tree, kinds, outer_rules: Mutex::default() }
    }

    /// The artifact at `root`, with what it declares. Ignore files count from `top` down. If its files use a path outside
    /// it, the artifact is all of `package`, or of `top` if none was named.
    pub fn artifact(&self, top: &Path, package: Option<&Path>, root: &Path) -> Result<(Folder, Metadata)> {
        let folder = self.scan(top, root, None)?;
        let metadata = folder.metadata(&self.kinds)?;
        let Some((file, path)) = &metadata.reaches_out else { return Ok((folder, metadata)) };
        let package = package.unwrap_or(top);
        let entry = root.strip_prefix(package).ok().and_then(|it| Subfolder::default().join(it.to_str()?));
        let Some(entry) = entry.filter(|entry| entry.join(&format!("{file}/../{path}")).is_some()) else {
            return Err(Error::invalid(format!("{file} uses {path}, which lies outside its package."))
                .remedy("Name a folder that holds both, and then this one, like PACKAGE//modules/a."));
        };
        let whole = self.scan(top, package, Some(entry.clone()))?;
        let metadata = whole.metadata(&self.kinds)?;
        if let Some(secret) = secret_folder(&whole.manifest, &|hash| whole.read_small(hash), &self.kinds)?
            .filter(|_| !metadata.kind.secret)
        {
            return Err(Error::invalid(format!(
                "{file} uses {path}, so the artifact is its whole package, and that holds the secret {secret}."
            ))
            .remedy("Name a smaller package, like PACKAGE//modules/a."));
        }
        let reached = entry.join(&format!("{file}/../{path}")).unwrap_or_default();
        let has = |folder: &Subfolder| whole.manifest.entries().iter().any(|it| it.path.starts_with(&**folder));
        match metadata.reaches_out.is_none()
            && has(&entry)
            && !whole.left_out.iter().any(|it| !has(&reached) && it.path.starts_with(&*reached))
        {
            true => Ok((whole, metadata)),
            false => Err(Error::invalid(format!(
                "{file} uses {path}, and its package does not hold all that it needs."
            ))
            .remedy("Name a larger package, like PACKAGE//modules/a, and see that no ignore file leaves either out.")),
        }
    }

    /// With `entry`, a file is added that names it.
    pub fn scan(&self, top: &Path, root: &Path, entry: Option<Subfolder>) -> Result<Folder> {
        let mut selection = select(&*self.tree, root, &self.rules_above(top, root)?, entry.clone())?;
        selection.files.retain(|file| entry.is_none() || file.path != ENTRY_FILE);
        let locations = selection.files.iter().map(|file| file.location.clone()).collect();
        let hash = |Selected { path, location, is_link }| {
            let (file_type, hash, size) = self.tree.hash(&location, is_link)?;
            Ok((Entry { path, file_type, hash }, (hash, Content::InTree { location, is_link, size })))
        };
        let mut hashed: Vec<_> = selection.files.into_par_iter().with_min_len(16).map(hash).collect::<Result<_>>()?;
        hashed.extend(entry.map(|entry| format!("{}\n", &*entry)).map(|text| {
            let hash = FileHash::of(text.as_bytes());
            (Entry { path: ENTRY_FILE.into(), file_type: FileType::Plain, hash }, (hash, Content::Made(text)))
        }));
        let (entries, contents) = hashed.into_iter().unzip();
        let (manifest, tree) = (Manifest::new(entries)?, self.tree.clone());
        let folder = Folder {
            root: root.into(),
            manifest,
            left_out: selection.left_out,
            is_ignored: selection.is_ignored,
            locations,
            tree,
            contents,
        };
        folder.manifest.check_links(&|hash| folder.read_small(hash))?;
        Ok(folder)
    }

    fn rules_above(&self, top: &Path, root: &Path) -> Result<Rules> {
        let Some(parent) = root.parent().filter(|_| top != root) else { return Ok(Rules::new(self.kinds.clone())) };
        let mut known = self.outer_rules.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(parent) {
            let folders: Vec<&Path> = parent.ancestors().take_while(|folder| folder.starts_with(top)).collect();
            let enter = |rules: Rules, folder: &&Path| rules.enter(&*self.tree, folder, &self.tree.list(folder)?);
            known.insert(parent.into(), folders.iter().rev().try_fold(Rules::new(self.kinds.clone()), enter)?);
        }
        Ok(known[parent].clone())
    }
}

impl Folder {
    /// Lets go of its tree.
    pub fn into_manifest(self) -> Manifest {
        self.manifest
    }

    pub fn metadata(&self, kinds: &Kinds) -> Result<Metadata> {
        Metadata::read(&self.manifest, &|hash| self.read_small(hash), kinds)
    }

    /// The size of the file or manifest with this hash, if it is this folder's.
    pub fn size(&self, hash: FileHash) -> Option<u64> {
        match self.contents.get(&hash) {
            Some(Content::InTree { size, .. }) => Some(*size),
            Some(Content::Made(text)) => Some(text.len() as u64),
            None => (hash == self.manifest.digest().manifest_hash()).then(|| self.manifest.text().len() as u64),
        }
    }

    /// The bytes for a hash that [`Folder::size`] knows.
    pub fn open(&self, hash: FileHash) -> Result<Box<dyn Read + '_>> {
        Ok(match self.contents.get(&hash) {
            Some(Content::InTree { location, is_link, .. }) => self.tree.open(location, *is_link)?.1,
            Some(Content::Made(text)) => Box::new(text.as_bytes()),
            None => Box::new(self.manifest.text().as_bytes()),
        })
    }

    fn read_small(&self, hash: FileHash) -> Result<Vec<u8>> {
        read_small(self.open(hash)?, &self.root)
    }
}
