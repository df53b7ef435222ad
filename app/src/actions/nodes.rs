//! The form that forgets a machine.

use leptos::prelude::*;
use pinion_model::Name;

use super::{Done, Retry, act};

#[server(prefix = "/actions", endpoint = "remove-node")]
pub async fn remove_node(project: Name, environment: Name, name: Name) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.remove_node(&actor, &project, &environment, &name).await?;
        Ok(Done::stay(format!("{name} is forgotten, until it reports again.")))
    })
    .await
}
