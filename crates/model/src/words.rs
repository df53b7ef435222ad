//! Small pieces of English that pages, commands and errors share.

use std::fmt::Display;

use crate::{Code, Error, Result};

/// "1 file", "3 files".
pub fn count(number: impl Display, noun: &str) -> String {
    let counted = format!("{number} {noun}");
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
        _ if counted.starts_with("1 ") => counted,
        Some(stem) => format!("{number} {stem}ies"),
        None => counted + "s",
    }
}

/// "a", "a and b", "a, b and c", "a, b, c, d, e and 4 more".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("{more} more"));
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => "nothing".into(),
    }
}

/// "512 bytes", "1.5 kB", "20 MB".
pub fn size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().map(|(unit, name)| (bytes as f64 / unit, name)).find(|(amount, _)| *amount >= 1.0) {
        Some((amount, name)) => format!("{amount:.*} {name}", usize::from(amount < 10.0)),
        None => count(bytes, "byte"),
    }
}

pub fn yes_no(is_so: bool) -> &'static str {
    if is_so { "yes" } else { "no" }
}

/// The items with commas between them, or "none".
pub fn all_or_none(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Free text that a person typed, trimmed and with plain line ends. Blank text is no text.
pub fn typed_text(what: &str, text: Option<&str>, max_characters: usize) -> Result<Option<String>> {
    let text = text.unwrap_or_default().trim().replace("\r\n", "\n");
    if text.chars().count() > max_characters {
        return Err(Error::new(Code::TooLarge, format!("The {what} is longer than {max_characters} characters."))
            .remedy("Shorten it."));
    }
    if text.chars().any(|c| c.is_control() && c != '\n' && c != '\t') {
        return Err(Error::invalid(format!("The {what} holds a control character.")).remedy("Use plain text."));
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// A reason, a comment or a note.
pub fn prose(what: &str, text: Option<&str>) -> Result<Option<String>> {
    typed_text(what, text, 4000)
}

/// An address that a page can link to without running anything.
pub fn web_address(what: &str, text: &str) -> Result<url::Url> {
    let is_plain = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
    };
    // Not quoted, because it may hold a secret.
    url::Url::parse(text.trim()).ok().filter(|url| is_plain(url) && url.as_str().len() <= 2000).ok_or_else(|| {
        Error::invalid(format!("The {what} is not a web address."))
            .remedy("Start it with https:// or http://, with no user in it, and keep it under 2,000 characters.")
    })
}

/// As it may stand in a URL's path or query.
pub fn url_part(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(
            [count(1, "dependency"), count(2, "dependency"), count(0, "day")],
            ["1 dependency", "2 dependencies", "0 days"]
        );
        assert_eq!([list(1..=1), list(1..=3), list(1..=9)], ["1", "1, 2 and 3", "1, 2, 3, 4, 5 and 4 more"]);
    }
}
