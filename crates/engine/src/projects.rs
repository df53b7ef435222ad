//! Listing and creating projects.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    environment::Settings,
    version::Project,
};

use crate::{Actor, Engine, audit, db::sql, environments, project::ProjectView, write::Write};

from_columns!(Project { name, created_at });

pub(crate) fn name_taken(what: &str, existing: &Name) -> Error {
    Error::new(Code::Exists, format!("There is already {what} named {existing}."))
        .remedy("Choose another name. Letter case does not tell names apart.")
}

impl Engine {
    /// Those in which the actor has any role, oldest first.
    pub async fn projects(&self, actor: &Actor) -> Result<Vec<Project>> {
        let mut db = self.0.database.connection().await?;
        let mut projects: Vec<Project> =
            sql("SELECT name, created_at FROM projects ORDER BY created_at, name").all(&mut db).await?;
        projects.retain(|project| actor.rights.allow_within(Right::Read, &project.name));
        Ok(projects)
    }

    pub async fn create_project(&self, actor: &Actor, name: &Name) -> Result<Project> {
        self.write(actor, None, ("create project", name), |mut write| async move {
            write.actor.rights.require(Right::Administer, &Scope::SERVER, "create projects")?;
            let project = create(&mut write, name.clone()).await?;
            write.commit(project).await
        })
        .await
    }
}

/// Starts in the server's chain and ends in the project's own.
pub(crate) async fn create(write: &mut Write, name: Name) -> Result<Project> {
    let same_name = sql("SELECT name FROM projects WHERE lower(name) = lower($1)").bind(&name);
    if let Some(existing) = same_name.optional(&mut write.db).await? {
        return Err(name_taken("a project", &existing));
    }
    audit::create_chain(&mut write.db, Some(&name), &crate::signing_key::public(&write.chain.key)).await?;
    sql("INSERT INTO projects (name, created_at) VALUES ($1, $2)")
        .bind(&name)
        .bind(write.now)
        .execute(&mut write.db)
        .await?;
    let project = Project { name: name.clone(), created_at: write.now };
    write.record("project.create", format!("Created project {name}"), &project);

    write.continue_in(&name).await?;
    let view = ProjectView {
        engine: write.engine.clone(),
        name,
        rights: write.actor.rights.clone(),
        environments: Vec::new(),
    };
    environments::create(write, &view, Name::default_environment(), Settings::of_default_environment()).await?;
    Ok(project)
}

pub(crate) async fn all_names(db: &mut crate::db::Connection) -> Result<Vec<Name>> {
    sql("SELECT name FROM projects ORDER BY name").all(db).await
}
