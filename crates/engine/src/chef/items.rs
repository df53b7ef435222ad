//! Roles and data bags, each from the environment of whoever asks.

use std::collections::BTreeMap;

use pinion_artifact::{kind::Kinds, metadata};
use pinion_model::{Error, Name, Result, json, kind::Protocol};
use serde_json::Value;

use crate::{Actor, Engine};

pub(super) fn artifact_name(kinds: &Kinds, protocol: Protocol, name: &Name) -> Result<Name> {
    format!("{}{name}", kinds.iter().find(|it| it.protocols.contains(&protocol)).map_or("", |it| &it.prefix)).parse()
}

impl Engine {
    /// The names that Chef knows them by, which lack their kind's prefix.
    pub async fn chef_names(
        &self,
        actor: &Actor,
        project: &Name,
        environment: Option<Name>,
        protocol: Protocol,
    ) -> Result<Vec<String>> {
        let shelf = self.shelf(actor, project, &self.environment_of(actor, project, environment).await?.into()).await?;
        Ok(shelf
            .served_by(protocol)
            .iter()
            .map(|it| it.strip_prefix(&shelf.kinds[it].prefix).unwrap_or(it).into())
            .collect())
    }

    /// The documents of one role or one data bag, by their member `key`.
    pub async fn chef_documents(
        &self,
        actor: &Actor,
        project: &Name,
        environment: Option<Name>,
        (protocol, key): (Protocol, &str),
        name: &Name,
    ) -> Result<BTreeMap<String, Value>> {
        let environment = self.environment_of(actor, project, environment).await?;
        let mut shelf = self.shelf(actor, project, &environment.clone().into()).await?;
        let is_it = |it: &Name| it.strip_prefix(&shelf.kinds[it].prefix) == Some(name);
        let Some(artifact) = shelf.served_by(protocol).into_iter().find(is_it) else {
            let artifact = artifact_name(&self.load_kinds(&mut shelf.db).await?, protocol, name)?;
            return Err(
                Error::not_found(format!("{environment} does not pin {artifact}.")).remedy("Push or promote it there.")
            );
        };
        let manifest = shelf.manifests(std::slice::from_ref(&artifact)).await?.remove(0);
        let contents = self.read_all(&mut shelf.db, manifest.hashes().collect()).await?;
        let document = |(_, text): (_, String)| {
            json::parse::<Value>(text.as_bytes()).map(|it| (it[key].as_str().unwrap_or_default().to_owned(), it))
        };
        metadata::texts(&manifest, &|hash| Ok(contents[&hash].to_vec()), &shelf.kinds[&artifact])?
            .into_iter()
            .map(document)
            .collect()
    }
}
