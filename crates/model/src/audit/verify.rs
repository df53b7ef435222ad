//! Checks an export, line by line, and names the first thing that is wrong with it.

use ed25519_dalek::{Signature, VerifyingKey};
use hex::FromHex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FORMAT, Head, Header, Proof, ROTATION, Stub, header_hash, pack::Replay, shown_hash};
use crate::{
    Code, Error, FileHash, Result,
    event::{ChangeDetails, EventBody, canonical, chain_hash, chain_start},
    words::list,
};

#[derive(Clone, Debug, Serialize)]
pub struct Verified {
    #[serde(flatten)]
    pub header: Header,
    /// The public keys that signed it, oldest first. Each after the first was named by the one before.
    pub keys: Vec<String>,
}

fn fault(detail: impl Into<String>) -> Error {
    Error::new(Code::Unverified, detail)
        .remedy("Do not rely on this file. If a new export fails too, the server's data was altered.")
}

impl Proof {
    fn holds(&self) -> bool {
        let check = || {
            let key = VerifyingKey::from_bytes(&FromHex::from_hex(&self.key).ok()?).ok()?;
            key.verify_strict(self.hash.as_bytes(), &Signature::from_bytes(&FromHex::from_hex(&self.signature).ok()?))
                .ok()
        };
        check().is_some()
    }
}

/// Null if it is no JSON, or names a member twice: the signature covers only the last, and a person reads the first.
fn read_line(text: &str) -> Value {
    let quotes = |json: &str| json.replace(r"\\", "").replace(r#"\""#, "").matches('"').count();
    serde_json::from_str(text).ok().filter(|line: &Value| quotes(&line.to_string()) == quotes(text)).unwrap_or_default()
}

fn take_proof(line: &mut Value) -> Option<Proof> {
    serde_json::from_value(line.as_object_mut()?.remove("proof")?).ok()
}

fn read_header(text: &str) -> Result<(Header, String)> {
    let mut line = read_line(text);
    match line["pinion_audit_export"].as_u64() {
        None => {
            return Err(fault("The file does not start with the header of an export.")
                .remedy("Give a whole export in JSON Lines. CSV cannot be verified."));
        }
        Some(format) if format > FORMAT.into() => {
            return Err(Error::invalid("The export is from a newer release.").remedy("Verify it with that."));
        }
        Some(_) => {}
    }
    let (proof, header) = (take_proof(&mut line), Header::deserialize(&line).ok());
    let proof = proof.filter(|proof| proof.hash == header_hash(line) && proof.holds());
    header.zip(proof.map(|it| it.key)).ok_or_else(|| fault("The header was edited: its signature does not hold."))
}

struct Walk<'a> {
    header: &'a Header,
    at: Head,
    /// The last event whose signature has been checked.
    vouched: i64,
    shown: Vec<i64>,
    keys: Vec<String>,
    replay: Option<Replay<'a>>,
}

impl Walk<'_> {
    /// Stubs have no signatures, so a fault among them shows only at the next one.
    fn altered_stubs(&self, last: i64) -> String {
        match self.vouched + 1 {
            first if first == last => format!("The stub of event {last} was edited."),
            first => format!("A stub of the events {first} to {last} was edited."),
        }
    }

    fn event(&mut self, mut line: Value) -> Result<(), String> {
        let sequence = self.at.sequence + 1;
        if let Ok(Stub { omitted, .. }) = Stub::deserialize(&line) {
            self.at = Head { sequence, hash: chain_hash(self.at.hash, omitted) };
            return Ok(());
        }
        let edited = format!("Event {sequence} was edited.");
        let (proof, event) = take_proof(&mut line).zip(EventBody::<Value>::deserialize(&line).ok()).ok_or(&edited)?;
        let hash = chain_hash(self.at.hash, FileHash::of(canonical(line).as_bytes()));
        if hash != proof.hash && self.vouched < self.at.sequence {
            return Err(format!("Event {sequence} was edited, or a stub after event {} was.", self.vouched));
        }
        if hash != proof.hash
            || !proof.holds()
            || (&event.server, &event.project) != (&self.header.server, &self.header.project)
        {
            return Err(edited);
        }
        self.signed_by(proof.key)
            .map_err(|key| format!("Event {sequence} is signed by another key than those before it: {key}."))?;
        if event.entry.action == ROTATION {
            self.keys.push(event.details["to"].as_str().unwrap_or_default().into());
        }
        let is_of_pack =
            self.header.pack.as_ref().is_some_and(|it| event.entry.environment.as_ref() == Some(&it.environment));
        if let Some((replay, revision)) = self.replay.as_mut().zip(event.entry.revision).filter(|_| is_of_pack) {
            replay.play(revision, &ChangeDetails::deserialize(&event.details).map_err(|_| edited)?)?;
        }
        (self.at, self.vouched) = (Head { sequence, hash }, sequence);
        self.shown.push(sequence);
        Ok(())
    }

    fn signed_by(&mut self, key: String) -> Result<(), String> {
        match self.keys.last() {
            Some(current) if *current != key => return Err(key),
            Some(_) => {}
            None => self.keys.push(key),
        }
        Ok(())
    }

    fn finish(mut self, key: String) -> Result<Vec<String>, String> {
        let (Header { head, rows, .. }, next) = (self.header, self.at.sequence + 1);
        if next <= head.sequence {
            return Err(format!(
                "Event {next} was cut from the end: the file stops before it, and should go on to {}.",
                head.sequence
            ));
        }
        if self.at != *head {
            let replaced = || "The events are not those that the header was signed for.".into();
            return Err(if self.vouched < head.sequence { self.altered_stubs(head.sequence) } else { replaced() });
        }
        if shown_hash(&self.shown) != self.header.shown {
            let hidden =
                (1..=head.sequence).find(|it| *rows as i64 == head.sequence && self.shown.binary_search(it).is_err());
            let which = hidden.map_or("An event".into(), |sequence| format!("Event {sequence}"));
            return Err(format!(
                "{which} was removed and a stub put in its place: {} of {rows} are shown.",
                self.shown.len()
            ));
        }
        self.signed_by(key).map_err(|key| format!("The header is signed by another key than the events: {key}."))?;
        self.replay.map_or(Ok(()), Replay::finish).map(|()| self.keys)
    }
}

