//! Answers that are not pages: downloads, and the stream of changes. The API sends them in the same form.

use std::time::Duration;

use axum::{
    body::Body,
    extract::{Path, Query},
    http::{HeaderMap, header},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures_util::{Stream, StreamExt, stream};
use pinion_engine::{Content, Export};
use pinion_model::{Error, Name, Result, event::EventEntry, reference::Reference};
use serde::Deserialize;

use crate::{pages::Page, visitor::Visitor};

/// A browser then connects again by itself, which checks its session again.
const WATCH_FOR: Duration = Duration::from_secs(60);
const RECONNECT_AFTER: Duration = Duration::from_millis(500);

pub fn attachment(content_type: &'static str, name: Option<String>, content: Content) -> Response {
    let disposition = name.map_or("attachment".into(), |name| format!("attachment; filename=\"{name}\""));
    (
        [(header::CONTENT_TYPE, content_type.into()), (header::CONTENT_DISPOSITION, disposition)],
        Body::from_stream(content),
    )
        .into_response()
}

pub fn exported(export: Export) -> Response {
    attachment(export.content_type, Some(export.file_name), export.content)
}

pub fn resumed_after(headers: &HeaderMap) -> Option<i64> {
    headers.get("last-event-id")?.to_str().ok()?.trim().parse().ok()
}

pub fn event_stream(changes: impl Stream<Item = Result<EventEntry>> + Send + 'static) -> Response {
    let events = changes.map(|change| {
        let change = change?;
        Event::default().id(change.sequence.to_string()).json_data(change).map_err(Error::internal)
    });
    // Something is sent at once, and nginx is told not to hold it back.
    let events = stream::iter([Ok(Event::default().retry(RECONNECT_AFTER))]).chain(events);
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

#[derive(Deserialize)]
pub struct After {
    after: Option<i64>,
}

pub async fn changes(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(start): Query<After>,
    headers: HeaderMap,
) -> Page {
    let changes = visitor.engine.watch(&visitor.actor, &project, resumed_after(&headers).or(start.after)).await?;
    Ok(event_stream(changes.take_until(tokio::time::sleep(WATCH_FOR))))
}

pub async fn archive(visitor: Visitor, Path((project, artifact, version)): Path<(Name, Name, String)>) -> Page {
    let download = visitor.engine.download(&visitor.actor, &project, &Reference::of(&artifact, &version)?).await?;
    Ok(attachment("application/x-tar", Some(format!("{artifact}-{}.tar", download.digest.short())), download.content))
}
