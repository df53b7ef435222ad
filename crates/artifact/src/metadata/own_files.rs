//! A version's files as its kind sees them: from its entry folder, if it has one.

use pinion_model::{Error, Result, address::Subfolder};

use super::Contents;
use crate::{
    Manifest,
    kind::{Files, Kind, MetadataFiles, Reader},
    text,
};

/// At the top of an artifact that is a whole package, it holds the path of the folder that is meant.
pub const ENTRY_FILE: &str = ".pinion-entry";

pub fn read_entry(bytes: &[u8]) -> Result<Subfolder> {
    Subfolder::default()
        .join(text(bytes).trim())
        .ok_or_else(|| Error::invalid(format!("{ENTRY_FILE} leads outside the artifact.")).remedy("Remove it."))
}

pub(super) struct OwnFiles<'a> {
    manifest: &'a Manifest,
    contents: Contents<'a>,
    pub entry: Subfolder,
}

impl<'a> OwnFiles<'a> {
    pub fn new(manifest: &'a Manifest, contents: Contents<'a>) -> Result<Self> {
        Ok(Self { manifest, contents, entry: read_entry(&manifest.read(ENTRY_FILE, contents)?.unwrap_or_default())? })
    }

    pub fn optional(&self, path: &str) -> Result<Option<String>> {
        Ok(self.manifest.read(&self.entry.file(path), self.contents)?.map(|bytes| crate::plain_text(&bytes)))
    }

    pub fn below(&self, folder: &str) -> impl Iterator<Item = &'a str> {
        let (start, entry, entries) = (self.entry.file(folder), self.entry.file("").len(), self.manifest.entries());
        let from = &entries[entries.partition_point(|it| it.path < start)..];
        from.iter().take_while(move |it| it.path.starts_with(&start)).map(move |it| &it.path[entry..])
    }

    pub fn metadata(&self, kind: &Kind) -> (Reader, Vec<String>) {
        let mut sources = kind.metadata.iter().map(|it| (it.reader, self.matching(it)));
        sources.find(|(_, paths)| !paths.is_empty()).unwrap_or((Reader::Json, Vec::new()))
    }

    fn matching(&self, wanted: &MetadataFiles) -> Vec<String> {
        self.below("")
            .filter(|path| wanted.files.matches(path) && wanted.except.rule(path).is_none())
            .map(String::from)
            .collect()
    }
}

impl Files for OwnFiles<'_> {
    fn paths(&self, below: &str, depth: usize) -> Result<Vec<String>> {
        Ok(self
            .below(below)
            .filter(|path| path[below.len()..].matches('/').count() == depth)
            .map(String::from)
            .collect())
    }

    fn has(&self, path: &str) -> Result<bool> {
        Ok(self.manifest.get(&self.entry.file(path)).is_some())
    }

    fn text(&self, path: &str) -> Result<String> {
        self.optional(path)?
            .ok_or_else(|| Error::invalid(format!("{path} is a link to no file.")).remedy("Mend or remove the link."))
    }
}
