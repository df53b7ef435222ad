//! Plans: the one way to change an environment.
//!
//! An [`Intent`], a push or a [`Reviewed`] plan becomes a [`Draft`]; [`evaluate`] turns that into a [`Plan`] and the
//! environments that it would leave. The engine only loads what goes in and stores what comes out.

mod conflicts;
mod draft;
mod evaluate;
mod foresight;
mod intent;
mod promotion;
mod summary;
mod take_back;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    draft::{Draft, Proposal, Wish},
    evaluate::{Environments, Evaluation, Stale, evaluate},
    foresight::{Loss, LossKind, Untried},
    intent::{
        Acknowledged, Declaration, Intent, Mode, Promotion, Reviewed, ReviewedEdit, ReviewedLine, ReviewedPush,
        Subject, Submission,
    },
    promotion::draft_promotion,
    summary::{summarize, summarize_wish},
    take_back::{draft_restore, draft_undo},
};
use crate::{
    Code, Digest, Error, Name, Time,
    dependency::{Dependency, Violation},
    environment::{Attributes, Settings},
    gate::{Exception, GateKind, GateResult, GateState, Terms},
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
Undo = "undo",
Restore = "restore",
        /// Sets any of settings, attributes and pins at once, as a file says.
Apply = "apply",
/// Sets or lifts a freeze.
        Freeze = "freeze",
    }
}

/// Where a promotion takes its digests from, or the revision that an undo or a restore goes back to.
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
    /// What an undo leaves alone, because it has moved since.
    pub moved_since: Vec<MovedSince>,
    /// Lines that would take something away. Each refuses the plan until it is acknowledged or left out.
    pub losses: Vec<Loss>,
    /// Versions that would meet a dependency that they have never shared an environment with. These only warn.
    pub untried: Vec<Untried>,
    pub acknowledge: Acknowledged,
    #[serde(flatten)]
    pub terms: Terms,
    /// How it stands with each gate that it meets.
    pub gates: Vec<GateResult>,
    /// The way in which it would go past gates, if it would.
    pub exception: Option<Exception>,
    /// No conflict, loss or gate refuses it.
    pub allowed: bool,
    /// If allowed, it would not apply now, but wait as a request.
    pub waits: bool,
}

impl Plan {
    /// Those that it changes, in the order of its lines.
    pub fn environments(&self) -> Vec<&Name> {
        let mut seen = BTreeSet::new();
        self.lines.iter().map(|line| &line.environment).filter(|name| seen.insert(*name)).collect()
    }

    /// The gates that refuse it. A plan that waits can wait for any gate, and one that does not for none.
    pub fn refusing_gates(&self) -> impl Iterator<Item = &GateResult> {
        self.gates.iter().filter(|it| it.state == GateState::Unmet || (it.holds_back() && !self.waits))
    }

    /// Whether it is refused only for what a schedule would wait out.
    pub fn lacks_only_time(&self) -> bool {
        let mut gates = self.refusing_gates().filter(|it| it.gate != GateKind::Reason).peekable();
        gates.peek().is_some() && gates.all(|it| it.state == GateState::Waiting)
    }

    /// When time alone may next change how it stands.
    pub fn next_turn(&self, now: Time) -> Option<Time> {
        self.gates.iter().filter_map(|it| it.until).chain(self.terms.not_before(now)).min()
    }

    /// The lines that move pins, each with its environment.
    pub fn pins(&self) -> impl Iterator<Item = (&Name, &PinEdit)> {
        self.lines.iter().filter_map(|line| Some((&line.environment, line.pin()?)))
    }

    /// The artifacts whose lines were left out.
    pub fn excepted_artifacts(&self) -> impl Iterator<Item = &Name> {
        self.excepted.iter().filter_map(Line::pin).map(|edit| &edit.artifact)
    }

    /// The losses that refuse it.
    pub fn open_losses(&self) -> impl Iterator<Item = &Loss> {
        let moving: BTreeSet<_> = self.pins().map(|(environment, edit)| (environment, &edit.artifact)).collect();
        let is_open = move |it: &&Loss| {
            moving.contains(&(&it.place.environment, &it.place.artifact))
                && !self.acknowledge.covers(&it.place.artifact)
        };
        self.losses.iter().filter(is_open)
    }

    pub fn has_blocking_conflict(&self) -> bool {
        self.conflicts.iter().any(|conflict| conflict.blocking)
    }

    /// The refusal of a plan that is not allowed.
    pub fn into_refusal(self) -> Error {
        let blocking: Vec<_> = self.conflicts.iter().filter(|conflict| conflict.blocking).collect();
        let sentences = |causes: Vec<&str>| causes[..causes.len().min(10)].join(" ");
        let error = match (blocking.first(), self.refusing_gates().next()) {
            (Some(first), _) => {
                let causes = sentences(blocking.iter().map(|it| it.message.as_str()).collect());
                let detail = format!("The plan would leave {} unmet. {causes}", count(blocking.len(), "dependency"));
                Error::new(Code::Dependencies, detail).remedy(&first.remedy)
            }
            (None, Some(first)) => Error {
                remedy: first.remedy.clone(),
                ..Error::new(Code::Gate, sentences(self.refusing_gates().map(|it| it.detail.as_str()).collect()))
            },
            (None, None) => {
                Error::new(Code::Unacknowledged, sentences(self.open_losses().map(|it| it.message.as_str()).collect()))
                    .remedy("Leave those artifacts out with `except`, or accept the loss with `acknowledge`.")
            }
        };
        Error {
            environment: self.lines.first().map(|line| line.environment.clone()),
            plan: Some(Box::new(self)),
            ..error
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MovedSince {
    /// Such as "the pin of web".
    pub subject: String,
    /// The revision that last moved it.
    pub revision: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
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
        from: Box<Settings>,
        to: Box<Settings>,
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
                let keys: BTreeSet<_> = from.keys().chain(to.keys()).collect();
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
    /// Whether it replaces a version with one that was pushed before it.
    pub fn goes_back(&self) -> bool {
        self.from != self.to
            && self.from_push.as_ref().zip(self.to_push.as_ref()).is_some_and(|(from, to)| to.step < from.step)
    }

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
    /// What it needs is moving, and its present version would not accept that.
    Dependant {
        needs: Name,
    },
    /// As it was at this revision.
    AsAt {
        revision: u32,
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
            Self::Dependant { needs } => write!(f, "Its present version would not accept the new {needs}"),
            Self::AsAt { revision } => write!(f, "As it was at revision {revision}"),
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

/// A plan that was applied, or that now waits as a request.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Change {
    #[serde(flatten)]
    pub plan: Plan,
    /// One for each environment that changed. Empty if it waits, if there was nothing to do, and in a dry run.
    pub revisions: Vec<NewRevision>,
    /// The request that it waits as.
    pub id: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NewRevision {
    pub environment: Name,
    pub revision: i64,
    pub state: Digest,
    pub summary: String,
}
