//! A tar or zip archive as a tree. It is never unpacked onto a disk, so no entry can write anywhere.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    io::{self, BufRead, Read, Seek},
    path::{Component, Path, PathBuf},
};

use pinion_model::{Error, FileHash, Result, version::FileType};
use tar::EntryType;

use crate::{
    kind::Kinds,
    limits::{self, MAX_DEPTH, MAX_FILES, MAX_METADATA_BYTES, MAX_PATH_BYTES},
    spool::{Spool, cut_off},
    tree::{Listing, Node, TOP, Tree},
};

const GZIP_START: u8 = 0x1f;

pub struct Archive {
    pub spool: Spool,
    folders: HashMap<PathBuf, BTreeMap<OsString, Node>>,
    files: HashMap<PathBuf, (FileType, FileHash)>,
    /// The folders that have an entry of their own, `./` included.
    named_folders: Vec<PathBuf>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    // Past a colon, the reader quotes the bytes that it could not read.
    let cause = cause.to_string();
    Error::invalid(format!(
        "It is not a whole tar, gzipped tar or zip archive: {}.",
        cause.split(':').next().unwrap_or_default()
    ))
    .remedy("Make one like `tar -cz -C FOLDER .`; curl needs --data-binary to send it.")
}

pub fn location(path: &Path) -> Result<PathBuf> {
    limits::check(path.as_os_str().len(), 2 * MAX_PATH_BYTES, "bytes in an entry's name")?;
    limits::check(path.components().count(), 2 * MAX_DEPTH, "parts in an entry's name")?;
    if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(Path::new(TOP).join(path).components().collect());
    }
    Err(Error::invalid(format!("The archive's entry {path:?} lies outside it."))
        .remedy("Make it like `tar -cz -C FOLDER .`."))
}

/// The tar reader holds an entry's long name and attributes in memory, so it gets only so much between two contents.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.set(
            self.1.get().checked_sub(length as u64).ok_or_else(|| io::Error::other("an entry's header is too long"))?,
        );
        Ok(length)
    }
}

impl Archive {
    pub fn empty(spool: Spool) -> Self {
        Self { spool, folders: HashMap::new(), files: HashMap::new(), named_folders: Vec::new() }
    }

    /// Gzipped or not.
    pub fn from_tar(mut bytes: impl BufRead, spool: Spool) -> Result<Self> {
        match bytes.fill_buf().map_err(cut_off)?.first() {
            Some(&GZIP_START) => Self::empty(spool).with_tar(flate2::bufread::MultiGzDecoder::new(bytes)),
            _ => Self::empty(spool).with_tar(bytes),
        }
    }

