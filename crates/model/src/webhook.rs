//! Webhooks, and their deliveries.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time, words::all_or_none};

word_enum! {
    #[derive(Default)]
    WebhookFormat, "a format of webhook" {
        /// The event as JSON.
        #[default]
        Standard = "standard",
        /// A message for an incoming webhook of Slack, or of a chat that takes the same.
        Slack = "slack",
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    pub name: Name,
    pub url: String,
    #[serde(default)]
    pub format: WebhookFormat,
    /// Only events of these environments.
    #[serde(default)]
    pub environments: Vec<Name>,
    /// Only these actions, as the audit log's filter takes them.
    #[serde(default)]
    pub actions: Vec<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    pub name: Name,
    /// The rest of its URL may be a secret, and is never shown.
    pub host: String,
    pub format: WebhookFormat,
    pub environments: Vec<Name>,
    pub actions: Vec<Name>,
    /// Its receiver answered 410 Gone, so nothing more is sent.
    pub disabled: bool,
    pub created_at: Time,
}

impl Webhook {
    pub fn sends_in_words(&self) -> String {
        let actions = if self.actions.is_empty() { "all events".into() } else { all_or_none(&self.actions) };
        if self.environments.is_empty() { actions } else { format!("{actions} in {}", all_or_none(&self.environments)) }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AddedWebhook {
    #[serde(flatten)]
    pub webhook: Webhook,
    /// The key of its signatures. It is shown once, so the answer to a repeated idempotency key lacks it.
    pub secret: Option<String>,
}

word_enum! {
    DeliveryStatus, "a delivery's status" {
        Pending = "pending",
        Delivered = "delivered",
        /// Every attempt failed.
        Failed = "failed",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    /// The sequence number of its event.
    pub event: i64,
    pub summary: String,
    pub status: DeliveryStatus,
    pub attempts: i64,
    pub last_attempt: Option<Time>,
    /// How that ended, such as "HTTP 503".
    pub result: Option<String>,
    pub next_attempt: Option<Time>,
}
