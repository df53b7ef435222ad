//! Chef's node records. A node's account has its name.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    delivery::NodeReport,
    event::EventEntry,
};
use serde_json::{Value, json};

use crate::{
    Actor, Engine,
    db::{self, Connection, Json, sql},
    project::ProjectView,
};

type Given = Option<(Name, NodeReport)>;

async fn load(db: &mut Connection, project: &Name, name: &Name) -> Result<Option<(Name, Json<Given>, Json<Value>)>> {
    sql("SELECT environment, given, document FROM chef_nodes WHERE project = $1 AND name = $2")
        .bind(project)
        .bind(name)
        .optional(db)
        .await
}

/// The one environment that an account reads, if it reads no other.
fn home(actor: &Actor, project: &Name) -> Option<Name> {
    let mut readable = actor.rights.environments_with(Right::Read, project);
    readable.sort();
    readable.dedup();
    readable.pop().filter(|_| readable.is_empty() && !actor.rights.allow(Right::Read, &Scope::project(project)))
}

fn no_node(name: &Name) -> Error {
    Error::not_found(format!("There is no node {name}.")).remedy("Its first run of chef-client makes it.")
}

impl Engine {
    /// The named one; else the only one that the actor reads; else that of its present run; else `_default`.
    pub(super) async fn environment_of(&self, actor: &Actor, project: &Name, named: Option<Name>) -> Result<Name> {
        if let Some(name) = named.or_else(|| home(actor, project)) {
            return Ok(name);
        }
        let node = load(&mut *self.0.database.connection().await?, project, &actor.name).await?;
        Ok(node.map_or_else(Name::default_environment, |(saved, Json(given), _)| {
            given.map_or(saved, |(environment, _)| environment)
        }))
    }

    pub(super) async fn note_given(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        given: &NodeReport,
    ) -> Result<()> {
        let mut db = self.0.database.transaction().await?;
        let update = sql("UPDATE chef_nodes SET given = $3 WHERE project = $1 AND name = $2");
        update.bind(project).bind(&actor.name).bind(Json((environment, given))).execute(&mut db).await?;
        db::commit(db).await
    }

    /// Those of the environments that the actor manages, and its own.
    pub async fn chef_nodes(&self, actor: &Actor, project: &Name) -> Result<Vec<Name>> {
        let (mut db, view) = self.read(actor, project).await?;
        let all: Vec<(Name, Name)> = sql("SELECT name, environment FROM chef_nodes WHERE project = $1 ORDER BY name")
            .bind(project)
            .all(&mut db)
            .await?;
        Ok(all
            .into_iter()
            .filter(|(name, environment)| *name == actor.name || view.allows(Right::Release, environment))
            .map(|(name, _)| name)
            .collect())
    }

    /// A record can hold secrets, so only the node and the managers of its environment read it.
    pub async fn chef_node(&self, actor: &Actor, project: &Name, name: &Name) -> Result<Value> {
        let (mut db, view) = self.read(actor, project).await?;
        let (environment, _, Json(document)) = load(&mut db, project, name).await?.ok_or_else(|| no_node(name))?;
        (*name != actor.name)
            .then(|| view.environment(&environment, Right::Release, "read the nodes of"))
            .transpose()?;
        Ok(document)
    }

    /// chef-client saves its record at the end of a run that has worked, so that is when it holds what it was given.
    pub async fn save_chef_node(
        &self,
        actor: &Actor,
        project: &Name,
        name: &Name,
        mut document: Value,
        is_new: bool,
    ) -> Result<Value> {
        if document["name"] != **name {
            return Err(Error::invalid(format!("The record is not named {name}.")));
        }
        let mut environment =
            document["chef_environment"].as_str().map_or(Ok(Name::default_environment()), str::parse)?;
        if let Some(home) = home(actor, project).filter(|_| *name == actor.name && environment.is_default_environment())
        {
            (document["chef_environment"], environment) = (json!(home), home);
        }
        let save = |text| sql(text).bind(project).bind(name).bind(&environment).bind(Json(&document));
        if *name != actor.name {
            let edit = self.write(actor, Some(project), "edit a Chef node", |write| async {
                let mut write = write;
                let (view, before) = (write.project(project).await?, load(&mut write.db, project, name).await?);
                view.environment(&environment, Right::Release, "edit the nodes of")?;
                view.environment(&before.ok_or_else(|| no_node(name))?.0, Right::Release, "edit the nodes of")?;
                save("UPDATE chef_nodes SET environment = $3, document = $4 WHERE project = $1 AND name = $2")
                    .execute(&mut write.db)
                    .await?;
                let entry = EventEntry {
                    environment: Some(environment.clone()),
                    ..write.entry("node.edit", format!("Edited the Chef node {name}"))
                };
                write.record_entry(entry, json!({ "node": name, "run_list": document["run_list"] }));
                write.commit(()).await
            });
            return edit.await.map(|()| document);
        }
        let mut db = self.0.database.transaction().await?;
        ProjectView::load(self, &mut db, actor, project).await?.environment(&environment, Right::Read, "join")?;
        let before = load(&mut db, project, name).await?;
        if is_new && before.is_some() {
            return Err(Error::new(Code::Exists, format!("There is already a node {name}.")));
        }
        save(
            "INSERT INTO chef_nodes (project, name, environment, document) VALUES ($1, $2, $3, $4)
              ON CONFLICT (project, name) DO UPDATE SET environment = $3, document = $4, given = NULL",
        )
        .execute(&mut db)
        .await?;
        db::commit(db).await?;
        if let Some((environment, report)) = before.and_then(|(_, Json(given), _)| given) {
            // A name that another account reports under must not fail the run.
            self.report_node(actor, project, &environment, name, report)
                .await
                .map(drop)
                .or_else(|error| if error.code == Code::Exists { Ok(()) } else { Err(error) })?;
        }
        Ok(document)
    }
}
