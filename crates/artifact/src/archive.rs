//! An artifact as a tar archive. It is never unpacked onto a disk, so no entry can write anywhere.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    io::{self, BufRead, Read},
    path::{Component, Path, PathBuf},
};

use pinion_model::{Error, FileHash, Result, version::FileType};
use tar::EntryType;

use crate::{
    Manifest,
    limits::{self, MAX_DEPTH, MAX_FILES, MAX_PATH_BYTES},
    manifest::Entry,
    select::{LeftOut, Listing, NoGit, Node, Rules, Tree, select},
    spool::{Spool, cut_off},
};

const GZIP_START: u8 = 0x1f;
const TOP: &str = "/";

pub struct Archive {
    pub manifest: Manifest,
    pub left_out: Vec<LeftOut>,
    /// The one folder that held everything, as `tar -c web` makes it.
    pub folder: Option<String>,
}

/// Reads a tar archive, gzipped or not, into `spool`.
pub fn read(mut bytes: impl BufRead, spool: &mut Spool) -> Result<Archive> {
    let index = match bytes.fill_buf().map_err(cut_off)?.first() {
        Some(&GZIP_START) => Index::read(flate2::bufread::MultiGzDecoder::new(bytes), spool)?,
        _ => Index::read(bytes, spool)?,
    };
    let folder = index.only_folder();
    let root = Path::new(TOP).join(folder.clone().unwrap_or_default());
    let selection = select(&Spooled { index: &index, spool }, &root, &Rules::default(), &NoGit)?;
    let entries = selection.files.into_iter().map(|file| {
        let (file_type, hash) = index.files[&file.location];
        Entry { path: file.path, file_type, hash }
    });
    let manifest = Manifest::new(entries.collect())?;
    manifest.check_links(&|hash| spool.read_small(hash))?;
    Ok(Archive { manifest, left_out: selection.left_out, folder: folder.map(|name| name.to_string_lossy().into()) })
}

#[derive(Default)]
struct Index {
    folders: HashMap<PathBuf, BTreeMap<OsString, Node>>,
    files: HashMap<PathBuf, (FileType, FileHash)>,
    /// The folders that have an entry of their own, `./` included.
    named_folders: Vec<PathBuf>,
}

fn not_tar(cause: io::Error) -> Error {
    // Past a colon, the reader quotes the bytes that it could not read.
    let cause = cause.to_string();
    Error::invalid(format!("The upload is not a whole tar archive: {}.", cause.split(':').next().unwrap_or_default()))
        .remedy("Send one made like `tar -cz -C FOLDER .`, with curl's --data-binary.")
}

fn location(path: &Path) -> Result<PathBuf> {
    limits::check(path.as_os_str().len(), 2 * MAX_PATH_BYTES, "bytes in an entry's name")?;
    limits::check(path.components().count(), 2 * MAX_DEPTH, "parts in an entry's name")?;
    if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(Path::new(TOP).join(path).components().collect());
    }
    Err(Error::invalid(format!("The archive's entry {path:?} lies outside it."))
        .remedy("Make it like `tar -cz -C FOLDER .`."))
}

impl Index {
    fn read(bytes: impl Read, spool: &mut Spool) -> Result<Self> {
        let (mut index, mut archive) = (Self::default(), tar::Archive::new(bytes));
        for (count, entry) in archive.entries().map_err(not_tar)?.enumerate() {
            limits::check(count, 4 * MAX_FILES, "entries in one archive")?;
            index.add(entry.map_err(not_tar)?, spool)?;
        }
        // An archive ends in two empty blocks, and the reader stops after the first. With none left it was cut off
        // between entries. Reading on also makes gzip check its sum.
        match io::copy(&mut archive.into_inner().take(1 << 20), &mut io::sink()).map_err(not_tar)? {
            0 => Err(not_tar(io::Error::other("its end is missing"))),
            _ => Ok(index),
        }
    }

    fn add(&mut self, mut entry: tar::Entry<impl Read>, spool: &mut Spool) -> Result<()> {
        let entry_type = entry.header().entry_type();
        if entry_type == EntryType::XGlobalHeader {
            return Ok(());
        }
        if entry
            .pax_extensions()
            .map_err(not_tar)?
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.key_bytes().starts_with(b"GNU.sparse."))
        {
            return Err(Error::invalid("The archive holds a sparse file in the pax form.")
                .remedy("Make it without --sparse, or with --format=gnu."));
        }
        let at = location(&entry.path().map_err(not_tar)?)?;
        let target = entry.link_name().map_err(not_tar)?.unwrap_or_default().into_owned();
        let file = match entry_type {
            EntryType::Directory => {
                self.named_folders.push(at.clone());
                return self.insert(&at, Node::Folder);
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let (size, owner_may_execute) = (entry.size(), entry.header().mode().map_err(not_tar)? & 0o100 != 0);
                (if owner_may_execute { FileType::Executable } else { FileType::Plain }, spool.add(&mut entry, size)?)
            }
            EntryType::Symlink => {
                let target = target.as_os_str().as_encoded_bytes();
                (FileType::Link, spool.add(target, target.len() as u64)?)
            }
            EntryType::Link => *(self.files.get(&location(&target)?))
                .ok_or_else(|| not_tar(io::Error::other(format!("{} is a hard link to no entry", at.display()))))?,
            _ => return self.insert(&at, Node::Special),
        };
        self.insert(&at, if file.0 == FileType::Link { Node::Link } else { Node::File })?;
        self.files.insert(at, file);
        Ok(())
    }

    /// As when unpacking, a later file replaces an earlier one.
    fn insert(&mut self, at: &Path, node: Node) -> Result<()> {
        let Some((parent, name)) = at.parent().zip(at.file_name()) else { return Ok(()) };
        match self.folders.entry(parent.into()).or_default().insert(name.into(), node) {
            Some(earlier) if (earlier == Node::Folder) != (node == Node::Folder) => {
                Err(not_tar(io::Error::other(format!("{} is both a file and a folder", at.display()))))
            }
            Some(_) => Ok(()),
            None => self.insert(parent, Node::Folder),
        }
    }

    fn only_folder(&self) -> Option<OsString> {
        let is_named = |folder: &Path| self.named_folders.iter().any(|named| named == folder);
        let mut top =
            self.folders.get(Path::new(TOP))?.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"._"));
        match (top.next()?, top.next()) {
            ((name, Node::Folder), None) if !is_named(TOP.as_ref()) && is_named(&Path::new(TOP).join(name)) => {
                Some(name.clone())
            }
            _ => None,
        }
    }
}

struct Spooled<'a> {
    index: &'a Index,
    spool: &'a Spool,
}

impl Tree for Spooled<'_> {
    fn list(&self, folder: &Path) -> Result<Listing> {
        Ok(self.index.folders.get(folder).into_iter().flatten().map(|(name, node)| (name.clone(), *node)).collect())
    }

    fn read(&self, file: &Path) -> Result<Vec<u8>> {
        match self.index.files.get(file) {
            Some((FileType::Plain | FileType::Executable, hash)) => self.spool.read_small(*hash),
            _ => Err(Error::invalid(format!("The archive's {} is not a plain file.", file.display()))
                .remedy("Make the archive with `tar --dereference`.")),
        }
    }
}
