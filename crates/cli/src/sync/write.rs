//! Changes a folder. All is first written beside it, and then moved in by calls that follow no link.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs,
    io::{self, ErrorKind},
    os::{
        fd::OwnedFd,
        unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use pinion_artifact::spool::Spool;
use pinion_model::{Error, Result, version::FileType};
use rayon::prelude::*;
use rustix::{
    fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, openat, renameat_with, unlinkat},
    io::Errno,
};

use super::{
    artifact_of,
    record::{self, Content},
    survey::{Survey, folders_above},
};

/// The new files at their paths. Being on the same file system, it shows which names that cannot hold or tell apart.
pub struct Staging(PathBuf);

impl Staging {
    pub fn fill(
        root: &Path,
        paths: &BTreeSet<String>,
        wanted: &BTreeMap<String, Content>,
        spool: &Spool,
    ) -> Result<Self> {
        let staging = Self(root.join(record::FOLDER).join("staging"));
        staging.clear();
        fs::create_dir_all(&staging.0).map_err(|cause| Error::io(&staging.0, cause))?;
        let refuse = |path: &str, cause: io::Error| match cause.kind() {
            ErrorKind::AlreadyExists | ErrorKind::InvalidFilename | ErrorKind::InvalidInput => {
                Error::invalid(format!("This file system cannot hold the name {path}, or cannot tell it from another."))
                    .remedy("Nothing was changed. Rename it in the artifact, or sync elsewhere.")
            }
            _ => Error::io(path.as_ref(), cause),
        };

        let write = |path: &String| {
            let (location, (file_type, hash)) = (staging.0.join(path), wanted[path]);
            if file_type == FileType::Link {
                return std::os::unix::fs::symlink(
                    OsStr::from_bytes(&spool.read_small(hash).map_err(io::Error::other)?),
                    location,
                );
            }
            let mode = if file_type == FileType::Executable { 0o755 } else { 0o644 };
            let mut file = fs::OpenOptions::new().write(true).create_new(true).mode(mode).open(location)?;
            io::copy(
                &mut io::BufReader::with_capacity(
                    spool.size(hash).unwrap_or(0).clamp(1, 1 << 20) as usize,
                    spool.reader(hash),
                ),
                &mut file,
            )
            .map(drop)
        };
        let paths = Vec::from_iter(paths);
        paths.par_chunk_by(|a, b| artifact_of(a) == artifact_of(b)).try_for_each(|paths| {
            for folder in paths.iter().flat_map(|path| folders_above(path)).collect::<BTreeSet<_>>() {
                fs::create_dir(staging.0.join(folder)).map_err(|cause| refuse(folder, cause))?;
            }
            paths.par_iter().with_min_len(64).try_for_each(|path| write(path).map_err(|cause| refuse(path, cause)))
        })?;
        Ok(staging)
    }

    /// One call for all the files, so that none is moved in before its bytes are on the disk.
    pub fn flush(&self) -> Result<()> {
        fs::File::open(&self.0).and_then(|it| Ok(rustix::fs::syncfs(it)?)).map_err(|cause| Error::io(&self.0, cause))
    }

    fn clear(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.clear();
    }
}

/// The folder that holds `path`, and its name there.
fn holder<'a>(root: &Path, path: &'a str) -> Result<(OwnedFd, &'a str), Errno> {
    let (folders, name) = path.rsplit_once('/').unwrap_or((".", path));
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    let enter = |folder, part| openat(&folder, part, flags | OFlags::NOFOLLOW, Mode::empty());
    Ok((folders.split('/').try_fold(openat(CWD, root, flags, Mode::empty())?, enter)?, name))
}

pub enum Step<'a> {
    RemoveFile(&'a str),
    /// If it is empty.
    RemoveFolder(&'a str),
    Replace(&'a str),
    /// A file, or a new folder with all that is in it.
    Add(&'a str),
}

/// `folders` are those of its own that are wanted no more.
pub fn steps<'a>(survey: &'a Survey, folders: &'a BTreeSet<String>) -> Vec<Step<'a>> {
    let tops: BTreeSet<_> = survey
        .write
        .iter()
        .map(|path| folders_above(path).find(|it| survey.make.contains(*it)).unwrap_or(path))
        .collect();
    let is_there = |path: &str| {
        !survey.remove.contains(path) && (survey.intact.contains_key(path) || survey.edited.contains(path))
    };
    let removals = survey
        .remove
        .iter()
        .map(|it| Step::RemoveFile(it))
        .chain(folders.iter().rev().map(|it| Step::RemoveFolder(it)));
    removals
        .chain(tops.into_iter().map(|path| if is_there(path) { Step::Replace(path) } else { Step::Add(path) }))
        .collect()
}

impl Step<'_> {
    pub fn take(&self, root: &Path, staging: &Staging) -> Result<()> {
        let (Self::RemoveFile(path) | Self::RemoveFolder(path) | Self::Replace(path) | Self::Add(path)) = *self;
        let outcome = holder(root, path).and_then(|(folder, name)| {
            let move_in = |flags| renameat_with(CWD, staging.0.join(path), &folder, name, flags);
            match self {
                Self::RemoveFile(_) => unlinkat(&folder, name, AtFlags::empty()),
                Self::RemoveFolder(_) => unlinkat(&folder, name, AtFlags::REMOVEDIR),
                Self::Replace(_) => move_in(RenameFlags::empty()),
                // NFS lacks the flag. It only guards the moment since the survey.
                Self::Add(_) => move_in(RenameFlags::NOREPLACE)
                    .or_else(|cause| if cause == Errno::INVAL { move_in(RenameFlags::empty()) } else { Err(cause) }),
            }
        });
        match (self, outcome) {
            (Self::RemoveFolder(_), Err(Errno::NOTEMPTY | Errno::NOENT | Errno::NOTDIR | Errno::LOOP)) => Ok(()),
            (_, outcome) => outcome
                .map_err(|cause| Error::io(&root.join(path), cause).remedy("Mend that, and sync again to finish.")),
        }
    }
}
