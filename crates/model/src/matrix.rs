//! What is where: every artifact against every environment.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Digest, Name,
    check::Block,
    dependency::{Violation, violations_of},
    environment::{DependencyPolicy, Environment, EnvironmentSummary, Pin},
    page::{Page, Paging},
    plan::Place,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct MatrixFilter {
    /// Only artifacts whose name holds this text.
    #[param(required = false)]
    pub q: String,
    pub kind: Option<String>,
    /// Only artifacts that differ somewhere from the upstream, have a conflict or are blocked.
    #[param(required = false)]
    pub differences: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Matrix {
    /// Each environment comes after its upstream.
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The cursor of the next page of rows.
    pub next: Option<String>,
    /// How many artifacts are pinned anywhere, whatever the filter.
    pub total: usize,
    /// The kinds of those artifacts.
    pub kinds: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Column {
    #[serde(flatten)]
    pub environment: EnvironmentSummary,
    /// How many of the upstream's pins differ here.
    pub promotable: usize,
    pub nodes: crate::delivery::NodeCounts,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Row {
    pub artifact: Name,
    pub kind: String,
    /// One for each column.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Cell {
    pub pin: Option<Pin>,
    pub standing: Standing,
    /// It went straight here, and the upstream has never pinned it.
    pub hotfix: bool,
    /// No plan may pin this version any more.
    pub block: Option<Block>,
    /// The environment follows its upstream, but not for this artifact, until someone promotes it.
    pub held: bool,
    /// The newest waiting request that would move this pin.
    pub request: Option<i64>,
    pub violations: Vec<Violation>,
}

impl Cell {
    /// Being newer than the upstream goes without saying for a hotfix.
    pub fn standing_in_words(&self) -> Option<String> {
        self.standing.in_words().filter(|_| !(self.hotfix && self.standing == Standing::Newer))
    }
}

/// How a pin compares with the upstream's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Standing {
    /// There is no upstream, or neither pins the artifact.
    Uncompared,
    Same,
    Behind {
        steps: i64,
    },
    Newer,
    /// Only the upstream pins it.
    NotPinned,
    /// The upstream does not pin it.
    OnlyHere,
}

impl Standing {
    fn of(artifact: &Name, here: &Environment, upstream: Option<&Environment>) -> Self {
        let Some(upstream) = upstream else { return Self::Uncompared };
        match (here.pins.get(artifact), upstream.pins.get(artifact)) {
            (None, None) => Self::Uncompared,
            (None, Some(_)) => Self::NotPinned,
            (Some(_), None) => Self::OnlyHere,
            (Some(ours), Some(theirs)) if ours.push.digest == theirs.push.digest => Self::Same,
            (Some(ours), Some(theirs)) => match theirs.push.step - ours.push.step {
                steps @ 1.. => Self::Behind { steps },
                _ => Self::Newer,
            },
        }
    }

    /// Whether promoting from the upstream would change the digest.
    pub fn is_promotable(self) -> bool {
        matches!(self, Self::Behind { .. } | Self::Newer | Self::NotPinned)
    }

    /// What to say of it, if anything.
    fn in_words(self) -> Option<String> {
        Some(match self {
            Self::Uncompared => return None,
            Self::Same => "same".into(),
            Self::Behind { steps } => format!("{steps} behind"),
            Self::Newer => "newer than upstream".into(),
            Self::NotPinned => "not pinned".into(),
            Self::OnlyHere => "not in upstream".into(),
        })
    }

    pub fn differs(self) -> bool {
        !matches!(self, Self::Uncompared | Self::Same)
    }
}

/// Orders environments so that each follows its upstream, and otherwise as given.
pub fn in_promotion_order<T>(environments: Vec<T>, summary: impl Fn(&T) -> &EnvironmentSummary) -> Vec<T> {
    let places: BTreeMap<Name, (usize, Option<Name>)> = (environments.iter().map(&summary).enumerate())
        .map(|(place, it)| (it.name.clone(), (place, it.settings.upstream.clone())))
        .collect();
    let mut ordered = environments;
    ordered.sort_by_cached_key(|it| {
        let upwards =
            std::iter::successors(places.get(&summary(it).name), |(_, upstream)| places.get(upstream.as_ref()?));
        let mut path: Vec<usize> = upwards.take(places.len()).map(|(place, _)| *place).collect();
        path.reverse();
        path
    });
    ordered
}

/// What the pins alone do not tell.
#[derive(Default)]
pub struct Marks {
    pub nodes: BTreeMap<Name, crate::delivery::NodeCounts>,
    pub hotfixes: BTreeSet<Place>,
    pub holds: BTreeSet<Place>,
    pub requests: BTreeMap<Place, i64>,
    pub blocks: BTreeMap<(Name, Digest), Block>,
}

/// One environment, with what its cells are compared against.
struct Compared<'a> {
    environment: &'a Environment,
    upstream: Option<&'a Environment>,
    marks: &'a Marks,
}

impl<'a> Compared<'a> {
    fn new(environment: &'a Environment, all: &[&'a Environment], marks: &'a Marks) -> Self {
        let settings = &environment.summary.settings;

        let upstream = all.iter().copied().find(|it| Some(&it.summary.name) == settings.upstream.as_ref());
        Self { environment, upstream, marks }
    }

    fn violations(&self, artifact: &Name) -> Vec<Violation> {
        let Environment { summary, pins, .. } = self.environment;
        let pin = pins.get(artifact).filter(|_| summary.settings.dependencies != DependencyPolicy::Ignore);
        pin.into_iter().flat_map(|pin| violations_of(artifact, &pin.push, pins)).collect()
    }

    fn standing(&self, artifact: &Name) -> Standing {
        Standing::of(artifact, self.environment, self.upstream)
    }

    fn column(&self) -> Column {
        let differing = self.upstream.filter(|it| it.summary.state != self.environment.summary.state);
        let offered = differing.iter().flat_map(|upstream| upstream.pins.keys());
        let promotable = offered.filter(|artifact| self.standing(artifact).is_promotable()).count();
        let nodes = self.marks.nodes.get(&self.environment.summary.name).copied().unwrap_or_default();
        Column { environment: self.environment.summary.clone(), promotable, nodes }
    }

    fn block(&self, artifact: &Name) -> Option<&Block> {
        self.marks.blocks.get(&(artifact.clone(), self.environment.pins.get(artifact)?.push.digest))
    }

    fn cell(&self, artifact: &Name) -> Cell {
        let (summary, standing) = (&self.environment.summary, self.standing(artifact));
        let place = Place { environment: summary.name.clone(), artifact: artifact.clone() };
        Cell {
            pin: self.environment.pins.get(artifact).cloned(),
            standing,
            hotfix: self.marks.hotfixes.contains(&place),
            block: self.block(artifact).cloned(),
            held: summary.settings.follow && standing.is_promotable() && self.marks.holds.contains(&place),
            request: self.marks.requests.get(&place).copied(),
            violations: self.violations(artifact),
        }
    }
}

