//! A project's webhooks, and the deliveries of one.

use axum::extract::{Path, Query};
use axum_extra::extract::Form;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name, Result,
    page::Paging,
    webhook::{Delivery, DeliveryStatus, NewWebhook, Webhook, WebhookFormat},
};
use serde::Deserialize;

use super::{Tab, settings_page, shown_once};
use crate::{
    actions::{RemoveWebhook, Resend, optional},
    pages::Page,
    parts::*,
    paths,
    shell::viewing,
    visitor::{Flash, Visitor},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    url: String,
    format: WebhookFormat,
    environments: String,
    actions: String,
}

impl Fields {
    fn webhook(&self) -> Result<NewWebhook> {
        let names =
            |text: &str| text.split([',', ' ']).filter_map(|it| optional(it).transpose()).collect::<Result<_>>();
        let (environments, actions) = (names(&self.environments)?, names(&self.actions)?);
        Ok(NewWebhook {
            name: self.name.trim().parse()?,
            url: self.url.clone(),
            format: self.format,
            environments,
            actions,
        })
    }
}

pub async fn page(visitor: Visitor, Path(project): Path<Name>) -> Page {
    list(&visitor, &project, Fields::default()).await
}

async fn list(visitor: &Visitor, project: &Name, typed: Fields) -> Page {
    let webhooks = visitor.engine.webhooks(&visitor.actor, project).await?;
    let formats =
        [(WebhookFormat::Standard, "JSON, for a program"), (WebhookFormat::Slack, "A message, for Slack or the like")];
    let body = || {
        view! {
            <div class="split">
                {table(
                    &["Webhook", "Sends", "To", ""],
                    webhooks.iter().map(row),
                    "This project sends no notifications yet.",
                )} <form class="card padded stack" method="post" action=viewing().paths.webhooks()>
                    <h2>{format!("New webhook of {project}")}</h2>
                    {name_field("Name", Some(typed.name))}
                    {text_field("URL", "url", typed.url, "Only its host is shown afterwards")}
                    {select("Format", "format", options(formats, typed.format.as_str()))}
                    {text_field(
                        "Environments",
                        "environments",
                        typed.environments,
                        "With commas between them. Leave it empty for all",
                    )}
                    {text_field(
                        "Actions",
                        "actions",
                        typed.actions,
                        "Such as promote, request, exception. Leave it empty for all",
                    )}
                    <button class="primary">"Add webhook"</button>
                </form>
            </div>
        }
    };
    settings_page(visitor, Tab::Webhooks(project), body).await
}

fn row(it: &Webhook) -> AnyView {
    let fields = vec![hidden("project", &viewing().paths.0), hidden("name", &it.name)];
    view! {
        <tr>
            <th scope="row">
                {link(viewing().paths.webhook(&it.name), &it.name)} " "
                {it.disabled.then(|| badge(Tone::Bad, "disabled"))}
            </th>
            <td class="wide">{it.sends_in_words()}</td>
            <td>{it.host.clone()}{note(it.format)}</td>
            <td class="actions">
                {action_button(RemoveWebhook::url(), fields, "Remove", format!("Remove {}", it.name))}
            </td>
        </tr>
    }
    .into_any()
}

pub async fn add(mut visitor: Visitor, Path(project): Path<Name>, Form(fields): Form<Fields>) -> Page {
    match async { visitor.engine.add_webhook(&visitor.actor, &project, &fields.webhook()?).await }.await {
        Ok(added) => {
            let what =
                format!("The secret that signs what {} sends. A first message is on its way.", added.webhook.name);
            shown_once(&visitor, Tab::Webhooks(&project), what, added.secret.unwrap_or_default()).await
        }
        Err(error) => {
            let status = axum::http::StatusCode::from_u16(error.code.http_status()).unwrap_or_default();
            visitor.flash = Some(Flash::of_error(error, None));
            Ok(axum::response::IntoResponse::into_response((status, list(&visitor, &project, fields).await?)))
        }
    }
}

pub async fn log_page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(paging): Query<Paging>,
) -> Page {
    let deliveries = visitor.engine.deliveries(&visitor.actor, &project, &name, &paging).await?;
    let row = |it: &Delivery| {
        let tone = match it.status {
            DeliveryStatus::Delivered => Tone::Good,
            DeliveryStatus::Pending => Tone::Warn,
            DeliveryStatus::Failed => Tone::Bad,
        };
        let fields = vec![hidden("project", &project), hidden("name", &name), hidden("event", it.event)];
        view! {
            <tr>
                <th scope="row">{it.event}</th>
                <td class="wide">{link(paths::event(Some(&project), it.event), &it.summary)}</td>
                <td>{badge(tone, it.status)}{it.result.as_ref().map(note)}</td>
                <td>{it.attempts}</td>
                <td>
                    {it.last_attempt.map(when)}
                    {it.next_attempt.map(|next| view! { <small>"next " {when(next)}</small> })}
                </td>
                <td class="actions">
                    {action_button(Resend::url(), fields, "Send again", format!("Send again: event {}", it.event))}
                </td>
            </tr>
        }
    };
    let body = || {
        view! {
            <h2>{format!("Deliveries of {name}")}</h2>
            {table(
                &["Event ↓", "What", "Status", "Attempts", "Last attempt", ""],
                deliveries.items.iter().map(row),
                "Nothing was sent in the last 30 days.",
            )}
            {pager(deliveries.next)}
        }
    };
    settings_page(&visitor, Tab::Webhooks(&project), body).await
}
