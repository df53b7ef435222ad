//! Requests: plans that wait for approval, for a time or for their gates.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Code, Error, Name, Time,
    environment::Revision,
    gate::{Approval, Schedule},
    plan::{NewRevision, Plan},
};

word_enum! {
    Status, "a request's status" {
        Waiting = "waiting",
        Applied = "applied",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
        /// Something that it would replace has moved.
        Stale = "stale",
        /// Something that waiting cannot mend stood in its way, such as a block or an unmet dependency.
        Refused = "refused",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Request {
    /// Counts the project's requests, from 1.
    pub id: i64,
    pub status: Status,
    /// Such as "Promote web from staging to production".
    pub summary: String,
    pub environments: Vec<Name>,
    pub requester: Name,
    pub created_at: Time,
    pub reason: Option<String>,
    pub schedule: Option<Schedule>,
    pub approvals: Vec<Approval>,
    /// Why it ended, unless it waits or was applied.
    pub outcome: Option<String>,
    /// The revisions that it made.
    pub revisions: Vec<NewRevision>,
}

impl Request {
    pub fn is_approved_by(&self, person: &Name) -> bool {
        self.approvals.iter().any(|it| it.approver == *person)
    }

    /// The refusal of anything that needs it to be waiting.
    pub fn ended(&self) -> Error {
        let code = if self.status == Status::Stale { Code::StalePlan } else { Code::Ended };
        let how = match self.status {
            Status::Stale => "has gone stale",
            Status::Applied => "has been applied",
            Status::Refused => "was refused",
            _ => "has ended",
        };
        let error = Error::new(
            code,
            format!("Request {} {how}. {}", self.id, self.outcome.as_deref().unwrap_or_default()).trim(),
        );
        Error {
            environment: self.environments.first().cloned(),
            ..error.remedy("If the change is still wanted, make a new plan.")
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RequestDetail {
    #[serde(flatten)]
    pub request: Request,
    /// The lines that it binds. While it waits, its gates and conflicts are those of this moment.
    pub plan: Plan,
    /// Who could still give an approval that it lacks.
    pub approvers: Vec<Name>,
    /// Why the reader is not one of them, if it lacks one.
    pub bar: Option<String>,
    /// What has been said and done about it, oldest first.
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Note {
    pub at: Time,
    pub actor: Name,
    /// Such as "approved it".
    pub deed: String,
    pub text: Option<String>,
}

word_enum! {
    Response, "a response to a request" {
        Approve = "approve",
        Reject = "reject",
        Withdraw = "withdraw",
        Comment = "comment",
    }
}

impl Response {
    pub fn verb(self) -> &'static str {
        if self == Self::Comment { "comment on" } else { self.as_str() }
    }
}

/// What someone says along with a response or a review.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Remark {
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RequestFilter {
    pub status: Option<Status>,
}

/// What waits for one person.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Inbox {
    /// Those that lack an approval that they can give.
    pub requests: Vec<Request>,
    /// Those that nobody has reviewed, and that they can.
    pub exceptions: Vec<Revision>,
}

/// Who had a hand in a plan, and so cannot approve it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Involved {
    pub pushers: BTreeSet<Name>,
    /// As git gives them: `Name <address>`.
    pub authors: BTreeSet<String>,
}

impl Involved {
    /// What the account did, as the end of "you …", if it did anything.
    pub fn part_of(&self, account: &Name, emails: &[String]) -> Option<&'static str> {
        if self.pushers.contains(account) {
            return Some("pushed a version in it");
        }
        self.authors.iter().any(|author| is_author(author, account, emails)).then_some("wrote a commit in it")
    }
}

/// An account need not have an address on file, so a likeness of names counts too. To bar one too many is the safe error.
fn is_author(author: &str, account: &Name, emails: &[String]) -> bool {
    let (name, address) = author.rsplit_once('<').unwrap_or((author, author));
    let address = address.trim().trim_end_matches('>');
    // A forge's private addresses are NUMBER+NAME@…, and tagged ones are NAME+TAG@….
    let mailbox = address.split('@').next().unwrap_or_default().split('+');
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    emails.iter().any(|it| it.eq_ignore_ascii_case(address))
        || mailbox.chain([name]).any(|it| letters(it) == letters(account))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_author_is_known_by_an_address_on_file_or_by_name() {
        let is_on_call = |author| is_author(author, &"on-call".parse().unwrap(), &["pager@example.test".into()]);
        for author in [
            "x <Pager@Example.test>",
            "On Call <x@example.test>",
            "x <oncall@example.test>",
            "x <12+on-call@forge.example>",
        ] {
            assert!(is_on_call(author), "{author}");
        }
        assert!(!is_on_call("dev <dev@on-call.example>") && !is_on_call(""));
    }
}
