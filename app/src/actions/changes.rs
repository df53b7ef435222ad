//! Forms that change projects and environments.

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    environment::{NewEnvironment, SettingsEdit},
    json,
    plan::{Change, Intent, Submission},
};
use serde::{Deserialize, Serialize};

use super::{Acted, Done, Retry, act, optional};
use crate::{
    pages::review::{TermsFields, ticked_part},
    paths::{self, ProjectPaths},
};

/// Shows the request that a change waits as, or the revision that it made in the first of its environments.
fn show(change: Change) -> Done {
    if let Some(id) = change.id {
        return Done::go(ProjectPaths(change.plan.project).request(id))
            .saying(format!("Nothing has changed yet. It waits as request {id}."));
    }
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
    #[server(default)] terms: TermsFields,
    review: String,
) -> Result<(), ServerFnError> {
    let reviewed = ticked_part(&plan, &ticked, &reason);
    let except = reviewed.iter().flat_map(|it| &it.except).map(|artifact| ("except", artifact));
    let retry = Retry {
        at: Some(terms.kept_in(&paths::with_query(&paths::with_parameter(&review, "except", None), except))),
        typed: Some(reason),
    };
    act(retry, |engine, actor| async move {
        let reviewed = reviewed?;
        engine.change(&actor, &reviewed.project.clone(), &Submission::from(reviewed).on(terms.terms()?)).await.map(show)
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
    follow: bool,
    dependencies: String,
}

impl SettingsFields {
    fn edit(&self) -> Result<SettingsEdit> {
        let (upstream, dependencies) = (Some(optional(&self.upstream)?), optional(&self.dependencies)?);
        Ok(SettingsEdit {
            upstream,
            overlay: Some(self.overlay),
            open: Some(self.open),
            follow: Some(self.follow),
            dependencies,
            ..SettingsEdit::default()
        })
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

pub(super) async fn submit(project: Name, retry: Retry, intent: Result<Intent>) -> Acted {
    act(retry, |engine, actor| async move { engine.change(&actor, &project, &intent?.into()).await.map(show) }).await
}

#[server(prefix = "/actions", endpoint = "edit-settings")]
pub async fn edit_settings(
    project: Name,
    environment: Name,
    since: i64,
    settings: SettingsFields,
    reason: Option<String>,
) -> Result<(), ServerFnError> {
    let edit = settings.edit().map(|settings| Intent::Settings { environment, settings, since: Some(since), reason });
    submit(project, Retry::default(), edit).await
}

#[server(prefix = "/actions", endpoint = "archive")]
pub async fn archive(
    project: Name,
    environment: Name,
    archived: bool,
    reason: Option<String>,
) -> Result<(), ServerFnError> {
    let settings = SettingsEdit { archived: Some(archived), ..SettingsEdit::default() };
    submit(project, Retry::default(), Ok(Intent::Settings { environment, settings, since: None, reason })).await
}

#[server(prefix = "/actions", endpoint = "edit-attributes")]
pub async fn edit_attributes(
    project: Name,
    environment: Name,
    since: i64,
    attributes: String,
    reason: String,
) -> Result<(), ServerFnError> {
    let edit = |attributes| Intent::Attributes { environment, attributes, since: Some(since), reason: Some(reason) };
    submit(project, Retry::keeping(&attributes), json::parse(attributes.as_bytes()).map(edit)).await
}
