//! What machines fetch, and what they report of it.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Digest, FileHash, Name, Time,
    environment::{Pins, state_of},
    time::HOUR,
    words::count,
};

/// The label on each rendered Kubernetes object, whose value is the environment's id.
pub const ENVIRONMENT_LABEL: &str = "pinion-environment";
pub const SILENT_AFTER: i64 = 2 * HOUR;
/// How many edited files a report names.
pub const MAX_EDITED: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContentsRequest {
    pub versions: Vec<WantedFiles>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WantedFiles {
    pub artifact: Name,
    pub digest: Digest,
    /// Of its files, or of its manifest.
    pub hashes: Vec<FileHash>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeReport {
    /// The revision that it last synced.
    pub revision: Option<i64>,
    /// The state of the pins that it holds.
    pub state: Digest,
    /// Absent if it takes all that the environment pins.
    pub artifacts: Option<Vec<Name>>,
    /// Files that differ from what was written.
    #[serde(default)]
    pub edited: Vec<String>,
}

word_enum! {
    NodeStatus, "a node's status" {
        Current = "current",
        Behind = "behind",
        Edited = "edited",
        Silent = "silent",
    }
}

impl NodeReport {
    /// Goes by content, so a node is current again after an undo that it never saw the need for.
    pub fn status(&self, pins: &Pins, whole: Digest, is_silent: bool) -> NodeStatus {
        let state = self
            .artifacts
            .as_ref()
            .map_or(whole, |names| state_of(names.iter().filter_map(|name| Some((name, pins.get(name)?.push.digest)))));
        match () {
            () if is_silent => NodeStatus::Silent,
            () if !self.edited.is_empty() => NodeStatus::Edited,
            () if self.state == state => NodeStatus::Current,
            () => NodeStatus::Behind,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Node {
    pub name: Name,
    pub status: NodeStatus,
    /// The account that reported it.
    pub reporter: Name,
    pub reported_at: Time,
    pub report: NodeReport,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NodeFilter {
    #[param(inline)]
    pub status: Option<NodeStatus>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NodeCounts {
    pub current: u64,
    pub behind: u64,
    pub edited: u64,
    pub silent: u64,
}

impl NodeCounts {
    pub fn of(&mut self, status: NodeStatus) -> &mut u64 {
        match status {
            NodeStatus::Current => &mut self.current,
            NodeStatus::Behind => &mut self.behind,
            NodeStatus::Edited => &mut self.edited,
            NodeStatus::Silent => &mut self.silent,
        }
    }

    pub fn total(self) -> u64 {
        self.current + self.behind + self.edited + self.silent
    }

    /// Such as "38 of 40 nodes current", if there are any.
    pub fn in_words(self) -> Option<String> {
        (self.total() > 0).then(|| format!("{} of {} current", self.current, count(self.total(), "node")))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Nodes {
    pub counts: NodeCounts,
    /// By name.
    pub items: Vec<Node>,
    pub next: Option<String>,
}

/// An environment as the last part of a module's address, where Terraform allows only small letters and digits.
pub fn terraform_system(environment: &str) -> String {
    environment.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

/// The member of an environment's attributes that Chef takes as overrides. All others are its defaults.
pub const CHEF_OVERRIDES: &str = "override_attributes";
