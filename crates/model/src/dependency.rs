//! What one artifact needs of another, and where a set of pins falls short.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Name,
    constraint::{Constraint, Grammar},
    environment::Pins,
    label::Label,
    version::Push,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Written")]
pub struct Dependency {
    pub name: Name,
    /// Absent when any version will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constraint: Option<Constraint>,
    /// Fetched from elsewhere by the artifact's own tool: shown, never enforced.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
    /// That of the constraint; `pessimistic` unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grammar: Option<Grammar>,
    /// The name under which the artifact uses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// Where the artifact's own tool looks for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// It is external, its tool wants a copy of it inside the artifact, and there is none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not_built_in: bool,
}

/// A constraint can be read only once its grammar is known.
#[derive(Deserialize)]
struct Written {
    name: Name,
    constraint: Option<String>,
    #[serde(default)]
    external: bool,
    grammar: Option<Grammar>,
    alias: Option<String>,
    source: Option<String>,
    #[serde(default)]
    not_built_in: bool,
}

impl TryFrom<Written> for Dependency {
    type Error = crate::Error;

    fn try_from(
        Written { name, constraint, external, grammar, alias, source, not_built_in }: Written,
    ) -> crate::Result<Self> {
        Ok(Self {
            external,
            alias,
            source,
            not_built_in,
            ..Self::new(name, &constraint.unwrap_or_default(), grammar.unwrap_or_default())?
        })
    }
}

impl Dependency {
    pub fn new(name: Name, constraint: &str, grammar: Grammar) -> crate::Result<Self> {
        let constraint = Constraint::optional(constraint, grammar)?;
        let grammar = Some(grammar).filter(|it| *it != Grammar::default() && constraint.is_some());
        Ok(Self { name, constraint, external: false, grammar, alias: None, source: None, not_built_in: false })
    }

    /// With its alias and, if it is external, where it comes from.
    pub fn in_full(&self) -> String {
        let alias = self.alias.as_ref().map(|alias| format!(" as {alias}")).unwrap_or_default();
        let source = self.source.as_ref().map(|source| format!(", from {source}")).unwrap_or_default();
        let lack = if self.not_built_in { ", not built in" } else { "" };
        if self.external { format!("{self}{alias} (external{source}{lack})") } else { format!("{self}{alias}") }
    }

    pub fn is_met_by(&self, push: &Push) -> bool {
        self.constraint
            .as_ref()
            .is_none_or(|constraint| push.label.as_ref().is_some_and(|label| constraint.allows(label)))
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.constraint.iter().try_for_each(|constraint| write!(f, " {constraint}"))
    }
}

/// A dependency that an environment does not meet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Violation {
    pub artifact: Name,
    pub needs: Dependency,
    /// Whether the needed artifact is pinned at all.
    pub pinned: bool,
    /// The label that it is pinned at.
    pub found: Option<Label>,
}

impl Violation {
    /// The end of the sentence "web needs tls ~> 2.0, …".
    pub fn shortfall(&self) -> String {
        match (&self.found, self.pinned) {
            (Some(label), _) => format!("which is at {label}"),
            (None, true) => "which has no label".into(),
            (None, false) => "which is not pinned".into(),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} needs {}, {}", self.artifact, self.needs, self.shortfall())
    }
}

/// Every unmet dependency among `pins`, in the order of the artifacts that have them.
pub fn violations(pins: &Pins) -> Vec<Violation> {
    pins.iter().flat_map(|(artifact, pin)| violations_of(artifact, &pin.push, pins)).collect()
}

/// What one version lacks among `pins`.
pub fn violations_of(artifact: &Name, push: &Push, pins: &Pins) -> impl Iterator<Item = Violation> {
    push.enforced().filter_map(|needs| {
        let found = pins.get(&needs.name).map(|pin| &pin.push);
        (!found.is_some_and(|push| needs.is_met_by(push))).then(|| Violation {
            artifact: artifact.clone(),
            needs: needs.clone(),
            pinned: found.is_some(),
            found: found.and_then(|push| push.label.clone()),
        })
    })
}
