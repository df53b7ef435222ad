//! Labels, and the constraints that dependencies put on them.

use std::{fmt, str::FromStr};

use semver::{Version, VersionReq};

use crate::{Error, Result, words::shorten};

const MAX_LENGTH: usize = 200;

/// The `x.y.z` that a version's own files declare. It keeps the spelling that it was declared in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    text: String,
    version: Version,
}

text_type!(Label, "The `x.y.z` that a version's own files declare.");

impl Label {
    /// `1.2` and `1.2.0` are one label.
    pub fn means(&self, other: &Label) -> bool {
        self.version == other.version
    }
}

/// Reads `x`, `x.y` or `x.y.z` with an optional `-pre` or `+build`, and says how many numbers were written.
/// Chef allows leading zeros and missing parts, which the semver crate does not.
fn read_version(text: &str) -> Option<(Version, usize)> {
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

/// Comparisons that a label must all meet, such as `~> 1.2` or `>= 1.0, < 2.0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    text: String,
    requirement: VersionReq,
}

text_type!(Constraint, "Comparisons that a label must all meet, such as `~> 1.2` or `>= 1.0, < 2.0`.");

impl Constraint {
    /// `None` for the ways of saying that any version will do, with or without a label.
    pub fn optional(text: &str) -> Result<Option<Self>> {
        match text.replace(' ', "").as_str() {
            "" | "*" | ">=0" | ">=0.0" | ">=0.0.0" => Ok(None),
            _ => text.parse().map(Some),
        }
    }

    pub fn allows(&self, label: &Label) -> bool {
        self.requirement.matches(&label.version)
    }
}

/// One comparison in the semver crate's syntax. Missing parts are zeros, as in Chef: `= 1.2` is exactly 1.2.0.
fn to_semver(comparison: &str) -> Option<String> {
    let operand = comparison.trim_start_matches(['=', '<', '>', '~', '^']);
    let (operator, operand) = (&comparison[..comparison.len() - operand.len()], operand.trim());
    if matches!(operator, "^" | "~") || operand.ends_with(['x', 'X', '*']) && !operand.contains('-') {
        return Some(comparison.into());
    }
    let (version, written) = read_version(operand)?;
    Some(match operator {
        "~>" if written == 3 => format!(">={version}, <{}.{}.0", version.major, version.minor.checked_add(1)?),
        "~>" => format!(">={version}, <{}.0.0", version.major.checked_add(1)?),
        "" => format!("={version}"),
        _ => format!("{operator}{version}"),
    })
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let comparisons: Option<Vec<String>> = text.split(',').map(|part| to_semver(part.trim())).collect();
        match comparisons.and_then(|comparisons| comparisons.join(", ").parse().ok()) {
            Some(requirement) if text.len() <= MAX_LENGTH => Ok(Self { text: text.trim().into(), requirement }),
            _ => Err(Error::invalid(format!("{:?} is not a constraint.", shorten(text, MAX_LENGTH)))
                .remedy("Write it like = 1.2.3, ~> 1.2, 1.x or >= 1.0, < 2.0.")),
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_compare_as_numbers() {
        for (constraint, holds, fails) in [
            (">= 1.9", "1.10.0", "1.8.9"),
            (">1.2", "1.2.1", "1.2.0"),
            ("<= 1.2", "1.2.0", "1.2.1"),
            ("~> 1.2", "1.9.9", "2.0.0"),
            ("~> 0.1", "0.9.0", "1.0.0"),
            ("~>1.2.3", "1.2.9", "1.3.0"),
            ("= 1.2", "1.2.0", "1.2.1"),
            ("1.2.3", "1.2.3", "1.2.4"),
            (">= 1.0, < 2.0", "1.5", "2.0"),
            ("1.x.x", "1.3.0", "1.3.0-rc.1"),
            ("^1.2", "1.9.0", "2.0.0"),
            (">= 2024.01.05", "2024.02.01", "2024.1.4"),
        ] {
            let constraint: Constraint = constraint.parse().unwrap();
            assert!(constraint.allows(&holds.parse().unwrap()), "{constraint} should allow {holds}");
            assert!(!constraint.allows(&fails.parse().unwrap()), "{constraint} should not allow {fails}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for bad in ["=> 1.0", "~>", "one", "1.2.3.4", ">= 1.0,", "~> 18446744073709551615.0"] {
            assert!(bad.parse::<Constraint>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_label_keeps_its_spelling() {
        let label: Label = "1.10".parse().unwrap();
        assert_eq!(label.to_string(), "1.10");
        assert!(label.means(&"1.10.0".parse().unwrap()));
    }
}
