//! Instants, and moments in an environment's history.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, SpanRelativeTo, Timestamp, ZonedDateTime, civil, tz::TimeZone};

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

    pub(crate) fn zoned(self, zone: TimeZone) -> ZonedDateTime {
        Timestamp::from_millisecond(self.0).unwrap_or_default().to_zoned_datetime(zone)
    }

    /// In UTC, such as "2027-01-31".
    pub fn date(self) -> String {
        self.zoned(TimeZone::UTC).date().to_string()
    }

    /// To the minute, such as "2027-01-31 14:30 UTC".
    pub fn in_words(self) -> String {
        self.zoned(TimeZone::UTC).strftime("%F %R UTC").to_string()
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
        if let Some((local, name)) =
            text.trim().rsplit_once(' ').filter(|(_, name)| name.starts_with(char::is_alphabetic))
            && let Ok(local) = local.trim().parse::<civil::DateTime>()
        {
            return zone(name)?.to_ambiguous_timestamp(local).unambiguous().map(Self::from).map_err(|_| {
                Error::invalid(format!("The clocks change at {text:?}, so it comes twice or never."))
                    .remedy("Give it with its offset, like 2027-10-31 02:30+02:00.")
            });
        }
        text.trim().parse::<Timestamp>().map(Self::from).map_err(|_| {
            Error::invalid(format!("{text:?} is not a time with a zone."))
                .remedy("Write it like 2027-01-31T14:30Z, 2027-01-31 15:30+01:00 or 2027-01-31 15:30 Europe/Berlin.")
        })
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self(time.as_millisecond())
    }
}

pub(crate) fn zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| {
        Error::invalid(format!("{name:?} is not a time zone."))
            .remedy("Give an IANA name, such as Europe/Berlin or UTC.")
    })
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3}", Timestamp::from_millisecond(self.0).map_err(|_| fmt::Error)?)
    }
}

/// A length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub i64);

text_type!(Span, "A length of time, such as `30 min`, `2 h` or `1 d 12 h`.");

impl Span {
    pub fn between(from: Time, to: Time) -> Self {
        Self((to.0 - from.0).max(0))
    }

    /// Without the units that are too small to matter.
    pub fn roughly(self) -> Self {
        let unit = match self.0 {
            DAY.. => HOUR,
            MINUTE.. => MINUTE,
            _ => SECOND,
        };
        Self(self.0 - self.0 % unit)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let span = if text.trim() == "0" { Ok(jiff::Span::new()) } else { text.trim().to_lowercase().parse() };
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length =
            length.ok().filter(|it| (SignedDuration::ZERO..=SignedDuration::from_hours(24 * 366)).contains(it));
        length.map(|it| Self(it.as_secs() * SECOND)).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a length of time up to a year."))
                .remedy("Write it like 30m, 2h or 1d 12h.")
        })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let amounts = [
            (self.0 / DAY, "d"),
            (self.0 % DAY / HOUR, "h"),
            (self.0 % HOUR / MINUTE, "min"),
            (self.0 % MINUTE / SECOND, "s"),
        ];
        let parts: Vec<_> =
            amounts.iter().filter(|(amount, _)| *amount > 0).map(|(amount, unit)| format!("{amount} {unit}")).collect();
        f.write_str(&if parts.is_empty() { "0 s".into() } else { parts.join(" ") })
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
        for text in [
            "2027-01-31T14:30Z",
            "2027-01-31 15:30+01:00",
            " 2027-01-31t14:30:00.000z ",
            "2027-01-31 15:30 europe/berlin",
            "2027-01-31 14:30 UTC",
        ] {
            assert_eq!(text.parse::<Time>().unwrap().to_string(), "2027-01-31T14:30:00.000Z");
        }
        assert!("2027-01-31 14:30".parse::<Time>().unwrap_err().detail.contains("zone"));
    }

    #[test]
    fn a_length_reads_back_as_it_prints() {
        for (typed, printed) in
            [("90m", "1 h 30 min"), (" 2 Hours", "2 h"), ("1w", "7 d"), ("0", "0 s"), ("1d 5s", "1 d 5 s")]
        {
            assert_eq!(typed.parse::<Span>().unwrap().to_string(), printed);
            assert_eq!(printed.parse::<Span>().unwrap(), typed.parse().unwrap());
        }
        assert!(["2", "-1h", "1 month", "400d"].iter().all(|bad| bad.parse::<Span>().is_err()));
    }

    #[test]
    fn spans_read_naturally() {
        let now = Time::from_millis(1_000 * DAY);
        let words = [-SECOND, -12 * MINUTE, -DAY, -21 * DAY, 90 * DAY].map(|span| now.plus(span).relative_to(now));
        assert_eq!(words, ["just now", "12 min ago", "1 day ago", "3 weeks ago", "in 3 months"]);
    }
}
