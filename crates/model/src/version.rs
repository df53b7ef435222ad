//! Projects, their artifacts, the versions of those, and the pushes that brought them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Digest, FileHash, Name, Time,
    check::{Block, CheckResult},
    dependency::Dependency,
    label::Label,
    provenance::{Commit, Fetched, Imported, Scm},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Project {
    pub name: Name,
    pub created_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewProject {
    pub name: Name,
}

/// A version as one push brought it: what a pin holds, and what a promotion carries along.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Push {
    pub digest: Digest,
    pub label: Option<Label>,
    pub dependencies: Vec<Dependency>,
    /// Counts the artifact's versions, from 1.
    pub version_number: i64,
    /// Counts the artifact's pushes, from 1.
    pub push_number: i64,
    /// Counts the artifact's pushes that brought other content than the push before. "2 behind" is two steps.
    pub step: i64,
    pub pushed_at: Time,
    pub creator: Name,
    /// The last commit that touched the artifact or, if that is unknown, the one checked out.
    pub commit: Option<String>,
    pub subject: Option<String>,
}

impl Push {
    /// Such as "2.4.0 · 12 min ago · ci".
    pub fn byline(&self, now: Time) -> String {
        let label = self.label.as_ref().map(|label| format!("{label} · ")).unwrap_or_default();
        format!("{label}{} · {}", self.pushed_at.relative_to(now), self.creator)
    }

    /// Why the artifact's own tool could not use this version as it is, if it could not.
    pub fn unbuilt(&self, artifact: &Name) -> Option<String> {
        let lacking: std::collections::BTreeSet<_> =
            self.dependencies.iter().filter(|it| it.not_built_in).map(|it| &it.name).collect();
        (!lacking.is_empty()).then(|| {
            format!(
                "{artifact} was pushed without its remote dependencies built into it: {}.",
                crate::words::list(lacking)
            )
        })
    }

    /// The dependencies that must be pinned beside this version.
    pub fn enforced(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(|dependency| !dependency.external)
    }
}

/// One immutable content of an artifact, with the provenance of its first push.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub digest: Digest,
    pub version_number: i64,
    pub label: Option<Label>,
    pub dependencies: Vec<Dependency>,
    pub created_at: Time,
    pub creator: Name,
    pub scm: Option<Scm>,
    pub source: Option<Fetched>,
    pub imported: Option<Imported>,
    /// The environments that pin it now.
    pub environments: Vec<Name>,
    /// Those of `environments` that only inherit it.
    pub inherited_in: Vec<Name>,
    pub block: Option<Block>,
    /// When its files were collected, if they were.
    pub collected_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Artifact {
    pub name: Name,
    pub kind: String,
    /// The dependencies of its newest push.
    pub needs: Vec<Dependency>,
    /// The artifacts whose newest push needs it.
    pub needed_by: Vec<Name>,
    /// Newest first.
    pub versions: Vec<Version>,
    /// The cursor of the next page of versions.
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ArtifactSummary {
    pub name: Name,
    pub kind: String,
    /// The newest push that the reader may see.
    pub latest: Push,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionDetail {
    pub artifact: Name,
    pub kind: String,
    #[serde(flatten)]
    pub version: Version,
    /// The artifacts whose newest push needs this artifact.
    pub needed_by: Vec<Name>,
    /// The newest times that it was pinned, newest first.
    pub stays: Vec<Stay>,
    pub files: Vec<File>,
    /// The latest result of each check, by each reporter.
    pub checks: Vec<CheckResult>,
    /// The newest pushes of this version, newest first.
    pub pushes: Vec<PushRecord>,
}

/// A span in which an environment pinned a version.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Stay {
    pub environment: Name,
    pub from_revision: i64,
    pub from: Time,
    /// Absent while it lasts.
    pub until_revision: Option<i64>,
    pub until: Option<Time>,
}

word_enum! {
    FileType, "a file type" {
        Plain = "f",
        /// The owner may execute it.
        Executable = "x",
        /// A symbolic link, whose content is its target.
        Link = "l",
    }
}

impl FileType {
    /// Of a file that is no link.
    pub fn of_mode(mode: u32) -> Self {
        if mode & 0o100 != 0 { Self::Executable } else { Self::Plain }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct File {
    pub path: String,
    #[serde(rename = "type")]
    pub file_type: FileType,
    pub hash: FileHash,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PushRecord {
    pub push_number: i64,
    pub pushed_at: Time,
    pub creator: Name,
    pub scm: Option<Scm>,
    pub source: Option<Fetched>,
    pub imported: Option<Imported>,
    /// The commits that touched the artifact since the push before, newest first.
    pub commits: Vec<Commit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OriginsRequest {
    /// Each an artifact and the number of a push.
    pub pushes: Vec<(Name, i64)>,
}

/// All that a copy keeps of a push.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Origin {
    pub artifact: Name,
    pub kind: String,
    pub digest: Digest,
    pub push: PushRecord,
}

/// What a reference meant at the moment of asking.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Resolved {
    pub project: Name,
    pub artifact: Name,
    #[serde(flatten)]
    pub push: Push,
}

impl Resolved {
    pub fn exact(&self) -> crate::reference::Reference {
        crate::reference::Reference::exact(self.artifact.clone(), self.push.digest)
    }
}
