//! Ways to name a version, and an environment at a moment.

use std::{fmt, str::FromStr};

use crate::{Error, Name, Result, label::Label, time::Moment};

/// The word for an artifact's newest push, and therefore no environment's name.
pub const LATEST: &str = "latest";
const PREFIX_DIGITS: std::ops::RangeInclusive<usize> = 8..=64;

/// `NAME`, or `NAME@` and an environment, a label, a digest or the start of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub artifact: Name,
    /// Absent for the newest push. Only the project's contents can tell which meaning a word has.
    word: Option<String>,
}

text_type!(Reference, "`NAME`, `NAME@latest`, `NAME@ENVIRONMENT`, `NAME@LABEL` or `NAME@DIGEST` (8 digits or more).");

impl Reference {
    /// From the two parts of a path such as `artifacts/web/versions/staging`.
    pub fn of(artifact: &Name, word: &str) -> Result<Self> {
        format!("{artifact}@{word}").parse()
    }

    pub fn exact(artifact: Name, digest: crate::Digest) -> Self {
        Self { artifact, word: Some(digest.to_string()) }
    }

    pub fn is_latest(&self) -> bool {
        self.word.is_none()
    }

    pub fn as_environment(&self) -> Option<Name> {
        self.word.as_ref()?.parse().ok()
    }

    pub fn as_label(&self) -> Option<Label> {
        self.word.as_ref()?.parse().ok()
    }

    /// The start of a digest's text, `b3:` included.
    pub fn as_digest_prefix(&self) -> Option<String> {
        let word = self.word.as_ref()?.to_ascii_lowercase();
        let digits = word.strip_prefix("b3:").unwrap_or(&word);
        let fits = PREFIX_DIGITS.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        fits.then(|| format!("b3:{digits}"))
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (artifact, word) = text.trim().split_once('@').unwrap_or((text.trim(), LATEST));
        let unreadable = || {
            Error::invalid(format!("{text:?} does not name a version.")).remedy(
                "Write NAME, NAME@ENVIRONMENT, NAME@LABEL or NAME@DIGEST, with 8 or more of the digest's digits.",
            )
        };
        let word = (!word.eq_ignore_ascii_case(LATEST)).then(|| word.to_owned());
        let it = Self { artifact: artifact.parse().map_err(|_| unreadable())?, word };
        let has_meaning = it.is_latest()
            || it.as_environment().is_some()
            || it.as_label().is_some()
            || it.as_digest_prefix().is_some();
        if has_meaning { Ok(it) } else { Err(unreadable()) }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.artifact, self.word.as_deref().unwrap_or(LATEST))
    }
}

/// An environment as it is now, or as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EnvironmentAt {
    pub name: Name,
    pub at: Option<Moment>,
}

text_type!(EnvironmentAt, "`ENVIRONMENT`, `ENVIRONMENT@REVISION` or `ENVIRONMENT@TIME`.");

impl From<Name> for EnvironmentAt {
    fn from(name: Name) -> Self {
        Self { name, at: None }
    }
}

impl FromStr for EnvironmentAt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once('@') {
            Some((name, at)) => Self { name: name.parse()?, at: Some(at.parse()?) },
            None => Self { name: text.parse()?, at: None },
        })
    }
}

impl fmt::Display for EnvironmentAt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.at.iter().try_for_each(|at| write!(f, "@{at}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_keeps_each_meaning_that_it_could_have() {
        let reference: Reference = "web@1234E567".parse().unwrap();
        assert_eq!(reference.as_digest_prefix().unwrap(), "b3:1234e567");
        assert!(reference.as_environment().is_some() && reference.as_label().is_none());
        assert_eq!("web".parse::<Reference>().unwrap(), "web@latest".parse().unwrap());
        for bad in ["web@", "@staging", "web@b3:12", "web@a b"] {
            assert!(bad.parse::<Reference>().is_err(), "{bad}");
        }
    }
}
