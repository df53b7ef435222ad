//! An environment as a chart repository.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use futures_util::TryStreamExt;
use pinion_artifact::{
    limits::{self, MAX_FILES},
    metadata::yaml,
    text,
};
use pinion_model::{Code, Error, FileHash, Name, Result, kind::Protocol, reference::EnvironmentAt, version::File};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{Shelf, below};
use crate::{Actor, Content, Engine, artifacts::gzip, db::json_text};

const MAX_CACHED: usize = 20_000;
/// Of a chart with all its siblings.
const MAX_CHARTS: usize = 1000;

/// What the index says of each archive, by the versions in it. That takes packing it, so it is kept.
#[derive(Default)]
pub(crate) struct ChartCache(Mutex<HashMap<FileHash, Value>>);

/// A chart, and the folder of the archive that it goes into.
type Part = (Name, String);

impl Shelf<'_> {
    /// The chart, and below it the pinned version of each sibling that it needs.
    fn parts(&self, artifact: &Name) -> Result<Vec<Part>> {
        let (mut parts, mut next) = (vec![(artifact.clone(), artifact.to_string())], 0);
        while let Some((chart, folder)) = parts.get(next).cloned() {
            let push = self.pin(Protocol::Helm, &chart)?;
            if let Some(why) = push.unbuilt(&chart) {
                return Err(Error::new(Code::Dependencies, why)
                    .remedy("Run `helm dependency build` in its folder, and push it again."));
            }
            // `pinion.toml` can add needs that are no charts.
            let is_chart = |name: &&Name| !self.kinds.contains_key(*name) || self.serves(Protocol::Helm, name);
            let siblings: std::collections::BTreeSet<_> = push.enforced().map(|it| &it.name).filter(is_chart).collect();
            parts.extend(siblings.into_iter().map(|it| (it.clone(), format!("{folder}/charts/{it}"))));
            if parts.len() > MAX_CHARTS {
                return Err(Error::new(
                    Code::Dependencies,
                    format!("The charts that {artifact} needs go round in a circle."),
                )
                .remedy("Helm cannot load that. Break it."));
            }
            next += 1;
        }
        Ok(parts)
    }

    async fn chart_files(&mut self, parts: &[Part]) -> Result<Vec<File>> {
        let digests = self.require_contents(&Vec::from_iter(parts.iter().map(|(chart, _)| chart.clone()))).await?;
        let mut entries = Vec::new();
        for ((chart, folder), digest) in parts.iter().zip(digests) {
            let (mut own, top) = self.project.engine.plain_entries(&mut self.db, digest).await?;
            own.retain_mut(|it| {
                it.path.strip_prefix(&top.file("")).map(String::from).map(|path| it.path = path).is_some()
            });
            // A copy of a sibling that was built in earlier would be loaded beside the pinned one.
            let siblings = parts.iter().filter(|(name, place)| *place == format!("{folder}/charts/{name}"));
            let is_stale = |path: &str| {
                siblings.clone().any(|(name, _)| {
                    self.kinds[chart].is_copy_of(name, path) || path.starts_with(&format!("charts/{name}/"))
                })
            };
            entries.extend(own.iter().filter(|it| !is_stale(&it.path)).map(|it| below(folder, it)));
            limits::check(entries.len(), MAX_FILES, "files in one chart")?;
        }
        self.project.engine.with_sizes(&mut self.db, entries).await
    }

    fn archive_key(&self, parts: &[Part]) -> FileHash {
        FileHash::of(
            json_text(&Vec::from_iter(
                parts.iter().map(|(chart, folder)| (folder, self.environment.pins[chart].push.digest)),
            ))
            .as_bytes(),
        )
    }
}

impl Engine {
    /// Helm keeps a chart under the digest that the index gave, so each URL names the revision that it is from.
    /// A chart that cannot be packed is listed, so that asking for it tells why.
    pub async fn chart_index(&self, actor: &Actor, project: &Name, environment: &Name) -> Result<Value> {
        let mut shelf = self.shelf(actor, project, &environment.clone().into()).await?;
        let (charts, mut listed) = (shelf.served_by(Protocol::Helm), Vec::new());
        shelf.require_contents(&charts).await?;
        for chart in charts {
            let (mut facts, mut unpacked) = (json!({}), None);
            let look = async {
                let parts = shelf.parts(&chart)?;
                let key = shelf.archive_key(&parts);
                let known = self.0.charts.0.lock().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
                match known {
                    Some(known) => facts = known,
                    None => unpacked = Some((key, shelf.chart_files(&parts).await?)),
                }
                Ok::<_, Error>(())
            };
            match look.await {
                Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => return Err(error),
                Err(error) => facts["description"] = error.detail.into(),
                Ok(()) => {}
            }
            listed.push((chart, facts, unpacked));
        }
        // Packing takes connections of its own.
        let Shelf { environment, db, .. } = shelf;
        drop(db);
        let mut entries = Map::new();
        for (chart, mut facts, unpacked) in listed {
            if let Some((key, files)) = unpacked {
                facts = self.describe_chart(&chart, key, files).await?;
            }
            let version = environment.pins[&chart].push.label.as_ref().map_or("0.0.0".into(), ToString::to_string);
            facts["urls"] = json!([format!("{}/{chart}/{chart}-{version}.tgz", environment.summary.revision)]);
            (facts["name"], facts["version"]) = (json!(chart), version.into());
            entries.insert(chart.to_string(), json!([facts]));
        }
        Ok(json!({"apiVersion": "v1", "entries": entries}))
    }

    async fn describe_chart(&self, chart: &Name, key: FileHash, files: Vec<File>) -> Result<Value> {
        let mut facts = json!({});
        if let Some(own) = files.iter().find(|it| it.path == format!("{chart}/Chart.yaml")) {
            let own = yaml::read(&text(&self.read_whole(&mut *self.0.database.connection().await?, own.hash).await?))
                .unwrap_or_default()
                .pop()
                .unwrap_or_default();
            ["apiVersion", "appVersion", "description"]
                .into_iter()
                .filter(|key| own[key].is_string())
                .for_each(|key| facts[key] = own[key].clone());
        }
        let sum = gzip(self.tar(files, Vec::new())?)
            .try_fold(Sha256::new(), async |sum, bytes| Ok(sum.chain_update(bytes)))
            .await?;
        facts["digest"] = hex::encode(sum.finalize()).into();
        let mut cache = self.0.charts.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, facts.clone());
        Ok(facts)
    }

    pub async fn chart(
        &self,
        actor: &Actor,
        project: &Name,
        which: &EnvironmentAt,
        artifact: &Name,
    ) -> Result<Content> {
        let mut shelf = self.shelf(actor, project, which).await?;
        let parts = shelf.parts(artifact)?;
        Ok(gzip(self.tar(shelf.chart_files(&parts).await?, Vec::new())?))
    }
}
