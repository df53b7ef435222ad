//! What one environment has written into a folder. It lies in `.pinion` there, under the environment's id.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use pinion_model::{Digest, Error, FileHash, Name, Result, version::FileType};
use serde::{Deserialize, Serialize};

pub const FOLDER: &str = ".pinion";
const FORMAT: u32 = 1;

pub type Content = (FileType, FileHash);

/// Inode, size, and the time of its last change in nanoseconds. Nobody can set that time, so an edit always shows in it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp(pub u64, u64, i64);

impl Stamp {
    pub fn of(it: &fs::Metadata) -> Self {
        Self(it.ino(), it.size(), it.ctime().saturating_mul(1_000_000_000).saturating_add(it.ctime_nsec()))
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owned {
    /// Absent until a run that writes it has ended.
    pub written: Option<(Content, Option<Stamp>)>,
    /// What runs that were cut off may have put there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Content>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// Which environment it is, for people.
    pub owner: String,
    pub revision: Option<i64>,
    /// Each with its digest, unless a run that changes it was cut off.
    pub artifacts: BTreeMap<Name, Option<Digest>>,
    /// By their paths from the synced folder, as are `folders`.
    pub files: BTreeMap<String, Owned>,
    /// Those that it made.
    pub folders: BTreeSet<String>,
    /// The artifacts that have changed since a command last succeeded.
    pub unannounced: BTreeSet<Name>,
    /// When it was saved. An edit in the same tick of the clock would not show in a stamp.
    #[serde(skip)]
    saved: i64,
}

fn file(root: &Path, id: &str) -> PathBuf {
    root.join(FOLDER).join(format!("{id}.json"))
}

impl Record {
    /// Of the environment `id`, and of all others.
    pub fn load(root: &Path, id: &str) -> Result<(Self, Vec<Self>)> {
        let (folder, mut own, mut others) = (root.join(FOLDER), Self { format: FORMAT, ..Self::default() }, Vec::new());
        let listing = match fs::symlink_metadata(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok((own, others)),
            Ok(it) if !it.is_dir() => {
                return Err(Error::invalid(format!("{} is not a folder.", folder.display())).remedy("Move it away."));
            }
            _ => fs::read_dir(&folder).map_err(|cause| Error::io(&folder, cause))?,
        };
        for path in listing.flatten().map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "json")) {
            let (bytes, about) = fs::read(&path)
                .and_then(|bytes| Ok((bytes, fs::metadata(&path)?)))
                .map_err(|cause| Error::io(&path, cause))?;
            let record = serde_json::from_slice::<Self>(&bytes)
                .ok()
                .filter(|it| it.format == FORMAT && it.stays_inside())
                .ok_or_else(|| {
                    Error::invalid(format!("{} is damaged, or from a newer release.", path.display()))
                        .remedy("Use that release, or sync into a new folder.")
                })?;
            let record = Self { saved: Stamp::of(&about).2, ..record };
            if path == file(root, id) { own = record } else { others.push(record) }
        }
        Ok((own, others))
    }

    fn stays_inside(&self) -> bool {
        self.files.keys().chain(&self.folders).all(|path| path.split('/').all(|part| !matches!(part, "" | "." | "..")))
    }

    /// The content of a file that has plainly not been touched.
    pub fn vouches_for(&self, path: &str, now: Stamp) -> Option<Content> {
        self.files
            .get(path)?
            .written
            .filter(|(_, stamp)| *stamp == Some(now) && now.2 < self.saved)
            .map(|(content, _)| content)
    }

    /// Whole or not at all.
    pub fn save(&self, root: &Path, id: &str) -> Result<()> {
        let (path, new) = (file(root, id), file(root, id).with_extension("new"));
        let save = || {
            // Left by a run that was cut off, if it is there.
            let _ = fs::remove_file(&new);
            let mut file = fs::File::create_new(&new)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.sync_all()?;
            fs::rename(&new, &path)
        };
        save().map_err(|cause| Error::io(&path, cause))
    }
}
