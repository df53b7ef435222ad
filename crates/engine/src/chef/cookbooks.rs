//! Cookbooks as Chef's clients read them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use futures_util::{StreamExt, TryStreamExt};
use md5::{Digest as _, Md5};
use pinion_artifact::metadata::Metadata;
use pinion_model::{
    Code, Digest, Error, FileHash, Name, Result,
    delivery::{ContentsRequest, NodeReport, WantedFiles},
    environment::state_of,
    kind::Protocol,
    label::Label,
    reference::Reference,
    version::Push,
};
use serde_json::{Map, Value, json};

use crate::{Actor, Content, Engine, db::Rows, delivery::chef_version, kinds};

/// Files, some 30 MB.
const MAX_CACHED: usize = 200_000;

pub struct CookbookFile {
    pub path: String,
    pub hash: FileHash,
    /// A node fetches a file again only if its own copy has another.
    pub md5: String,
}

pub struct Cookbook {
    pub name: Name,
    pub version: String,
    pub digest: Digest,
    pub metadata: Value,
    pub files: Vec<CookbookFile>,
}

/// Working one out reads all its files.
#[derive(Default)]
pub(crate) struct CookbookCache(Mutex<HashMap<(Name, Digest), Arc<Cookbook>>>);

/// What its own files say, with the name, version and dependencies that Pinion goes by.
fn metadata(name: &Name, push: &Push, document: Value) -> Result<Value> {
    let mut metadata = if let Value::Object(members) = document { members } else { Map::new() };
    if metadata.get("gems") == Some(&Value::Null) {
        return Err(Error::invalid(format!("The gems of {name} cannot be worked out from its metadata.rb."))
            .remedy("Push it with a metadata.json, or upload it with knife."));
    }
    metadata.retain(|_, it| !it.is_null());
    let needs = push
        .enforced()
        .map(|it| (it.name.to_string(), json!(it.constraint.as_ref().map_or(">= 0.0.0".into(), ToString::to_string))));
    metadata.extend(
        [
            ("name", json!(name)),
            ("version", chef_version(push.label.as_ref()).into()),
            ("dependencies", needs.collect()),
        ]
        .map(|(key, it)| (key.into(), it)),
    );
    Ok(metadata.into())
}

impl Engine {
    /// Of a version whose contents the actor may read. Holds no connection while it streams a large file.
    async fn as_cookbook(&self, name: &Name, push: &Push) -> Result<Arc<Cookbook>> {
        let (key, cache) =
            ((name.clone(), push.digest), || self.0.cookbooks.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = cache().get(&key) {
            return Ok(known.clone());
        }
        let mut db = self.0.database.connection().await?;
        let (manifest, (entries, _)) =
            (self.manifests(&mut db, &[push.digest]).await?.remove(0), self.plain_entries(&mut db, push.digest).await?);
        let small = self.read_small(&mut db, Vec::from_iter(manifest.hashes()).into_iter()).await?;
        let (sized, kinds) = (self.with_sizes(&mut db, entries).await?, self.load_kinds(&mut db).await?);
        drop(db);
        let mut files = Vec::new();
        for it in sized {
            let md5 = match small.get(&it.hash) {
                Some(content) => Md5::digest(content),
                None => self
                    .read_large(it.hash, it.size)
                    .try_fold(Md5::new(), async |sum, bytes| Ok(sum.chain_update(bytes)))
                    .await?
                    .finalize(),
            };
            files.push(CookbookFile { path: it.path, hash: it.hash, md5: hex::encode(md5) });
        }
        let read =
            Metadata::read(&manifest, &|hash| Ok(small.get(&hash).map(|it| it.to_vec()).unwrap_or_default()), &kinds)?;
        let version = chef_version(push.label.as_ref());
        let cookbook = Arc::new(Cookbook {
            name: name.clone(),
            version,
            digest: push.digest,
            metadata: metadata(name, push, read.document)?,
            files,
        });
        let mut cache = cache();
        if cache.values().map(|it| it.files.len()).sum::<usize>() > MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, cookbook.clone());
        Ok(cookbook)
    }

