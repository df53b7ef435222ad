//! An evidence pack: all that happened to one environment in one period, and the proof that it adds up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Digest, FileHash, Name, Time,
    access::Grant,
    environment::{Environment, state_of},
    event::{ChangeDetails, RecordedLine},
    gate::ExceptionRecord,
};

pub const EVENTS_FILE: &str = "events.jsonl";
pub const REPORT_FILE: &str = "report.html";

/// What the header of a pack's export holds, beyond any export's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pack {
    pub environment: Name,
    pub opening: Snapshot,
    pub closing: Snapshot,
    pub exceptions: Vec<ExceptionRecord>,
    pub rights: Vec<Tenure>,
    /// The hash of the printable report.
    pub report: Option<FileHash>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Absent if the environment did not exist yet.
    pub revision: Option<i64>,
    pub pins: BTreeMap<Name, Digest>,
}

impl From<&Environment> for Snapshot {
    fn from(it: &Environment) -> Self {
        let pins = it.pins.iter().map(|(artifact, pin)| (artifact.clone(), pin.push.digest)).collect();
        Self { revision: Some(it.summary.revision), pins }
    }
}

/// A span in which an enabled account held a role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tenure {
    pub user: Name,
    pub grant: Grant,
    pub from: Time,
    /// Absent if it had not ended when the pack was made.
    pub until: Option<Time>,
}

/// Plays a pack's changes over its opening pins. Faults are told as the end of a sentence.
pub(super) struct Replay<'a> {
    pack: &'a Pack,
    now: Snapshot,
    /// The opening pins have been compared with the signed event that left them.
    is_anchored: bool,
}

impl<'a> Replay<'a> {
    pub fn new(pack: &'a Pack) -> Self {
        Self { pack, now: pack.opening.clone(), is_anchored: pack.opening.revision.is_none() }
    }

    fn next_revision(&self) -> i64 {
        self.now.revision.map_or(0, |revision| revision + i64::from(self.is_anchored))
    }

    fn missing(&self) -> String {
        format!("Revision {} of {} is missing.", self.next_revision(), self.pack.environment)
    }

    pub fn play(&mut self, revision: i64, change: &ChangeDetails) -> Result<(), String> {
        if revision != self.next_revision() {
            return Err(self.missing());
        }
        for line in change.lines.iter().filter(|_| self.is_anchored) {
            let RecordedLine::Pin { artifact, from, to, .. } = line else { continue };
            let was = match to {
                Some(digest) => self.now.pins.insert(artifact.clone(), *digest),
                None => self.now.pins.remove(artifact),
            };
            if was != *from {
                return Err(format!("Revision {revision} moves {artifact} from a version that was not pinned."));
            }
        }
        (self.now.revision, self.is_anchored) = (Some(revision), true);
        match state_of(self.now.pins.iter().map(|(artifact, digest)| (artifact, *digest))) == change.state {
            true => Ok(()),
            false => Err(format!("The pins after revision {revision} are not those that were signed.")),
        }
    }

    pub fn finish(self) -> Result<(), String> {
        match self.is_anchored && self.now.revision >= self.pack.closing.revision {
            false => Err(self.missing()),
            true if self.now != self.pack.closing => {
                Err("The opening pins and the changes do not give the closing pins.".into())
            }
            true => Ok(()),
        }
    }
}
