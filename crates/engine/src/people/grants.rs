//! Granting and revoking roles.

use pinion_model::{
    Error, Name, Result,
    access::{Grant, Right, Role},
    event::EventEntry,
    people::User,
};
use serde_json::json;

use super::users::{load_user, require_an_admin_remains};
use crate::{
    Actor, Engine,
    db::{Connection, Query, sql},
    write::Write,
};

/// The columns of a [`Grant`], from the table `g`.
macro_rules! grant_columns {
    () => {
        " g.role, NULLIF(g.project, ''), NULLIF(g.environment, '') "
    };
}
pub(super) use grant_columns;

from_columns!(Grant { role, project, environment });

fn of_grant(text: &'static str, user: &Name, grant: &Grant) -> Query {
    let [project, environment] = [&grant.project, &grant.environment].map(|name| name.as_deref().unwrap_or_default());
    sql(text).bind(user).bind(grant.role).bind(project).bind(environment)
}

/// A grant for a scope that does not exist would come to life when someone took that name.
pub(super) async fn require_scope_exists(db: &mut Connection, grant: &Grant) -> Result<()> {
    let Some(project) = &grant.project else {
        return match &grant.environment {
            None => Ok(()),
            Some(environment) => {
                Err(Error::invalid(format!("{environment} is named without its project.")).remedy("Name both."))
            }
        };
    };
    let environment = grant.environment.clone().unwrap_or_else(Name::default_environment);
    let found = sql("SELECT name FROM environments WHERE project = $1 AND name = $2").bind(project).bind(environment);
    let found: Option<Name> = found.optional(db).await?;
    found.map(drop).ok_or_else(|| {
        Error::not_found(format!("There is no {}.", grant.scope())).remedy("Check the spelling, or create it first.")
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GrantSource {
    Admin,
    /// A group at the identity provider.
    Group,
}

/// The write must be in the chain of the grant's project, or in the server's if it has none.
pub(crate) async fn add_grant(write: &mut Write, user: &Name, grant: &Grant, source: GrantSource) -> Result<()> {
    require_scope_exists(&mut write.db, grant).await?;
    let insert = "INSERT INTO grants (user_name, role, project, environment, from_group) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (user_name, role, project, environment) DO UPDATE SET from_group = 0 WHERE excluded.from_group < grants.from_group";
    if of_grant(insert, user, grant).bind(source == GrantSource::Group).execute(&mut write.db).await? > 0 {
        record(write, "grant.add", format!("Made {user} {grant}"), user, grant);
    }
    Ok(())
}

/// Answers whether there was such a grant.
pub(super) async fn remove_grant(write: &mut Write, user: &Name, grant: &Grant) -> Result<bool> {
    let delete = "DELETE FROM grants WHERE user_name = $1 AND role = $2 AND project = $3 AND environment = $4";
    let was_there = of_grant(delete, user, grant).execute(&mut write.db).await? > 0;
    if was_there {
        record(write, "grant.remove", format!("{user} is no longer {grant}"), user, grant);
    }
    Ok(was_there)
}

fn record(write: &mut Write, action: &str, summary: String, user: &Name, grant: &Grant) {
    let entry = EventEntry { environment: grant.environment.clone(), ..write.entry(action, summary) };
    write.record_entry(entry, json!({ "user": user, "grant": grant }));
}

fn require_admin_of(actor: &Actor, grant: &Grant) -> Result<()> {
    actor.rights.require(Right::Administer, &grant.scope(), &format!("grant or revoke roles on {}", grant.scope()))
}

impl Engine {
    pub async fn grant(&self, actor: &Actor, user: &Name, grant: &Grant) -> Result<User> {
        self.write(actor, grant.project.as_ref(), ("grant", user, grant), |mut write| async move {
            require_admin_of(&write.actor, grant)?;
            load_user(&mut write.db, &write.actor, user).await?;
            add_grant(&mut write, user, grant, GrantSource::Admin).await?;
            let user = load_user(&mut write.db, &write.actor, user).await?;
            write.commit(user).await
        })
        .await
    }

    pub async fn revoke(&self, actor: &Actor, user: &Name, grant: &Grant) -> Result<User> {
        self.write(actor, grant.project.as_ref(), ("revoke", user, grant), |mut write| async move {
            require_admin_of(&write.actor, grant)?;
            if !remove_grant(&mut write, user, grant).await? {
                return Err(Error::not_found(format!("{user} is not {grant}.")).remedy("See `pinion user list`."));
            }
            if grant.role == Role::Admin && grant.project.is_none() {
                require_an_admin_remains(&mut write.db).await?;
            }

            let user = load_user(&mut write.db, &write.actor, user).await?;
            write.commit(user).await
        })
        .await
    }
}
