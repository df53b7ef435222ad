//! The list of a version's files, whose hash is its digest.

use std::fmt::Write;

use pinion_model::{Digest, Error, FileHash, Result, version::FileType};

use crate::limits::{self, MAX_DEPTH, MAX_FILES, MAX_PATH_BYTES};

const HEADER: &str = "pinion-manifest 1\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: String,
    pub file_type: FileType,
    pub hash: FileHash,
}

/// Always valid in form. Where its links lead depends on their contents: see [`Manifest::check_links`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    entries: Vec<Entry>,
    text: String,
    digest: Digest,
}

impl Manifest {
    pub fn new(mut entries: Vec<Entry>) -> Result<Self> {
        limits::check(entries.len(), MAX_FILES, "files in one version")?;
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        let mut text = String::from(HEADER);
        for Entry { path, file_type, hash } in &entries {
            check_path(path)?;
            let _ = writeln!(text, "{file_type} {hash} {path}");
        }
        let manifest = Self { entries, digest: Digest::of(&text), text };
        manifest.check_overlaps()?;
        Ok(manifest)
    }

    /// Accepts only the canonical text, so that one set of files has one digest.
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = |cause: &str| {
            Error::invalid(format!("The manifest is malformed: {cause}.")).remedy("Let `pinion push` write it.")
        };
        let lines = text.strip_prefix(HEADER).ok_or_else(|| malformed("its first line is not `pinion-manifest 1`"))?;
        let entries = lines.split_terminator('\n').map(|line| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [file_type, hash, path] => {
                Ok(Entry { path: path.into(), file_type: file_type.parse()?, hash: hash.parse()? })
            }
            _ => Err(malformed("a line is not TYPE HASH PATH")),
        });
        let manifest = Self::new(entries.collect::<Result<_>>()?)?;
        if manifest.text == text { Ok(manifest) } else { Err(malformed("it is not sorted, or not spelt canonically")) }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Everything that must be stored for this version: each file, and the manifest itself.
    pub fn hashes(&self) -> impl Iterator<Item = FileHash> {
        self.entries.iter().map(|entry| entry.hash).chain([self.digest.manifest_hash()])
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }

    fn check_overlaps(&self) -> Result<()> {
        if let Some(pair) = self.entries.windows(2).find(|pair| pair[0].path == pair[1].path) {
            return Err(Error::invalid(format!("{:?} is listed twice.", pair[0].path)).remedy("Keep one of the two."));
        }
        for Entry { path, .. } in &self.entries {
            if let Some(above) = path.match_indices('/').find_map(|(end, _)| self.get(&path[..end])) {
                return Err(Error::invalid(format!("{path:?} lies below {:?}, which is not a folder.", above.path))
                    .remedy("Remove one of the two."));
            }
        }
        Ok(())
    }
}

fn check_path(path: &str) -> Result<()> {
    limits::check(path.len(), MAX_PATH_BYTES, "bytes in one path")?;
    limits::check(path.split('/').count(), MAX_DEPTH, "parts in one path")?;
    let fault = if path.contains(char::is_control) {
        "holds a control character"
    } else if !unicode_normalization::is_nfc(path) {
        "is not in Unicode's composed form (NFC)"
    } else if path.split('/').any(|part| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git")) {
        "has an empty, `.`, `..` or `.git` part"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("The path {path:?} {fault}."))
        .remedy("Rename the file, or leave it out with .pinionignore."))
}
