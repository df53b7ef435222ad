//! How a plan stands with each gate.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Gates;
use crate::{Name, Time, check::CheckResult, words::shorten};

word_enum! {
    GateKind, "a gate" {
        Block = "block",
        /// Order and soak.
        Order = "order",
        Check = "check",
        Freeze = "freeze",
        Reason = "reason",
        Approvals = "approvals",
    }
}

word_enum! {
    GateState, "a gate's state" {
        Met = "met",
        /// Time, a report or an approval can meet it.
        Waiting = "waiting",
        Unmet = "unmet",
        /// An exception lets the plan past it.
        Skipped = "skipped",
    }
}

impl GateState {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Met => "Met",
            Self::Waiting => "Waiting",
            Self::Unmet => "Not met",
            Self::Skipped => "Skipped",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub approver: Name,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GateResult {
    pub environment: Name,
    pub gate: GateKind,
    /// Such as "Check: smoke".
    pub title: String,
    pub state: GateState,
    pub detail: String,
    pub remedy: Option<String>,
    /// The artifacts that it holds back, if it looks at each by itself.
    pub artifacts: Vec<Name>,
    /// When time alone may next change its state.
    pub until: Option<Time>,
    /// The reports that decided it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckResult>,
    /// The approvals that count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Approval>,
    #[serde(default)]
    pub approvals_lacking: usize,
}

impl GateResult {
    pub(super) fn met(environment: &Name, gate: GateKind, title: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            environment: environment.clone(),
            gate,
            title: title.into(),
            state: GateState::Met,
            detail: detail.into(),
            remedy: None,
            artifacts: Vec::new(),
            until: None,
            checks: Vec::new(),
            approvals: Vec::new(),
            approvals_lacking: 0,
        }
    }

    pub(super) fn but(self, state: GateState, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { state, detail: detail.into(), remedy: Some(remedy.into()), ..self }
    }

    pub fn holds_back(&self) -> bool {
        matches!(self.state, GateState::Waiting | GateState::Unmet)
    }

    pub fn awaits_approval(&self) -> bool {
        self.gate == GateKind::Approvals && self.state == GateState::Waiting
    }
}

/// Someone's reason, short enough to stand in a gate's detail.
pub(super) fn quoted(reason: &str) -> String {
    format!("“{}”", shorten(reason, 200))
}

/// Why a change was let through. It is part of the change's signed event.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    /// The environment's gates as they were just before.
    pub in_force: Gates,
    pub gates: Vec<GateResult>,
    /// The request that it waited as, if it did.
    pub request: Option<i64>,
}
