//! Gates: the conditions that an environment puts on plans.

mod exception;
mod freeze;
mod judge;
mod result;
mod ticket;
mod versions;
mod window;

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    exception::{Exception, ExceptionFilter, ExceptionRecord, ExceptionReview, Schedule, Terms},
    freeze::{Freeze, Frozen},
    judge::{Facts, judge},
    result::{Approval, Evidence, GateKind, GateResult, GateState},
    ticket::Ticket,
    versions::{Past, PastStay},
    window::Window,
};
use crate::{
    Code, Error, Name, Result, Time,
    check::CheckResult,
    environment::present,
    time::Span,
    words::{all_or_none, yes_no},
};

const MAX_APPROVALS: u8 = 20;
const MAX_CHECKS: usize = 50;
const MAX_FREEZES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Gates {
    /// How many managers must agree who had no hand in the plan or its versions.
    pub approvals: u8,
    /// A version must have been pinned in the upstream.
    pub order: bool,
    /// It must have stayed there this long. Any length implies `order`.
    pub soak: Span,
    pub checks: Vec<CheckGate>,
    pub freezes: Vec<Freeze>,
    /// A plan must give a reason.
    pub reason: bool,
    /// Its reason must name a ticket.
    pub ticket: Option<Ticket>,
    /// A manager may undo the latest change within a day, through freezes and approvals.
    pub quick_undo: bool,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            approvals: 0,
            order: false,
            soak: Span(0),
            checks: Vec::new(),
            freezes: Vec::new(),
            reason: false,
            ticket: None,
            quick_undo: true,
        }
    }
}

impl Gates {
    pub fn is_empty(&self) -> bool {
        *self == Self { quick_undo: self.quick_undo, ..Self::default() }
    }

    pub fn needs_upstream(&self) -> bool {
        self.order || self.soak > Span(0)
    }

    pub fn needs_reason(&self) -> bool {
        self.reason || self.ticket.is_some()
    }

    pub(crate) fn is_loosened_by(&self, after: &Gates, now: Time) -> bool {
        let is_kept = |check: &CheckGate| {
            after
                .checks
                .iter()
                .any(|it| it.is_of(&check.name, &check.environment) && it.reporters.is_subset(&check.reporters))
        };
        let is_lifted =
            |freeze: &Freeze| !freeze.window.is_over(now) && after.freezes.iter().all(|it| it.window != freeze.window);
        after.approvals < self.approvals
            || after.soak < self.soak
            || (self.needs_upstream() && !after.needs_upstream())
            || !self.checks.iter().all(is_kept)
            || self.freezes.iter().any(is_lifted)
            || (self.needs_reason() && !after.needs_reason())
            || (self.ticket.is_some() && self.ticket != after.ticket)
            || (after.quick_undo && !self.quick_undo)
    }

    /// What can be told wrong without knowing the project.
    pub fn validate(&self) -> Result<()> {
        if self.approvals > MAX_APPROVALS || self.checks.len() > MAX_CHECKS || self.freezes.len() > MAX_FREEZES {
            let detail = format!(
                "An environment has at most {MAX_APPROVALS} approvals, {MAX_CHECKS} checks and {MAX_FREEZES} freezes."
            );
            return Err(Error::new(Code::TooLarge, detail).remedy("Ask for fewer."));
        }
        let mut seen = BTreeSet::new();
        if let Some(check) =
            self.checks.iter().find(|it| it.reporters.is_empty() || !seen.insert((&it.name, &it.environment)))
        {
            return Err(Error::invalid(format!("The check {} is named twice, or nobody may report it.", check.name))
                .remedy("Name each check once, with the accounts that report it."));
        }
        self.freezes.iter().try_for_each(Freeze::validate)?;
        self.ticket.iter().try_for_each(Ticket::validate)
    }

    pub fn in_words(&self) -> [(&'static str, String); 8] {
        [
            ("approvals", self.approvals.to_string()),
            ("order", yes_no(self.needs_upstream()).into()),
            ("soak", all_or_none((self.soak > Span(0)).then_some(self.soak))),
            ("checks", all_or_none(&self.checks)),
            ("freezes", all_or_none(self.freezes.iter().map(|it| &it.window))),
            ("reason", yes_no(self.needs_reason()).into()),
            ("ticket", all_or_none(&self.ticket)),
            ("quick undo", yes_no(self.quick_undo).into()),
        ]
    }

    /// Those that ask for something, such as "approvals: 2".
    pub fn asked_in_words(&self) -> Vec<String> {
        let pairs = self.in_words().into_iter().zip(Self::default().in_words());
        pairs.filter(|(it, usual)| it != usual).map(|((name, value), _)| format!("{name}: {value}")).collect()
    }
}

/// The gates to change. What is left out stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GatesEdit {
    pub approvals: Option<u8>,
    pub order: Option<bool>,
    pub soak: Option<Span>,
    pub checks: Option<Vec<CheckGate>>,
    pub freezes: Option<Vec<Freeze>>,
    pub reason: Option<bool>,
    /// `null` removes it.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Ticket>)]
    pub ticket: Option<Option<Ticket>>,
    pub quick_undo: Option<bool>,
}

impl GatesEdit {
    pub fn applied_to(&self, gates: &Gates) -> Gates {
        let (edit, gates) = (self.clone(), gates.clone());
        Gates {
            approvals: edit.approvals.unwrap_or(gates.approvals),
            order: edit.order.unwrap_or(gates.order),
            soak: edit.soak.unwrap_or(gates.soak),
            checks: edit.checks.unwrap_or(gates.checks),
            freezes: edit.freezes.unwrap_or(gates.freezes),
            reason: edit.reason.unwrap_or(gates.reason),
            ticket: edit.ticket.unwrap_or(gates.ticket),
            quick_undo: edit.quick_undo.unwrap_or(gates.quick_undo),
        }
    }
}

/// A check that each arriving version must have passed. As text it is `NAME@ENVIRONMENT=REPORTER,…`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckGate {
    pub name: Name,
    /// Where it must have run.
    pub environment: Name,
    /// The accounts whose reports count.
    pub reporters: BTreeSet<Name>,
}

impl CheckGate {
    pub fn is_of(&self, check: &Name, environment: &Name) -> bool {
        self.name == *check && self.environment == *environment
    }

    fn counts(&self, result: &CheckResult) -> bool {
        self.is_of(&result.check, &result.environment) && self.reporters.contains(&result.reporter)
    }
}

impl FromStr for CheckGate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('@').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let (name, (environment, reporters)) = parts.ok_or_else(|| {
            Error::invalid(format!("{text:?} does not name a check, its environment and who reports it."))
                .remedy("Write it like smoke@staging=ci.")
        })?;
        let reporters = reporters.split(',').map(|it| it.trim().parse()).collect::<Result<_>>()?;
        Ok(Self { name: name.trim().parse()?, environment: environment.trim().parse()?, reporters })
    }
}

impl fmt::Display for CheckGate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reporters: Vec<&str> = self.reporters.iter().map(|it| &**it).collect();
        write!(f, "{}@{}={}", self.name, self.environment, reporters.join(","))
    }
}
