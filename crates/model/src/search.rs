//! What a search finds.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Name,
    provenance::Commit,
    version::{ArtifactSummary, Push},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Found {
    /// What the text means as a reference, if it is more than a name.
    pub reference: Option<crate::version::Resolved>,
    /// Why it means no one version, if it is written as a reference.
    pub unresolved: Option<String>,
    /// Those whose name holds the text.
    pub environments: Vec<Name>,
    pub artifacts: Vec<ArtifactSummary>,
    /// Those whose digest or one of whose commits starts with it, or with a subject that holds it. Newest first.
    pub versions: Vec<FoundVersion>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FoundVersion {
    pub artifact: Name,
    #[serde(flatten)]
    pub push: Push,
    /// The commit that matched, of those that the push brought.
    pub matched: Option<Commit>,
}
