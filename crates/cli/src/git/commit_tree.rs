//! The files of one fetched commit, read from its objects.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use gix::{ObjectId, ThreadSafeRepository, objs::tree::EntryKind};
use pinion_artifact::{
    limits::{self, MAX_PUSH_BYTES},
    tree::{Listing, Node, TOP, Tree},
};
use pinion_model::{Error, Result, version::FileType};
use tempfile::TempDir;

use super::GitResult;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\noid ";

pub struct CommitTree {
    pub(super) repository: ThreadSafeRepository,
    pub id: ObjectId,
    pub(super) branch: Option<String>,
    pub(super) remote: String,
    /// Of the folders that have been listed.
    entries: Mutex<HashMap<PathBuf, (EntryKind, ObjectId)>>,
    _folder: TempDir,
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("What git fetched cannot be read: {cause}."))
}

impl CommitTree {
    /// `None` if the repository has no such commit.
    pub fn open(folder: TempDir, revision: &str, branch: Option<String>, remote: String) -> Result<Option<Self>> {
        let repository = gix::open_opts(folder.path(), gix::open::Options::isolated()).map_err(unreadable)?;
        let find = || -> GitResult<_> {
            let commit = repository.rev_parse_single(revision)?.object()?.peel_to_commit()?;
            Ok((commit.id, commit.tree_id()?.detach()))
        };
        let Ok((id, tree)) = find() else { return Ok(None) };
        let entries = Mutex::new([(TOP.into(), (EntryKind::Tree, tree))].into());
        Ok(Some(Self { repository: repository.into_sync(), id, branch, remote, entries, _folder: folder }))
    }

    fn entry(&self, path: &Path) -> Result<(EntryKind, ObjectId)> {
        let known = || self.entries.lock().unwrap_or_else(PoisonError::into_inner).get(path).copied();
        let found = known().or_else(|| self.list(path.parent()?).ok().and_then(|_| known()));
        found.ok_or_else(|| Error::not_found(format!("The commit has no {}.", path.display())))
    }

    fn try_list(&self, folder: &Path, tree: ObjectId) -> GitResult<Listing> {
        let (repository, mut listing) = (self.repository.to_thread_local(), Listing::new());
        for entry in repository.find_tree(tree)?.decode()?.entries {
            let is_pointer = || -> GitResult<bool> {
                Ok((120..200).contains(&repository.find_header(entry.oid)?.size())
                    && repository.find_blob(entry.oid)?.data.starts_with(LFS_POINTER))
            };
            let node = match entry.mode.kind() {
                EntryKind::Tree => Node::Folder,
                EntryKind::Link => Node::Link,
                EntryKind::Commit => Node::Unusable("is a submodule, which only a push from a checkout takes"),
                _ if is_pointer()? => Node::Unusable("is in Git LFS, which only a push from a checkout takes"),
                _ => Node::File,
            };
            let name = std::ffi::OsStr::from_bytes(entry.filename);
            self.entries
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(folder.join(name), (entry.mode.kind(), entry.oid.into()));
            listing.push((name.into(), node));
        }
        Ok(listing)
    }
}

impl Tree for CommitTree {
    fn list(&self, folder: &Path) -> Result<Listing> {
        self.try_list(folder, self.entry(folder)?.1).map_err(unreadable)
    }

    fn open(&self, file: &Path, _: bool) -> Result<(FileType, Box<dyn Read + '_>)> {
        let ((kind, id), repository) = (self.entry(file)?, self.repository.to_thread_local());
        limits::check(repository.find_header(id).map_err(unreadable)?.size(), MAX_PUSH_BYTES, "bytes in one push")?;
        let file_type = match kind {
            EntryKind::Link => FileType::Link,
            EntryKind::BlobExecutable => FileType::Executable,
            _ => FileType::Plain,
        };
        Ok((file_type, Box::new(Cursor::new(repository.find_blob(id).map_err(unreadable)?.take_data()))))
    }

    fn tracks(&self, _: &Path) -> Result<bool> {
        Ok(true)
    }
}
