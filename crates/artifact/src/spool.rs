//! Received files, hashed on the way in and held until the push is stored or refused.

use std::{
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Mutex, PoisonError},
};

use pinion_model::{Code, Error, FileHash, Result};
use tempfile::SpooledTempFile;

use crate::limits::{self, MAX_FILES, MAX_METADATA_BYTES, MAX_PUSH_BYTES};

const KEPT_IN_MEMORY: usize = 8 << 20;
const CHUNK: usize = 128 << 10;

/// Past a few megabytes it lives in one nameless file, so that not even a crash leaves anything to clean up.
pub struct Spool {
    bytes: Mutex<SpooledTempFile>,
    /// The offset and size of each file.
    places: HashMap<FileHash, (u64, u64)>,
    end: u64,
    count: usize,
    buffer: Vec<u8>,
}

pub(crate) fn cut_off(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The data is damaged or was cut off: {cause}.")).remedy("Nothing was stored. Send it again.")
}

fn no_room(cause: io::Error) -> Error {
    Error::new(Code::Unavailable, format!("There is no room to hold the files: {cause}."))
        .remedy("Nothing was stored. Have the disk checked, then push again.")
}

impl Spool {
    pub fn new(folder: &Path) -> Self {
        let bytes = Mutex::new(SpooledTempFile::new_in(KEPT_IN_MEMORY, folder));
        Self { bytes, places: HashMap::new(), end: 0, count: 0, buffer: vec![0; CHUNK] }
    }

    /// Takes exactly `size` bytes.
    pub fn add(&mut self, mut content: impl Read, size: u64) -> Result<FileHash> {
        self.count += 1;
        limits::check(self.count, 4 * MAX_FILES, "files in one push")?;
        limits::check(self.end.saturating_add(size), MAX_PUSH_BYTES, "bytes in one push")?;
        let (bytes, mut hasher) = (self.bytes.get_mut().unwrap_or_else(PoisonError::into_inner), blake3::Hasher::new());
        bytes.seek(SeekFrom::Start(self.end)).map_err(no_room)?;
        while hasher.count() < size {
            let chunk = &mut self.buffer[..(size - hasher.count()).min(CHUNK as u64) as usize];
            content.read_exact(chunk).map_err(cut_off)?;
            hasher.update(chunk);
            bytes.write_all(chunk).map_err(no_room)?;
        }
        let hash = hasher.finalize().into();
        self.places.insert(hash, (self.end, size));
        self.end += size;
        Ok(hash)
    }

    pub fn size(&self, hash: FileHash) -> Option<u64> {
        self.places.get(&hash).map(|(_, size)| *size)
    }

    /// Up to `length` bytes of a file, from `start`.
    pub fn read_part(&self, hash: FileHash, start: u64, length: u64) -> Result<Vec<u8>> {
        let (offset, size) =
            *self.places.get(&hash).ok_or_else(|| Error::internal(format!("{hash} was not received")))?;
        let mut part = vec![0; length.min(size.saturating_sub(start)) as usize];
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.seek(SeekFrom::Start(offset + start)).and_then(|_| bytes.read_exact(&mut part)).map_err(no_room)?;
        Ok(part)
    }

    pub fn reader(&self, hash: FileHash) -> impl Read {
        Reader { spool: self, hash, done: 0 }
    }

    /// A metadata file, an ignore file or a link's target.
    pub fn read_small(&self, hash: FileHash) -> Result<Vec<u8>> {
        limits::check(self.size(hash).unwrap_or(0), MAX_METADATA_BYTES, "bytes in a metadata or ignore file")?;
        self.read_part(hash, 0, MAX_METADATA_BYTES)
    }
}

struct Reader<'a> {
    spool: &'a Spool,
    hash: FileHash,
    done: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let part = self.spool.read_part(self.hash, self.done, buffer.len() as u64).map_err(io::Error::other)?;
        self.done += part.len() as u64;
        part.as_slice().read(buffer)
    }
}
