//! Exports of the audit log, and how anyone can check one without a server.
//!
//! An export is JSON Lines: a signed [`Header`], then one line for each event from the first to the chain's head.
//! That line is the event with its [`Proof`] or, if the filter omits the event, a [`Stub`].

mod pack;
mod report;
mod verify;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::IntoParams;

pub use self::{
    pack::{EVENTS_FILE, Pack, REPORT_FILE, Snapshot, Tenure},
    report::report,
    verify::{Verified, verify},
};
use crate::{FileHash, Name, Time, event::canonical};

pub const FORMAT: u32 = 1;
/// The action of the event in which a key names its successor. No export omits one.
pub const ROTATION: &str = "key.rotate";

word_enum! {
    #[derive(Default)]
    ExportFormat, "a format of export" {
        #[default]
        JsonLines = "jsonl",
        Csv = "csv",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ExportOptions {
    /// Only `jsonl`, the default, can be verified.
    #[param(inline, required = false)]
    pub format: ExportFormat,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The version of this format.
    pub pinion_audit_export: u32,
    pub server: String,
    /// Absent for the server's own log.
    pub project: Option<Name>,
    pub filter: BTreeMap<String, String>,
    /// How many events it shows.
    pub rows: usize,
    /// The hash of their sequence numbers, so that none can be turned into a stub.
    pub shown: FileHash,
    pub head: Head,
    pub exported_at: Time,
    pub exported_by: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack: Option<Pack>,
}

/// The newest event of the chain when it was exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub sequence: i64,
    pub hash: FileHash,
}

/// The member `proof` of a line. The rest of the line is what was hashed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub hash: FileHash,
    pub signature: String,
    pub key: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stub {
    pub sequence: i64,
    /// The hash of the event's body.
    pub omitted: FileHash,
}

/// Its prefix keeps a header's signature from ever passing for an event's.
pub fn header_hash(header: Value) -> FileHash {
    FileHash::of(format!("pinion-export 1\n{}", canonical(header)).as_bytes())
}

pub fn shown_hash(sequences: &[i64]) -> FileHash {
    FileHash::of(sequences.iter().map(|sequence| format!("{sequence}\n")).collect::<String>().as_bytes())
}

/// `object` is the text of a JSON object, which is kept byte for byte.
pub fn line_with_proof(object: &str, proof: &Proof) -> String {
    format!("{},\"proof\":{}}}\n", object.strip_suffix('}').unwrap_or(object), serde_json::json!(proof))
}
