//! Files wherever they lie: on a disk, in an archive or in a commit.

use std::{
    ffi::OsString,
    io::Read,
    path::{Path, PathBuf},
};

use pinion_model::{Error, FileHash, Result, version::FileType};

use crate::limits::{self, MAX_METADATA_BYTES};

/// The top of a tree that is not on a disk.
pub const TOP: &str = "/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    File,
    Link,
    Folder,
    /// It is refused unless it is left out. The text says why, after its path.
    Unusable(&'static str),
}

impl Node {
    pub const SPECIAL: Self = Self::Unusable("is neither a file, a folder nor a link");
}

pub type Listing = Vec<(OsString, Node)>;

pub trait Tree: Send + Sync {
    fn list(&self, folder: &Path) -> Result<Listing>;

    /// With `as_link`, the target of the link that is there. Otherwise the content of the file.
    fn open(&self, file: &Path, as_link: bool) -> Result<(FileType, Box<dyn Read + '_>)>;

    /// Its type, hash and size.
    fn hash(&self, file: &Path, as_link: bool) -> Result<(FileType, FileHash, u64)> {
        let ((file_type, content), mut hasher) = (self.open(file, as_link)?, blake3::Hasher::new());
        hasher.update_reader(content).map_err(|cause| Error::io(file, cause))?;
        Ok((file_type, hasher.finalize().into(), hasher.count()))
    }

    /// A metadata or ignore file.
    fn read(&self, file: &Path) -> Result<Vec<u8>> {
        match self.open(file, false)? {
            (FileType::Link, _) => {
                Err(Error::invalid(format!("{} is a link, and is needed to tell which files belong.", file.display()))
                    .remedy("Put a copy in its place."))
            }
            (_, content) => read_small(content, file),
        }
    }

    /// Where a link leads and what is there, if its content is wanted. `path` is its place in the artifact at `root`.
    fn follow(&self, _root: &Path, _link: &Path, _path: &str) -> Result<Option<(PathBuf, Node)>> {
        Ok(None)
    }

    /// Whether it is under source control, and so neither a stray secret nor ignored. Asked only where that matters.
    fn tracks(&self, _file: &Path) -> Result<bool> {
        Ok(false)
    }
}

pub(crate) fn read_small(file: impl Read, location: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_METADATA_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io(location, cause))?;
    limits::check(bytes.len() as u64, MAX_METADATA_BYTES, "bytes in a metadata or ignore file").map(|()| bytes)
}
