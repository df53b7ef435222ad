//! What a dependency asks of a label, in the grammar of the artifact's own tool.

use std::{fmt, str::FromStr};

use semver::{Comparator, Op, Prerelease, Version};

use crate::{
    Error, Result,
    label::{Label, MAX_LENGTH, read_version},
    words::shorten,
};

word_enum! {
    #[derive(Default)]
    Grammar, "a grammar of constraints" {
        /// Chef's and Terraform's: missing numbers are zeros, and `~>` lets the last one that is written grow.
        #[default]
        Pessimistic = "pessimistic",
        /// Helm's: missing numbers are wildcards, and there are `||` and `1.0 - 2.0`.
        Semver = "semver",
    }
}

/// One comparison, which the label must meet or, with `!=`, must not.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Test {
    comparator: Comparator,
    is_wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    text: String,
    grammar: Grammar,
    /// A label must pass every test of any one of these.
    alternatives: Vec<Vec<Test>>,
}

text_type!(Constraint, "What a label must meet, as it was written, such as `~> 1.2` or `>= 1.0, < 2.0`.");

impl Test {
    fn new(operator: &str, operand: impl fmt::Display) -> Option<Self> {
        let (is_wanted, operand) = (operator != "!=", operand.to_string());
        let operator = if is_wanted && !operator.is_empty() { operator } else { "=" };
        let any = operand.split('.').all(|part| matches!(part, "x" | "X" | "*")).then_some(">=0.0.0".into());
        let operand = operand.trim_start_matches(['v', 'V']);
        Some(Self { comparator: any.unwrap_or_else(|| format!("{operator}{operand}")).parse().ok()?, is_wanted })
    }

    /// By order alone. Whether a pre-release is let in at all is for its alternative to say.
    fn passes(&self, version: &Version) -> bool {
        let Comparator { op, major, minor, patch, pre } = &self.comparator;
        let operand = Version { pre: pre.clone(), ..Version::new(*major, minor.unwrap_or(0), patch.unwrap_or(0)) };
        let (order, as_release) =
            (version.cmp_precedence(&operand), Version { pre: Prerelease::EMPTY, ..version.clone() });
        let holds = match op {
            Op::Exact if patch.is_some() => order.is_eq(),
            Op::Greater if patch.is_some() => order.is_gt(),
            Op::LessEq if patch.is_some() => order.is_le(),
            Op::GreaterEq => order.is_ge(),
            Op::Less => order.is_lt() && (!pre.is_empty() || as_release != operand),
            Op::Greater | Op::LessEq => self.comparator.matches(&as_release),
            _ => order.is_ge() && self.comparator.matches(&as_release),
        };
        holds == self.is_wanted
    }
}

fn split_operator(comparison: &str) -> (&str, &str) {
    let operand = comparison.trim_start_matches(['=', '<', '>', '~', '^', '!']);
    (&comparison[..comparison.len() - operand.len()], operand.trim())
}

fn pessimistic(comparison: &str) -> Option<Vec<Test>> {
    let (operator, operand) = split_operator(comparison.trim());
    if matches!(operator, "^" | "~") || operand.ends_with(['x', 'X', '*']) && !operand.contains('-') {
        return Some(vec![Test::new(operator, operand)?]);
    }
    let (version, written) = read_version(operand)?;
    let below = match operator {
        "~>" if written == 3 => Version::new(version.major, version.minor.checked_add(1)?, 0),
        "~>" => Version::new(version.major.checked_add(1)?, 0, 0),
        _ => return Some(vec![Test::new(operator, version)?]),
    };
    Some(vec![Test::new(">=", version)?, Test::new("<", below)?])
}

fn semver(alternative: &str) -> Option<Vec<Test>> {
    if let Some((first, last)) = alternative.split_once(" - ") {
        return Some(vec![Test::new(">=", first.trim())?, Test::new("<=", last.trim())?]);
    }
    let (mut words, mut tests) = (alternative.split([' ', ',']).filter(|word| !word.is_empty()), Vec::new());
    while let Some((operator, operand)) = words.next().map(split_operator) {
        let operator =
            [("~>", "~"), ("=>", ">="), ("=<", "<=")].iter().find(|it| it.0 == operator).map_or(operator, |it| it.1);
        tests.push(Test::new(operator, if operand.is_empty() { words.next()? } else { operand })?);
    }
    Some(tests).filter(|tests| !tests.is_empty())
}

