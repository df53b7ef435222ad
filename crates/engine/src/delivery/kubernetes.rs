//! The Kubernetes objects of an environment, with its images filled in.

use std::collections::HashMap;

use pinion_artifact::{
    kubernetes,
    limits::{self, MAX_LISTING_BYTES},
    metadata,
};
use pinion_model::{Error, Name, Result, json, kind::Protocol, reference::EnvironmentAt};
use serde_json::Value;

use crate::{Actor, Engine, blocking};

impl Engine {
    /// Namespaces and definitions of resources come first, since the others may need them.
    pub async fn objects(&self, actor: &Actor, project: &Name, which: &EnvironmentAt) -> Result<Vec<Value>> {
        let mut shelf = self.shelf(actor, project, which).await?;
        let (images, sets) = (shelf.served_by(Protocol::Image), shelf.served_by(Protocol::Kubernetes));
        let artifacts = [&images[..], &sets].concat();
        let manifests = shelf.manifests(&artifacts).await?;
        let files =
            self.with_sizes(&mut shelf.db, manifests.iter().flat_map(|it| it.entries()).cloned().collect()).await?;
        limits::check(files.iter().map(|it| it.size).sum(), 4 * MAX_LISTING_BYTES, "bytes in the artifacts to render")?;
        let contents = self.read_all(&mut shelf.db, files.iter().map(|it| it.hash).collect()).await?;
        let super::Shelf { environment, kinds, .. } = shelf;
        blocking(move || {
            let mut texts = HashMap::new();
            for (artifact, manifest) in artifacts.iter().zip(&manifests) {
                texts.insert(
                    &**artifact,
                    metadata::texts(manifest, &|hash| Ok(contents[&hash].to_vec()), &kinds[artifact])?,
                );
            }
            let image = |name: &str| {
                let text = texts.get(name).filter(|_| images.iter().any(|it| &**it == name)).and_then(|it| it.first());
                let file: Value = text.map_or(Ok(Value::Null), |(_, text)| json::parse(text.as_bytes()))?;
                file["repository"]
                    .as_str()
                    .zip(file["digest"].as_str())
                    .map(|(repository, digest)| format!("{repository}@{digest}"))
                    .ok_or_else(|| {
                        Error::not_found(format!("{} pins no image {name}.", environment.summary.name))
                            .remedy("Push or promote it there.")
                    })
            };
            let mut objects = Vec::new();
            for (artifact, (path, text)) in
                sets.iter().flat_map(|artifact| texts[&**artifact].iter().map(move |file| (artifact, file)))
            {
                objects.extend(
                    kubernetes::objects(text, &environment.summary.id, &image)
                        .map_err(|error| error.within(format!("{artifact}/{path}")))?,
                );
            }
            objects.sort_by_key(|it| it["kind"] != "Namespace" && it["kind"] != "CustomResourceDefinition");
            Ok(objects)
        })
        .await
    }
}
