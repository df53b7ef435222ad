//! YAML as JSON. A plain scalar is a number only if it would print back the same, so `1.10` and `007` stay text.

use std::collections::HashMap;

use pinion_model::{Error, Result};
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

use crate::limits::{self, MAX_LISTING_BYTES, MAX_NESTING, MAX_VALUES};

/// A value, with what it would cost to repeat: its depth, its values and its bytes.
#[derive(Clone, Default)]
struct Built(Value, [usize; 3]);

struct Open {
    is_map: bool,
    anchor: usize,
    /// Of a map, keys and values in turn.
    items: Vec<Built>,
}

pub(crate) fn scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text
            .parse::<serde_json::Number>()
            .ok()
            .filter(|number| number.to_string() == text)
            .map_or(text.into(), Value::Number),
    }
}

impl Open {
    fn close(self) -> Built {
        let cost = self.items.iter().fold([1, 1, 0], |[depth, values, bytes], Built(_, it)| {
            [depth.max(it[0] + 1), values + it[1], bytes + it[2]]
        });
        let mut items = self.items.into_iter().map(|it| it.0);
        if !self.is_map {
            return Built(items.collect(), cost);
        }
        let mut map = Map::new();
        while let Some((key, value)) = items.next().zip(items.next()) {
            let merged = match value {
                Value::Array(maps) if key == "<<" => maps,
                map @ Value::Object(_) if key == "<<" => vec![map],
                value => {
                    map.insert(key.as_str().map_or_else(|| key.to_string(), String::from), value);
                    continue;
                }
            };
            for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
                map.entry(key).or_insert_with(|| value.clone());
            }
        }
        Built(map.into(), cost)
    }
}

/// Its documents, less the empty ones.
pub fn read(text: &str) -> Result<Vec<Value>> {
    read_with(text, scalar)
}

/// `scalar` says what text without quotes means.
pub(crate) fn read_with(text: &str, scalar: fn(&str) -> Value) -> Result<Vec<Value>> {
    let (mut documents, mut open, mut anchors) = (Vec::new(), Vec::<Open>::new(), HashMap::<usize, Built>::new());
    let mut copied = [0, 0];
    let mut copy = |it: &Built| {
        copied = [copied[0] + it.1[1], copied[1] + it.1[2]];
        limits::check(copied[0], MAX_VALUES, "values that aliases repeat")?;
        limits::check(copied[1] as u64, MAX_LISTING_BYTES, "bytes that aliases repeat").map(|()| it.clone())
    };
    for event in Parser::new_from_str(text) {
        let unreadable = |cause: saphyr_parser::ScanError| {
            Error::invalid(format!("Line {} is not YAML: {}.", cause.marker().line(), cause.info()))
                .remedy("Correct it there.")
        };
        let (built, anchor) = match event.map_err(unreadable)?.0 {
            Event::Scalar(text, style, anchor, tag) => {
                let is_plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                (Built(if is_plain { scalar(&text) } else { (*text).into() }, [0, 1, text.len()]), anchor)
            }
            Event::Alias(anchor) => (copy(anchors.get(&anchor).unwrap_or(&Built::default()))?, 0),
            ref start @ (Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _)) => {
                open.push(Open { is_map: matches!(start, Event::MappingStart(..)), anchor, items: Vec::new() });
                limits::check(open.len(), MAX_NESTING, "levels of nesting")?;
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd if let Some(it) = open.pop() => {
                let anchor = it.anchor;
                (it.close(), anchor)
            }
            _ => continue,
        };
        limits::check(open.len() + built.1[0], MAX_NESTING, "levels of nesting")?;
        if anchor > 0 {
            anchors.insert(anchor, copy(&built)?);
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(built),
            None => documents.extend(Some(built.0).filter(|document| !document.is_null())),
        }
    }
    Ok(documents)
}
