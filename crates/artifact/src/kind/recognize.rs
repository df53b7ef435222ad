//! Whether a folder is of a kind. Client and server ask in the same way, of a disk and of a manifest.

use pinion_model::{Code, Result};

use super::{Kind, file::Glob};

/// The files of one folder, by their paths from it.
pub(crate) trait Files {
    /// Those that lie exactly `depth` folders below the one at `below`, which is empty or ends in a slash.
    fn paths(&self, below: &str, depth: usize) -> Result<Vec<String>>;

    fn has(&self, path: &str) -> Result<bool>;

    fn text(&self, path: &str) -> Result<String>;
}

impl Glob {
    fn find(&self, files: &dyn Files) -> Result<Vec<String>> {
        let text = self.text();
        if self.is_literal() {
            return Ok(Vec::from_iter(files.has(text)?.then(|| text.into())));
        }
        let fixed = text[..text.find(['*', '?', '[', '{']).unwrap_or(0)].rfind('/').map_or(0, |slash| slash + 1);
        // Most files can be told apart by their ending, which spares compiling the pattern.
        let ending = &text[text.rfind(['*', '?', ']', '}']).map_or(0, |at| at + 1)..];
        let mut paths = files.paths(&text[..fixed], text[fixed..].matches('/').count())?;
        paths.retain(|path| path.ends_with(ending) && self.matches(path));
        Ok(paths)
    }
}

/// Hidden files, notes in Markdown and `pinion.toml` do not count.
fn has_others(files: &dyn Files, glob: &Glob) -> Result<bool> {
    let counts = |path: &String| {
        !path.starts_with('.')
            && !path.ends_with(".md")
            && path != crate::metadata::pinion_toml::FILE
            && !glob.matches(path)
    };
    Ok(files.paths("", 0)?.iter().any(counts) || files.paths("", 1)?.iter().any(counts))
}

impl Kind {
    pub(super) fn recognizes(&self, files: &dyn Files, by_name: bool) -> Result<bool> {
        for glob in self.recognize.iter().filter(|glob| glob.is_literal() == by_name) {
            let paths = glob.find(files)?;

            if paths.is_empty() || (self.alone && has_others(files, glob)?) {
                continue;
            }
            if !self.looks_inside() || self.own_texts(paths, files)?.iter().any(|(_, text)| self.is_own_text(text)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each of these files that is one of this kind's, with its text.
    pub(crate) fn own_texts(&self, paths: Vec<String>, files: &dyn Files) -> Result<Vec<(String, String)>> {
        // All are asked for before any failure counts, so that a server learns in one round which it must fetch.
        let texts: Vec<_> = paths.into_iter().map(|path| files.text(&path).map(|text| (path, text))).collect();
        let is_own = |it: &Result<(String, String)>| match it {
            Ok((_, text)) => self.alone || self.is_own_text(text),
            Err(error) => !(error.code == Code::TooLarge && self.looks_inside()),
        };
        texts.into_iter().filter(is_own).collect()
    }
}
