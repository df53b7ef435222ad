//! Freezes: times at which an environment takes no change.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{GateKind, GateResult, GateState, Gates, Window, result::quoted};
use crate::{
    Error, Name, Result, Time,
    words::{all_or_none, prose},
};

/// Past this many freezes that each run into the next, no end is named.
const MAX_CHAINED: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Freeze {
    pub window: Window,
    pub reason: Option<String>,
}

impl Freeze {
    pub(super) fn validate(&self) -> Result<()> {
        prose("reason", self.reason.as_deref())?;
        self.window.spans_near(Time::from_millis(0)).map(drop)
    }
}

/// The freeze that holds at some time.
pub struct Frozen<'a> {
    pub freeze: &'a Freeze,
    /// When it and those that follow it without a gap end. Absent if no end is in sight.
    pub until: Option<Time>,
}

impl Frozen<'_> {
    pub fn is_stop(&self) -> bool {
        self.freeze.window == Window::UntilLifted
    }

    pub fn word(&self) -> &'static str {
        if self.is_stop() { "stopped" } else { "frozen" }
    }

    /// Such as "frozen until Mon 2027-01-11 08:00 Europe/Berlin".
    pub fn in_words(&self) -> String {
        let until = self.until.map_or("that is lifted".into(), |end| self.freeze.window.show(end));
        let reason = self.freeze.reason.as_deref().map(|reason| format!(": {}", quoted(reason))).unwrap_or_default();
        format!("{} until {until}{reason}", self.word())
    }
}

impl Gates {
    /// Adds a freeze, or gives the one for that window a new reason. Forgets those that are over.
    pub fn freeze(&mut self, window: &Window, reason: Option<String>, now: Time) -> Result<()> {
        if window.is_over(now) {
            return Err(Error::invalid(format!("The freeze {window} is over already."))
                .remedy("Give an end that is still to come."));
        }
        match self.freezes.iter_mut().find(|it| it.window == *window) {
            Some(freeze) => freeze.reason = reason.or(freeze.reason.take()),
            None => {
                self.freezes.retain(|it| !it.window.is_over(now));
                self.freezes.push(Freeze { window: window.clone(), reason });
            }
        }
        Ok(())
    }

    /// To lift what is not there is no fault, unless another freeze holds: whoever asked would think that lifted.
    pub fn lift(&mut self, window: &Window, now: Time) -> Result<()> {
        let is_there = self.freezes.iter().any(|it| it.window == *window);
        if !is_there && (*window != Window::UntilLifted || self.frozen(now)?.is_some()) {
            let windows = all_or_none(self.freezes.iter().map(|it| format!("\"{}\"", it.window)));
            return Err(Error::not_found(format!("There is no freeze \"{window}\"."))
                .remedy(format!("Name one that it has: {windows}.")));
        }
        self.freezes.retain(|it| it.window != *window);
        Ok(())
    }

    /// Of the freezes that hold at `time`, the one that lasts longest, with its end.
    fn longest_freeze(&self, time: Time) -> Result<Option<(&Freeze, Time)>> {
        let mut holding = Vec::new();
        for freeze in &self.freezes {
            holding.extend(
                freeze.window.spans_near(time)?.iter().filter(|it| it.contains(&time)).map(|it| (freeze, it.end)),
            );
        }
        Ok(holding.into_iter().max_by_key(|(_, end)| *end))
    }

    pub fn frozen(&self, now: Time) -> Result<Option<Frozen<'_>>> {
        let Some((freeze, mut end)) = self.longest_freeze(now)? else { return Ok(None) };
        for _ in (0..MAX_CHAINED).filter(|_| freeze.window != Window::UntilLifted) {
            match self.longest_freeze(end)? {
                Some((_, later)) => end = later,
                None => return Ok(Some(Frozen { freeze, until: Some(end) })),
            }
        }
        Ok(Some(Frozen { freeze, until: None }))
    }

    /// Nothing if no freeze holds or lies ahead.
    pub(super) fn judge_freezes(&self, environment: &Name, now: Time) -> Result<Option<GateResult>> {
        let met = |detail| GateResult::met(environment, GateKind::Freeze, "No freeze", detail);
        if let Some(frozen) = self.frozen(now)? {
            let remedy = if frozen.until.is_some() { "Wait for its end." } else { "A manager can lift it." };
            let result = GateResult { until: frozen.until, ..met(String::new()) };
            return Ok(Some(result.but(
                GateState::Waiting,
                format!("{environment} is {}.", frozen.in_words()),
                remedy,
            )));
        }
        let mut starts = Vec::new();
        for Freeze { window, .. } in &self.freezes {
            starts.extend(window.spans_near(now)?.iter().filter(|it| it.start > now).map(|it| (it.start, window)));
        }
        let next = starts.into_iter().min_by_key(|(start, _)| *start);
        Ok(next.map(|(start, window)| met(format!("The next starts {}.", window.show(start)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The end of the freeze that holds at `time`: `None` if none holds, and "never" if no end is in sight.
    fn end(windows: &[&str], time: &str) -> Option<String> {
        let freezes = windows.iter().map(|it| Freeze { window: it.parse().unwrap(), reason: None }).collect();
        let gates = Gates { freezes, ..Gates::default() };
        gates.frozen(time.parse().unwrap()).unwrap().map(|it| it.until.map_or("never".into(), Time::in_words))
    }

    #[test]
    fn a_weekly_freeze_goes_by_its_own_zones_day() {
        let mondays = ["Mon 08:00 to 09:00 Australia/Brisbane"];
        assert_eq!(end(&mondays, "2027-01-10T22:30Z").unwrap(), "2027-01-10 23:00 UTC");
        assert_eq!([end(&mondays, "2027-01-10T23:00Z"), end(&mondays, "2027-01-11T08:30Z")], [None, None]);
    }

    #[test]
    fn an_hour_that_comes_twice_is_frozen_twice() {
        for time in ["2027-11-07T05:30Z", "2027-11-07T06:30Z"] {
            assert_eq!(end(&["daily 01:00 to 02:00 America/New_York"], time).unwrap(), "2027-11-07 07:00 UTC");
        }
    }

    #[test]
    fn a_freeze_for_next_week_does_not_hold_today() {
        assert_eq!(end(&["2027-11-14 to 2027-11-20 America/New_York"], "2027-11-07T05:30Z"), None);
    }

    #[test]
    fn freezes_that_meet_end_together() {
        let both = ["Fri 16:00 to Mon 08:00 UTC", "2027-01-11 to 2027-01-12 UTC"];
        assert_eq!(end(&both, "2027-01-09T12:00Z").unwrap(), "2027-01-13 00:00 UTC");
        assert_eq!(end(&["daily 00:00 to 24:00 UTC"], "2027-01-09T12:00Z").unwrap(), "never");
        assert_eq!(end(&[both[0], "until lifted"], "2027-01-09T12:00Z").unwrap(), "never");
    }
}
