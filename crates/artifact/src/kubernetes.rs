//! Kubernetes objects, read as `kubectl` reads them and written so that it reads the same again.

use pinion_model::{Error, Result, delivery::ENVIRONMENT_LABEL};
use serde_json::Value;

use crate::metadata::yaml;

const IMAGE_SCHEME: &str = "pinion://";

/// Kubernetes keeps to YAML 1.1, in which `yes` is true and `0644` is octal.
fn scalar(text: &str) -> Value {
    let is = |words: &str| words.split(' ').any(|word| word == text);
    let number = || {
        let digits = Some(text.replace('_', ""))
            .filter(|_| text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)))?;
        let (sign, bare) = digits.split_at(usize::from(digits.starts_with(['+', '-'])));
        let radixes = [("0x", 16), ("0X", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
        let whole = radixes.iter().find_map(|(start, radix)| {
            i64::from_str_radix(
                &format!("{sign}{}", bare.strip_prefix(start).filter(|it| !it.starts_with(['+', '-']))?),
                *radix,
            )
            .ok()
        });
        whole.map(Value::from).or_else(|| serde_json::Number::from_f64(digits.parse().ok()?).map(Value::Number))
    };
    match () {
        () if is("y Y yes Yes YES on On ON") => true.into(),
        () if is("n N no No NO off Off OFF") => false.into(),
        () => number().unwrap_or_else(|| yaml::scalar(text)),
    }
}

fn fill_images(value: &mut Value, image: &dyn Fn(&str) -> Result<String>) -> Result<()> {
    match value {
        Value::String(text) if let Some(name) = text.strip_prefix(IMAGE_SCHEME) => image(name).map(|it| *text = it),
        Value::Array(items) => items.iter_mut().try_for_each(|it| fill_images(it, image)),
        Value::Object(members) => members.values_mut().try_for_each(|it| fill_images(it, image)),
        _ => Ok(()),
    }
}

/// The objects of one file, each marked with `environment` and with its images filled in.
pub fn objects(text: &str, environment: &str, image: &dyn Fn(&str) -> Result<String>) -> Result<Vec<Value>> {
    let items = |mut it: Value| match it["items"].is_array()
        && it["kind"].as_str().is_some_and(|kind| kind.ends_with("List"))
    {
        true => it["items"].as_array_mut().map(std::mem::take).unwrap_or_default(),
        false => vec![it],
    };
    let complete = |mut object: Value| {
        let labels = &object["metadata"]["labels"];
        if !object["metadata"]["name"].is_string() || !(labels.is_null() || labels.is_object()) {
            return Err(Error::invalid(format!(
                "A {} has no name, or its labels are no map.",
                object["kind"].as_str().unwrap_or("document")
            ))
            .remedy("Push objects that `kubectl apply` takes as they are, such as what `kustomize build` prints."));
        }
        object["metadata"]["labels"][ENVIRONMENT_LABEL] = environment.into();
        fill_images(&mut object, image).map(|()| object)
    };
    yaml::read_with(text, scalar)?.into_iter().flat_map(items).map(complete).collect()
}

/// Without quotes only where no reader of YAML could take it for anything else.
fn word(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
            && !text.ends_with(':')
            && scalar(text).is_string()
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:@".contains(&byte))
    };
    let escaped = |c: char| match c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.into(),
    };
    value
        .as_str()
        .filter(|text| is_plain(text))
        .map_or_else(|| value.to_string().chars().map(escaped).collect(), String::from)
}

fn lines(value: &Value) -> Vec<String> {
    let is_nested =
        |it: &Value| it.as_object().is_some_and(|it| !it.is_empty()) || it.as_array().is_some_and(|it| !it.is_empty());
    let after = |first: String, value: &Value| {
        Vec::from_iter(
            lines(value)
                .into_iter()
                .enumerate()
                .map(|(place, line)| format!("{}{line}", if place == 0 { &first } else { "  " })),
        )
    };
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(|it| after("- ".into(), it)).collect(),
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, it): (&String, &Value)| match (word(&key.as_str().into()), is_nested(it)) {
                (key, true) => [vec![format!("{key}:")], after("  ".into(), it)].concat(),
                (key, false) => vec![format!("{key}: {}", word(it))],
            };
            members.iter().flat_map(member).collect()
        }
        _ => vec![word(value)],
    }
}

pub fn as_yaml(objects: &[Value]) -> String {
    objects.iter().map(|it| format!("---\n{}\n", lines(it).join("\n"))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn plain_scalars_mean_what_they_mean_to_kubectl() {
        let read = ["0644", "0.50", "1e3", "yes", "1_000", "0x1f", "1.2.3", "500m", "08", "-0", "inf"].map(scalar);
        assert_eq!(json!(read), json!([420, 0.5, 1000.0, true, 1000, 31, "1.2.3", "500m", 8, 0, "inf"]));
    }

    #[test]
    fn whatever_is_written_reads_the_same() {
        fn any(random: &mut fastrand::Rng, depth: usize) -> Value {
            let words = [
                "a",
                "no",
                "0644",
                "1.10",
                "",
                "a: b",
                "a:",
                "#",
                "- a",
                "null",
                "a\nb\u{85}\u{7f}",
                "é",
                "{",
                "'",
                "a/b:1@c",
            ];
            let (word, length) = (words[random.usize(..words.len())], random.usize(..3));
            match random.usize(..if depth == 0 { 3 } else { 7 }) {
                0 => json!([null, true, 0.5])[length].take(),
                1 | 2 => word.into(),
                3 | 4 => (0..length).map(|_| any(random, depth - 1)).collect(),
                _ => (0..length).map(|_| (words[random.usize(..words.len())], any(random, depth - 1))).collect(),
            }
        }
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let objects = [json!({"spec": any(&mut random, 4)})];
            assert_eq!(yaml::read_with(&as_yaml(&objects), scalar).unwrap(), objects);
        }
    }
}
