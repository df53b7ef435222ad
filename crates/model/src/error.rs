//! The one error type: a stable code, the cause in words, and the next step.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, plan::Plan};

pub type Result<T, E = Error> = std::result::Result<T, E>;

word_enum! {
    /// What kind of thing went wrong. Scripts may rely on these words.
    Code, "an error code" {
        Invalid = "invalid",
        Unauthenticated = "unauthenticated",
        Forbidden = "forbidden",
        NotFound = "not_found",
        MethodNotAllowed = "method_not_allowed",
        Exists = "exists",
        Ambiguous = "ambiguous",
        Dependencies = "dependencies",
        Unacknowledged = "unacknowledged",
        Gate = "gate",
        Ended = "request_ended",
        StalePlan = "stale_plan",
        OutdatedPush = "outdated_push",
        NameConflict = "name_conflict",
        Archived = "archived",
        MissingFiles = "missing_files",
        KeyReused = "idempotency_key_reused",
        Collected = "collected",
        Damaged = "damaged",
        Unverified = "unverified",
        TooLarge = "too_large",
        Throttled = "throttled",
        Unavailable = "unavailable",
        Internal = "internal",
    }
}

impl Code {
    pub fn http_status(self) -> u16 {
        use Code::*;
        match self {
            Invalid => 400,
            Unauthenticated => 401,
            Forbidden => 403,
            NotFound => 404,
            MethodNotAllowed => 405,
            Exists | Ambiguous | Dependencies | Gate | Ended | Unacknowledged | StalePlan | OutdatedPush
            | NameConflict | Archived | MissingFiles => 409,
            Collected => 410,
            TooLarge => 413,
            KeyReused | Unverified => 422,
            Throttled => 429,
            Damaged | Internal => 500,
            Unavailable => 503,
        }
    }

    /// A refusal is Pinion working as meant; anything else is bad input or a breakdown.
    pub fn is_refusal(self) -> bool {
        use Code::*;
        matches!(
            self,
            Unauthenticated
                | Forbidden
                | Gate
                | Ended
                | Dependencies
                | Unacknowledged
                | StalePlan
                | OutdatedPush
                | NameConflict
                | Archived
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Error {
    pub code: Code,
    /// The cause.
    pub detail: String,
    /// The next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// The plan that was refused, with its conflicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Box<Plan>>,
    /// Where it was refused, for the audit log.
    #[serde(skip)]
    pub environment: Option<Name>,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), remedy: None, plan: None, environment: None }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(Code::Invalid, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(Code::NotFound, detail)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string())
    }

    /// A file or folder of the user's that could not be read or written.
    pub fn io(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::invalid(format!("{}: {cause}.", path.display())).remedy("Check the path and its permissions.")
    }

    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    /// Says where it happened, such as in which file or artifact.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.detail = format!("{place}: {}", self.detail);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.detail)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, " {remedy}"))
    }
}

impl std::error::Error for Error {}
