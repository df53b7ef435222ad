//! Forms about gates: setting them, freezes, requests, blocks, exceptions and webhooks.

use leptos::prelude::*;
use pinion_model::{
    Error, Name, Result,
    check::NewBlock,
    environment::SettingsEdit,
    gate::{Gates, GatesEdit, Ticket},
    plan::Intent,
    reference::Reference,
    request::{Remark, Response, Status},
    time::Span,
};
use serde::{Deserialize, Serialize};

use super::{Done, Retry, act, changes::submit, optional};
use crate::paths::ProjectPaths;

/// A box that is not ticked is not sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GatesFields {
    pub approvals: String,
    #[serde(default)]
    pub order: bool,
    pub soak: String,
    pub checks: String,
    #[serde(default)]
    pub reason: bool,
    pub ticket: String,
    pub ticket_url: String,
    #[serde(default)]
    pub quick_undo: bool,
}

impl From<&Gates> for GatesFields {
    fn from(it: &Gates) -> Self {
        Self {
            approvals: it.approvals.to_string(),
            order: it.order,
            soak: if it.soak > Span(0) { it.soak.to_string() } else { String::new() },
            checks: it.checks.iter().map(|check| format!("{check}\n")).collect(),
            reason: it.reason,
            ticket: it.ticket.as_ref().map(|it| it.pattern.clone()).unwrap_or_default(),
            ticket_url: it.ticket.as_ref().and_then(|it| it.url.clone()).unwrap_or_default(),
            quick_undo: it.quick_undo,
        }
    }
}

impl GatesFields {
    fn edit(&self) -> Result<GatesEdit> {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let approvals = self
            .approvals
            .trim()
            .parse()
            .map_err(|_| Error::invalid("The approvals are not a small number.").remedy("Give 0 for none."))?;
        let ticket = match (filled(&self.ticket), filled(&self.ticket_url)) {
            (None, Some(_)) => {
                return Err(Error::invalid("A ticket link needs a ticket pattern.").remedy("Give both, or neither."));
            }
            (pattern, url) => pattern.map(|pattern| Ticket { pattern, url }),
        };
        Ok(GatesEdit {
            approvals: Some(approvals),
            order: Some(self.order),
            soak: Some(optional(&self.soak)?.unwrap_or_default()),
            checks: Some(self.checks.lines().filter_map(|line| optional(line).transpose()).collect::<Result<_>>()?),
            freezes: None,
            reason: Some(self.reason),
            ticket: Some(ticket),
            quick_undo: Some(self.quick_undo),
        })
    }
}

#[server(prefix = "/actions", endpoint = "edit-gates")]
pub async fn edit_gates(
    project: Name,
    environment: Name,
    since: i64,
    gates: GatesFields,
    reason: Option<String>,
) -> Result<(), ServerFnError> {
    let settings = gates.edit().map(|gates| SettingsEdit { gates, ..SettingsEdit::default() });
    let intent = settings.map(|settings| Intent::Settings { environment, settings, since: Some(since), reason });
    submit(project, Retry::keeping_all(&gates), intent).await
}

#[server(prefix = "/actions", endpoint = "freeze")]
pub async fn freeze(
    project: Name,
    environment: Name,
    window: String,
    reason: Option<String>,
) -> Result<(), ServerFnError> {
    submit(
        project,
        Retry::keeping(&window),
        window.parse().map(|window| Intent::Freeze { environment, window, reason }),
    )
    .await
}

#[server(prefix = "/actions", endpoint = "unfreeze")]
pub async fn unfreeze(
    project: Name,
    environment: Name,
    window: String,
    reason: Option<String>,
) -> Result<(), ServerFnError> {
    submit(project, Retry::default(), window.parse().map(|window| Intent::Unfreeze { environment, window, reason }))
        .await
}

#[server(prefix = "/actions", endpoint = "respond")]
pub async fn respond(project: Name, id: i64, response: Response, text: String) -> Result<(), ServerFnError> {
    act(Retry::keeping(&text), |engine, actor| async move {
        let request = engine.respond(&actor, &project, id, response, &Remark { text: Some(text) }).await?.request;
        Ok(Done::stay(match (response, request.revisions.first()) {
            (Response::Comment, _) => "Your comment is added.".into(),
            (_, Some(revision)) => format!("Approved. {}.", revision.summary),
            _ if request.status == Status::Waiting => "Approved. It applies when its last gate is met.".into(),
            _ => format!("Request {id} is {}.", request.status),
        }))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "review-exception")]
pub async fn review_exception(project: Name, event: i64, text: String) -> Result<(), ServerFnError> {
    act(Retry::keeping(&text), |engine, actor| async move {
        engine.review_exception(&actor, &project, event, &Remark { text: Some(text) }).await?;
        Ok(Done::stay("Your review is recorded.".into()))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "block")]
pub async fn block_version(project: Name, reference: Reference, reason: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.block(&actor, &project, &NewBlock { reference, reason }).await?;
        Ok(Done::stay("No plan can pin it now. Where it is pinned already, it stays until someone moves it.".into()))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "unblock")]
pub async fn unblock_version(project: Name, reference: Reference, reason: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine
            .unblock(&actor, &project, &reference, Some(&reason))
            .await
            .map(|_| Done::stay("It can be pinned again.".into()))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "remove-webhook")]
pub async fn remove_webhook(project: Name, name: Name) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.remove_webhook(&actor, &project, &name).await?;
        Ok(Done::go(ProjectPaths(project).webhooks()).saying(format!("Removed {name}.")))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "resend")]
pub async fn resend(project: Name, name: Name, event: i64) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine
            .redeliver(&actor, &project, &name, event)
            .await
            .map(|_| Done::stay(format!("Event {event} is on its way.")))
    })
    .await
}
