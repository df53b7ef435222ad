//! Files on a disk.

use std::{
    fs::{self, File},
    io::{Cursor, Read},
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use pinion_model::{Error, Result, version::FileType};

use crate::{
    limits::{self, MAX_PUSH_BYTES},
    tree::{Listing, Node, Tree},
};

/// The one thing that selection asks of git.
pub trait Git: Send + Sync {
    fn tracks(&self, file: &Path) -> Result<bool>;
}

pub struct Disk {
    pub git: Arc<dyn Git>,
    pub follow_links: bool,
}

/// The top of the repository that holds `folder`.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

fn node(file_type: fs::FileType) -> Node {
    match file_type {
        _ if file_type.is_file() => Node::File,
        _ if file_type.is_dir() => Node::Folder,
        _ if file_type.is_symlink() => Node::Link,
        _ => Node::SPECIAL,
    }
}

impl Tree for Disk {
    fn list(&self, folder: &Path) -> Result<Listing> {
        let list = || {
            fs::read_dir(folder)?
                .map(|entry| entry.and_then(|it| Ok((it.file_name(), node(it.file_type()?)))))
                .collect()
        };
        Result::map_err(list(), |cause: std::io::Error| Error::io(folder, cause))
    }

    fn open(&self, location: &Path, as_link: bool) -> Result<(FileType, Box<dyn Read + '_>)> {
        let unreadable = |cause| Error::io(location, cause);
        if as_link {
            let target = fs::read_link(location).map_err(unreadable)?;
            return Ok((FileType::Link, Box::new(Cursor::new(target.into_os_string().into_vec()))));
        }
        let (about, file) = File::open(location).and_then(|it| Ok((it.metadata()?, it))).map_err(unreadable)?;
        limits::check(about.len(), MAX_PUSH_BYTES, "bytes in one file")
            .map_err(|error| error.within(location.display()))?;
        Ok((FileType::of_mode(about.permissions().mode()), Box::new(file)))
    }

    fn tracks(&self, file: &Path) -> Result<bool> {
        self.git.tracks(file)
    }

    /// Only a link that leaves the artifact is replaced by its content. The others stay links.
    fn follow(&self, root: &Path, link: &Path, path: &str) -> Result<Option<(PathBuf, Node)>> {
        if !self.follow_links {
            return Ok(None);
        }
        let unreadable = |cause| Error::io(path.as_ref(), cause);
        let folder = link.parent().unwrap_or(link);
        let real_folder = folder.canonicalize().map_err(unreadable)?;
        let climbs_out = climbs_out(path.matches('/').count(), &fs::read_link(link).map_err(unreadable)?);
        let target = match link.canonicalize() {
            Ok(target) if climbs_out || real_folder != folder || !target.starts_with(root) => target,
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
