//! The terms on which a plan is made: when it is to apply, and which gates it asks to skip.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::GateKind;
use crate::{Error, Name, Result, Time, environment::Revision};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Terms {
    /// Skips order and soak.
    pub hotfix: bool,
    /// Skips every gate but a block. It takes the role `override`, and a reason.
    pub r#override: bool,
    pub schedule: Option<Schedule>,
}

impl Terms {
    /// Its names in JSON.
    pub(crate) const FIELDS: [&str; 3] = ["hotfix", "override", "schedule"];

    /// These, with whatever else `more` asks for.
    pub fn and(self, more: Terms) -> Self {
        Self {
            hotfix: self.hotfix || more.hotfix,
            r#override: self.r#override || more.r#override,
            schedule: more.schedule.or(self.schedule),
        }
    }

    /// The time that it waits for, if that is still to come.
    pub fn not_before(self, now: Time) -> Option<Time> {
        match self.schedule {
            Some(Schedule::At(time)) if time > now => Some(time),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// As soon as its gates are met, such as at the end of a freeze.
    Ready,
    /// Then, or as soon after as its gates are met.
    At(Time),
}

text_type!(Schedule, "`ready`, for as soon as the gates are met, or an RFC 3339 time.");

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("ready") { Ok(Self::Ready) } else { text.parse().map(Self::At) }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready => f.write_str("ready"),
            Self::At(time) => time.fmt(f),
        }
    }
}

word_enum! {
    /// A way past gates. The change is marked with it, and listed until someone else has reviewed it.
    Exception, "an exception" {
        QuickUndo = "quick_undo",
        Hotfix = "hotfix",
        Override = "override",
    }
}

impl Exception {
    pub(super) fn skips(self, gate: GateKind) -> bool {
        match self {
            Self::QuickUndo => matches!(gate, GateKind::Approvals | GateKind::Freeze | GateKind::Order),
            Self::Hotfix => gate == GateKind::Order,
            Self::Override => gate != GateKind::Block,
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::QuickUndo => "quick undo",
            Self::Hotfix => "hotfix plan",
            Self::Override => "emergency override",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExceptionReview {
    pub reviewer: Name,
    pub at: Time,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExceptionRecord {
    #[serde(flatten)]
    pub revision: Revision,
    pub review: Option<ExceptionReview>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ExceptionFilter {
    /// Also those that have been reviewed.
    #[param(required = false)]
    pub all: bool,
}
