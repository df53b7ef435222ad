//! Forms that change projects and environments.

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    environment::{NewEnvironment, SettingsEdit},
    json,
    plan::{Change, Request, Submission},
};
use serde::{Deserialize, Serialize};

use super::{Acted, Done, Retry, act, optional};
use crate::{
    pages::review::ticked_part,
    paths::{self, ProjectPaths},
};

/// Shows the revision that a change made in the first of its environments.
fn show(change: Change) -> Done {
    match change.revisions.first() {
        Some(it) => Done::go(ProjectPaths(change.plan.project).revision(&it.environment, it.revision))
            .saying(format!("{}.", it.summary)),
        None => Done::stay("There was nothing to change.".into()),
    }
}

/// Applies the ticked lines of the plan that a review showed. `review` is that page, to return to if it is refused.
#[server(prefix = "/actions", endpoint = "apply-plan")]
pub async fn apply_plan(
    plan: String,
    #[server(default)] ticked: Vec<Name>,
    reason: String,
    review: String,
) -> Result<(), ServerFnError> {
    let reviewed = ticked_part(&plan, &ticked, &reason);
    let except = reviewed.iter().flat_map(|it| &it.except).map(|artifact| ("except", artifact));
    let retry = Retry {
        at: Some(paths::with_query(&paths::with_parameter(&review, "except", None), except)),
        typed: Some(reason),
    };
    act(retry, |engine, actor| async move {
        let reviewed = reviewed?;
        engine.change(&actor, &reviewed.project.clone(), &Submission::Reviewed(reviewed)).await.map(show)
    })
    .await
}

#[server(prefix = "/actions", endpoint = "create-project")]
pub async fn create_project(name: String) -> Result<(), ServerFnError> {
    act(Retry::keeping(&name), |engine, actor| async move {
        Ok(Done::go(ProjectPaths(engine.create_project(&actor, &name.trim().parse()?).await?.name).overview()))
    })
    .await
}

/// A box that is not ticked is not sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingsFields {
    upstream: String,
    overlay: bool,
    open: bool,
    dependencies: String,
}

impl SettingsFields {
    fn edit(&self) -> Result<SettingsEdit> {
        let (upstream, dependencies) = (Some(optional(&self.upstream)?), optional(&self.dependencies)?);
        Ok(SettingsEdit { upstream, overlay: Some(self.overlay), open: Some(self.open), dependencies, archived: None })
    }
}

#[server(prefix = "/actions", endpoint = "create-environment")]
pub async fn create_environment(project: Name, name: String, settings: SettingsFields) -> Result<(), ServerFnError> {
    act(Retry::keeping(&name), |engine, actor| async move {
        let new = NewEnvironment { name: name.trim().parse()?, settings: settings.edit()? };
        Ok(Done::stay(format!("Created {}.", engine.create_environment(&actor, &project, &new).await?.summary.name)))
    })
    .await
}

async fn request(project: Name, retry: Retry, request: Result<Request>) -> Acted {
    act(retry, |engine, actor| async move { engine.change(&actor, &project, &request?.into()).await.map(show) }).await
}

#[server(prefix = "/actions", endpoint = "edit-settings")]
pub async fn edit_settings(
    project: Name,
    environment: Name,
    since: i64,
    settings: SettingsFields,
) -> Result<(), ServerFnError> {
    let edit =
        settings.edit().map(|settings| Request::Settings { environment, settings, since: Some(since), reason: None });
    request(project, Retry::default(), edit).await
}

#[server(prefix = "/actions", endpoint = "archive")]
pub async fn archive(project: Name, environment: Name, archived: bool) -> Result<(), ServerFnError> {
    let settings = SettingsEdit { archived: Some(archived), ..SettingsEdit::default() };
    request(project, Retry::default(), Ok(Request::Settings { environment, settings, since: None, reason: None })).await
}

#[server(prefix = "/actions", endpoint = "edit-attributes")]
pub async fn edit_attributes(
    project: Name,
    environment: Name,
    since: i64,
    attributes: String,
    reason: String,
) -> Result<(), ServerFnError> {
    let edit = |attributes| Request::Attributes { environment, attributes, since: Some(since), reason: Some(reason) };
    request(project, Retry::keeping(&attributes), json::parse(attributes.as_bytes()).map(edit)).await
}
