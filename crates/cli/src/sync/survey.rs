//! Compares a folder with what is wanted in it and with what was written there. Only reads.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs,
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::Path,
};

use pinion_model::{Error, FileHash, Result, version::FileType};
use serde::Serialize;

use super::record::{Content, Record, Stamp};

/// Of a whole path, as Linux has it.
const MAX_PATH: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
enum Found {
    Nothing,
    Folder,
    File(Option<Content>, Stamp),
}

#[derive(Default, Serialize)]
pub struct Survey {
    pub write: BTreeSet<String>,
    pub remove: BTreeSet<String>,
    /// Written here, and changed by someone since.
    pub edited: BTreeSet<String>,
    /// What stands in the way and is not this environment's to move, each with why.
    pub obstacles: BTreeMap<String, &'static str>,
    /// Files that are as they were written, or as they are wanted.
    #[serde(skip)]
    pub intact: HashMap<String, (Content, Stamp)>,
    /// Folders to make.
    #[serde(skip)]
    pub make: BTreeSet<String>,
}

pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub fn open_content(location: &Path, file_type: FileType) -> io::Result<Box<dyn io::Read>> {
    Ok(match file_type {
        FileType::Link => Box::new(io::Cursor::new(fs::read_link(location)?.into_os_string().into_encoded_bytes())),
        _ => Box::new(fs::File::open(location)?),
    })
}

struct Disk<'a> {
    root: &'a Path,
    record: &'a Record,
    /// Of the paths that are wanted as folders.
    known: HashMap<&'a str, Found>,
}

impl<'a> Disk<'a> {
    /// Only a file of its own is read.
    fn look(&self, path: &str) -> Result<Found> {
        let location = self.root.join(path);
        let look = || {
            let about = match fs::symlink_metadata(&location) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Found::Nothing),
                Ok(about) if about.is_dir() => return Ok(Found::Folder),
                about => about?,
            };
            let (stamp, file_type) =
                (Stamp::of(&about), if about.is_symlink() { FileType::Link } else { FileType::of_mode(about.mode()) });
            let mut content = self.record.vouches_for(path, stamp);
            if content.is_none() && self.record.files.contains_key(path) && (about.is_file() || about.is_symlink()) {
                let hash = blake3::Hasher::new().update_reader(open_content(&location, file_type)?)?.finalize();
                content = Some((file_type, FileHash::from(hash)));
            }
            Ok(Found::File(content, stamp))
        };
        look().map_err(|cause: io::Error| Error::io(&location, cause))
    }

    /// The first path above `path` that is no real folder, with what is there. So no link is ever looked through.
    fn gap_above(&mut self, path: &'a str) -> Result<Option<(&'a str, Found)>> {
        for folder in folders_above(path) {
            let found = self.known.get(folder).copied().map_or_else(|| self.look(folder), Ok)?;
            self.known.insert(folder, found);
            if found != Found::Folder {
                return Ok(Some((folder, found)));
            }
        }
        Ok(None)
    }

    /// Whether nothing is left of a folder once these files and the folders of its own have gone.
    fn goes(&self, folder: &str, remove: &BTreeSet<String>) -> bool {
        let goes = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|it| {
                let path = format!("{folder}/{}", it.file_name().to_string_lossy());
                if it.file_type().is_ok_and(|it| it.is_dir()) {
                    self.goes(&path, remove)
                } else {
                    remove.contains(&path)
                }
            })
        };
        self.record.folders.contains(folder)
            && fs::read_dir(self.root.join(folder)).is_ok_and(|mut listing| listing.all(goes))
    }
}

/// `dropped` are files of the record that are wanted no more.
pub fn survey(root: &Path, record: &Record, wanted: &BTreeMap<String, Content>, dropped: &[&str]) -> Result<Survey> {
    let (mut disk, mut it) = (Disk { root, record, known: HashMap::new() }, Survey::default());
    let is_own = |path: &str, content: Option<Content>| {
        record.files.get(path).zip(content).is_some_and(|(owned, content)| {
            owned.pending.contains(&content) || owned.written.is_some_and(|it| it.0 == content)
        })
    };
    let was_written = |path: &str| record.files.get(path).is_some_and(|it| it.written.is_some());
    // Where letter case does not count, a file that is renamed only in case is found under its new name too.
    let mut leaving = HashSet::new();
    for &path in dropped {
        let found = if disk.gap_above(path)?.is_some() { Found::Nothing } else { disk.look(path)? };
        let Found::File(content, stamp) = found else { continue };
        match content.filter(|_| is_own(path, content)) {
            Some(content) => drop(it.intact.insert(path.into(), (content, stamp))),
            None if was_written(path) => drop(it.edited.insert(path.into())),
            None => continue,
        }
        leaving.insert((path.to_lowercase(), stamp.0));
        it.remove.insert(path.into());
    }
    let longest_name =
        root.ancestors().find_map(|it| rustix::fs::statvfs(it).ok()).map_or(255, |it| it.f_namemax as usize);
    for (path, &content) in wanted {
        if path.split('/').any(|part| part.len() > longest_name) || root.as_os_str().len() + path.len() > MAX_PATH {
            it.obstacles.insert(path.clone(), "has a name that this file system cannot hold");
            continue;
        }
        let gap = disk.gap_above(path)?;
        let (place, found) = gap.map_or_else(|| disk.look(path).map(|found| (&**path, found)), Ok)?;
        let is_in_the_way = match found {
            Found::File(Some(there), stamp) if gap.is_none() && (there == content || is_own(path, Some(there))) => {
                it.intact.insert(path.clone(), (there, stamp));
                if there == content { continue } else { false }
            }
            Found::File(..) if gap.is_none() && was_written(path) => !it.edited.insert(path.clone()),
            Found::File(_, stamp) => !leaving.contains(&(place.to_lowercase(), stamp.0)),
            Found::Folder => !disk.goes(path, &it.remove),
            Found::Nothing => false,
        };
        if is_in_the_way {
            it.obstacles.insert(
                place.into(),
                if found == Found::Folder {
                    "is a folder with something in it that was not synced"
                } else {
                    "was not put there by this environment"
                },
            );
        }
        it.make.extend(
            folders_above(path).filter(|folder| gap.is_some() && folder.len() >= place.len()).map(String::from),
        );
        it.write.insert(path.clone());
    }
    Ok(it)
}
