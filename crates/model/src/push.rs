//! What client and server say to each other in a push: one question, then one stream.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Digest, FileHash, Name, Result,
    provenance::{Commit, Fetched, Imported, MAX_ANCESTORS, MAX_COMMITS, Scm, check_commit_id, clean_text},
};

/// The content type of a push stream: frames of an 8-byte big-endian length and that many bytes.
/// The first frame is a [`PushRequest`] in JSON, and each later one is a missing file or manifest.
pub const STREAM_TYPE: &str = "application/vnd.pinion.push";

/// "What do you lack of these?"
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    #[serde(default = "Name::default_environment")]
    pub environment: Name,
    pub artifacts: Vec<OfferedArtifact>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OfferedArtifact {
    pub name: Name,
    /// The manifest's text.
    pub manifest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Wanted {
    /// The files and manifests to send.
    pub missing: Vec<FileHash>,
    /// The offered artifacts whose pin the push would change. Only these need their history looked up.
    pub changing: Vec<Changing>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Changing {
    pub name: Name,
    /// The newest commit known to hold the artifact's last push. The list of commits stops there.
    pub previous_commit: Option<String>,
    /// The commit that had last touched the artifact then, which spares a search further back.
    pub previous_change: Option<String>,
    /// The newest commit known to hold the version that is pinned now.
    pub pinned_commit: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PushRequest {
    #[serde(default = "Name::default_environment")]
    pub environment: Name,
    pub artifacts: Vec<PushedArtifact>,
    #[serde(default)]
    pub lineages: Vec<Lineage>,
    pub reason: Option<String>,
    #[serde(default)]
    pub allow_older: bool,
    /// Artifacts whose hotfix this push may replace.
    #[serde(default)]
    pub acknowledge: crate::plan::Acknowledged,
    #[serde(default)]
    pub terms: crate::gate::Terms,
    /// Answers with the plan, and stores nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PushedArtifact {
    pub name: Name,
    pub digest: Digest,
    /// The repository and path, or the folder, that it came from.
    pub origin: Option<String>,
    /// Neither its files nor the user chose the name, so it may be another artifact's by accident.
    #[serde(default)]
    pub named_after_folder: bool,
    pub scm: Option<Scm>,
    pub source: Option<Fetched>,
    pub imported: Option<Imported>,
    /// The commits that touched it since the push before, newest first.
    #[serde(default)]
    pub commits: Vec<Commit>,
}

/// How a pushed commit stands to others, as far as the clone knows.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Lineage {
    pub commit: String,
    /// Its nearest ancestors.
    pub ancestors: Vec<String>,
    /// Those of the pinned commits that descend from it.
    pub descendants: Vec<String>,
}

impl PushRequest {
    /// Makes a client's provenance safe to store and to show.
    pub fn clean(&mut self) -> Result<()> {
        for artifact in &mut self.artifacts {
            artifact.origin.iter_mut().for_each(clean_text);
            artifact.scm.iter_mut().try_for_each(Scm::clean)?;
            artifact.source.iter_mut().for_each(Fetched::clean);
            artifact.imported.iter_mut().for_each(|it| clean_text(&mut it.server));
            artifact.commits.truncate(MAX_COMMITS);
            artifact.commits.iter_mut().try_for_each(Commit::clean)?;
        }
        self.lineages.truncate(self.artifacts.len());
        for lineage in &mut self.lineages {
            lineage.ancestors.truncate(MAX_ANCESTORS);
            lineage.ancestors.iter().chain([&lineage.commit]).try_for_each(|id| check_commit_id(id))?;
        }
        Ok(())
    }
}