impl Constraint {
    pub fn parse(text: &str, grammar: Grammar) -> Result<Self> {
        let (alternatives, example) = match grammar {
            _ if text.len() > MAX_LENGTH => (None, "1.2.3"),
            Grammar::Semver => (text.split("||").map(semver).collect(), "1.2.3, 1.x, ^1.2 or >=1.0 <2.0"),
            Grammar::Pessimistic => {
                let tests: Option<Vec<_>> = text.split(',').map(pessimistic).collect();
                (tests.map(|tests| vec![tests.concat()]), "= 1.2.3, ~> 1.2, 1.x or >= 1.0, < 2.0")
            }
        };
        let unreadable = || {
            Error::invalid(format!("{:?} is not a constraint.", shorten(text, MAX_LENGTH)))
                .remedy(format!("Write it like {example}."))
        };
        Ok(Self { text: text.trim().into(), grammar, alternatives: alternatives.ok_or_else(unreadable)? })
    }

    /// `None` for the ways of saying that any version will do, with or without a label.
    pub fn optional(text: &str, grammar: Grammar) -> Result<Option<Self>> {
        match text.replace(' ', "").as_str() {
            "" | "*" | ">=0" | ">=0.0" | ">=0.0.0" => Ok(None),
            _ => Self::parse(text, grammar).map(Some),
        }
    }

    /// A pre-release meets only what names one: in Helm's grammar any, and otherwise one of its own version.
    pub fn allows(&self, label: &Label) -> bool {
        let version = label.version();
        let is_its_own = |it: &Comparator| {
            (it.major, it.minor, it.patch) == (version.major, Some(version.minor), Some(version.patch))
        };
        let invites = |it: &Test| {
            !it.comparator.pre.is_empty() && (self.grammar == Grammar::Semver || is_its_own(&it.comparator))
        };
        let is_met = |tests: &Vec<Test>| {
            (version.pre.is_empty() || tests.iter().any(invites)) && tests.iter().all(|it| it.passes(version))
        };
        self.alternatives.iter().any(is_met)
    }
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, Grammar::default())
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::{Grammar::*, *};

    #[test]
    fn constraints_compare_as_numbers_in_their_own_grammar() {
        for (grammar, constraint, holds, fails) in [
            (Pessimistic, ">= 1.9", "1.10.0", "1.8.9"),
            (Pessimistic, ">1.2", "1.2.1", "1.2.0"),
            (Pessimistic, "<= 1.2", "1.2.0", "1.2.1"),
            (Pessimistic, "~> 1.2", "1.9.9", "2.0.0"),
            (Pessimistic, "~> 0.1", "0.9.0", "1.0.0"),
            (Pessimistic, "~>1.2.3", "1.2.9", "1.3.0"),
            (Pessimistic, "= 1.2", "1.2.0", "1.2.1"),
            (Pessimistic, "1.2.3", "1.2.3", "1.2.4"),
            (Pessimistic, ">= 1.0, != 1.5", "1.4", "1.5"),
            (Pessimistic, "^1.2", "1.9.0", "2.0.0"),
            (Pessimistic, ">= 2024.01.05", "2024.02.01", "2024.1.4"),
            (Pessimistic, ">= 1.0.0-rc.1", "1.0.0-rc.2", "1.1.0-rc.1"),
            (Pessimistic, "= 1.0.0-RC", "1.0.0-RC", "1.0.0"),
            (Semver, "1.x.x", "1.3.0", "1.3.0-rc.1"),
            (Semver, "2.X.X", "2.9.0", "3.0.0"),
            (Semver, "0.12.*", "0.12.8", "0.13.0"),
            (Semver, "1.2", "1.2.9", "1.3.0"),
            (Semver, ">1.2", "1.3.0", "1.2.9"),
            (Semver, "~> 1.2", "1.2.9", "1.3.0"),
            (Semver, "^0.2.3", "0.2.9", "0.3.0"),
            (Semver, ">= 1.0 <2 || v3.0.0", "3.0.0", "2.0.0"),
            (Semver, "1.2 - 1.4", "1.4.9", "1.5.0"),
            (Semver, ">=1.0.0-0", "1.3.0-rc.1", "0.9.0"),
            (Semver, "~1.2.3-0", "1.2.4-rc.1", "1.3.0-rc.1"),
            (Semver, "x.x.x", "9.0.0", "9.0.0-a"),
        ] {
            let constraint = Constraint::parse(constraint, grammar).unwrap();
            assert!(constraint.allows(&holds.parse().unwrap()), "{constraint} should allow {holds}");
            assert!(!constraint.allows(&fails.parse().unwrap()), "{constraint} should not allow {fails}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for bad in ["=> 1.0", "~>", "one", "1.2.3.4", ">= 1.0,", "~> 18446744073709551615.0"] {
            assert!(bad.parse::<Constraint>().is_err(), "{bad}");
        }
        assert!(["1.0 ||", ">=", "latest", "1 - "].iter().all(|bad| Constraint::parse(bad, Semver).is_err()));
    }
}
