//! What differs between two versions.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    provenance::Commit,
    reference::Reference,
    version::{FileType, Resolved},
    words::count,
};

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiffRequest {
    /// Absent to show every file of `to` as new.
    pub from: Option<Reference>,
    /// Absent to show every file of `from` as removed.
    pub to: Option<Reference>,
    /// Only the file with this path.
    pub path: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    pub from: Option<Resolved>,
    pub to: Option<Resolved>,
    /// The commits that `to` has and `from` has not, newest first, as far as pushes have told.
    pub commits: Vec<Commit>,
    /// Those that `from` has and `to` has not.
    pub commits_lost: Vec<Commit>,
    /// The repository that the commits are in.
    pub remote: Option<String>,
    pub files: Vec<FileDiff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileSide {
    pub path: String,
    #[serde(rename = "type")]
    pub file_type: FileType,
    pub size: u64,
}

word_enum! {
    /// How two files' contents differ.
    Contents, "a kind of difference" {
        Same = "same",
        Text = "text",
        LineEndsOnly = "line_ends_only",
        Binary = "binary",
        /// They differ, and are past the limit for comparing.
        TooLarge = "too_large",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    /// Absent for a new file.
    pub from: Option<FileSide>,
    /// Absent for a removed one.
    pub to: Option<FileSide>,
    pub contents: Contents,
    /// What lines cannot show, in words: a rename, the executable bit, line ends, a binary's size.
    pub notes: Vec<String>,
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hunk {
    /// How many lines of each file come before it.
    pub from_offset: usize,
    pub to_offset: usize,
    pub lines: Vec<DiffLine>,
}

word_enum! {
    Sign, "a sign of a diff" {
        Kept = " ",
        Removed = "-",
        Added = "+",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DiffLine {
    pub sign: Sign,
    /// With its line end, if it has one.
    pub text: String,
    /// The words that changed, as byte ranges of `text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<[usize; 2]>,
}

impl Diff {
    /// Such as "2 files, +3 −2".
    pub fn summary(&self) -> String {
        let sum = |lines: fn(&FileDiff) -> usize| self.files.iter().map(lines).sum::<usize>();
        format!("{}, +{} −{}", count(self.files.len(), "file"), sum(|it| it.added), sum(|it| it.removed))
    }

    /// As git writes it, so `git apply` takes it.
    pub fn unified(&self) -> String {
        self.files.iter().map(FileDiff::unified).collect()
    }
}

impl FileSide {
    fn mode(&self) -> &'static str {
        match self.file_type {
            FileType::Plain => "100644",
            FileType::Executable => "100755",
            FileType::Link => "120000",
        }
    }
}

impl FileDiff {
    pub fn path(&self) -> &str {
        self.to.as_ref().or(self.from.as_ref()).map_or("", |side| &side.path)
    }

    fn unified(&self) -> String {
        let (old, new) = (self.from.as_ref().map_or(self.path(), |side| &side.path), self.path());
        // Patch tools pass over what comes before a file's header.
        let mut text: String = self.notes.iter().map(|note| format!("# {new}: {note}\n")).collect();
        // With a header and no content, git would refuse the whole patch.
        if matches!(self.contents, Contents::Binary | Contents::TooLarge) {
            return text;
        }
        text += &format!("diff --git a/{old} b/{new}\n");
        text += &match (&self.from, &self.to) {
            (None, Some(to)) => format!("new file mode {}\n", to.mode()),
            (Some(from), None) => format!("deleted file mode {}\n", from.mode()),
            (Some(from), Some(to)) if from.mode() != to.mode() => {
                format!("old mode {}\nnew mode {}\n", from.mode(), to.mode())
            }
            _ => String::new(),
        };
        if old != new {
            text += &format!("rename from {old}\nrename to {new}\n");
        }
        let name = |side: &Option<FileSide>, prefix| {
            side.as_ref().map_or("/dev/null".into(), |it| format!("{prefix}/{}", it.path))
        };
        let (old, new) = (name(&self.from, 'a'), name(&self.to, 'b'));
        if !self.hunks.is_empty() {
            text += &format!("--- {old}\n+++ {new}\n");
        }
        self.hunks.iter().for_each(|hunk| hunk.write_unified(&mut text));
        text
    }
}

impl Hunk {
    fn write_unified(&self, text: &mut String) {
        let range = |offset: usize, other: Sign| {
            let length = self.lines.iter().filter(|line| line.sign != other).count();
            format!("{},{length}", offset + usize::from(length > 0))
        };
        let _ =
            writeln!(text, "@@ -{} +{} @@", range(self.from_offset, Sign::Added), range(self.to_offset, Sign::Removed));
        for line in &self.lines {
            let end = if line.text.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(text, "{}{}{end}", line.sign, line.text);
        }
    }
}
