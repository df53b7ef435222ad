//! Labels.

use std::{fmt, str::FromStr};

use semver::Version;

use crate::{Error, Result, words::shorten};

pub(crate) const MAX_LENGTH: usize = 200;

/// The `x.y.z` that a version's own files declare. It keeps the spelling that it was declared in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    text: String,
    version: Version,
}

text_type!(Label, "The `x.y.z` that a version's own files declare.");

impl Label {
    /// Orders labels.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// `1.2` and `1.2.0` are one label.
    pub fn means(&self, other: &Label) -> bool {
        self.version == other.version
    }
}

/// Reads `x`, `x.y` or `x.y.z` with an optional `-pre` or `+build`, and says how many numbers were written.
/// Chef allows leading zeros and missing parts, which the semver crate does not.
pub(crate) fn read_version(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let numbers: Vec<u64> = numbers.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let part = |index: usize| numbers.get(index).unwrap_or(&0);
    let version = format!("{}.{}.{}{suffix}", part(0), part(1), part(2)).parse().ok()?;
    (numbers.len() <= 3).then_some((version, numbers.len()))
}

impl FromStr for Label {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match read_version(text.trim()) {
            Some((version, _)) if text.len() <= MAX_LENGTH => Ok(Self { text: text.trim().into(), version }),
            _ => Err(Error::invalid(format!("{:?} is not a label.", shorten(text, MAX_LENGTH)))
                .remedy("Write it like 1.2, 1.2.3 or 1.2.3-rc.1.")),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_keeps_its_spelling() {
        let label: Label = "1.10".parse().unwrap();
        assert_eq!(label.to_string(), "1.10");
        assert!(label.means(&"1.10.0".parse().unwrap()));
    }
}
