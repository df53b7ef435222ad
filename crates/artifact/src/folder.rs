//! An artifact on a disk.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{Cursor, Read},
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::{Component, Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use pinion_model::{Error, FileHash, Result, version::FileType};
use rayon::prelude::*;

use crate::{
    Manifest,
    limits::{self, MAX_METADATA_BYTES},
    manifest::Entry,
    metadata::Metadata,
    select::{Git, LeftOut, Listing, Node, Rules, Selected, Tree, select},
};

/// Reads folders. Those of one push share the ignore files above them, which are read once.
pub struct Scanner<'a> {
    git: &'a dyn Git,
    follow_links: bool,
    outer_rules: Mutex<HashMap<PathBuf, Rules>>,
}

/// A folder's files, hashed.
pub struct Folder {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    pub manifest: Manifest,
    pub left_out: Vec<LeftOut>,
    /// Git ignores the folder itself, as it does build output.
    pub is_ignored: bool,
    /// Where the disk has each file, which may be spelt otherwise than in the manifest.
    pub locations: Vec<PathBuf>,
    contents: HashMap<FileHash, Content>,
}

enum Content {
    File { location: PathBuf, size: u64 },
    Link(Vec<u8>),
}

/// The top of the repository that holds `folder`.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

impl<'a> Scanner<'a> {
    pub fn new(git: &'a dyn Git, follow_links: bool) -> Self {
        Self { git, follow_links, outer_rules: Mutex::default() }
    }

    pub fn scan(&self, folder: &Path) -> Result<Folder> {
        let root = folder.canonicalize().map_err(|cause| Error::io(folder, cause))?;
        if !root.is_dir() {
            return Err(Error::invalid(format!("{} is not a folder.", folder.display()))
                .remedy("Name only folders. A shell pattern that ends in a slash, such as cookbooks/*/, does that."));
        }
        self.scan_root(root).map_err(|error| error.within(folder.display()))
    }

    fn scan_root(&self, root: PathBuf) -> Result<Folder> {
        let disk = Disk { root: &root, follow_links: self.follow_links };
        let selection = select(&disk, &root, &self.rules_above(&disk)?, self.git)?;
        let locations = selection.files.iter().map(|file| file.location.clone()).collect();
        let hashed: Vec<(Entry, Content)> =
            selection.files.into_par_iter().with_min_len(16).map(hash).collect::<Result<_>>()?;
        let (entries, contents) =
            hashed.into_iter().map(|(entry, content)| (entry.clone(), (entry.hash, content))).unzip();
        let folder = Folder {
            root,
            manifest: Manifest::new(entries)?,
            left_out: selection.left_out,
            is_ignored: selection.is_ignored,
            locations,
            contents,
        };
        folder.manifest.check_links(&|hash| folder.read_small(hash))?;
        Ok(folder)
    }

    /// Ignore files count from the top of the repository down. Outside one, only the artifact's own do.
    fn rules_above(&self, disk: &Disk) -> Result<Rules> {
        let Some((top, parent)) = repository_root(disk.root).filter(|top| *top != disk.root).zip(disk.root.parent())
        else {
            return Ok(Rules::default());
        };
        let mut known = self.outer_rules.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(parent) {
            let folders: Vec<&Path> = parent.ancestors().take_while(|folder| folder.starts_with(top)).collect();
            let enter = |rules: Rules, folder: &&Path| rules.enter(disk, folder, &disk.list(folder)?);
            known.insert(parent.into(), folders.iter().rev().try_fold(Rules::default(), enter)?);
        }
        Ok(known[parent].clone())
    }
}

fn hash(Selected { path, location, is_link }: Selected) -> Result<(Entry, Content)> {
    let read = || -> std::io::Result<_> {
        if is_link {
            let target = fs::read_link(&location)?.into_os_string().into_vec();
            return Ok((FileType::Link, FileHash::of(&target), Content::Link(target)));
        }
        let (file, mut hasher) = (File::open(&location)?, blake3::Hasher::new());
        let owner_may_execute = file.metadata()?.permissions().mode() & 0o100 != 0;
        hasher.update_reader(file)?;
        let content = Content::File { location: location.clone(), size: hasher.count() };
        Ok((if owner_may_execute { FileType::Executable } else { FileType::Plain }, hasher.finalize().into(), content))
    };
    let (file_type, hash, content) = read().map_err(|cause| Error::io(path.as_ref(), cause))?;
    Ok((Entry { path, file_type, hash }, content))
}

