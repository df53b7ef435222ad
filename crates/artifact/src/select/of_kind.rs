//! What an artifact's kind leaves out: by its own lines, and by its tool's ignore file.

use std::sync::Arc;

use pinion_model::Result;

use super::patterns::{FnmatchStyle, GitStyle, HelmStyle};
use crate::kind::{IgnoreSyntax, Kind};

pub enum IgnoreFile {
    Git(GitStyle),
    Chef(FnmatchStyle),
    Helm(HelmStyle),
}

impl IgnoreFile {
    pub fn parse(name: &str, syntax: IgnoreSyntax, text: &str) -> Result<Self> {
        match syntax {
            IgnoreSyntax::Git => GitStyle::parse(name, 0, text, false).map(Self::Git),
            IgnoreSyntax::Chef => FnmatchStyle::parse(name, text).map(Self::Chef),
            IgnoreSyntax::Helm => HelmStyle::parse(name, text).map(Self::Helm),
        }
    }
}

#[derive(Clone)]
pub struct OfKind {
    pub kind: Arc<Kind>,
    pub ignore_file: Option<Arc<IgnoreFile>>,
}

impl OfKind {
    /// The rule that leaves out `path` of the artifact. A folder's path ends in a slash.
    pub fn rule(&self, path: &str) -> Option<String> {
        self.kind.leave_out.rule(path).or_else(|| match self.ignore_file.as_deref()? {
            IgnoreFile::Git(file) => file.rule_with_parents(path),
            IgnoreFile::Chef(file) => file.rule(path),
            IgnoreFile::Helm(file) => file.rule(path),
        })
    }
}
