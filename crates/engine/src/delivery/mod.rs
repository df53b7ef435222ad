//! An environment's pins in the forms that other tools take. Which artifacts a tool gets, their kinds say.

mod chef;
mod helm;
mod kubernetes;
mod terraform;

use std::{collections::HashMap, sync::Arc};

use pinion_artifact::{
    Manifest,
    kind::Kind,
    manifest::Entry,
    metadata::{ENTRY_FILE, read_entry},
};
use pinion_model::{
    Digest, Error, Name, Result, access::Right, address::Subfolder, environment::Environment, kind::Protocol,
    reference::EnvironmentAt, version::Push,
};

pub use self::terraform::{Layout, Module, ModuleLink};
pub(crate) use self::{
    chef::{chef_attributes, chef_version},
    helm::ChartCache,
};
use crate::{
    Actor, Engine,
    db::{Connection, Transaction},
    environments::load_at,
    kinds,
    project::ProjectView,
};

/// One revision of an environment, as one actor may have it.
pub(crate) struct Shelf<'a> {
    pub db: Transaction,
    actor: &'a Actor,
    pub project: ProjectView,
    pub environment: Arc<Environment>,
    pub kinds: HashMap<Name, Arc<Kind>>,
}

impl Engine {
    pub(crate) async fn shelf<'a>(&self, actor: &'a Actor, project: &Name, which: &EnvironmentAt) -> Result<Shelf<'a>> {
        let (mut db, project) = self.read(actor, project).await?;
        let environment =
            load_at(&mut db, &project, project.environment(&which.name, Right::Read, "read")?, which.at).await?;
        let kinds = kinds::of_artifacts(&mut db, &project, environment.pins.keys().collect()).await?;
        Ok(Shelf { db, actor, project, environment, kinds })
    }

    /// For each protocol that has any, the first artifact that it serves.
    pub async fn served(&self, actor: &Actor, project: &Name, environment: &Name) -> Result<Vec<(Protocol, Name)>> {
        let shelf = self.shelf(actor, project, &environment.clone().into()).await?;
        Ok(Protocol::ALL.iter().filter_map(|it| Some((*it, shelf.served_by(*it).into_iter().next()?))).collect())
    }

    /// A version's files with no link among them, and its entry folder.
    pub(crate) async fn plain_entries(&self, db: &mut Connection, digest: Digest) -> Result<(Vec<Entry>, Subfolder)> {
        let manifest = self.manifests(db, &[digest]).await?.remove(0);
        let entry = manifest.get(ENTRY_FILE);
        let contents = self.read_all(db, manifest.links().chain(entry).map(|it| it.hash).collect()).await?;
        Ok((
            manifest.without_links(&|hash| Ok(contents[&hash].to_vec()))?,
            read_entry(entry.map_or(&[], |it| &contents[&it.hash]))?,
        ))
    }
}

impl Shelf<'_> {
    pub fn serves(&self, protocol: Protocol, artifact: &str) -> bool {
        self.kinds.get(artifact).is_some_and(|it| it.protocols.contains(&protocol))
    }

    pub fn served_by(&self, protocol: Protocol) -> Vec<Name> {
        self.environment.pins.keys().filter(|it| self.serves(protocol, it)).cloned().collect()
    }

    fn pin(&self, protocol: Protocol, artifact: &str) -> Result<&Push> {
        let (pin, name) = (
            self.environment.pins.get(artifact).filter(|_| self.serves(protocol, artifact)),
            &self.environment.summary.name,
        );
        pin.map(|it| &it.push).ok_or_else(|| {
            Error::not_found(format!("{name} pins no {artifact} of a kind that is served as {protocol}."))
                .remedy(format!("See `pinion env show {name}`."))
        })
    }

    /// Of pinned artifacts. Their contents are the actor's to read once this has passed.
    pub async fn require_contents(&mut self, artifacts: &[Name]) -> Result<Vec<Digest>> {
        let versions = Vec::from_iter(artifacts.iter().map(|it| (it, self.environment.pins[it].push.digest)));
        kinds::require_contents(&mut self.db, self.actor, &self.project, &versions).await?;
        Ok(versions.into_iter().map(|(_, digest)| digest).collect())
    }

    pub async fn manifests(&mut self, artifacts: &[Name]) -> Result<Vec<Manifest>> {
        let digests = self.require_contents(artifacts).await?;
        self.project.engine.manifests(&mut self.db, &digests).await
    }
}

fn below(folder: &str, entry: &Entry) -> Entry {
    Entry { path: format!("{folder}/{}", entry.path), ..entry.clone() }
}
