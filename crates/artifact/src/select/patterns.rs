//! The syntaxes of ignore files.

use globset::{GlobBuilder, GlobMatcher, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use pinion_model::{Error, Result};

use super::composed;

/// Braces are ordinary characters to git and to Chef, and alternatives to globset.
fn literal_braces(pattern: &str) -> String {
    pattern.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}")
}

/// The folders above `path` and then itself, each with whether it is a folder.
fn from_the_top(path: &str) -> impl Iterator<Item = (&str, bool)> {
    path.match_indices('/').map(|(end, _)| (&path[..end], true)).chain((!path.ends_with('/')).then_some((path, false)))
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
    name: String,
    /// The length of its folder's path, which is cut from the paths that it judges.
    folder: usize,
    matcher: Gitignore,
}

impl GitStyle {
    /// As in git, a line that is no pattern matches nothing. With `strict` it is an error.
    pub fn parse(name: &str, folder: usize, text: &str, strict: bool) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        for (index, line) in composed(text).lines().enumerate() {
            if let (Err(error), true) = (builder.add_line(None, &literal_braces(line)), strict) {
                return Err(Error::invalid(format!("{name}:{}: {error}.", index + 1)).remedy("Correct the pattern."));
            }
        }
        let matcher = builder.build().map_err(|error| Error::invalid(format!("{name}: {error}.")))?;
        Ok(Self { name: name.into(), folder, matcher })
    }

    /// The rule that leaves out `path`, or a folder above it. A folder's path ends in a slash.
    pub fn rule_with_parents(&self, path: &str) -> Option<String> {
        from_the_top(path).find_map(|(path, is_folder)| match self.verdict(path, is_folder)? {
            Verdict::Out(rule) => Some(rule),
            Verdict::In { .. } => None,
        })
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
    name: String,
    lines: Vec<String>,
    matcher: GlobSet,
}

impl FnmatchStyle {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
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
        Ok(Self { name: name.into(), lines, matcher })
    }

    /// The rule that leaves `path` out. A dot at the very start is matched only by a dot.
    pub fn rule(&self, path: &str) -> Option<String> {
        let mut lines = self.matcher.matches(path).into_iter().map(|index| &self.lines[index]);
        let line = lines.find(|line| !path.starts_with('.') || line.trim_start_matches('\\').starts_with('.'))?;
        Some(format!("{}: {line}", self.name))
    }
}

struct HelmLine {
    text: String,
    matcher: GlobMatcher,
    is_negated: bool,
    is_for_folders: bool,
    is_for_whole_paths: bool,
}

/// A file as Helm reads `.helmignore`: no line brings anything back, and one with `!` leaves out all that it does not match.
pub struct HelmStyle(Vec<HelmLine>);

impl HelmStyle {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let line = |(index, line): (usize, &str)| {
            let refuse = |cause: &str| {
                Error::invalid(format!("{name}:{}: {cause}.", index + 1))
                    .remedy("Helm refuses it too. Correct the pattern.")
            };
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let bare = pattern.strip_suffix('/').unwrap_or(pattern);
            let glob = GlobBuilder::new(&literal_braces(bare.trim_start_matches('/')))
                .literal_separator(true)
                .backslash_escape(true)
                .build();
            let glob = if line.contains("**") {
                Err(refuse("** is not allowed"))
            } else {
                glob.map_err(|cause| refuse(&cause.to_string()))
            };
            let (text, matcher) = (format!("{name}: {line}"), glob?.compile_matcher());
            Ok(HelmLine {
                text,
                matcher,
                is_negated: pattern != line,
                is_for_folders: bare != pattern,
                is_for_whole_paths: bare.contains('/'),
            })
        };
        let text = composed(text);
        let lines = text
            .split(['\n'])
            .map(str::trim)
            .enumerate()
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        lines.map(line).collect::<Result<_>>().map(Self)
    }

    /// A folder's path ends in a slash.
    pub fn rule(&self, path: &str) -> Option<String> {
        let leaves_out = |line: &&HelmLine, path: &str, is_folder: bool| {
            let subject = if line.is_for_whole_paths { path } else { path.rsplit('/').next().unwrap_or(path) };
            line.is_negated != ((is_folder || !line.is_for_folders) && line.matcher.is_match(subject))
        };
        from_the_top(path)
            .find_map(|(path, is_folder)| self.0.iter().find(|line| leaves_out(line, path, is_folder)))
            .map(|line| line.text.clone())
    }
}
