//! An environment's Terraform modules. Terraform sends no credentials for an archive, so that has a signed link.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use bytes::Bytes;
use pinion_artifact::{manifest::Entry, metadata::hcl, text};
use pinion_model::{
    Code, Digest, Error, Name, Result, Time, address::Subfolder, delivery::terraform_system, kind::Protocol,
    reference::Reference, time::MINUTE, words::list,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::below;
use crate::{Actor, Content, Engine, artifacts::gzip, db::json_text};

const LINK_LIFE: i64 = 10 * MINUTE;

const PACKAGE: &str = "pinion-package";
const OVERRIDES: &str = "pinion_override.tf.json";

/// Of the archive of a module that is its whole package.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    Package,
    /// From a plain HTTP source, Terraform keeps only the folder that it is sent to. So here the module is the top, with a
    /// copy of its package inside, and one of Terraform's override files sends its calls there.
    EntryOnTop,
}

fn overrides<'a>(entry: &Subfolder, files: impl Iterator<Item = &'a Bytes>) -> Result<String> {
    let mut calls = Map::new();
    for file in files {
        for (name, call) in hcl::read(&text(file))?["module"].as_object().into_iter().flatten() {
            let target = call["source"]
                .as_str()
                .filter(|it| it.starts_with("./") || it.starts_with("../"))
                .and_then(|it| entry.join(it));
            calls.extend(target.map(|it| (name.clone(), json!({"source": format!("./{PACKAGE}/{}", &*it)}))));
        }
    }
    calls.sort_keys();
    Ok(format!("{:#}\n", if calls.is_empty() { json!({}) } else { json!({"module": calls}) }))
}

pub struct Module {
    /// Its label as `x.y.z`, or 0.0.0.
    pub version: String,
    pub link: ModuleLink,
    /// The module's folder in its archive.
    pub entry: Subfolder,
}

/// Stands in for the token that it was made with, for one version and a few minutes.
#[derive(Deserialize)]
pub struct ModuleLink(pub String);

#[derive(Serialize, Deserialize)]
struct Claim(Name, Name, Digest, Name, Option<String>, Time);

impl Engine {
    async fn seal(&self, claim: &str) -> Result<blake3::Hash> {
        let key = self.0.keys.for_request(&self.public_key().await?)?;
        Ok(blake3::keyed_hash(&blake3::derive_key("pinion module links 1", key.as_bytes()), claim.as_bytes()))
    }

    /// The environment that the last part of a registry's address stands for.
    pub async fn environment_of_system(&self, actor: &Actor, project: &Name, system: &str) -> Result<Name> {
        let (_, view) = self.read(actor, project).await?;
        match &Vec::from_iter(
            view.visible()
                .filter(|it| !it.settings.archived && terraform_system(&it.name) == system)
                .map(|it| &it.name),
        )[..]
        {
            [name] => Ok((*name).clone()),
            [] => Err(Error::not_found(format!("Project {project} has no environment {system}."))
                .remedy("Write its name with only small letters and digits.")),
            names => Err(Error::new(Code::Ambiguous, format!("{system} stands for {}.", list(names)))
                .remedy("Use a token that reads only one of them, or the plain HTTP source.")),
        }
    }

    pub async fn module(&self, actor: &Actor, project: &Name, environment: &Name, artifact: &Name) -> Result<Module> {
        let mut shelf = self.shelf(actor, project, &environment.clone().into()).await?;
        let version = shelf
            .pin(Protocol::Terraform, artifact)?
            .label
            .as_ref()
            .map_or("0.0.0".into(), |it| it.version().to_string());
        let digest = shelf.require_contents(std::slice::from_ref(artifact)).await?[0];
        let (_, entry) = self.plain_entries(&mut shelf.db, digest).await?;
        drop(shelf);
        let claim = Claim(
            project.clone(),
            artifact.clone(),
            digest,
            actor.name.clone(),
            actor.token_id.clone(),
            self.now().plus(LINK_LIFE),
        );
        let claim = URL_SAFE_NO_PAD.encode(json_text(&claim));
        Ok(Module { version, entry, link: ModuleLink(format!("{claim}.{}", self.seal(&claim).await?)) })
    }

    /// With the rights that the link's token has now.
    pub async fn module_archive(&self, ModuleLink(link): &ModuleLink, layout: Layout) -> Result<Content> {
        let (claim, seal) = link.split_once('.').unwrap_or_default();
        let is_ours = Some(self.seal(claim).await?) == seal.parse().ok();
        let claim = URL_SAFE_NO_PAD
            .decode(claim)
            .ok()
            .filter(|_| is_ours)
            .and_then(|it| serde_json::from_slice::<Claim>(&it).ok());
        let Some(Claim(project, artifact, digest, name, token_id, _)) = claim.filter(|it| self.now() < it.5) else {
            return Err(Error::new(Code::Unauthenticated, "This link has expired, or is not from this server.")
                .remedy("Run `terraform init` again."));
        };
        let mut actor = Actor { token_id, ..Actor::named(name) };
        actor.reload(&mut *self.0.database.connection().await?, self.now()).await?;
        let (mut db, ..) = self.read_version(&actor, &project, &Reference::exact(artifact, digest)).await?;
        let (mut entries, entry) = self.plain_entries(&mut db, digest).await?;
        let mut made = Vec::new();
        if layout == Layout::EntryOnTop && !entry.is_empty() {
            let own: Vec<_> = entries
                .iter()
                .filter_map(|it| Some(Entry { path: it.path.strip_prefix(&entry.file(""))?.into(), ..it.clone() }))
                .collect();
            let sources =
                own.iter().filter(|it| it.path.ends_with(".tf") && !it.path.contains('/')).map(|it| it.hash).collect();
            made.push((OVERRIDES.into(), overrides(&entry, self.read_all(&mut db, sources).await?.values())?));
            entries = own.into_iter().chain(entries.iter().map(|it| below(PACKAGE, it))).collect();
        }
        Ok(gzip(self.tar(self.with_sizes(&mut db, entries).await?, made)?))
    }
}
