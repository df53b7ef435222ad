//! What one artifact needs of another, and where a set of pins falls short.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Name,
    environment::Pins,
    label::{Constraint, Label},
    version::Push,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Dependency {
    pub name: Name,
    /// Absent when any version will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constraint: Option<Constraint>,
    /// Fetched from elsewhere by the artifact's own tool: shown, never enforced.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
}

impl Dependency {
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
    let needs = pins.iter().flat_map(|(artifact, pin)| pin.push.enforced().map(move |needs| (artifact, needs)));
    needs
        .filter_map(|(artifact, needs)| {
            let found = pins.get(&needs.name).map(|pin| &pin.push);
            (!found.is_some_and(|push| needs.is_met_by(push))).then(|| Violation {
                artifact: artifact.clone(),
                needs: needs.clone(),
                pinned: found.is_some(),
                found: found.and_then(|push| push.label.clone()),
            })
        })
        .collect()
}