    /// A tar or a zip archive, whatever the file is called.
    pub fn from_file(mut file: impl BufRead + Seek, spool: Spool) -> Result<Self> {
        if !file.fill_buf().map_err(cut_off)?.starts_with(b"PK\x03\x04") {
            return Self::from_tar(file, spool);
        }
        let (mut archive, mut zip) = (Self::empty(spool), zip::ZipArchive::new(file).map_err(damaged)?);
        limits::check(zip.len(), 4 * MAX_FILES, "entries in one archive")?;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index).map_err(damaged)?;
            let (at, size) = (location(entry.name().map_err(damaged)?.replace('\\', "/").as_ref())?, entry.size());
            let file_type =
                if entry.is_symlink() { FileType::Link } else { FileType::of_mode(entry.unix_mode().unwrap_or(0)) };
            if at.starts_with("/__MACOSX") {
                continue;
            }
            if entry.is_dir() {
                archive.add_folder(at)?;
            } else {
                archive.add_file(at, file_type, &mut entry, size)?;
                // Reading to its end checks its sum.
                if entry.read(&mut [0]).map_err(damaged)? > 0 {
                    return Err(damaged("an entry is longer than it says"));
                }
            }
        }
        Ok(archive)
    }

    fn with_tar(mut self, bytes: impl Read) -> Result<Self> {
        let ration = Cell::new(2 * MAX_METADATA_BYTES);
        let mut archive = tar::Archive::new(Rationed(bytes, &ration));
        for (count, entry) in archive.entries().map_err(damaged)?.enumerate() {
            limits::check(count, 4 * MAX_FILES, "entries in one archive")?;
            let entry = entry.map_err(damaged)?;
            ration.set(u64::MAX);
            self.add_entry(entry)?;
            ration.set(2 * MAX_METADATA_BYTES);
        }
        // An archive ends in two empty blocks, and the reader stops after the first. With none left it was cut off
        // between entries. Reading on also makes gzip check its sum.
        match io::copy(&mut archive.into_inner().0.take(1 << 20), &mut io::sink()).map_err(damaged)? {
            0 => Err(damaged("its end is missing")),
            _ => Ok(self),
        }
    }

    fn add_entry(&mut self, mut entry: tar::Entry<impl Read>) -> Result<()> {
        let entry_type = entry.header().entry_type();
        if entry_type == EntryType::XGlobalHeader {
            return Ok(());
        }
        if entry
            .pax_extensions()
            .map_err(damaged)?
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.key_bytes().starts_with(b"GNU.sparse."))
        {
            return Err(Error::invalid("The archive holds a sparse file in the pax form.")
                .remedy("Make it without --sparse, or with --format=gnu."));
        }
        let at = location(&entry.path().map_err(damaged)?)?;
        let target = entry.link_name().map_err(damaged)?.unwrap_or_default().into_owned();
        match entry_type {
            EntryType::Directory => self.add_folder(at),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let (size, mode) = (entry.size(), entry.header().mode().map_err(damaged)?);
                self.add_file(at, FileType::of_mode(mode), entry, size)
            }
            EntryType::Symlink => self.add_file(
                at,
                FileType::Link,
                target.as_os_str().as_encoded_bytes(),
                target.as_os_str().len() as u64,
            ),
            EntryType::Link => {
                let file = *self
                    .files
                    .get(&location(&target)?)
                    .ok_or_else(|| damaged(format!("{} is a hard link to no entry", at.display())))?;
                self.place(at, file)
            }
            _ => self.insert(&at, Node::SPECIAL),
        }
    }

    fn add_folder(&mut self, at: PathBuf) -> Result<()> {
        self.insert(&at, Node::Folder).map(|()| self.named_folders.push(at))
    }

    pub fn add_file(&mut self, at: PathBuf, file_type: FileType, content: impl Read, size: u64) -> Result<()> {
        let hash = self.spool.add(content, size)?;
        self.place(at, (file_type, hash))
    }

    fn place(&mut self, at: PathBuf, file: (FileType, FileHash)) -> Result<()> {
        self.insert(&at, if file.0 == FileType::Link { Node::Link } else { Node::File })?;
        self.files.insert(at, file);
        Ok(())
    }

    /// As when unpacking, a later file replaces an earlier one.
    fn insert(&mut self, at: &Path, node: Node) -> Result<()> {
        let Some((parent, name)) = at.parent().zip(at.file_name()) else { return Ok(()) };
        match self.folders.entry(parent.into()).or_default().insert(name.into(), node) {
            Some(earlier) if (earlier == Node::Folder) != (node == Node::Folder) => {
                Err(damaged(format!("{} is both a file and a folder", at.display())))
            }
            Some(_) => Ok(()),
            None => self.insert(parent, Node::Folder),
        }
    }

    /// The one folder that holds everything, if there is one.
    pub fn only_folder(&self) -> Option<PathBuf> {
        let mut top = self
            .folders
            .get(Path::new(TOP))?
            .iter()
            .filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"._") && *name != ".DS_Store");
        top.next()
            .filter(|(_, node)| **node == Node::Folder && top.next().is_none())
            .map(|(name, _)| Path::new(TOP).join(name))
    }

    /// The top of what was packed. That is its only folder if the archive was made of that, as `tar -c web` does, or if the
    /// folder has a file that a kind knows by name, as `helm package` leaves it.
    pub fn top(&self, kinds: &Kinds) -> PathBuf {
        let is_named = |folder: &Path| self.named_folders.iter().any(|named| named == folder);
        let is_artifact = |folder: &Path| {
            kinds.iter().flat_map(|kind| &kind.recognize).any(|it| self.files.contains_key(&folder.join(it.text())))
        };
        self.only_folder()
            .filter(|folder| !is_named(TOP.as_ref()) && (is_named(folder) || is_artifact(folder)))
            .unwrap_or(TOP.into())
    }

    fn file(&self, at: &Path) -> Result<(FileType, FileHash)> {
        self.files
            .get(at)
            .copied()
            .ok_or_else(|| Error::invalid(format!("The archive's {} is not a file.", at.display())))
    }
}

impl Tree for Archive {
    fn list(&self, folder: &Path) -> Result<Listing> {
        Ok(self.folders.get(folder).into_iter().flatten().map(|(name, node)| (name.clone(), *node)).collect())
    }

    fn open(&self, file: &Path, _: bool) -> Result<(FileType, Box<dyn Read + '_>)> {
        self.file(file).map(|(file_type, hash)| (file_type, Box::new(self.spool.reader(hash)) as _))
    }

    fn hash(&self, file: &Path, _: bool) -> Result<(FileType, FileHash, u64)> {
        self.file(file).map(|(file_type, hash)| (file_type, hash, self.spool.size(hash).unwrap_or(0)))
    }
}
