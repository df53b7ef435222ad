//! Who may do what.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Code, Error, Name, Result};

word_enum! {
    Role, "a role" {
        Viewer = "viewer",
        Auditor = "auditor",
        Developer = "developer",
        Manager = "manager",
        Admin = "admin",
        Override = "override",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    Read,
    Audit,
    /// Push to `_default` and to open environments, and report checks.
    PushOpen,
    /// Push anywhere, promote, pin, unpin, edit attributes, approve, block and freeze.
    Release,
    Administer,
    /// Skip gates in an emergency.
    Override,
}

impl Right {
    /// The least role that has this right.
    fn role(self) -> Role {
        match self {
            Self::Read => Role::Viewer,
            Self::Audit => Role::Auditor,
            Self::PushOpen => Role::Developer,
            Self::Release => Role::Manager,
            Self::Administer => Role::Admin,
            Self::Override => Role::Override,
        }
    }
}

impl Role {
    fn has(self, right: Right) -> bool {
        (self == Role::Admin && right != Right::Override)
            || right == Right::Read
            || self == right.role()
            || (self, right) == (Role::Manager, Right::PushOpen)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Viewer => "reads",
            Self::Auditor => "reads, and reads the audit log",
            Self::Developer => "pushes to _default and open environments",
            Self::Manager => "pushes anywhere, promotes, approves and freezes",
            Self::Admin => "does all that, and manages people and settings",
            Self::Override => "lets a manager skip gates in an emergency",
        }
    }
}

/// The server, one project, or one environment of a project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Scope {
    /// Absent for the whole server.
    pub project: Option<Name>,
    /// Absent for the whole project.
    pub environment: Option<Name>,
}

impl Scope {
    pub const SERVER: Scope = Scope { project: None, environment: None };

    pub fn project(project: &Name) -> Self {
        Self { project: Some(project.clone()), environment: None }
    }

    pub fn environment(project: &Name, environment: &Name) -> Self {
        Self { project: Some(project.clone()), environment: Some(environment.clone()) }
    }

    pub fn covers(&self, other: &Scope) -> bool {
        (self.project.is_none() || self.project == other.project)
            && (self.environment.is_none() || self.environment == other.environment)
    }
}

/// Nothing for the server, else `PROJECT` or `PROJECT/ENVIRONMENT`.
impl std::str::FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut names = text.splitn(2, '/').map(str::trim).filter(|_| !text.trim().is_empty()).map(str::parse);
        Ok(Self { project: names.next().transpose()?, environment: names.next().transpose()? })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.project, &self.environment) {
            (Some(project), Some(environment)) => write!(f, "environment {environment} of {project}"),
            (Some(project), None) => write!(f, "project {project}"),
            (None, _) => f.write_str("the server"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub role: Role,
    /// Absent for the whole server.
    pub project: Option<Name>,
    /// Absent for the whole project.
    pub environment: Option<Name>,
}

impl Grant {
    pub fn new(role: Role, scope: Scope) -> Self {
        Self { role, project: scope.project, environment: scope.environment }
    }

    pub fn scope(&self) -> Scope {
        Scope { project: self.project.clone(), environment: self.environment.clone() }
    }

    fn allows(&self, right: Right, scope: &Scope) -> bool {
        self.role.has(right) && self.scope().covers(scope)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on {}", self.role, self.scope())
    }
}

/// What someone may do: what any of their grants allows, within the limit of the token that they came with.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Rights {
    pub grants: Vec<Grant>,
    pub limit: Option<Grant>,
}

impl Rights {
    pub fn allow(&self, right: Right, scope: &Scope) -> bool {
        self.grants.iter().any(|grant| grant.allows(right, scope))
            && self.limit.as_ref().is_none_or(|limit| limit.allows(right, scope))
    }

    /// Whether the right holds on `project` or on any one of its environments.
    pub fn allow_within(&self, right: Right, project: &Name) -> bool {
        self.allow(right, &Scope::project(project)) || !self.environments_with(right, project).is_empty()
    }

    pub fn allow_any(&self, rights: &[Right], scope: &Scope) -> bool {
        rights.iter().any(|right| self.allow(*right, scope))
    }

    pub fn allow_anywhere(&self, right: Right) -> bool {
        self.grants.iter().chain(&self.limit).any(|grant| self.allow(right, &grant.scope()))
    }

    /// The environments that a grant or the limit names one by one, and on which the right holds.
    pub fn environments_with(&self, right: Right, project: &Name) -> Vec<Name> {
        let named = self.grants.iter().chain(&self.limit).filter_map(|grant| grant.environment.clone());
        named.filter(|environment| self.allow(right, &Scope::environment(project, environment))).collect()
    }

    /// `doing` completes "You may not …".
    pub fn require(&self, right: Right, scope: &Scope, doing: &str) -> Result<()> {
        if self.allow(right, scope) {
            return Ok(());
        }
        let remedy = match &self.limit {
            Some(limit) if !limit.allows(right, scope) => format!("This token is limited to {limit}. Use another."),
            _ => format!("Ask an admin for the role {} on {scope}.", right.role()),
        };
        let refusal = Error::new(Code::Forbidden, format!("You may not {doing}.")).remedy(remedy);
        Err(Error { environment: scope.environment.clone(), ..refusal })
    }
}

#[cfg(test)]
mod tests {
    use super::{Right::*, *};

    #[test]
    fn each_role_has_its_rights_and_no_others() {
        let rights =
            |role: Role| [Read, Audit, PushOpen, Release, Administer, Override].map(|right| role.has(right) as u8);
        assert_eq!(rights(Role::Viewer), [1, 0, 0, 0, 0, 0]);
        assert_eq!(rights(Role::Auditor), [1, 1, 0, 0, 0, 0]);
        assert_eq!(rights(Role::Developer), [1, 0, 1, 0, 0, 0]);
        assert_eq!(rights(Role::Manager), [1, 0, 1, 1, 0, 0]);
        assert_eq!(rights(Role::Admin), [1, 1, 1, 1, 1, 0]);
        assert_eq!(rights(Role::Override), [1, 0, 0, 0, 0, 1]);
    }

    #[test]
    fn a_limit_narrows_and_never_widens() {
        let [shop, other, staging] = ["shop", "other", "staging"].map(|name| name.parse::<Name>().unwrap());
        let rights = Rights {
            grants: vec![Grant::new(Role::Manager, Scope::project(&shop))],
            limit: Some(Grant::new(Role::Admin, Scope::environment(&shop, &staging))),
        };
        assert!(rights.allow(Release, &Scope::environment(&shop, &staging)));
        assert!(!rights.allow(Administer, &Scope::environment(&shop, &staging)));
        assert!(!rights.allow(Read, &Scope::project(&shop)));
        assert!(rights.allow_within(Read, &shop) && !rights.allow_within(Read, &other));
    }
}