/// With `key`, that must be among the signers. With `earlier`, this export must hold all the history that that one did.
pub fn verify(
    lines: impl Iterator<Item = Result<String>>,
    key: Option<&str>,
    earlier: Option<&Verified>,
) -> Result<Verified> {
    let key = key.map(|key| key.split_whitespace().collect::<String>().to_lowercase());
    if let Some(key) = key.as_ref().filter(|key| <[u8; 32]>::from_hex(key).is_err()) {
        return Err(
            Error::invalid(format!("{key:?} is not the fingerprint of a key.")).remedy("Give all 64 hex digits.")
        );
    }
    let mut lines = lines.filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let (header, header_key) =
        read_header(lines.next().transpose()?.unwrap_or_default().trim_start_matches('\u{feff}'))?;
    if earlier.is_some_and(|it| (&it.header.server, &it.header.project) != (&header.server, &header.project)) {
        return Err(
            fault("The two exports are of different logs.").remedy("Compare exports of one project on one server.")
        );
    }
    let (start, replay) = (Head { sequence: 0, hash: chain_start() }, header.pack.as_ref().map(Replay::new));
    let mut walk = Walk { header: &header, at: start, vouched: 0, shown: Vec::new(), keys: Vec::new(), replay };
    let mut lines = lines.map(|line| line.map(|line| read_line(&line)));
    let mut is_extended = None;
    while let Some(line) = lines.next().transpose()? {
        let next = walk.at.sequence + 1;
        let is_next = |line: &Value| line["sequence"].as_i64() == Some(next);
        if next > header.head.sequence {
            return Err(fault(format!("A line was added after the last event, {}.", header.head.sequence)));
        }
        if !is_next(&line) {
            return Err(fault(match (line["sequence"].as_i64(), lines.flatten().any(|line| is_next(&line))) {
                (Some(found), true) => format!("Event {next} was reordered: event {found} stands in its place."),
                (Some(found), false) => format!("Event {next} was removed: event {found} stands in its place."),
                (None, _) => format!("Event {next} was edited or cut off: its line cannot be read."),
            }));
        }
        walk.event(line).map_err(fault)?;
        is_extended =
            is_extended.or(earlier.filter(|it| it.header.head.sequence == next).map(|it| it.header.head == walk.at));
    }
    let keys = walk.finish(header_key).map_err(fault)?;
    if let Some(key) = key.filter(|key| !keys.contains(key)) {
        return Err(fault(format!("It is signed by {}, and not by {key}.", list(&keys)))
            .remedy("If it was exported before a rotation, give the key of that time. Otherwise do not rely on it."));
    }
    let Some(Verified { header: Header { head: then, exported_at, .. }, keys: keys_then }) = earlier else {
        return Ok(Verified { header, keys });
    };
    match is_extended {
        Some(true) if keys.starts_with(keys_then) => Ok(Verified { header, keys }),
        Some(true) => Err(fault("It is signed by another key than the earlier export.")),
        Some(false) => Err(fault(format!(
            "History was rewritten: the events up to {} are not those of the earlier export.",
            then.sequence
        ))),
        None if header.exported_at < *exported_at => {
            Err(Error::invalid("The earlier export is the later of the two.").remedy("Swap them."))
        }
        None => Err(fault(format!(
            "Event {} was cut from the end: the earlier export goes on to {}.",
            header.head.sequence + 1,
            then.sequence
        ))),
    }
}
