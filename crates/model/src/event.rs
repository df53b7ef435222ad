//! Entries of the audit log, and the hash chain that binds them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{FileHash, Name, Time};

/// What an event says. Its JSON is stored as written, and those bytes are what is hashed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventBody<Details = serde_json::Value> {
    /// The id of the installation, so that an event cannot be passed off as another's.
    pub server: String,
    /// Absent in the server's own chain.
    pub project: Option<Name>,
    #[serde(flatten)]
    pub entry: EventEntry,
    /// The id of the token that the actor used.
    pub token: Option<String>,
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
    pub summary: String,
    pub reason: Option<String>,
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

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    pub environment: Option<Name>,
    pub actor: Option<Name>,
}

/// What a chain's first event follows.
pub fn chain_start() -> FileHash {
    FileHash::of(b"pinion-events 1\n")
}

/// The body enters by its own hash, so a chain can be checked past an event whose body is withheld.
pub fn chain_hash(previous: FileHash, body: &str) -> FileHash {
    FileHash::of(&[*previous.as_bytes(), *FileHash::of(body.as_bytes()).as_bytes()].concat())
}
