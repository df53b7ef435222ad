//! Forms that add and remove kinds.

use leptos::prelude::*;
use pinion_model::{Name, kind::NewKind};

use super::{Done, Retry, act};

#[server(prefix = "/actions", endpoint = "add-kind")]
pub async fn add_kind(text: String) -> Result<(), ServerFnError> {
    act(Retry::keeping(&text), |engine, actor| async move {
        // Browsers send every line end of a form as CRLF.
        let kind = engine.add_kind(&actor, &NewKind { text: text.replace("\r\n", "\n") }).await?;
        Ok(Done::stay(format!("Pushes now know the kind {}.", kind.name)))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "remove-kind")]
pub async fn remove_kind(name: Name) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.remove_kind(&actor, &name).await.map(|_| Done::stay(format!("Removed the kind {name}.")))
    })
    .await
}
