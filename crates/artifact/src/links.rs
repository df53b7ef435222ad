//! Symbolic links, resolved through the manifest and never through a file system.

use pinion_model::{Error, FileHash, Result, version::FileType};

use crate::{
    limits::{MAX_FILES, MAX_PATH_BYTES},
    manifest::{Entry, Manifest},
};

/// As on Linux.
const MAX_HOPS: usize = 40;

/// Gives the content of a small file or link of a manifest.
pub type Contents<'a> = &'a dyn Fn(FileHash) -> Result<Vec<u8>>;

impl Manifest {
    pub fn links(&self) -> impl Iterator<Item = &Entry> {
        self.entries().iter().filter(|entry| entry.file_type == FileType::Link)
    }

    pub fn check_links(&self, contents: Contents) -> Result<()> {
        self.links().try_for_each(|link| self.resolve(&link.path, contents).map(drop))
    }

    /// For tools that cannot unpack a link: each is replaced by the file or the files that it leads to.
    pub fn without_links(&self, contents: Contents) -> Result<Vec<Entry>> {
        let (mut entries, mut ahead) =
            (Vec::new(), Vec::from_iter(self.entries().iter().map(|it| (it.path.clone(), it))));
        while let Some((path, entry)) = ahead.pop() {
            if entry.file_type != FileType::Link {
                entries.push(Entry { path, ..entry.clone() });
                continue;
            }
            let target = self.resolve(&entry.path, contents)?;
            let folder = if target.is_empty() { target.clone() } else { format!("{target}/") };
            let below = self.entries()[self.entries().partition_point(|it| it.path < folder)..].iter();
            let below = below.map_while(|it| Some((format!("{path}/{}", it.path.strip_prefix(&folder)?), it)));
            ahead.extend(self.get(&target).map(|it| (path.clone(), it)).into_iter().chain(below));
            if entries.len() + ahead.len() > MAX_FILES || path.len() > MAX_PATH_BYTES {
                return Err(Error::invalid(format!("What the link {} leads to has no end.", entry.path))
                    .remedy("Push the artifact without it."));
            }
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// The content of the file at `path`, through any links.
    pub(crate) fn read(&self, path: &str, contents: Contents) -> Result<Option<Vec<u8>>> {
        let file = self.get(&self.resolve(path, contents)?);
        file.map(|file| contents(file.hash).map_err(|error| error.within(path))).transpose()
    }

    /// Where `path` leads. A link is replaced before a later `..` applies, as a file system would do it.
    fn resolve(&self, path: &str, contents: Contents) -> Result<String> {
        let leaves = || {
            Error::invalid(format!("The link {path} leads outside the artifact."))
                .remedy("Push with --follow-links to store its content, or leave it out with .pinionignore.")
        };
        let parts = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let (mut reached, mut ahead, mut hops) = (String::new(), parts(path), 0);
        while let Some(part) = ahead.pop() {
            let folder = reached.len();
            match part.as_str() {
                "" | "." => continue,
                ".." if reached.is_empty() => return Err(leaves()),
                ".." => reached.truncate(reached.rfind('/').unwrap_or(0)),
                _ if reached.is_empty() => reached = part,
                _ => reached.extend(["/", &part]),
            }
            let Some(link) = self.get(&reached).filter(|entry| entry.file_type == FileType::Link) else { continue };
            hops += 1;
            let target = contents(link.hash)?;
            if hops > MAX_HOPS || !(1..=MAX_PATH_BYTES).contains(&target.len()) || target.contains(&0) {
                return Err(Error::invalid(format!(
                    "The link {path} goes round in a circle, or has no usable target."
                ))
                .remedy("Mend it, or leave it out with .pinionignore."));
            }
            if target.starts_with(b"/") {
                return Err(leaves());
            }
            // Paths are stored composed and a link's bytes never change, so this one would dangle once fetched.
            let target = str::from_utf8(&target)
                .ok()
                .filter(|target| unicode_normalization::is_nfc(target))
                .ok_or_else(|| {
                    Error::invalid(format!("The target of the link {path} is not UTF-8 in its composed form (NFC)."))
                        .remedy("Make the link again with the composed spelling, or leave it out with .pinionignore.")
                })?;
            reached.truncate(folder);
            ahead.extend(parts(target));
        }
        Ok(reached)
    }
}