impl Matrix {
    pub fn new(
        environments: &[&Environment],
        marks: &Marks,
        kinds: &BTreeMap<Name, String>,
        filter: &MatrixFilter,
        paging: &Paging,
    ) -> Self {
        let compared: Vec<_> = environments.iter().map(|it| Compared::new(it, environments, marks)).collect();
        let is_pinned = |artifact: &Name| environments.iter().any(|it| it.pins.contains_key(artifact));
        let pinned: Vec<_> = kinds.iter().filter(|(artifact, _)| is_pinned(artifact)).collect();

        let text = filter.q.trim().to_lowercase();
        let stands_out = |artifact| {
            compared.iter().any(|it| {
                it.standing(artifact).differs() || !it.violations(artifact).is_empty() || it.block(artifact).is_some()
            })
        };
        let rows = (pinned.iter())
            .filter(|(artifact, _)| paging.cursor.as_deref().is_none_or(|cursor| &***artifact > cursor))
            .filter(|(artifact, _)| artifact.to_lowercase().contains(&text))
            .filter(|(_, kind)| filter.kind.as_ref().is_none_or(|wanted| wanted == *kind))
            .filter(|(artifact, _)| !filter.differences || stands_out(artifact))
            .take(paging.limit() + 1)
            .map(|(artifact, kind)| Row {
                artifact: (*artifact).clone(),
                kind: (*kind).clone(),
                cells: compared.iter().map(|it| it.cell(artifact)).collect(),
            });
        let Page { items: rows, next } = paging.page(rows.collect(), |row| row.artifact.clone());

        let kinds: BTreeSet<_> = pinned.iter().map(|(_, kind)| *kind).collect();
        let columns = compared.iter().map(Compared::column).collect();
        Self { columns, rows, next, total: pinned.len(), kinds: kinds.into_iter().cloned().collect() }
    }
}
