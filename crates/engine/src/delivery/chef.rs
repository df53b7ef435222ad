//! A whole environment as one archive, laid out as a Chef repository.

use pinion_model::{
    Name, Result, delivery::CHEF_OVERRIDES, environment::Environment, kind::Protocol, reference::EnvironmentAt,
};
use serde_json::{Value, json};

use super::below;
use crate::{Actor, Content, Engine, artifacts::gzip};

/// It names no versions: a node only ever gets the pinned ones.
fn environment_document(it: &Environment) -> Value {
    let mut defaults = it.attributes.clone();
    let overrides =
        defaults.get(CHEF_OVERRIDES).is_some_and(Value::is_object).then(|| defaults.remove(CHEF_OVERRIDES)).flatten();
    json!({
        "name": it.summary.name, "description": "", "json_class": "Chef::Environment", "chef_type": "environment",
        "default_attributes": defaults, "override_attributes": overrides.unwrap_or(json!({})),
    })
}

impl Engine {
    pub async fn environment_archive(&self, actor: &Actor, project: &Name, which: &EnvironmentAt) -> Result<Content> {
        let mut shelf = self.shelf(actor, project, which).await?;
        let (artifacts, mut entries) = (Vec::from_iter(shelf.environment.pins.keys().cloned()), Vec::new());
        for (artifact, manifest) in artifacts.iter().zip(shelf.manifests(&artifacts).await?) {
            let folder = format!(
                "{}/{artifact}",
                if shelf.serves(Protocol::Chef, artifact) { "cookbooks" } else { "artifacts" }
            );
            entries.extend(manifest.entries().iter().map(|entry| below(&folder, entry)));
        }
        // Chef has a `_default` of its own, and refuses a file for it.
        let document = (!which.name.is_default_environment()).then(|| {
            (format!("environments/{}.json", which.name), format!("{:#}\n", environment_document(&shelf.environment)))
        });
        Ok(gzip(self.tar(self.with_sizes(&mut shelf.db, entries).await?, Vec::from_iter(document))?))
    }
}
