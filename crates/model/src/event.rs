//! Entries of the audit log, and the hash chain that binds them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::{
    Digest, Error, FileHash, Name, Result, Time,
    gate::{Evidence, Exception},
    plan::{Edit, Line, Source},
    time::DAY,
};

/// What an event says. It is hashed as [`canonical`] JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventBody<Details = Value> {
    /// The id of the installation, so that an event cannot be passed off as another's.
    pub server: String,
    /// Absent in the server's own chain.
    pub project: Option<Name>,
    #[serde(flatten)]
    pub entry: EventEntry,
    /// The id of the token that the actor used.
    pub token: Option<String>,
    /// Random, so that nobody can guess an event from its hash.
    pub salt: String,
    pub artifacts: Vec<Name>,
    pub details: Details,
}

/// As much of an event as a list shows.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct EventEntry {
    /// Counts the chain's events from 1, without gaps.
    pub sequence: i64,
    pub at: Time,
    pub actor: Name,
    pub action: String,
    pub environment: Option<Name>,
    /// The revision of `environment` that it made.
    pub revision: Option<i64>,
    /// The request that it is about.
    pub request: Option<i64>,
    pub exception: Option<Exception>,
    pub summary: String,
    pub reason: Option<String>,
}

/// What the audit log holds of a change to one environment: enough to replay it, and to tell why it was let through.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangeDetails {
    pub source: Option<Source>,
    /// The state that it left.
    pub state: Digest,
    pub lines: Vec<RecordedLine>,
    pub conflicts: Vec<String>,
    /// The losses that the actor accepted.
    pub losses: Vec<String>,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RecordedLine {
    Pin {
        artifact: Name,
        from: Option<Digest>,
        to: Option<Digest>,
        inherited: bool,
        pusher: Option<Name>,
        commit: Option<String>,
    },
    #[serde(untagged)]
    Other(Box<Edit>),
}

impl From<&Line> for RecordedLine {
    fn from(line: &Line) -> Self {
        let Some(edit) = line.pin() else { return Self::Other(line.edit.clone().into()) };
        let (pusher, commit) = edit.to_push.as_ref().map(|push| (push.creator.clone(), push.commit.clone())).unzip();
        let (artifact, commit) = (edit.artifact.clone(), commit.flatten());
        Self::Pin { artifact, from: edit.from, to: edit.to, inherited: edit.inherited, pusher, commit }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignedEvent {
    /// The event as JSON text, byte for byte as it was hashed.
    pub body: String,
    /// The hash of the event before.
    pub previous: FileHash,
    pub hash: FileHash,
    /// The Ed25519 signature of the 32 bytes of `hash`, in hex.
    pub signature: String,
    /// The public key that made the signature, in hex.
    pub key: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    pub environment: Option<Name>,
    pub artifact: Option<Name>,
    pub actor: Option<Name>,
    /// Such as `promote`, `request.approve`, `request` for all that start so, `gate` or `exception`.
    pub action: Option<Name>,
    pub since: Option<Limit>,
    pub until: Option<Limit>,
}

impl EventFilter {
    pub fn check(&self) -> Result<()> {
        self.action.iter().try_for_each(|action| check_action(action))?;
        match self.since.zip(self.until).filter(|(since, until)| since.as_start() >= until.as_end()) {
            Some((since, until)) => Err(Error::invalid(format!("The period from {since} to {until} is empty."))
                .remedy("Give the earlier time first.")),
            None => Ok(()),
        }
    }

    /// Each part that is set, by name.
    pub fn parts(&self) -> Vec<(&'static str, String)> {
        let names = [
            ("environment", &self.environment),
            ("artifact", &self.artifact),
            ("actor", &self.actor),
            ("action", &self.action),
        ];
        let names = names.into_iter().filter_map(|(key, name)| Some((key, name.as_ref()?.to_string())));
        let limits = [("since", self.since), ("until", self.until)]
            .into_iter()
            .filter_map(|(key, it)| Some((key, it?.to_string())));
        names.chain(limits).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    pub since: Option<Limit>,
    pub until: Option<Limit>,
}

/// One end of a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Day(jiff::civil::Date),
    Instant(Time),
}

text_type!(Limit, "A day in UTC, which the period includes, or an RFC 3339 time.");

impl Limit {
    /// The first instant of a period that starts here.
    pub fn as_start(self) -> Time {
        match self {
            Self::Day(date) => Time::from_millis(date.duration_since(jiff::civil::date(1970, 1, 1)).as_millis() as i64),
            Self::Instant(time) => time,
        }
    }

    /// The first instant after a period that ends here.
    pub fn as_end(self) -> Time {
        self.as_start().plus(if matches!(self, Self::Day(_)) { DAY } else { 0 })
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains(':') {
            return text.parse().map(Self::Instant);
        }
        text.trim().parse().map(Self::Day).map_err(|_| {
            Error::invalid(format!("{text:?} is not a day or a time."))
                .remedy("Write the year first, like 2027-01-31 or 2027-01-31T14:30Z.")
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(f),
            Self::Instant(time) => time.fmt(f),
        }
    }
}

/// The actions of events that make no revision. Each is written `FAMILY` or `FAMILY.WHAT`.
const OTHER_ACTIONS: [(&str, &[&str]); 17] = [
    ("request", &["create", "approve", "reject", "withdraw", "comment", "stale", "refuse"]),
    ("check", &["passed", "failed"]),
    ("block", &["add", "remove"]),
    ("exception", &["review"]),
    ("gate", &[]),
    ("refusal", &[]),
    ("grant", &["add", "remove"]),
    ("webhook", &["add", "remove", "resend"]),
    ("kind", &["add", "remove"]),
    ("node", &["edit", "remove"]),
    ("chef_key", &["add", "remove"]),
    ("key", &["rotate"]),
    ("project", &["create"]),
    ("sign_in", &["refuse"]),
    ("token", &["create", "revoke", "recover"]),
    ("data", &["backup", "collect", "move", "repair", "restore"]),
    ("user", &["add", "invite", "password", "emails", "link", "disable", "enable"]),
];

/// Every word that a filter on the action can find.
pub fn actions() -> impl Iterator<Item = String> {
    let others = OTHER_ACTIONS.iter().flat_map(|(family, members)| {
        [family.to_string()].into_iter().chain(members.iter().map(move |it| format!("{family}.{it}")))
    });
    crate::plan::Action::ALL.iter().map(ToString::to_string).chain(others)
}

/// A misspelt action would find nothing, and look like proof that nothing happened.
pub fn check_action(word: &str) -> Result<()> {
    if actions().any(|it| it.eq_ignore_ascii_case(word)) {
        return Ok(());
    }
    let families = crate::words::all_or_none(actions().filter(|it| !it.contains('.')));
    Err(Error::invalid(format!("No event has the action {word}.")).remedy(format!("Use one of {families}.")))
}

/// Compact, with the keys of each object in order. So a tool that only reformats an export leaves it valid.
pub fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// What a chain's first event follows.
pub fn chain_start() -> FileHash {
    FileHash::of(b"pinion-events 1\n")
}

/// The body enters by its own hash, so a chain can be checked past an event whose body is withheld.
pub fn chain_hash(previous: FileHash, body: FileHash) -> FileHash {
    FileHash::of(&[*previous.as_bytes(), *body.as_bytes()].concat())
}
