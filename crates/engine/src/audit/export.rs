//! Exports, streamed: JSON Lines that can be verified, and CSV for a spreadsheet.

use std::sync::Arc;

use bytes::Bytes;
use ed25519_dalek::SigningKey;
use futures_util::{StreamExt, stream};
use pinion_model::{
    Error, FileHash, Name, Result,
    audit::{self, ExportFormat, Head, Header, Proof, ROTATION, Stub},
    event::{EventBody, EventFilter, canonical},
    words::{all_or_none, count},
};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Selection, Tag, bodies, chain_name};
use crate::{
    Actor, Content, Engine,
    db::{Connection, Rows, json_text, sql},
    signing_key,
};

/// Events to a statement. A connection is held only for one, so a slow client ties up nothing.
const BATCH: usize = 500;

const CSV_COLUMNS: [&str; 12] = [
    "event",
    "time",
    "actor",
    "action",
    "environment",
    "revision",
    "request",
    "exception",
    "artifacts",
    "summary",
    "reason",
    "token",
];

pub struct Export {
    pub file_name: String,
    pub content_type: &'static str,
    pub content: Content,
}

/// Events are never edited, so what an export will hold is settled before any of it is sent.
pub(super) struct Contents {
    pub header: Header,
    pub key: SigningKey,
    shown: Vec<i64>,
}

impl Contents {
    pub async fn new(
        engine: &Engine,
        db: &mut Connection,
        actor: &Actor,
        project: Option<&Name>,
        filter: &EventFilter,
        mut shown: Vec<i64>,
    ) -> Result<Self> {
        shown.sort();
        shown.dedup();
        let head = sql("SELECT sequence, hash, public_key FROM chains WHERE name = $1").bind(chain_name(project));
        let (sequence, hash, public_key): (_, _, String) = head.one(db).await?;
        let header = Header {
            pinion_audit_export: audit::FORMAT,
            server: engine.0.server_id.clone(),
            project: project.cloned(),
            filter: filter.parts().into_iter().map(|(key, value)| (key.into(), value)).collect(),
            rows: shown.len(),
            shown: audit::shown_hash(&shown),
            head: Head { sequence, hash },
            exported_at: engine.now(),
            exported_by: actor.name.clone(),
            pack: None,
        };
        Ok(Self { header, key: engine.0.keys.for_request(&public_key)?, shown })
    }

    pub fn json_lines(self, engine: Engine) -> Content {
        let (header, last) = (json!(self.header), self.header.head.sequence);
        let hash = audit::header_hash(header.clone());
        let proof = Proof { hash, signature: signing_key::sign(&self.key, hash), key: signing_key::public(&self.key) };
        let (first_line, contents) = (audit::line_with_proof(&canonical(header), &proof), Arc::new(self));
        let batch = move |first: i64| contents.clone().lines(engine.clone(), first, last.min(first + BATCH as i64 - 1));
        stream::iter([Ok(first_line.into())]).chain(stream::iter((1..=last).step_by(BATCH)).then(batch)).boxed()
    }

    async fn lines(self: Arc<Self>, engine: Engine, first: i64, last: i64) -> Result<Bytes> {
        let (mut db, chain) = (engine.0.database.connection().await?, chain_name(self.header.project.as_ref()));
        let shown =
            &self.shown[self.shown.partition_point(|it| *it < first)..self.shown.partition_point(|it| *it <= last)];
        let whole = sql(
            "SELECT e.sequence, e.body, e.hash, e.signature, e.public_key FROM jsonb_each($2) CROSS JOIN events AS e
            WHERE e.chain = $1 AND e.sequence = CAST(value ->> 0 AS BIGINT)",
        );
        let whole: Vec<(i64, String, _, _, _)> = whole.bind(chain).bind(Rows::keys(shown)).all(&mut db).await?;
        let hashes = sql("SELECT sequence, body_hash FROM events WHERE chain = $1 AND sequence BETWEEN $2 AND $3");
        let hashes: Vec<(i64, FileHash)> = hashes.bind(chain).bind(first).bind(last).all(&mut db).await?;
        let stubs =
            hashes.into_iter().map(|(sequence, omitted)| (sequence, json_text(&Stub { sequence, omitted }) + "\n"));
        let whole = whole.into_iter().map(|(sequence, body, hash, signature, key)| {
            (sequence, audit::line_with_proof(&body, &Proof { hash, signature, key }))
        });
        let mut lines: std::collections::BTreeMap<_, _> = stubs.collect();
        lines.extend(whole);
        Ok(lines.into_values().collect::<String>().into())
    }

