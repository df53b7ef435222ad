//! Environments: their settings, pins and history.

use std::{collections::BTreeMap, fmt::Write};

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{
    Digest, Error, Name, Time,
    dependency::{Violation, violations},
    gate::{Evidence, Exception, ExceptionReview, Gates, GatesEdit},
    plan::{Action, Edit, Source},
    version::Push,
    words::yes_no,
};

const ID_DIGITS: usize = 48;

pub type Pins = BTreeMap<Name, Pin>;
pub type Attributes = serde_json::Map<String, serde_json::Value>;

word_enum! {
    /// What an environment does about a plan that would leave a dependency unmet.
    #[derive(Default)]
    DependencyPolicy, "a dependency policy" {
        #[default]
        Enforce = "enforce",
        Warn = "warn",
        Ignore = "ignore",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Settings {
    /// Where promotions usually come from.
    pub upstream: Option<Name>,
    /// Falls back to `_default` for artifacts that it does not pin itself.
    pub overlay: bool,
    /// Developers may push here.
    pub open: bool,
    pub dependencies: DependencyPolicy,
    /// Takes no more changes and leaves the matrix. Its history stays.
    pub archived: bool,
    /// Promotes whatever its upstream pins, by itself and through its gates.
    pub follow: bool,
    pub gates: Gates,
}

impl Settings {
    /// `_default` always has these.
    pub fn of_default_environment() -> Self {
        Self { open: true, dependencies: DependencyPolicy::Warn, ..Self::default() }
    }

    /// What can be told wrong without knowing the project.
    pub fn validate(&self, name: &Name) -> crate::Result<()> {
        self.gates.validate()?;
        if self.overlay && !self.gates.is_empty() {
            return Err(Error::invalid(format!(
                "{name} would be an overlay with gates, and _default would reach it past them."
            ))
            .remedy("Make it explicit, or give it no gates."));
        }
        if self.upstream.is_none() && (self.follow || self.gates.needs_upstream()) {
            return Err(Error::invalid(format!(
                "Order, soak and following need an upstream, and {name} would have none."
            ))
            .remedy("Give it one: with --after, or as `upstream` in a file."));
        }
        Ok(())
    }

    /// Each setting that differs in `after`, such as "open: no → yes".
    pub fn differences(&self, after: &Settings) -> Vec<String> {
        let words = |it: &Settings| it.in_words().into_iter().chain(it.gates.in_words());
        let pairs = words(self).zip(words(after));
        pairs.filter(|(from, to)| from != to).map(|((name, from), (_, to))| format!("{name}: {from} → {to}")).collect()
    }

    /// Whether going to `after` could let through a change that these settings stop, or take the environment out of use.
    pub fn is_loosened_by(&self, after: &Settings, now: Time) -> bool {
        let strictness = |it: &Settings| DependencyPolicy::ALL.iter().rev().position(|each| *each == it.dependencies);
        (&self.upstream, self.overlay, self.archived) != (&after.upstream, after.overlay, after.archived)
            || (after.open && !self.open)
            || (after.follow && !self.follow)
            || strictness(after) < strictness(self)
            || self.gates.is_loosened_by(&after.gates, now)
    }

    /// Freezes are a manager's to set, and the rest an admin's.
    pub fn differs_only_in_freezes(&self, after: &Settings) -> bool {
        *self
            == Settings { gates: Gates { freezes: self.gates.freezes.clone(), ..after.gates.clone() }, ..after.clone() }
    }

    /// What sets it apart from an environment made with no options, such as "after staging" and "overlay".
    pub fn traits(&self) -> Vec<String> {
        let flags = [
            (self.overlay, "overlay"),
            (self.open, "open"),
            (self.follow, "follows"),
            (!self.gates.is_empty(), "gated"),
            (self.archived, "archived"),
        ];
        let flags = flags.into_iter().filter(|(on, _)| *on).map(|(_, word)| word.to_owned());
        let policy =
            (self.dependencies != DependencyPolicy::Enforce).then(|| format!("dependencies: {}", self.dependencies));
        self.upstream.iter().map(|upstream| format!("after {upstream}")).chain(flags).chain(policy).collect()
    }

    fn in_words(&self) -> [(&'static str, String); 6] {
        [
            ("upstream", self.upstream.as_deref().unwrap_or("none")),
            ("overlay", yes_no(self.overlay)),
            ("open", yes_no(self.open)),
            ("dependencies", self.dependencies.as_str()),
            ("follow", yes_no(self.follow)),
            ("archived", yes_no(self.archived)),
        ]
        .map(|(name, value)| (name, value.to_owned()))
    }
}

/// The settings to change. What is left out stays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SettingsEdit {
    /// `null` removes the upstream.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Name>)]
    pub upstream: Option<Option<Name>>,
    pub overlay: Option<bool>,
    pub open: Option<bool>,
    pub dependencies: Option<DependencyPolicy>,
    pub archived: Option<bool>,
    pub follow: Option<bool>,
    pub gates: GatesEdit,
}

/// Tells `null` from a missing field.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl SettingsEdit {
    pub fn applied_to(&self, settings: &Settings) -> Settings {
        Settings {
            upstream: self.upstream.clone().unwrap_or_else(|| settings.upstream.clone()),
            overlay: self.overlay.unwrap_or(settings.overlay),
            open: self.open.unwrap_or(settings.open),
            dependencies: self.dependencies.unwrap_or(settings.dependencies),
            archived: self.archived.unwrap_or(settings.archived),
            follow: self.follow.unwrap_or(settings.follow),
            gates: self.gates.applied_to(&settings.gates),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NewEnvironment {
    pub name: Name,
    #[serde(default)]
    pub settings: SettingsEdit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pin {
    #[serde(flatten)]
    pub push: Push,
    /// Comes from `_default`, and follows it.
    pub inherited: bool,
    /// The revision that last moved this pin.
    pub revision: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EnvironmentSummary {
    pub name: Name,
    /// Marks what the environment owns on a machine or in a cluster.
    pub id: String,
    /// Counts its changes. Revision 0 is its creation.
    pub revision: i64,
    /// One digest over its pins: equal states mean equal content.
    pub state: Digest,
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Environment {
    #[serde(flatten)]
    pub summary: EnvironmentSummary,
    #[schema(value_type = Object)]
    pub attributes: Attributes,
    #[schema(value_type = BTreeMap<String, Pin>)]
    pub pins: Pins,
    #[serde(skip)]
    pub last_moved: LastMoved,
}

/// The revisions that last moved what has no [`Pin`] to say so. They tell whether a plan is stale.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastMoved {
    pub settings: i64,
    pub attributes: i64,
    pub unpinned: BTreeMap<Name, i64>,
}

impl Environment {
    /// An environment before its creation, which is its revision 0.
    pub fn unborn(identity: &str, project: &Name, name: Name) -> Self {
        let (id, pins) = (environment_id(identity, project, &name), Pins::new());
        let summary = EnvironmentSummary { name, id, revision: -1, state: state(&pins), settings: Settings::default() };
        Self { summary, attributes: Attributes::new(), pins, last_moved: LastMoved::default() }
    }

    /// The dependencies that it does not meet, unless it ignores them.
    pub fn violations(&self) -> Vec<Violation> {
        if self.summary.settings.dependencies == DependencyPolicy::Ignore { Vec::new() } else { violations(&self.pins) }
    }

    /// The revision that last pinned or unpinned `artifact`; 0 if none did.
    pub fn pin_last_moved(&self, artifact: &Name) -> i64 {
        let pinned = self.pins.get(artifact).map(|pin| pin.revision);
        pinned.or_else(|| self.last_moved.unpinned.get(artifact).copied()).unwrap_or(0)
    }
}

/// Whether a pin is inherited does not count: the content is the same.
pub fn state(pins: &Pins) -> Digest {
    state_of(pins.iter().map(|(artifact, pin)| (artifact, pin.push.digest)))
}

/// `pins` must be in the order of their names.
pub fn state_of<'a>(pins: impl Iterator<Item = (&'a Name, Digest)>) -> Digest {
    let mut listing = String::from("pinion-state 1\n");
    for (artifact, digest) in pins {
        let _ = writeln!(listing, "{digest} {artifact}");
    }
    Digest::of(&listing)
}

/// No part can hold a line end, so no two triples give one text.
pub fn environment_id(identity: &str, project: &Name, name: &Name) -> String {
    let listing = format!("pinion-environment 1\n{identity}\n{project}\n{name}\n");
    blake3::hash(listing.as_bytes()).to_hex()[..ID_DIGITS].to_owned()
}

/// One change, as one environment saw it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Revision {
    pub environment: Name,
    pub revision: i64,
    pub at: Time,
    pub actor: Name,
    pub action: Action,
    pub summary: String,
    pub source: Option<Source>,
    pub reason: Option<String>,
    /// The state that it left.
    pub state: Digest,
    /// The sequence number of its event in the project's audit log.
    pub event: i64,
    /// The way in which it went past gates, if it did.
    pub exception: Option<Exception>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RevisionDetail {
    #[serde(flatten)]
    pub revision: Revision,
    pub lines: Vec<Edit>,
    pub evidence: Evidence,
    /// Of its exception.
    pub review: Option<ExceptionReview>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_differ_however_the_names_are_split() {
        let id = |server, project: &str, name: &str| {
            environment_id(server, &project.parse().unwrap(), &name.parse().unwrap())
        };
        assert_eq!(id("s", "a", "bc").len(), 48);
        assert_ne!(id("s", "a", "bc"), id("s", "ab", "c"));
        assert_ne!(id("s", "a", "bc"), id("t", "a", "bc"));
    }
}
