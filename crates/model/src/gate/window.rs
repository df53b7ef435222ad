//! When a freeze holds: until lifted, once, or every week.

use std::{fmt, ops::Range, str::FromStr, sync::LazyLock};

use jiff::{
    ToSpan,
    civil::{self, DateTime},
    tz::TimeZone,
};
use regex_lite::Regex;

use crate::{Error, Result, Time, time::zone, words::shorten};

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const UNTIL_LIFTED: &str = "until lifted";

/// A zone is kept by name and looked up when needed, so stored settings open wherever they are read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Window {
    /// The stop button.
    #[default]
    UntilLifted,
    Once {
        from: DateTime,
        until: DateTime,
        zone: String,
    },
    /// Starts on each of `days`, counted from Monday, and lasts `minutes` by the wall clock.
    Weekly {
        days: [bool; 7],
        start: i64,
        minutes: i64,
        zone: String,
    },
}

text_type!(
    Window,
    "`until lifted`, or like `2027-12-20 17:00 to 2028-01-03 09:00 Europe/Berlin`, `Fri 16:00 to Mon 08:00 UTC`, \
     `Mon-Thu 18:00 to 08:00 UTC` or `daily 01:00 to 02:00 America/New_York`."
);

const DAY_MINUTES: i64 = 24 * 60;

impl Window {
    /// The spans in which it holds, as far as they touch the week before `time` or the week after.
    pub(super) fn spans_near(&self, time: Time) -> Result<Vec<Range<Time>>> {
        // Where the clocks go back, an hour comes twice, and a freeze of it holds both times.
        let span = |zone: &TimeZone, from: DateTime, until: DateTime| -> Result<_, jiff::Error> {
            Ok(zone.to_ambiguous_timestamp(from).compatible()?.into()
                ..zone.to_ambiguous_timestamp(until).later()?.into())
        };
        let spans = match self {
            Self::UntilLifted => Ok(Vec::from_iter(Some(Time::from_millis(i64::MIN)..Time::from_millis(i64::MAX)))),
            Self::Once { from, until, zone: name } => span(&zone(name)?, *from, *until).map(|it| vec![it]),
            Self::Weekly { days, start, minutes, zone: name } => {
                let zone = zone(name)?;
                let dates = time.zoned(zone.clone()).date().saturating_sub(8.days()).series(1.day()).take(17);
                let starts = dates.filter(|date| days[date.weekday().to_monday_zero_offset() as usize]);
                let starts = starts.map(|date| DateTime::from(date).saturating_add(start.minutes()));
                starts.map(|from| span(&zone, from, from.saturating_add(minutes.minutes()))).collect()
            }
        };
        spans.map_err(|cause| Error::invalid(format!("The freeze {self} cannot be placed in time: {cause}.")))
    }

    pub fn is_over(&self, now: Time) -> bool {
        self.spans_near(now).is_ok_and(|spans| spans.iter().all(|span| span.end <= now))
    }

    /// As its own zone's clocks show it.
    pub(super) fn show(&self, time: Time) -> String {
        match self {
            Self::Once { zone: name, .. } | Self::Weekly { zone: name, .. } if let Ok(zone) = zone(name) => {
                format!("{} {name}", time.zoned(zone).strftime("%a %F %R"))
            }
            _ => time.in_words(),
        }
    }
}

/// Its start, its end and its zone.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^(?:(.+?) to (.+?)|(.+?:\d\d) ?[-–] ?(.+?)) ([a-z][\w/+-]*)$";
    Regex::new(pattern).expect("the pattern is a literal")
});

/// From a name, its start or its plural.
fn day(text: &str) -> Option<usize> {
    let text = text.trim().to_lowercase();
    DAYS.iter().position(|name| text.len() >= 3 && format!("{}s", name.to_lowercase()).starts_with(&text))
}

/// From `daily`, or a list of days and ranges of days.
fn days(text: &str) -> Option<[bool; 7]> {
    let mut days = [text.eq_ignore_ascii_case("daily"); 7];
    for part in text.split(',').filter(|_| !text.eq_ignore_ascii_case("daily")) {
        let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
        let (first, last) = (day(first)?, day(last)?);
        (0..=(last + 7 - first) % 7).for_each(|step| days[(first + step) % 7] = true);
    }
    Some(days)
}

/// Minutes since midnight, up to 24:00.
fn minute_of_day(text: &str) -> Option<i64> {
    let (hour, minute) = text.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
    let (hour, minute) = (i64::from(hour.parse::<u8>().ok()?), i64::from(minute.parse::<u8>().ok()?));
    (minute < 60 && hour * 60 + minute <= DAY_MINUTES).then_some(hour * 60 + minute)
}

