//! What is sent, and its signature by the Standard Webhooks scheme.

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use pinion_model::{Error, Result, event::EventBody, webhook::WebhookFormat};
use serde_json::{Value, json};

const SECRET_PREFIX: &str = "whsec_";

pub fn new_secret() -> Result<String> {
    Ok(format!("{SECRET_PREFIX}{}", STANDARD.encode(crate::secret::random::<32>()?)))
}

pub fn signature(secret: &str, id: &str, timestamp: i64, body: &str) -> Result<String> {
    let key = STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX)).map_err(Error::internal)?;
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
        .map_err(Error::internal)?
        .chain_update(format!("{id}.{timestamp}.{body}"));
    Ok(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
}

fn page(origin: &str, EventBody { project, entry, .. }: &EventBody) -> String {
    let path = match (&entry.environment, entry.revision, entry.request) {
        (Some(environment), Some(revision), _) => format!("environments/{environment}/revisions/{revision}"),
        (.., Some(request)) => format!("requests/{request}"),
        _ => format!("audit/{}", entry.sequence),
    };
    format!("{origin}/projects/{}/{path}", project.as_deref().unwrap_or_default())
}

/// Keeps someone's text from becoming a link or a mention. Other chats that take this form also ring on a bare `@all`.
fn for_chat(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('@', "@\u{200b}")
        .replace("](", "]\u{200b}(")
}

pub fn body(format: WebhookFormat, event: &EventBody, origin: Option<&str>) -> Value {
    let (entry, url) = (&event.entry, origin.map(|origin| page(origin, event)));
    if format == WebhookFormat::Standard {
        let mut data = json!(entry);
        (data["project"], data["artifacts"], data["url"]) = (json!(event.project), json!(event.artifacts), json!(url));
        return json!({ "type": entry.action, "timestamp": entry.at, "data": data });
    }
    let exception = entry.exception.map(|it| format!(" ({})", it.in_words())).unwrap_or_default();
    let reason = entry.reason.as_ref().map(|reason| format!("\n{reason}")).unwrap_or_default();
    let text = format!(
        "[{}] {}: {}{exception}{reason}",
        event.project.as_deref().unwrap_or_default(),
        entry.actor,
        entry.summary
    );
    json!({ "text": for_chat(&text) + &url.map(|url| format!("\n<{url}|Open in Pinion>")).unwrap_or_default() })
}
