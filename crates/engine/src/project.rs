//! A project as one actor may see it. Every operation on a project starts here, and this holds the one read check.

use pinion_model::{
    Error, Name, Result,
    access::{Right, Rights, Scope},
    environment::EnvironmentSummary,
    version::Push,
    words::list,
};

use crate::{
    Actor, Engine,
    db::{Connection, Rows, Transaction, sql},
};

/// The read check, as an SQL condition on a row of `versions` or of `pushes`.
/// It needs the two parameters that [`ProjectView::readable`] binds.
#[rustfmt::skip]
macro_rules! is_readable {
    (version $row:literal) => { is_readable!($row, "") };
    // The same content may also have been pushed elsewhere, with commits that are not this reader's to see.
    (push $row:literal) => { is_readable!($row, concat!(" AND pin.push_number = ", $row, ".number")) };
    ($row:literal, $of_this_push:expr) => {
        concat!(
            " ($2 IS NULL OR EXISTS (SELECT 1 FROM jsonb_each($2) AS reach WHERE ",
            is_readable!(@in "pin_history", "0", $row, $of_this_push), " OR ",
            is_readable!(@in "pins", "1", $row, $of_this_push), " OR ", is_readable!(@in "awaited_pins", "2", $row, $of_this_push), ")) "
        )
    };
    (@in $table:literal, $environment:literal, $row:literal, $of_this_push:expr) => {
        concat!(
            "EXISTS (SELECT 1 FROM ", $table, " AS pin WHERE pin.project = $1 AND pin.environment = reach.value ->> ",
            $environment, " AND pin.artifact = ", $row, ".artifact AND pin.digest = ", $row, ".digest", $of_this_push, ")"
        )
    };
}

/// The columns of a [`Push`], from the table `$push`.
#[rustfmt::skip]
macro_rules! push_columns {
    ($push:literal) => {
        concat!(
            " ", $push, ".digest, ", $push, ".label, ", $push, ".dependencies, ", $push, ".version_number, ",
            $push, ".number, ", $push, ".step, ", $push, ".pushed_at, ", $push, ".creator, ",
            $push, ".changed_in, ", $push, ".subject "
        )
    };
}

from_columns!(Push {
    digest,
    label,
    dependencies: json,
    version_number,
    push_number,
    step,
    pushed_at,
    creator,
    commit,
    subject
});
from_columns!(EnvironmentSummary { name, id, revision, state, settings: json });

pub(crate) struct ProjectView {
    pub engine: Engine,
    pub name: Name,
    pub rights: Rights,
    /// All of them, oldest first, whether or not the actor may see them.
    pub environments: Vec<EnvironmentSummary>,
}

pub(crate) fn no_project(name: &str) -> Error {
    Error::not_found(format!("There is no project {name}.")).remedy("See `pinion project list`.")
}

/// Comes before any look-up, so that a stranger cannot learn which projects exist.
pub(crate) fn require_member(actor: &Actor, project: &Name) -> Result<()> {
    if actor.rights.allow_within(Right::Read, project) {
        return Ok(());
    }
    actor.rights.require(Right::Read, &Scope::project(project), &format!("read project {project}"))
}

impl Engine {
    pub(crate) async fn read(&self, actor: &Actor, project: &Name) -> Result<(Transaction, ProjectView)> {
        let mut db = self.0.database.snapshot().await?;
        let project = ProjectView::load(self, &mut db, actor, project).await?;
        Ok((db, project))
    }
}

impl ProjectView {
    pub async fn load(engine: &Engine, db: &mut Connection, actor: &Actor, name: &Name) -> Result<Self> {
        require_member(actor, name)?;
        let environments: Vec<_> = sql("SELECT e.name, e.id, e.revision, r.state, r.settings FROM environments AS e
             CROSS JOIN revisions AS r
             WHERE e.project = $1 AND r.project = $1 AND r.environment = e.name AND r.revision = e.revision
             ORDER BY e.first_event")
        .bind(name)
        .all(db)
        .await?;
        // Every project has `_default`.
        if environments.is_empty() {
            return Err(no_project(name));
        }
        Ok(Self { engine: engine.clone(), name: name.clone(), rights: actor.rights.clone(), environments })
    }

    /// For what the server works out for itself, and shows to nobody.
    pub fn unrestricted(&self) -> Self {
        let (engine, name, environments) = (self.engine.clone(), self.name.clone(), self.environments.clone());
        Self { engine, name, environments, rights: Actor::automation().rights }
    }

    pub fn allows(&self, right: Right, environment: &Name) -> bool {
        self.rights.allow(right, &Scope::environment(&self.name, environment))
    }

    pub fn find(&self, name: &str) -> Option<&EnvironmentSummary> {
        self.environments.iter().find(|it| &*it.name == name)
    }

    /// The environment, if the actor has `right` on it. `doing` completes "You may not … ENVIRONMENT".
    pub fn environment(&self, name: &Name, right: Right, doing: &str) -> Result<&EnvironmentSummary> {
        self.rights.require(right, &Scope::environment(&self.name, name), &format!("{doing} {name}"))?;
        self.find(name).ok_or_else(|| {
            let remedy = match self.visible().find(|it| it.name.eq_ignore_ascii_case(name)) {
                Some(other) => format!("Did you mean {}?", other.name),
                None => format!(
                    "It has {}. An admin can add one with `pinion env create {name}`.",
                    list(self.visible().map(|it| &it.name))
                ),
            };
            Error::not_found(format!("Project {} has no environment {name}.", self.name)).remedy(remedy)
        })
    }

    /// The environments whose history the actor may read.
    pub fn readable_names(&self) -> Rows {
        Rows::keys(self.environments.iter().map(|it| &it.name).filter(|name| self.allows(Right::Read, name)))
    }

    /// Each environment that the actor may read; if they manage it, its upstream; and then itself again, for what awaits it.
    fn reach(&self) -> impl Iterator<Item = (&Name, Option<&Name>, Option<&Name>)> {
        let readable = self.environments.iter().filter(|it| self.allows(Right::Read, &it.name));
        readable.map(|it| match self.allows(Right::Release, &it.name) {
            true => (&it.name, it.settings.upstream.as_ref(), Some(&it.name)),
            false => (&it.name, None, None),
        })
    }

    /// Whether the actor may see what an environment pins now.
    pub fn sees_pins_of(&self, name: &Name) -> bool {
        self.allows(Right::Read, name) || self.reach().any(|(_, upstream, _)| upstream == Some(name))
    }

    pub fn visible(&self) -> impl Iterator<Item = &EnvironmentSummary> {
        self.environments.iter().filter(|it| self.sees_pins_of(&it.name))
    }

    /// The environment, if the actor may see what it pins now.
    pub fn source(&self, name: &Name) -> Result<&EnvironmentSummary> {
        self.find(name)
            .filter(|_| self.sees_pins_of(name))
            .map_or_else(|| self.environment(name, Right::Read, "read"), Ok)
    }

    /// The environments on which the actor has `right`, unless they have it on the whole project.
    pub fn confined_to(&self, right: Right) -> Option<Rows> {
        (!self.rights.allow(right, &Scope::project(&self.name)))
            .then(|| Rows::keys(self.rights.environments_with(right, &self.name)))
    }

    /// Starts a statement that uses `is_readable!`: `$1` is the project and `$2` the actor's reach in it.
    pub fn readable(&self, text: &'static str) -> crate::db::Query {
        let reads_all = self.rights.allow(Right::Read, &Scope::project(&self.name));
        sql(text).bind(&self.name).bind((!reads_all).then(|| Rows::of(self.reach())))
    }
}
