//! Forms that register and remove Chef keys.

use leptos::prelude::*;
use pinion_model::{Name, chef::NewChefKeys};

use super::{Done, Retry, act, optional};

#[server(prefix = "/actions", endpoint = "add-chef-key")]
pub async fn add_chef_key(name: String, key: String, scope: String) -> Result<(), ServerFnError> {
    // The key is not kept for another try, in case it is a private one.
    act(Retry::keeping(&name), |engine, actor| async move {
        engine
            .add_chef_keys(
                &actor,
                &NewChefKeys { keys: vec![(name.trim().parse()?, key)], nodes_of: optional(&scope)? },
            )
            .await?;
        Ok(Done::stay(format!("Registered the key of {}.", name.trim())))
    })
    .await
}

#[server(prefix = "/actions", endpoint = "remove-chef-key")]
pub async fn remove_chef_key(name: Name, id: String) -> Result<(), ServerFnError> {
    act(Retry::default(), |engine, actor| async move {
        engine.remove_chef_key(&actor, &name, &id).await.map(|_| Done::stay(format!("Removed that key of {name}.")))
    })
    .await
}