impl Folder {
    pub fn metadata(&self) -> Result<Metadata> {
        Metadata::read(&self.manifest, &|hash| self.read_small(hash))
    }

    /// The size of the file or manifest with this hash, if it is this folder's.
    pub fn size(&self, hash: FileHash) -> Option<u64> {
        match self.contents.get(&hash) {
            Some(Content::File { size, .. }) => Some(*size),
            Some(Content::Link(target)) => Some(target.len() as u64),
            None => (hash == self.manifest.digest().manifest_hash()).then(|| self.manifest.text().len() as u64),
        }
    }

    /// The bytes for a hash that [`Folder::size`] knows.
    pub fn open(&self, hash: FileHash) -> Result<Box<dyn Read + '_>> {
        Ok(match self.contents.get(&hash) {
            Some(Content::File { location, .. }) => {
                Box::new(File::open(location).map_err(|cause| Error::io(location, cause))?)
            }
            Some(Content::Link(target)) => Box::new(Cursor::new(target)),
            None => Box::new(self.manifest.text().as_bytes()),
        })
    }

    fn read_small(&self, hash: FileHash) -> Result<Vec<u8>> {
        read_small(self.open(hash)?, &self.root)
    }
}

fn read_small(file: impl Read, location: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_METADATA_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io(location, cause))?;
    limits::check(bytes.len() as u64, MAX_METADATA_BYTES, "bytes in a metadata or ignore file").map(|()| bytes)
}

struct Disk<'a> {
    root: &'a Path,
    follow_links: bool,
}

fn node(file_type: fs::FileType) -> Node {
    match file_type {
        _ if file_type.is_file() => Node::File,
        _ if file_type.is_dir() => Node::Folder,
        _ if file_type.is_symlink() => Node::Link,
        _ => Node::Special,
    }
}

impl Tree for Disk<'_> {
    fn list(&self, folder: &Path) -> Result<Listing> {
        let list = || {
            fs::read_dir(folder)?
                .map(|entry| entry.and_then(|it| Ok((it.file_name(), node(it.file_type()?)))))
                .collect()
        };
        Result::map_err(list(), |cause: std::io::Error| Error::io(folder, cause))
    }

    fn read(&self, file: &Path) -> Result<Vec<u8>> {
        read_small(File::open(file).map_err(|cause| Error::io(file, cause))?, file)
    }

    /// Only a link that leaves the artifact is replaced by its content. The others stay links.
    fn follow(&self, link: &Path, path: &str) -> Result<Option<(PathBuf, Node)>> {
        if !self.follow_links {
            return Ok(None);
        }
        let unreadable = |cause| Error::io(path.as_ref(), cause);
        let folder = link.parent().unwrap_or(link);
        let real_folder = folder.canonicalize().map_err(unreadable)?;
        let climbs_out = climbs_out(path.matches('/').count(), &fs::read_link(link).map_err(unreadable)?);
        let target = match link.canonicalize() {
            Ok(target) if climbs_out || real_folder != folder || !target.starts_with(self.root) => target,
            Err(cause) if climbs_out => return Err(unreadable(cause)),
            _ => return Ok(None),
        };
        if folder.ancestors().any(|above| above.canonicalize().is_ok_and(|above| above.starts_with(&target))) {
            return Err(Error::invalid(format!(
                "The link {path} leads to a folder that holds it, so its content has no end."
            ))
            .remedy("Leave it out with .pinionignore."));
        }
        let found = node(fs::metadata(&target).map_err(unreadable)?.file_type());
        Ok(Some((target, found)))
    }
}

/// Whether `target`, taken from a folder `depth` below the top, passes above the top at any point.
fn climbs_out(depth: usize, target: &Path) -> bool {
    let reached = target.components().try_fold(depth, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    reached.is_none()
}
