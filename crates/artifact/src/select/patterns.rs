//! The two syntaxes of ignore files.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use pinion_model::{Error, Result};

use super::composed;

/// Braces are ordinary characters to git and to Chef, and alternatives to globset.
fn literal_braces(pattern: &str) -> String {
    pattern.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}")
}

/// What a line of an ignore file says of a path.
#[derive(Clone)]
pub enum Verdict {
    /// With the file and line that say so.
    Out(String),
    In {
        /// The line gives the file's name or ending, and not only wildcards.
        by_name: bool,
    },
}

/// A file in gitignore's syntax.
pub struct GitStyle {
    name: &'static str,
    /// The length of its folder's path, which is cut from the paths that it judges.
    folder: usize,
    matcher: Gitignore,
}

impl GitStyle {
    /// As in git, a line that is no pattern matches nothing. With `strict` it is an error.
    pub fn parse(name: &'static str, folder: usize, text: &str, strict: bool) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        for (index, line) in composed(text).lines().enumerate() {
            if let (Err(error), true) = (builder.add_line(None, &literal_braces(line)), strict) {
                return Err(Error::invalid(format!("{name}:{}: {error}.", index + 1)).remedy("Correct the pattern."));
            }
        }
        let matcher = builder.build().map_err(|error| Error::invalid(format!("{name}: {error}.")))?;
        Ok(Self { name, folder, matcher })
    }

    pub fn verdict(&self, path: &str, is_folder: bool) -> Option<Verdict> {
        let matched = self.matcher.matched(&path[self.folder..], is_folder);
        let glob = matched.inner()?;
        Some(if glob.is_whitelist() {
            let name = glob.original().rsplit('/').next().unwrap_or_default();
            Verdict::In { by_name: name.contains(char::is_alphanumeric) }
        } else {
            Verdict::Out(format!("{}: {}", self.name, glob.original()))
        })
    }
}

/// A file whose lines are each Ruby's `File.fnmatch` of a whole relative path, as `chefignore`'s are.
pub struct FnmatchStyle {
    name: &'static str,
    lines: Vec<String>,
    matcher: GlobSet,
}

impl FnmatchStyle {
    pub fn parse(name: &'static str, text: &str) -> Result<Self> {
        let (mut lines, mut builder) = (Vec::new(), GlobSetBuilder::new());
        for line in
            composed(text).split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            // `**` is only two stars here, and one `*` already crosses folders.
            let mut pattern: Vec<char> = literal_braces(line).chars().collect();
            pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
            if let Ok(glob) = GlobBuilder::new(&String::from_iter(pattern)).backslash_escape(true).build() {
                builder.add(glob);
                lines.push(line.to_owned());
            }
        }
        let matcher = builder.build().map_err(|error| Error::invalid(format!("{name}: {error}.")))?;
        Ok(Self { name, lines, matcher })
    }

    /// The rule that leaves `path` out. A dot at the very start is matched only by a dot.
    pub fn rule(&self, path: &str) -> Option<String> {
        let mut lines = self.matcher.matches(path).into_iter().map(|index| &self.lines[index]);
        let line = lines.find(|line| !path.starts_with('.') || line.trim_start_matches('\\').starts_with('.'))?;
        Some(format!("{}: {line}", self.name))
    }
}
