//! Whose approval counts. It is worked out from the rights of the moment, so one that is revoked stops counting.

use std::collections::BTreeMap;

use pinion_model::{
    Name, Result,
    access::{Right, Rights, Scope},
    gate::Approval,
    people::User,
    request::{Involved, Request},
    words::list,
};

use crate::{Actor, db::Connection, people::managers};

/// The people who manage the project or any environment of it.
pub(super) struct Managers {
    project: Name,
    people: Vec<User>,
}

impl Managers {
    pub async fn load(db: &mut Connection, project: &Name) -> Result<Self> {
        Ok(Self { project: project.clone(), people: managers(db, project).await? })
    }

    fn manages(&self, person: &User, environment: &Name) -> bool {
        Rights { grants: person.grants.clone(), limit: None }
            .allow(Right::Release, &Scope::environment(&self.project, environment))
    }

    fn part_of(person: &User, request: &Request, involved: &Involved) -> Option<&'static str> {
        (person.name == request.requester)
            .then_some("made it")
            .or_else(|| involved.part_of(&person.name, &person.emails))
    }

    fn uninvolved(&self, request: &Request, involved: &Involved) -> impl Iterator<Item = &User> {
        self.people.iter().filter(move |it| Self::part_of(it, request, involved).is_none())
    }

    pub fn approvals_that_count(&self, request: &Request, involved: &Involved) -> BTreeMap<Name, Vec<Approval>> {
        let counts = |it: &Approval, environment| {
            let person = self.people.iter().find(|person| person.name == it.approver);
            person.is_some_and(|person| {
                self.manages(person, environment) && Self::part_of(person, request, involved).is_none()
            })
        };
        let of = |environment| request.approvals.iter().filter(|it| counts(it, environment)).cloned().collect();
        request.environments.iter().map(|environment| (environment.clone(), of(environment))).collect()
    }

    pub fn who_could_approve(&self, request: &Request, involved: &Involved, lacking: &[&Name]) -> Vec<Name> {
        let could = |it: &&User| !request.is_approved_by(&it.name) && lacking.iter().any(|name| self.manages(it, name));
        self.uninvolved(request, involved).filter(could).map(|it| it.name.clone()).collect()
    }

    /// Why the actor cannot give an approval that the request lacks in these environments.
    pub fn bar(&self, actor: &Actor, request: &Request, involved: &Involved, lacking: &[&Name]) -> Option<String> {
        if actor.service {
            return Some("A service account never approves.".into());
        }
        let person =
            self.people.iter().find(|it| it.name == actor.name && lacking.iter().any(|name| self.manages(it, name)));
        let Some(person) = person else { return Some(format!("You are not a manager of {}.", list(lacking))) };
        // An approval counts wherever its giver is a manager, so a token must reach as far.
        let is_beyond_token = |name| {
            self.manages(person, name) && !actor.rights.allow(Right::Release, &Scope::environment(&self.project, name))
        };
        match Self::part_of(person, request, involved) {
            Some(part) => Some(format!("You cannot approve this request, because you {part}.")),
            None if request.environments.iter().any(is_beyond_token) => {
                Some("This token is too limited to approve it.".into())
            }
            None => request.is_approved_by(&actor.name).then(|| "You have approved it already.".into()),
        }
    }
}
