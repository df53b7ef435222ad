//! Plans: the one way to change an environment.
//!
//! A [`Request`], a push or a [`Reviewed`] plan becomes a [`Draft`]; [`evaluate`] turns that into a [`Plan`] and the
//! environments that it would leave. The engine only loads what goes in and stores what comes out.

mod conflicts;
mod draft;
mod evaluate;
mod promotion;
mod request;
mod summary;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    draft::{Draft, Proposal, Wish},
    evaluate::{Environments, Evaluation, Stale, evaluate},
    promotion::draft_promotion,
    request::{Mode, Promotion, Request, Reviewed, ReviewedEdit, ReviewedLine, ReviewedPush, Submission},
    summary::summarize,
};
use crate::{
    Code, Digest, Error, Name,
    dependency::{Dependency, Violation},
    environment::{Attributes, Settings},
    version::Push,
    words::{count, shorten},
};

word_enum! {
    Action, "an action" {
        Create = "create",
        Push = "push",
        Promote = "promote",
        Pin = "pin",
        Unpin = "unpin",
        Attributes = "attributes",
        Settings = "settings",
    }
}

/// Where a promotion takes its digests from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub environment: Name,
    pub revision: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    pub project: Name,
    pub action: Action,
    pub source: Option<Source>,
    /// Why, in the requester's words.
    pub reason: Option<String>,
    /// Applied together or not at all.
    pub lines: Vec<Line>,
    /// The lines that were left out on request.
    pub excepted: Vec<Line>,
    /// What was asked for and is so already.
    pub unchanged: Vec<Place>,
    /// Pins that only the target has, and that a promotion of the whole environment keeps.
    pub kept: Vec<Place>,
    /// The unmet dependencies that the plan would add.
    pub conflicts: Vec<Conflict>,
    /// No conflict stands in its way.
    pub allowed: bool,
}

impl Plan {
    /// The refusal of a plan that is not allowed.
    pub fn into_refusal(self) -> Error {
        let blocking: Vec<_> = self.conflicts.iter().filter(|conflict| conflict.blocking).collect();
        let causes: Vec<_> = blocking.iter().take(10).map(|conflict| conflict.message.as_str()).collect();
        let detail =
            format!("The plan would leave {} unmet. {}", count(blocking.len(), "dependency"), causes.join(" "));
        let remedy = blocking.first().map(|conflict| conflict.remedy.clone());
        Error { code: Code::Dependencies, detail, remedy, plan: Some(Box::new(self)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub environment: Name,
    pub artifact: Name,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Line {
    pub environment: Name,
    #[serde(flatten)]
    pub edit: Edit,
    /// The revision that last moved what this line replaces. If a later one moves it, the plan is stale.
    pub since: i64,
    pub reason: Reason,
}

impl Line {
    pub fn pin(&self) -> Option<&PinEdit> {
        match &self.edit {
            Edit::Pin(edit) => Some(edit),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Edit {
    Pin(Box<PinEdit>),
    Attributes {
        #[schema(value_type = Object)]
        from: Attributes,
        #[schema(value_type = Object)]
        to: Attributes,
    },
    Settings {
        from: Settings,
        to: Settings,
    },
}

impl Edit {
    /// Each setting or top-level attribute that it changes, as "name: from → to". Nothing for a pin.
    pub fn differences(&self) -> Vec<String> {
        match self {
            Self::Pin(_) => Vec::new(),
            Self::Settings { from, to } => from.differences(to),
            Self::Attributes { from, to } => {
                let shown = |side: &Attributes, key: &str| {
                    side.get(key).map_or("unset".into(), |it| shorten(&it.to_string(), 200))
                };
                let keys: std::collections::BTreeSet<_> = from.keys().chain(to.keys()).collect();
                let changed = keys.into_iter().filter(|key| from.get(*key) != to.get(*key));
                changed.map(|key| format!("{key}: {} → {}", shown(from, key), shown(to, key))).collect()
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PinEdit {
    pub artifact: Name,
    /// Absent if it was not pinned.
    pub from: Option<Digest>,
    /// Absent if it is unpinned.
    pub to: Option<Digest>,
    /// `to` comes from `_default`.
    pub inherited: bool,
    pub from_push: Option<Push>,
    pub to_push: Option<Push>,
}

impl PinEdit {
    pub fn new(artifact: Name, from_push: Option<Push>, to_push: Option<Push>, inherited: bool) -> Self {
        let [from, to] = [&from_push, &to_push].map(|push| push.as_ref().map(|push| push.digest));
        Self { artifact, from, to, inherited, from_push, to_push }
    }
}

/// Why a line is in a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reason {
    #[default]
    Chosen,
    Pushed,
    NeededBy {
        artifact: Name,
        needs: Dependency,
    },
    WholeEnvironment,
    /// The source does not pin it.
    Pruned,
    /// An overlay follows `_default`. Such a line is a consequence of others, and cannot be left out.
    Inheritance,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Chosen => f.write_str("You chose it"),
            Self::Pushed => f.write_str("Pushed"),
            Self::NeededBy { artifact, needs } => write!(f, "{artifact} needs {needs}"),
            Self::WholeEnvironment => f.write_str("Part of the whole environment"),
            Self::Pruned => f.write_str("The source does not pin it"),
            Self::Inheritance => f.write_str("Follows _default"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Conflict {
    pub environment: Name,
    #[serde(flatten)]
    pub violation: Violation,
    /// From the artifact that was asked for to the one that is needed.
    pub chain: Vec<Name>,
    /// It refuses the plan. Otherwise it is a warning.
    pub blocking: bool,
    pub message: String,
    pub remedy: String,
    /// The artifact of the source that would settle it if promoted too.
    pub add: Option<Name>,
}

/// A plan that was applied.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Change {
    #[serde(flatten)]
    pub plan: Plan,
    /// One for each environment that changed. Empty if there was nothing to do, and in a dry run.
    pub revisions: Vec<NewRevision>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NewRevision {
    pub environment: Name,
    pub revision: i64,
    pub state: Digest,
    pub summary: String,
}
