//! From events to deliveries, and from those to their receivers, at least once each.

use pinion_model::{
    Error, Name, Result, Time,
    event::EventBody,
    time::{DAY, HOUR, MINUTE, SECOND},
    webhook::{DeliveryStatus, WebhookFormat},
};
use reqwest::StatusCode;
use tokio::task::JoinHandle;

use super::{message, target};
use crate::{
    Engine,
    audit::{Selection, Tag, bodies},
    db::{self, Connection, Json, Rows, sql},
};

/// The waits after each failed attempt, as Standard Webhooks suggests them: three days in all.
const RETRIES: [i64; 9] =
    [5 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];
/// Longer than an attempt can take. If a replica dies in one, another goes on after this.
const LEASE: i64 = MINUTE;
const LOG_KEPT_FOR: i64 = 30 * DAY;

pub(super) async fn queue(
    db: &mut Connection,
    project: &Name,
    webhook: &Name,
    events: &[i64],
    now: Time,
) -> Result<()> {
    sql("INSERT INTO deliveries (project, webhook, event, status, attempts, next_attempt)
        SELECT $1, $2, CAST(value ->> 0 AS BIGINT), $4, 0, $5 FROM jsonb_each($3)")
    .bind(project)
    .bind(webhook)
    .bind(Rows::keys(events))
    .bind(DeliveryStatus::Pending)
    .bind(now)
    .execute(db)
    .await
    .map(drop)
}

/// One webhook, which this process alone is sending to for as long as it renews its lease.
struct Sender {
    engine: Engine,
    project: Name,
    webhook: Name,
}

impl Engine {
    pub(crate) async fn queue_deliveries(&self, project: &Name) -> Result<()> {
        let behind = sql("SELECT w.name, w.environments, w.actions, w.queued_up_to, c.sequence FROM webhooks AS w CROSS JOIN chains AS c
            WHERE w.project = $1 AND c.name = $1 AND w.disabled = 0 AND w.queued_up_to < c.sequence");
        type Row = (Name, Json<Vec<Name>>, Json<Vec<Name>>, i64, i64);
        let behind: Vec<Row> = behind.bind(project).all(&mut *self.0.database.connection().await?).await?;
        for (name, Json(environments), Json(actions), done, head) in behind {
            let mut db = self.0.database.transaction().await?;
            let advance =
                sql("UPDATE webhooks SET queued_up_to = $4 WHERE project = $1 AND name = $2 AND queued_up_to = $3");
            // Another replica may have come first.
            if advance.bind(project).bind(&name).bind(done).bind(head).execute(&mut db).await? == 0 {
                continue;
            }
            let wanted = Selection::all(Some(project))
                .with(actions.iter().map(|it| Tag::Action(it)))
                .with(environments.iter().map(Tag::Environment));
            let events = wanted.within(done + 1, head).sequences(&mut db).await?;
            queue(&mut db, project, &name, &events, self.now()).await?;
            let forget = sql("DELETE FROM deliveries WHERE project = $1 AND webhook = $2 AND next_attempt IS NULL AND last_attempt < $3
                AND event <= (SELECT sequence FROM events WHERE chain = $1 AND at < $3 ORDER BY at DESC, sequence DESC LIMIT 1)");
            forget.bind(project).bind(&name).bind(self.now().plus(-LOG_KEPT_FOR)).execute(&mut db).await?;
            db::commit(db).await?;
        }
        Ok(())
    }

    /// Each webhook that has something due gets a task of its own, so a slow receiver holds up no other.
    pub async fn start_deliveries(&self) -> Result<Vec<JoinHandle<()>>> {
        let due = sql(
            "SELECT project, name FROM webhooks AS w WHERE disabled = 0 AND busy_until <= $1 AND EXISTS (
            SELECT 1 FROM deliveries AS d WHERE d.project = w.project AND d.webhook = w.name AND d.next_attempt <= $1)",
        );
        let due: Vec<(Name, Name)> = due.bind(self.now()).all(&mut *self.0.database.connection().await?).await?;
        let mut tasks = Vec::new();
        for (project, webhook) in due {
            let mut db = self.0.database.transaction().await?;
            let claim =
                sql("UPDATE webhooks SET busy_until = $4 WHERE project = $1 AND name = $2 AND busy_until <= $3");
            if claim
                .bind(&project)
                .bind(&webhook)
                .bind(self.now())
                .bind(self.now().plus(LEASE))
                .execute(&mut db)
                .await?
                > 0
            {
                db::commit(db).await?;
                let sender = Sender { engine: self.clone(), project, webhook };
                tasks.push(tokio::spawn(async move {
                    sender.send_all().await.unwrap_or_else(|error| tracing::error!("webhooks: {error}"))
                }));
            }
        }
        Ok(tasks)
    }
}

impl Sender {
    fn of_webhook(&self, text: &'static str) -> db::Query {
        sql(text).bind(&self.project).bind(&self.webhook)
    }

    async fn send_all(&self) -> Result<()> {
        while self.send_next().await? {}
        let mut db = self.engine.0.database.transaction().await?;
        self.of_webhook("UPDATE webhooks SET busy_until = 0 WHERE project = $1 AND name = $2").execute(&mut db).await?;
        db::commit(db).await
    }

    /// Answers whether there was one to send.
    async fn send_next(&self) -> Result<bool> {
        let next = self.of_webhook("SELECT d.event, d.attempts, w.format, w.url, w.secret FROM webhooks AS w CROSS JOIN deliveries AS d
            WHERE w.project = $1 AND w.name = $2 AND w.disabled = 0 AND d.project = $1 AND d.webhook = $2 AND d.next_attempt <= $3
            ORDER BY d.next_attempt, d.event LIMIT 1");
        let mut db = self.engine.0.database.connection().await?;
        let next: Option<(i64, u64, WebhookFormat, String, String)> =
            next.bind(self.engine.now()).optional(&mut db).await?;
        let Some((sequence, attempts, format, url, secret)) = next else { return Ok(false) };
        let event = bodies(&mut db, Some(&self.project), &[sequence]).await?.pop();
        drop(db);
        let event = event.ok_or_else(|| Error::internal(format!("event {sequence} is missing")))?;
        let answer = tokio::time::timeout(2 * target::TIMEOUT, self.post(&event, format, &url, &secret)).await;
        let answer = answer.unwrap_or_else(|_| Err(Error::invalid("It did not answer in time.")));

        let (now, is_gone) = (self.engine.now(), answer.as_ref().is_ok_and(|it| *it == StatusCode::GONE));
        let (status, next_attempt) = match RETRIES.get(attempts as usize) {
            _ if answer.as_ref().is_ok_and(StatusCode::is_success) => (DeliveryStatus::Delivered, None),
            Some(wait) if !is_gone => (DeliveryStatus::Pending, Some(now.plus(*wait))),
            _ => (DeliveryStatus::Failed, None),
        };
        let result = answer.map_or_else(|error| crate::for_outsiders(error).to_string(), |it| format!("HTTP {it}"));
        let mut db = self.engine.0.database.transaction().await?;
        let renew =
            self.of_webhook("UPDATE webhooks SET busy_until = $3, disabled = $4 WHERE project = $1 AND name = $2");
        renew.bind(now.plus(LEASE)).bind(is_gone).execute(&mut db).await?;
        self.of_webhook("UPDATE deliveries SET status = $4, attempts = attempts + 1, last_attempt = $5, result = $6, next_attempt = $7
            WHERE project = $1 AND webhook = $2 AND event = $3")
        .bind(sequence).bind(status).bind(now).bind(result).bind(next_attempt)
        .execute(&mut db).await?;
        db::commit(db).await.map(|()| true)
    }

    async fn post(&self, event: &EventBody, format: WebhookFormat, url: &str, secret: &str) -> Result<StatusCode> {
        let (parts, url) = (&self.engine.0, url.parse().map_err(Error::internal)?);
        let body = message::body(format, event, parts.origin.as_deref()).to_string();
        // The same at every attempt, so that a receiver can tell a repeat. The scheme allows no full stop in it.
        let id =
            format!("msg_{}", &crate::secret::hash(&format!("{}\n{}", event.salt, self.webhook)).to_string()[..32]);
        let timestamp = self.engine.now().millis() / SECOND;
        let request = target::client(&url, &parts.private_webhook_hosts)
            .await?
            .post(url)
            .header("content-type", "application/json")
            .header("webhook-signature", message::signature(secret, &id, timestamp, &body)?)
            .header("webhook-timestamp", timestamp)
            .header("webhook-id", id);
        let answer = request.body(body).send().await;
        answer.map(|it| it.status()).map_err(|cause| {
            Error::invalid(format!("It could not be reached: {}.", crate::root_cause(&cause.without_url())))
        })
    }
}
