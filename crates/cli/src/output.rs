//! Results go to standard output, notes to standard error, and neither carries anyone's control characters.

use std::{
    io::{IsTerminal, Read, Write},
    path::Path,
};

use pinion_model::{Error, Result};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// Text from other people could otherwise repaint the terminal.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Answers `false` if the pipe is closed. Whoever did that, as `head` does, has read enough.
fn write(text: &str) -> Result<bool> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::io("standard output".as_ref(), cause))
        }
        written => Ok(written.is_ok()),
    }
}

impl Output {
    /// Prints `value` as JSON if that was asked for, and otherwise as `text` puts it.
    pub fn result<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        let text = match self.json {
            true => serde_json::to_string_pretty(value).map_err(Error::internal)?,
            false => plain(text(value).trim_end_matches('\n')),
        };
        if text.is_empty() { Ok(()) } else { write(&(text + "\n")).map(drop) }
    }

    /// Like [`Output::result`], for text that a program may need byte for byte. Only a terminal gets it made plain.
    pub(crate) fn content<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        match self.json || std::io::stdout().is_terminal() {
            true => self.result(value, |value| text(value).replace('\r', "^M")),
            false => write(&text(value)).map(drop),
        }
    }

    /// One line of many. Answers whether anyone is still reading.
    pub(crate) fn line(self, text: &str) -> Result<bool> {
        write(&(plain(text) + "\n"))
    }

    pub fn note(self, text: &str) {
        let _ = std::io::stderr().write_all((plain(text.trim_end()) + "\n").as_bytes());
    }

    pub(crate) fn error(self, error: &Error) {
        let text = match &error.plan {
            Some(plan) => crate::commands::plan_text::refusal(plan),
            None => format!("error: {}\n{}", error.detail, error.remedy.as_deref().unwrap_or_default()),
        };
        self.note(&text);
        let _ = self.result(error, |_| String::new());
    }

    pub fn is_interactive(self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }
}

/// Lines up the cells of each row. A column that is empty throughout takes no room.
/// A row of one cell spans them all.
pub fn table<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> String {
    let rows: Vec<Row> = rows.into_iter().collect();
    let columns = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.as_ref().get(column).filter(|_| row.as_ref().len() > 1))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..columns).map(|column| width(column).unwrap_or(0)).collect();
    let line = |row: &Row| {
        let cells = row.as_ref().iter().zip(&widths).filter(|(cell, width)| **width > 0 || !cell.is_empty());
        let line: String = cells.map(|(cell, &width)| format!("{:width$}  ", cell.replace('\n', " "))).collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}

/// A table under a line of headings, or `empty` if there are no rows.
pub fn list<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>, empty: &str) -> String {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() { empty.into() } else { table([headings.map(String::from)].into_iter().chain(rows)) }
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn save(mut content: impl Read, file: &Path) -> Result<()> {
    save_with(file, |partial| std::io::copy(&mut content, partial).map(drop))
}

/// The file appears only once it is whole, and never takes another's place.
pub fn save_with(file: &Path, fill: impl FnOnce(&mut std::fs::File) -> std::io::Result<()>) -> Result<()> {
    if file.exists() {
        return Err(Error::invalid(format!("{} exists.", file.display())).remedy("Remove it, or choose another name."));
    }
    let write = || -> std::io::Result<_> {
        let mut partial = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.with_file_name(""))?;
        fill(partial.as_file_mut())?;
        Ok(partial.persist_noclobber(file)?)
    };
    write().map(drop).map_err(|cause| Error::io(file, cause))
}
