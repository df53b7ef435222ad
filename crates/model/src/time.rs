//! Instants, and moments in an environment's history.

use std::{fmt, str::FromStr};

use jiff::Timestamp;

use crate::{Error, Result, words::count};

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// An instant, to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

text_type!(Time, "An RFC 3339 time in UTC.");

impl Time {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(Timestamp::MIN.as_millisecond(), Timestamp::MAX.as_millisecond()))
    }

    /// By the system's clock. Rules take the time as an argument and never call this.
    pub fn now() -> Self {
        Self(Timestamp::now().as_millisecond())
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn plus(self, millis: i64) -> Self {
        Self::from_millis(self.0.saturating_add(millis))
    }

    /// How far this lies from `now`, as a person would say it.
    pub fn relative_to(self, now: Time) -> String {
        let span = (now.0 - self.0).abs();
        let words = match span {
            ..MINUTE => return "just now".into(),
            MINUTE..HOUR => format!("{} min", span / MINUTE),
            HOUR..DAY => format!("{} h", span / HOUR),
            _ => match span / DAY {
                days @ ..14 => count(days, "day"),
                days @ 14..60 => count(days / 7, "week"),
                days @ 60..730 => count(days / 30, "month"),
                days => count(days / 365, "year"),
            },
        };
        if self <= now { format!("{words} ago") } else { format!("in {words}") }
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim().parse::<Timestamp>().map(|time| Self(time.as_millisecond())).map_err(|_| {
            Error::invalid(format!("{text:?} is not a time with a zone."))
                .remedy("Write it like 2027-01-31T14:30Z or 2027-01-31 15:30+01:00.")
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3}", Timestamp::from_millisecond(self.0).map_err(|_| fmt::Error)?)
    }
}

/// A point in an environment's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Revision(u32),
    Time(Time),
}

text_type!(Moment, "A revision number, or an RFC 3339 time. ");

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim().parse().map(Self::Revision).or_else(|_| text.parse().map(Self::Time))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Revision(revision) => revision.fmt(f),
            Self::Time(time) => time.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in ["2027-01-31T14:30Z", "2027-01-31 15:30+01:00", " 2027-01-31t14:30:00.000z "] {
            assert_eq!(text.parse::<Time>().unwrap().to_string(), "2027-01-31T14:30:00.000Z");
        }
        assert!("2027-01-31 14:30".parse::<Time>().unwrap_err().detail.contains("zone"));
    }

    #[test]
    fn spans_read_naturally() {
        let now = Time::from_millis(1_000 * DAY);
        let words = [-SECOND, -12 * MINUTE, -DAY, -21 * DAY, 90 * DAY].map(|span| now.plus(span).relative_to(now));
        assert_eq!(words, ["just now", "12 min ago", "1 day ago", "3 weeks ago", "in 3 months"]);
    }
}
