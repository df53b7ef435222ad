//! The printable report of an evidence pack: one file of HTML that loads nothing.

use std::fmt::Display;

use super::{Header, Pack, Snapshot};
use crate::{
    Digest,
    event::{ChangeDetails, EventBody, RecordedLine},
    gate::GateResult,
    words::{all_or_none, count},
};

const STYLE: &str = "body{font:10pt/1.4 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}
table{width:100%;border-collapse:collapse;margin:.4rem 0}h3{margin:1.4rem 0 0}h2,h3{break-after:avoid}
td,th{border:1px solid #bbb;padding:3px 6px;text-align:left;vertical-align:top;white-space:pre-line;overflow-wrap:anywhere}
th{background:#eee}td:first-child{width:22%}tr{break-inside:avoid}";

/// All text goes through here, and so stays text.
fn element(name: &str, text: impl Display) -> String {
    format!("<{name}>{}</{name}>\n", html_escape::encode_text(&text.to_string()))
}

fn table<const N: usize>(headings: Option<[&str; N]>, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: String =
        rows.into_iter().map(|row| format!("<tr>{}</tr>", row.map(|cell| element("td", cell)).concat())).collect();
    let headings = headings.map(|it| format!("<tr>{}</tr>", it.map(|text| element("th", text)).concat()));
    if rows.is_empty() {
        element("p", "None.")
    } else {
        format!("<table>{}{rows}</table>\n", headings.unwrap_or_default())
    }
}

fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    table(None, facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?])))
}

fn pins(title: &str, it: &Snapshot) -> String {
    let when = it.revision.map_or("before it was created".into(), |revision| format!("revision {revision}"));
    let rows = it.pins.iter().map(|(artifact, digest)| [artifact.to_string(), digest.to_string()]);
    element("h2", format!("{title}: {when}")) + &table(Some(["Artifact", "Digest"]), rows)
}

fn line(line: &RecordedLine) -> [String; 2] {
    let side = |digest: &Option<Digest>| digest.map_or("not pinned".into(), |it| it.short());
    match line {
        RecordedLine::Other(edit) => ["Edit".into(), edit.differences().join("\n")],
        RecordedLine::Pin { artifact, from, to, pusher, commit, .. } => {
            let origin = pusher
                .iter()
                .map(|it| format!(", pushed by {it}"))
                .chain(commit.iter().map(|it| format!(" from commit {it}")));
            [artifact.to_string(), format!("{} → {}{}", side(from), side(to), origin.collect::<String>())]
        }
    }
}

fn gate(it: &GateResult) -> [String; 2] {
    let approvals = it.approvals.iter().map(|it| format!("\n{} approved at {}", it.approver, it.at));
    let checks = it.checks.iter().map(|it| {
        format!(
            "\n{} {}: {}, reported by {} at {} {}",
            it.artifact,
            it.digest.short(),
            it.result,
            it.reporter,
            it.at,
            it.url.as_deref().unwrap_or_default()
        )
    });
    [it.title.clone(), format!("{}. {}{}", it.state.in_words(), it.detail, approvals.chain(checks).collect::<String>())]
}

fn change(EventBody { entry, details, .. }: &EventBody<ChangeDetails>) -> String {
    let facts = [
        ("By", Some(format!("{} at {} (event {})", entry.actor, entry.at, entry.sequence))),
        ("Reason", entry.reason.clone()),
        ("Request", entry.request.map(|id| id.to_string())),
        ("Exception", entry.exception.map(|it| it.in_words().into())),
        ("Gates in force", Some(all_or_none(details.evidence.in_force.asked_in_words()))),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
    let accepted = details.losses.iter().chain(&details.conflicts).map(|it| ["Accepted".into(), it.clone()]);
    let rows =
        facts.chain(details.evidence.gates.iter().map(gate)).chain(accepted).chain(details.lines.iter().map(line));
    element("h3", format!("Revision {}: {}", entry.revision.unwrap_or_default(), entry.summary)) + &table(None, rows)
}

pub fn report(header: &Header, pack: &Pack, changes: &[EventBody<ChangeDetails>], key: &str) -> String {
    let title =
        format!("Evidence for {} of project {}", pack.environment, header.project.as_deref().unwrap_or_default());
    let limit = |name: &str, absent: &str| header.filter.get(name).map_or(absent.into(), String::clone);
    let exceptions = pack.exceptions.iter().map(|it| {
        let review = it
            .review
            .as_ref()
            .map(|it| format!("{} at {}\n{}", it.reviewer, it.at, it.note.as_deref().unwrap_or_default()));
        let (what, it) = (it.revision.exception.map_or("", |it| it.in_words()), &it.revision);
        [
            format!("{}: {what}", it.revision),
            format!("{} at {}\n{}", it.actor, it.at, it.reason.as_deref().unwrap_or_default()),
            review.unwrap_or("Not reviewed".into()),
        ]
    });
    let rights = pack.rights.iter().map(|it| {
        [
            it.user.to_string(),
            it.grant.to_string(),
            it.from.in_words(),
            it.until.map_or("still held".into(), |it| it.in_words()),
        ]
    });
    let parts = [
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">{}<style>{STYLE}</style>",
            element("title", &title)
        ),
        element("h1", &title),
        facts([
            (
                "Period",
                Some(format!("From {} to {}", limit("since", "its creation"), limit("until", "the time of export"))),
            ),
            (
                "In it",
                Some(format!("{}, {}", count(changes.len(), "change"), count(pack.exceptions.len(), "exception"))),
            ),
            ("Exported", Some(format!("{} by {}", header.exported_at, header.exported_by))),
            ("Server", Some(header.server.clone())),
            ("Signing key", Some(key.into())),
            ("To check it", Some("Run `pinion audit verify` on the pack that this report came in.".into())),
        ]),
        element("h2", "Exceptions") + &table(Some(["Revision", "Made by", "Reviewed by"]), exceptions),
        element("h2", "Who held which rights") + &table(Some(["Account", "Role", "From", "Until"]), rights),
        pins("Opening pins", &pack.opening),
        element("h2", count(changes.len(), "change")) + &changes.iter().map(change).collect::<String>(),
        pins("Closing pins", &pack.closing),
    ];
    parts.concat()
}