    /// The versions of each cookbook, highest first: all that the actor may read, or only what an environment pins.
    pub async fn cookbook_versions(
        &self,
        actor: &Actor,
        project: &Name,
        environment: Option<&Name>,
    ) -> Result<BTreeMap<Name, Vec<String>>> {
        if let Some(name) = environment {
            let shelf = self.shelf(actor, project, &name.clone().into()).await?;
            let version = |it: Name| (it.clone(), vec![chef_version(shelf.environment.pins[&it].push.label.as_ref())]);
            return Ok(shelf.served_by(Protocol::Chef).into_iter().map(version).collect());
        }
        let (mut db, project) = self.read(actor, project).await?;
        let kinds = self.load_kinds(&mut db).await?;
        let labels = project.readable(concat!(
            "SELECT DISTINCT v.artifact, v.label FROM artifacts AS a CROSS JOIN versions AS v WHERE a.project = $1
             AND a.kind IN (SELECT served.value ->> 0 FROM jsonb_each($3) AS served) AND v.project = $1 AND v.artifact = a.name AND", is_readable!(version "v")
        ));
        let served = Rows::keys(kinds.iter().filter(|it| it.protocols.contains(&Protocol::Chef)).map(|it| &it.name));
        let mut labels: Vec<(Name, Option<Label>)> = labels.bind(served).all(&mut db).await?;
        labels.sort_by(|a, b| b.1.as_ref().map(Label::version).cmp(&a.1.as_ref().map(Label::version)));
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        labels
            .into_iter()
            .for_each(|(name, label)| versions.entry(name).or_default().push(chef_version(label.as_ref())));
        versions.values_mut().for_each(Vec::dedup);
        Ok(versions)
    }

    pub async fn cookbook(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<Arc<Cookbook>> {
        let (mut db, view, it) = self.read_version(actor, project, reference).await?;
        if !kinds::of_artifacts(&mut db, &view, vec![&it.artifact]).await?[&it.artifact]
            .protocols
            .contains(&Protocol::Chef)
        {
            return Err(Error::not_found(format!("{} is no cookbook.", it.artifact)));
        }
        kinds::require_contents(&mut db, actor, &view, &[(&it.artifact, it.push.digest)]).await?;
        drop(db);
        self.as_cookbook(&it.artifact, &it.push).await
    }

    /// The pins that a run list reaches. Each entry is a cookbook, with the version that it insists on if it does.
    pub async fn cookbooks_of_run(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        run_list: Vec<(Name, Option<Label>)>,
    ) -> Result<Vec<Arc<Cookbook>>> {
        let mut shelf = self.shelf(actor, project, &environment.clone().into()).await?;
        let (pinned, mut reached) = (shelf.environment.clone(), BTreeMap::new());
        let mut ahead =
            Vec::from_iter(run_list.into_iter().map(|(name, label)| (name, label, "The run list".to_owned())));
        while let Some((name, wanted, asker)) = ahead.pop() {
            let pin = pinned.pins.get_key_value(&name).filter(|(_, pin)| {
                wanted.as_ref().is_none_or(|it| pin.push.label.as_ref().is_some_and(|label| label.means(it)))
            });
            let Some((name, pin)) = pin.filter(|_| shelf.serves(Protocol::Chef, &name)) else {
                let detail = format!(
                    "{asker} needs the cookbook {name}{}, which {environment} does not pin.",
                    wanted.map(|it| format!(" {it}")).unwrap_or_default()
                );
                return Err(Error::new(Code::Dependencies, detail).remedy("Upload or promote it there."));
            };
            if reached.insert(name, &pin.push).is_none() {
                ahead.extend(pin.push.enforced().map(|it| (it.name.clone(), None, name.to_string())));
            }
        }
        let names = Vec::from_iter(reached.keys().copied().cloned());
        shelf.require_contents(&names).await?;
        drop(shelf);
        let mut cookbooks = Vec::new();
        for (name, push) in &reached {
            cookbooks.push(self.as_cookbook(name, push).await?);
        }
        let state = state_of(reached.iter().map(|(name, push)| (*name, push.digest)));
        let given =
            NodeReport { revision: Some(pinned.summary.revision), state, artifacts: Some(names), edited: Vec::new() };
        self.note_given(actor, project, environment, &given).await.map(|()| cookbooks)
    }

    pub async fn cookbook_file(
        &self,
        actor: &Actor,
        project: &Name,
        artifact: Name,
        digest: Digest,
        hash: FileHash,
    ) -> Result<Content> {
        let framed = self
            .contents(
                actor,
                project,
                &ContentsRequest { versions: vec![WantedFiles { artifact, digest, hashes: vec![hash] }] },
            )
            .await?;
        // The first piece starts with the frame's length.
        Ok(framed
            .enumerate()
            .map(|(place, piece)| piece.map(|it| it.slice(if place == 0 { 8.. } else { 0.. })))
            .boxed())
    }
}
