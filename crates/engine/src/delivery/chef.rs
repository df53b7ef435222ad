//! A whole environment as one archive, laid out as a Chef repository.

use pinion_model::{
    Name, Result,
    delivery::CHEF_OVERRIDES,
    environment::{Attributes, Environment},
    kind::Protocol,
    label::Label,
    reference::EnvironmentAt,
};
use serde_json::Value;

use super::below;
use crate::{Actor, ChefEnvironment, Content, Engine, artifacts::gzip};

/// Its default attributes, and its overrides.
pub(crate) fn chef_attributes(it: &Environment) -> [Attributes; 2] {
    let mut defaults = it.attributes.clone();
    let overrides = defaults.get(CHEF_OVERRIDES).and_then(Value::as_object).cloned();
    defaults.retain(|key, _| key != CHEF_OVERRIDES || overrides.is_none());
    [defaults, overrides.unwrap_or_default()]
}

/// Chef's clients crash on anything but three numbers.
pub(crate) fn chef_version(label: Option<&Label>) -> String {
    label.map(Label::version).map_or("0.0.0".into(), |it| format!("{}.{}.{}", it.major, it.minor, it.patch))
}

/// It names no versions, since the archive holds only the pinned ones.
fn environment_document(it: &Environment) -> Value {
    let [default_attributes, override_attributes] = chef_attributes(it);
    let mut document = ChefEnvironment {
        name: it.summary.name.clone(),
        cookbook_versions: Default::default(),
        default_attributes,
        override_attributes,
    }
    .document();
    document.as_object_mut().map(|it| it.remove("cookbook_versions"));
    document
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
