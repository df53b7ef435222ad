//! How often an environment is released to, how fast, and how often that is taken back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Error, Name, Result, Time,
    environment::Revision,
    plan::Action,
    time::{DAY, SECOND, Span},
};

const WEEK: i64 = 7 * DAY;
/// The first Monday of 1970.
const A_MONDAY: i64 = 4 * DAY;
const MAX_WEEKS: u32 = 104;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TrendsRequest {
    /// How many weeks, this one included: 12 unless given, and at most 104.
    pub weeks: Option<u32>,
}

impl TrendsRequest {
    /// Weeks start on Mondays, in UTC.
    pub fn start(&self, now: Time) -> Result<Time> {
        let weeks = Some(self.weeks.unwrap_or(12)).filter(|weeks| (1..=MAX_WEEKS).contains(weeks));
        let weeks = weeks.ok_or_else(|| {
            Error::invalid(format!("Trends cover 1 to {MAX_WEEKS} weeks.")).remedy("Give a number in that range.")
        })?;
        Ok(now.plus(-(now.millis() - A_MONDAY).rem_euclid(WEEK) - i64::from(weeks - 1) * WEEK))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Trends {
    pub environment: Name,
    /// Oldest first.
    pub weeks: Vec<Figures>,
    pub overall: Figures,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Figures {
    pub since: Time,
    /// The changes that brought versions: promotions, and pushes and pins too.
    pub promotions: usize,
    /// The median time from a version's push to its arrival here.
    pub lead_time_seconds: Option<i64>,
    /// Those of `promotions` that an undo or a restore has since taken back.
    pub undone: usize,
    /// The median time from such a change to its taking back.
    pub time_to_undo_seconds: Option<i64>,
}

fn median_seconds(mut spans: Vec<Span>) -> Option<i64> {
    spans.sort();
    Some((spans.get(spans.len() / 2)?.0 + spans[(spans.len() - 1) / 2].0) / 2 / SECOND)
}

impl Trends {
    /// `revisions` are those since `start`, oldest first. `pushes` holds, by revision, when what it brought was pushed.
    pub fn new(
        environment: Name,
        start: Time,
        now: Time,
        revisions: &[Revision],
        pushes: &BTreeMap<i64, Vec<Time>>,
    ) -> Self {
        let brings = |it: &&Revision| {
            matches!(it.action, Action::Promote | Action::Push | Action::Pin) && pushes.contains_key(&it.revision)
        };
        let mut standing: std::collections::BTreeSet<i64> =
            revisions.iter().filter(brings).map(|it| it.revision).collect();
        let mut taken_back = BTreeMap::new();
        for it in revisions {
            let first = it.source.as_ref().map_or(0, |source| i64::from(source.revision) + 1);
            let reversed = match it.action {
                Action::Undo => first..first + 1,
                Action::Restore => first..it.revision.max(first),
                _ => continue,
            };
            taken_back.extend(standing.extract_if(reversed, |_| true).map(|revision| (revision, it.at)));
        }
        let figures = |since: Time, until: Time| {
            let changes: Vec<_> =
                revisions.iter().filter(|it| (since..until).contains(&it.at)).filter(brings).collect();
            let leads =
                changes.iter().flat_map(|it| pushes[&it.revision].iter().map(|pushed| Span::between(*pushed, it.at)));
            let undos: Vec<_> =
                changes.iter().filter_map(|it| Some(Span::between(it.at, *taken_back.get(&it.revision)?))).collect();
            Figures {
                since,
                promotions: changes.len(),
                lead_time_seconds: median_seconds(leads.collect()),
                undone: undos.len(),
                time_to_undo_seconds: median_seconds(undos),
            }
        };
        let mondays = std::iter::successors(Some(start), |it| Some(it.plus(WEEK))).take_while(|it| *it <= now);
        Self {
            environment,
            weeks: mondays.map(|it| figures(it, it.plus(WEEK))).collect(),
            overall: figures(start, now.plus(WEEK)),
        }
    }
}

/// One figure, as a number to draw and in words.
pub struct Measure {
    pub name: &'static str,
    pub meaning: &'static str,
    pub of: fn(&Figures) -> Option<(f64, String)>,
}

fn span(seconds: Option<i64>) -> Option<(f64, String)> {
    seconds.map(|seconds| (seconds as f64, Span(seconds * SECOND).roughly().to_string()))
}

pub const MEASURES: [Measure; 4] = [
    Measure {
        name: "Promotions",
        meaning: "Changes that brought versions here",
        of: |it| Some((it.promotions as f64, it.promotions.to_string())),
    },
    Measure { name: "Lead time", meaning: "From push to here, median", of: |it| span(it.lead_time_seconds) },
    Measure {
        name: "Share undone",
        meaning: "Promotions that were taken back",
        of: |it| {
            (it.promotions > 0)
                .then(|| 100.0 * it.undone as f64 / it.promotions as f64)
                .map(|share| (share, format!("{share:.0}%")))
        },
    },
    Measure {
        name: "Time to undo",
        meaning: "From a promotion to its undo, median",
        of: |it| span(it.time_to_undo_seconds),
    },
];
