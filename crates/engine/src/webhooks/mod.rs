//! Webhooks: setting them up, and their log of deliveries.

mod deliver;
mod message;
mod target;

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    event::check_action,
    page::{Page, Paging},
    webhook::{AddedWebhook, Delivery, DeliveryStatus, NewWebhook, Webhook},
    words::web_address,
};
use serde_json::json;

use crate::{
    Actor, Engine,
    db::{Connection, Json, sql},
    projects::name_taken,
};

const MAX_WEBHOOKS: usize = 50;

from_columns!(Webhook { name, host, format, environments: json, actions: json, disabled, created_at });
from_columns!(Delivery { event, summary, status, attempts, last_attempt, result, next_attempt });

/// A webhook can carry any event of the project, so it takes an admin of all of it.
async fn all(db: &mut Connection, actor: &Actor, project: &Name) -> Result<Vec<Webhook>> {
    actor.rights.require(Right::Administer, &Scope::project(project), "manage webhooks")?;
    let webhooks = sql("SELECT name, host, format, environments, actions, disabled, created_at FROM webhooks
        WHERE project = $1 ORDER BY name");
    webhooks.bind(project).all(db).await
}

async fn find(db: &mut Connection, actor: &Actor, project: &Name, name: &Name) -> Result<Webhook> {
    let found = all(db, actor, project).await?.into_iter().find(|it| it.name == *name);
    found.ok_or_else(|| Error::not_found(format!("There is no webhook {name}.")).remedy("See `pinion webhook list`."))
}

async fn deliveries(db: &mut Connection, project: &Name, name: &Name, below: i64, limit: i64) -> Result<Vec<Delivery>> {
    sql("SELECT d.event, e.summary, d.status, d.attempts, d.last_attempt, d.result, d.next_attempt
        FROM deliveries AS d CROSS JOIN events AS e
        WHERE d.project = $1 AND d.webhook = $2 AND d.event < $3 AND e.chain = $1 AND e.sequence = d.event
        ORDER BY d.event DESC LIMIT $4")
    .bind(project)
    .bind(name)
    .bind(below)
    .bind(limit)
    .all(db)
    .await
}

impl Engine {
    pub async fn webhooks(&self, actor: &Actor, project: &Name) -> Result<Vec<Webhook>> {
        all(&mut self.read(actor, project).await?.0, actor, project).await
    }

    /// Its own event is its first delivery, whatever its filter, which shows at once whether it works.
    pub async fn add_webhook(&self, actor: &Actor, project: &Name, new: &NewWebhook) -> Result<AddedWebhook> {
        let mut secret = None;
        let made = &mut secret;
        let webhook = self.write(actor, Some(project), ("add webhook", new), |mut write| async move {
            let (others, view) = (all(&mut write.db, &write.actor, project).await?, write.project(project).await?);
            if let Some(other) = others.iter().find(|it| it.name.eq_ignore_ascii_case(&new.name)) {
                return Err(name_taken("a webhook", &other.name));
            }
            if others.len() >= MAX_WEBHOOKS {
                return Err(Error::new(Code::TooLarge, format!("A project has at most {MAX_WEBHOOKS} webhooks.")).remedy("Remove one."));
            }
            new.environments.iter().try_for_each(|name| view.environment(name, Right::Read, "read").map(drop))?;
            new.actions.iter().try_for_each(|action| check_action(action))?;
            let url = web_address("webhook's URL", &new.url)?;
            target::check_host(&url, &self.0.private_webhook_hosts)?;
            let NewWebhook { name, format, environments, actions, .. } = new.clone();
            let host = url.host_str().unwrap_or_default().to_owned();
            let webhook = Webhook { name, host, format, environments, actions, disabled: false, created_at: write.now };
            let event = write.record("webhook.add", format!("Added the webhook {} to {}", webhook.name, webhook.host), &webhook);
            sql("INSERT INTO webhooks (project, name, host, format, environments, actions, disabled, created_at, url, secret,
                    queued_up_to, busy_until) VALUES ($1, $2, $3, $4, $5, $6, 0, $7, $8, $9, $10, 0)")
            .bind(project).bind(&webhook.name).bind(&webhook.host).bind(format).bind(Json(&webhook.environments))
            .bind(Json(&webhook.actions)).bind(write.now).bind(url.as_str()).bind(&*made.insert(message::new_secret()?)).bind(event)
            .execute(&mut write.db).await?;
            deliver::queue(&mut write.db, project, &webhook.name, &[event], write.now).await?;
            write.commit(webhook).await
        });
        Ok(AddedWebhook { webhook: webhook.await?, secret })
    }

    pub async fn remove_webhook(&self, actor: &Actor, project: &Name, name: &Name) -> Result<Webhook> {
        self.write(actor, Some(project), ("remove webhook", name), |mut write| async move {
            let webhook = find(&mut write.db, &write.actor, project, name).await?;
            sql("DELETE FROM webhooks WHERE project = $1 AND name = $2")
                .bind(project)
                .bind(name)
                .execute(&mut write.db)
                .await?;
            write.record("webhook.remove", format!("Removed the webhook {name} to {}", webhook.host), &webhook);
            write.commit(webhook).await
        })
        .await
    }

    /// Newest first.
    pub async fn deliveries(
        &self,
        actor: &Actor,
        project: &Name,
        name: &Name,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        let (mut db, _) = self.read(actor, project).await?;
        find(&mut db, actor, project, name).await?;
        Ok(paging
            .page(deliveries(&mut db, project, name, paging.below()?, paging.rows_to_fetch()).await?, |it| it.event))
    }

    /// Sends one event again now, and enables the webhook if its receiver had disabled it.
    pub async fn redeliver(&self, actor: &Actor, project: &Name, name: &Name, event: i64) -> Result<Delivery> {
        self.write(actor, Some(project), ("redeliver", name, event), |mut write| async move {
            find(&mut write.db, &write.actor, project, name).await?;
            sql("UPDATE deliveries SET status = $4, next_attempt = $5 WHERE project = $1 AND webhook = $2 AND event = $3")
                .bind(project).bind(name).bind(event).bind(DeliveryStatus::Pending).bind(write.now).execute(&mut write.db).await?;
            let delivery = deliveries(&mut write.db, project, name, event.saturating_add(1), 1).await?.pop().filter(|it| it.event == event);
            let delivery = delivery.ok_or_else(|| {
                Error::not_found(format!("{name} has no delivery of event {event}.")).remedy(format!("See `pinion webhook log {name}`."))
            })?;
            sql("UPDATE webhooks SET disabled = 0 WHERE project = $1 AND name = $2").bind(project).bind(name).execute(&mut write.db).await?;
            write.record("webhook.resend", format!("Sent event {event} to the webhook {name} again"), json!({ "webhook": name, "event": event }));
            write.commit(delivery).await
        })
        .await
    }
}