    /// Its last row says what it holds, so a file that was cut short can be told.
    fn csv(self, engine: Engine) -> Content {
        let Header { filter, rows, exported_at, exported_by, project, .. } = self.header;
        let log = project.as_ref().map_or("the server".into(), |project| format!("project {project}"));
        let filter = all_or_none(filter.iter().map(|(key, value)| format!("{key} {value}")));
        let mut last: [String; 12] = Default::default();
        last[0] =
            format!("{} of {log}, exported at {exported_at} by {exported_by}. Filter: {filter}.", count(rows, "event"));
        let batches: Vec<Vec<i64>> = self.shown.chunks(BATCH).map(Vec::from).collect();
        let batch = move |sequences: Vec<i64>| {
            let (engine, project) = (engine.clone(), project.clone());
            async move {
                let events = bodies(&mut *engine.0.database.connection().await?, project.as_ref(), &sequences).await?;
                csv_rows(events.into_iter().map(csv_row))
            }
        };
        // Without the byte order mark, Excel reads UTF-8 as something else.
        let start = stream::iter([Ok("\u{feff}".into()), csv_rows([CSV_COLUMNS.map(String::from)])]);
        start.chain(stream::iter(batches).then(batch)).chain(stream::iter([csv_rows([last])])).boxed()
    }
}

fn csv_row(EventBody { entry: it, token, artifacts, .. }: EventBody<IgnoredAny>) -> [String; 12] {
    fn text(value: Option<impl ToString>) -> String {
        value.map(|it| it.to_string()).unwrap_or_default()
    }
    let artifacts = artifacts.iter().map(|it| &**it).collect::<Vec<_>>().join(" ");
    [
        it.sequence.to_string(),
        it.at.to_string(),
        it.actor.to_string(),
        it.action,
        text(it.environment),
        text(it.revision),
        text(it.request),
        text(it.exception),
        artifacts,
        it.summary,
        text(it.reason),
        text(token),
    ]
}

/// A spreadsheet runs what starts like a formula. Where it splits at `;` or tabs, a cell can also start in the middle.
fn as_text(cell: String) -> String {
    let (mut text, mut is_start) = (String::new(), true);
    for character in cell.chars() {
        text.extend((is_start && "=+-@＝＋－＠".contains(character)).then_some('\'').into_iter().chain([character]));
        is_start = ";\t\r\n".contains(character) || (is_start && (character.is_whitespace() || character == '"'));
    }
    text
}

fn csv_rows(rows: impl IntoIterator<Item = [String; 12]>) -> Result<Bytes> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row.map(as_text))).map_err(Error::internal)?;
    writer.into_inner().map(Bytes::from).map_err(Error::internal)
}

pub(super) async fn rotations(db: &mut Connection, project: Option<&Name>) -> Result<Vec<i64>> {
    Selection::all(project).with([Tag::Action(ROTATION)]).sequences(db).await
}

impl Engine {
    /// Of a project's log or, with `None`, of the server's.
    pub async fn export(
        &self,
        actor: &Actor,
        project: Option<&Name>,
        filter: &EventFilter,
        format: ExportFormat,
    ) -> Result<Export> {
        let mut db = self.0.database.snapshot().await?;
        let selection = Selection::audited(&mut db, actor, project, filter).await?;
        // Tags are not signed, so a whole export does not go by them.
        let mut shown = if selection.is_unbroken() {
            (selection.first..=selection.last).collect()
        } else {
            selection.sequences(&mut db).await?
        };
        if format == ExportFormat::JsonLines {
            shown.extend(rotations(&mut db, project).await?);
        }
        let mut contents = Contents::new(self, &mut db, actor, project, filter, shown).await?;
        if let Some(environments) = selection.confined_to {
            contents.header.filter.insert("auditor of".into(), environments);
        }
        let file_name = format!("audit-{}-{}.{format}", project.map_or("server", |it| it), self.now().date());
        Ok(match format {
            ExportFormat::JsonLines => {
                Export { file_name, content_type: "application/jsonl", content: contents.json_lines(self.clone()) }
            }
            ExportFormat::Csv => {
                Export { file_name, content_type: "text/csv; charset=utf-8", content: contents.csv(self.clone()) }
            }
        })
    }
}
