//! What people and pipelines say of a version: the results of checks, and blocks.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Digest, Name, Time, reference::Reference};

word_enum! {
    Outcome, "the result of a check" {
        Passed = "passed",
        Failed = "failed",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub check: Name,
    /// Where the check ran.
    pub environment: Name,
    pub result: Outcome,
    /// The versions that it ran on.
    #[serde(default)]
    pub references: Vec<Reference>,
    /// Also every version that the environment pinned at this revision.
    pub revision: Option<u32>,
    /// The page of the run.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckResult {
    pub artifact: Name,
    pub digest: Digest,
    pub check: Name,
    pub environment: Name,
    pub result: Outcome,
    pub reporter: Name,
    pub at: Time,
    pub url: Option<String>,
    /// The sequence number of its event, which tells the latest.
    pub event: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBlock {
    pub reference: Reference,
    pub reason: String,
}

/// A version that no plan may pin.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Block {
    pub artifact: Name,
    pub digest: Digest,
    pub actor: Name,
    pub at: Time,
    pub reason: String,
}
