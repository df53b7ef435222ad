//! Reading and creating environments.

mod cache;
mod history;
mod load;
mod settings;

use std::{collections::BTreeMap, sync::Arc};

use pinion_model::{
    Error, Name, Result,
    access::{Right, Scope},
    comparison::{Comparison, ComparisonRequest},
    environment::{Environment, EnvironmentSummary, NewEnvironment, Settings},
    graph::Graph,
    matrix::{Marks, Matrix, MatrixFilter, in_promotion_order},
    page::Paging,
    plan::{Action, Draft, Proposal, Wish},
    reference::{EnvironmentAt, LATEST},
};

pub use self::cache::Current;
pub(crate) use self::{
    cache::Cache,
    history::{latest_change, load_revision, revision_columns},
    load::{hotfixes, load_at, load_current},
    settings::check_settings,
};
use crate::{Actor, Engine, changes, db::sql, project::ProjectView, projects::name_taken, write::Write};

impl Engine {
    /// Each after its upstream. Archived ones are included.
    pub async fn environments(&self, actor: &Actor, project: &Name) -> Result<Vec<EnvironmentSummary>> {
        let project = ProjectView::load(self, &mut *self.0.database.connection().await?, actor, project).await?;
        Ok(in_promotion_order(project.visible().cloned().collect(), |it| it))
    }

    pub async fn environment(&self, actor: &Actor, project: &Name, which: &EnvironmentAt) -> Result<Arc<Environment>> {
        let (mut db, project) = self.read(actor, project).await?;
        load_at(&mut db, &project, project.environment(&which.name, Right::Read, "read")?, which.at).await
    }

    /// As [`Engine::environment`] is now, ready to send. Every machine asks for this, again and again.
    pub async fn current_environment(&self, actor: &Actor, project: &Name, name: &Name) -> Result<Arc<Current>> {
        let load = async {
            let it = self.environment(actor, project, &EnvironmentAt { name: name.clone(), at: None }).await?;
            Ok(self.0.environments.as_json(&it))
        };
        match actor.rights.allow(Right::Read, &Scope::environment(project, name)) {
            true => self.0.current.get(self, (project.clone(), name.clone()), load).await,
            false => load.await,
        }
    }

    pub async fn compare(&self, actor: &Actor, project: &Name, request: &ComparisonRequest) -> Result<Comparison> {
        let from = self.environment(actor, project, &request.from).await?;
        Ok(Comparison::new(&from, &*self.environment(actor, project, &request.to).await?))
    }

    pub async fn graph(
        &self,
        actor: &Actor,
        project: &Name,
        which: &EnvironmentAt,
        focus: Option<&Name>,
    ) -> Result<Graph> {
        Graph::new(&*self.environment(actor, project, which).await?, focus)
    }

    pub async fn matrix(
        &self,
        actor: &Actor,
        project: &Name,
        filter: &MatrixFilter,
        paging: &Paging,
    ) -> Result<Matrix> {
        let (mut db, project) = self.read(actor, project).await?;
        let live: Vec<_> = project.visible().filter(|it| !it.settings.archived).collect();
        let loaded = load_current(&mut db, &project, live.iter().copied()).await?;
        let mut columns: Vec<&Environment> = live.iter().map(|it| &*loaded[&it.name]).collect();
        let marks = Marks {
            nodes: crate::nodes::counts(&mut db, &project, &loaded).await?,
            hotfixes: hotfixes(&mut db, &project.name, loaded.keys()).await?,
            holds: changes::held(&mut db, &project.name).await?,
            requests: crate::requests::awaited(&mut db, &project).await?,
            blocks: crate::blocks::still_pinned(&mut db, &project.name).await?,
        };
        // Most projects never use `_default`, and an empty column would only take room.
        let is_upstream = |name| live.iter().any(|it| it.settings.upstream.as_ref() == Some(name));
        let default = Name::default_environment();
        if live.len() > 1 && !is_upstream(&default) {
            columns.retain(|it| it.summary.name != default || !it.pins.is_empty());
        }
        let kinds = sql("SELECT name, kind FROM artifacts WHERE project = $1").bind(&project.name).all(&mut db).await?;
        let kinds: BTreeMap<Name, String> = kinds.into_iter().collect();
        Ok(Matrix::new(&in_promotion_order(columns, |it| &it.summary), &marks, &kinds, filter, paging))
    }

    pub async fn create_environment(&self, actor: &Actor, project: &Name, new: &NewEnvironment) -> Result<Environment> {
        self.write(actor, Some(project), ("create environment", new), |mut write| async move {
            write.actor.rights.require(Right::Administer, &Scope::project(project), "create environments")?;
            let project = write.project(project).await?;
            check_name(&project, &new.name)?;
            let settings = new.settings.applied_to(&Settings::default());
            check_settings(&project, &new.name, &Settings::default(), &settings)?;
            let environment = create(&mut write, &project, new.name.clone(), settings).await?;
            write.commit(environment).await
        })
        .await
    }
}

pub(crate) fn check_name(project: &ProjectView, name: &Name) -> Result<()> {
    if name.eq_ignore_ascii_case(LATEST) {
        return Err(Error::invalid("`latest` means an artifact's newest push, so it is no environment's name.")
            .remedy("Choose another name."));
    }
    let existing = project.environments.iter().find(|it| it.name.eq_ignore_ascii_case(name));
    existing.map_or(Ok(()), |it| Err(name_taken("an environment", &it.name)))
}

/// Creation is a plan like any other, so a new overlay gets its pins, and they their history, in the usual way.
pub(crate) async fn create(
    write: &mut Write,
    project: &ProjectView,
    name: Name,
    settings: Settings,
) -> Result<Environment> {
    let mut before = load_current(&mut write.db, project, project.find(&Name::default_environment())).await?;
    before.insert(name.clone(), Environment::unborn(&write.engine.0.identity, &project.name, name.clone()).into());
    let draft = Draft::new(Action::Create, None, vec![Proposal::chosen(&name, Wish::Settings(settings))]);
    let mut evaluation = changes::examined(&mut write.db, project, draft, &before, write.now).await?;
    if !evaluation.plan.allowed {
        return Err(evaluation.plan.into_refusal());
    }
    changes::store(write, project, &evaluation, None).await?;
    evaluation.after.remove(&name).map(Arc::unwrap_or_clone).ok_or_else(|| Error::internal("creation made no revision"))
}