fn once(from: &str, until: &str, zone: String) -> Option<Window> {
    let (start, end): (DateTime, DateTime) = (from.parse().ok()?, until.parse().ok()?);
    // A date alone means all of that day.
    let end = if until.contains(':') { end } else { end.tomorrow().ok()? };
    let is_plain = |text: &str| text.get(10..).is_some_and(|time| !time.contains(['+', '-', '[']));
    let to_minute = |it: DateTime| it.date().to_datetime(civil::time(it.hour(), it.minute(), 0, 0));
    let (start, end) = (to_minute(start), to_minute(end));
    (start < end && is_plain(from) && is_plain(until)).then_some(Window::Once { from: start, until: end, zone })
}

fn weekly(from: &str, until: &str, zone: String) -> Option<Window> {
    let (on, start) = from.rsplit_once(' ')?;
    let (days, start) = (days(on)?, minute_of_day(start).filter(|it| *it < DAY_MINUTES)?);
    let (length, cycle) = match until.rsplit_once(' ') {
        Some((last, end)) => {
            ((day(last)? as i64 - day(on)? as i64) * DAY_MINUTES + minute_of_day(end)? - start, 7 * DAY_MINUTES)
        }
        None => (minute_of_day(until)? - start, DAY_MINUTES),
    };
    Some(Window::Weekly { days, start, minutes: (length - 1).rem_euclid(cycle) + 1, zone })
}

impl FromStr for Window {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = shorten(text, 200).split_whitespace().collect::<Vec<_>>().join(" ");
        if text.eq_ignore_ascii_case(UNTIL_LIFTED) {
            return Ok(Self::UntilLifted);
        }
        let window = SHAPE.captures(&text).and_then(|parts| {
            let [from, until, zone] = parts.iter().skip(1).flatten().map(|it| it.as_str()).collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let read = if from.starts_with(|c: char| c.is_ascii_digit()) { once } else { weekly };
            read(from, until, zone.into())
        });
        window.ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a start, a later end and a time zone.")).remedy(
                "Write it like \"Fri 16:00 to Mon 08:00 Europe/Berlin\", \"daily 01:00 to 02:00 UTC\" or \
                 \"2027-12-20 17:00 to 2028-01-03 09:00 America/New_York\".",
            )
        })
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let clock = |minutes: i64| format!("{:02}:{:02}", minutes % DAY_MINUTES / 60, minutes % 60);
        match self {
            Self::UntilLifted => f.write_str(UNTIL_LIFTED),
            Self::Once { from, until, zone } => {
                write!(f, "{} to {} {zone}", from.strftime("%F %R"), until.strftime("%F %R"))
            }
            Self::Weekly { days, start, minutes, zone } => {
                let (end, first) = (start + minutes, days.iter().position(|on| *on).unwrap_or(0));
                let names: Vec<_> = DAYS.iter().zip(days).filter(|(_, on)| **on).map(|(name, _)| &name[..3]).collect();
                let on = if names.len() == 7 { "daily".into() } else { names.join(",") };
                let last = &DAYS[(first + (end / DAY_MINUTES) as usize) % 7][..3];
                let last = if *minutes > DAY_MINUTES { format!("{last} ") } else { String::new() };
                write!(f, "{on} {} to {last}{} {zone}", clock(*start), clock(end))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_window_print_one_way_and_read_back() {
        for (typed, printed) in [
            ("Mondays 08:00–09:00 Australia/Brisbane", "Mon 08:00 to 09:00 Australia/Brisbane"),
            ("  DAILY 1:00 - 2:00   UTC", "daily 01:00 to 02:00 UTC"),
            ("friday 16:00-mon 08:00 Etc/GMT-1", "Fri 16:00 to Mon 08:00 Etc/GMT-1"),
            ("Sat-Mon, wed 00:00 to 24:00 UTC", "Mon,Wed,Sat,Sun 00:00 to 00:00 UTC"),
            ("Fri 22:00 to Sat 02:00 UTC", "Fri 22:00 to 02:00 UTC"),
            ("2027-12-20 to 2027-12-31 UTC", "2027-12-20 00:00 to 2028-01-01 00:00 UTC"),
            ("2027-12-20T17:00 - 2028-01-03 09:00 UTC", "2027-12-20 17:00 to 2028-01-03 09:00 UTC"),
        ] {
            assert_eq!(typed.parse::<Window>().unwrap().to_string(), printed);
            assert_eq!(printed.parse::<Window>().unwrap(), typed.parse().unwrap());
        }
        for bad in [
            "Mon 08:00 to 09:00",
            "Mo 08:00 to 09:00 UTC",
            "Mon 25:00 to 09:00 UTC",
            "Mon,Tue 08:00 to Wed 09:00 UTC",
            "2027-02-01 to 2027-01-01 UTC",
            "2027-01-01 08:00+02:00 to 2027-01-02 UTC",
        ] {
            assert!(bad.parse::<Window>().is_err(), "{bad}");
        }
    }
}
