//! Uploads by knife: files, then cookbooks that list them, and then one push.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use md5::{Digest, Md5};
use pinion_artifact::{
    Manifest,
    archive::{Archive, location},
    folder::Scanner,
    kind::Kinds,
    metadata::Metadata,
    spool::Spool,
    tree::{TOP, Tree},
};
use pinion_model::{
    Error, FileHash, Name, Result,
    access::{Right, Scope},
    json,
    plan::Change,
    push::{PushRequest, PushedArtifact},
    version::FileType,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::KnifeRun;
use crate::{Actor, Engine, blocking, db::json_text};

const GENERATED: &str = "metadata.json";

#[derive(Serialize, Deserialize)]
pub struct Upload {
    pub name: Name,
    /// Each a path and its MD5, which only tells which of this run's own files is meant.
    pub files: Vec<(String, String)>,
    /// As knife evaluated it.
    pub metadata: Value,
}

fn require_pusher(run: &KnifeRun) -> Result<()> {
    let rights = &run.actor.rights;
    if rights.allow_within(Right::PushOpen, &run.project) {
        Ok(())
    } else {
        rights.require(Right::PushOpen, &Scope::project(&run.project), "upload cookbooks")
    }
}

/// knife adds a `metadata.json` to a cookbook that has none. It goes again if `metadata.rb` can be read and says the same.
fn without_generated(tree: &Archive, manifest: Manifest, evaluated: &Value, kinds: &Kinds) -> Result<Manifest> {
    let contents = |hash: FileHash| tree.spool.read_small(hash);
    // It fills in these two only after it has written the file.
    let is_evaluated = |file: Value| {
        evaluated.as_object().is_some_and(|it| {
            it.iter().all(|(key, value)| ["providing", "recipes"].contains(&&**key) || file[key] == *value)
        })
    };
    let is_generated = manifest
        .get(GENERATED)
        .is_some_and(|it| contents(it.hash).and_then(|text| json::parse::<Value>(&text)).is_ok_and(is_evaluated));
    let without = Manifest::new(manifest.entries().iter().filter(|it| it.path != GENERATED).cloned().collect())?;
    let gist = |manifest: &Manifest| {
        let it = Metadata::read(manifest, &contents, kinds)
            .ok()
            .filter(|it| it.document.get("gems") != Some(&Value::Null))?;
        Some((
            it.kind.name.clone(),
            it.name,
            it.label.map(|it| it.version().clone()),
            Vec::from_iter(it.dependencies.into_iter().map(|it| it.name)),
        ))
    };
    Ok(if is_generated && gist(&without) == gist(&manifest) { without } else { manifest })
}

/// Each has its files in a folder of its name. They are chosen by the rules of any push.
fn select(archive: Archive, kinds: Kinds, uploads: Vec<(Name, Value)>) -> Result<(Vec<PushedArtifact>, Spool)> {
    let (archive, mut manifests) = (Arc::new(archive), Vec::new());
    for (name, evaluated) in uploads {
        let top = folder_of(&name);
        let folder = Scanner::new(archive.clone() as Arc<dyn Tree>, kinds.clone())
            .scan(&top, &top, None)
            .map_err(|error| error.within(&name))?;
        manifests.push((name, without_generated(&archive, folder.into_manifest(), &evaluated, &kinds)?));
    }
    let mut spool = Arc::into_inner(archive).ok_or_else(|| Error::internal("the upload is still being read"))?.spool;
    let artifact = |(name, manifest): (Name, Manifest)| {
        spool.add(manifest.text().as_bytes(), manifest.text().len() as u64)?;
        Ok(PushedArtifact {
            name,
            digest: manifest.digest(),
            origin: None,
            named_after_folder: false,
            scm: None,
            source: None,
            imported: None,
            commits: Vec::new(),
        })
    };
    manifests.into_iter().map(artifact).collect::<Result<_>>().map(|artifacts| (artifacts, spool))
}

fn folder_of(name: &Name) -> PathBuf {
    Path::new(TOP).join(&**name)
}

impl Engine {
    /// Those of the checksums that this run has still to send. What another sent never counts, since MD5 proves nothing.
    pub async fn files_to_upload(&self, run: &KnifeRun, checksums: Vec<String>) -> Result<BTreeSet<String>> {
        self.noting_refusal(&run.actor, Some(&run.project), require_pusher(run)).await?;
        let sent = BTreeSet::from_iter(run.parts(&mut *self.0.database.connection().await?, "file ").await?);
        Ok(checksums.into_iter().filter(|it| run.id.is_none() || !sent.contains(&format!("file {it}"))).collect())
    }

    pub async fn upload_file(&self, run: &KnifeRun, checksum: &str, content: &[u8]) -> Result<()> {
        require_pusher(run)?;
        if hex::encode(Md5::digest(content)) != checksum {
            return Err(
                Error::invalid("A file does not have the checksum that it was announced with.").remedy("Upload again.")
            );
        }
        run.keep(self, &format!("file {checksum}"), content).await
    }

    /// A run that began by reading an environment will end by saving that, and the cookbook waits for it.
    /// Otherwise it is pinned in `_default` now.
    pub async fn upload_cookbook(&self, run: &KnifeRun, upload: Upload) -> Result<Option<Change>> {
        require_pusher(run)?;
        match self.environment_read_by(run).await? {
            Some(_) => {
                run.keep(self, &format!("cookbook {}", upload.name), json_text(&upload).as_bytes()).await.map(|()| None)
            }
            None => self.push_uploads(run, Name::default_environment(), vec![upload]).await.map(Some),
        }
    }

    pub(super) async fn push_uploads(&self, run: &KnifeRun, environment: Name, uploads: Vec<Upload>) -> Result<Change> {
        let mut archive = Archive::empty(Spool::new(&self.0.scratch));
        for Upload { name, files, .. } in &uploads {
            let sent = run
                .kept(
                    &mut *self.0.database.connection().await?,
                    files.iter().map(|(_, md5)| format!("file {md5}")).collect(),
                )
                .await?;
            for (path, md5) in files {
                let content = sent
                    .get(&format!("file {md5}"))
                    .ok_or_else(|| Error::invalid(format!("{path} of {name} was not sent.")).remedy("Upload again."))?;
                let place = folder_of(name).join(location(path.as_ref())?.strip_prefix(TOP).map_err(Error::internal)?);
                archive.add_file(place, FileType::Plain, &content[..], content.len() as u64)?;
            }
        }
        self.push_folders(
            &run.actor,
            &run.project,
            environment,
            archive,
            uploads.into_iter().map(|it| (it.name, it.metadata)).collect(),
        )
        .await
    }

    /// Pins a role in `_default`, from where it is promoted like any artifact.
    pub async fn upload_role(&self, run: &KnifeRun, role: &Name, document: &Value) -> Result<Change> {
        let kinds = self.load_kinds(&mut *self.0.database.connection().await?).await?;
        let name = super::items::artifact_name(&kinds, pinion_model::kind::Protocol::ChefRole, role)?;
        let (mut archive, text) = (Archive::empty(Spool::new(&self.0.scratch)), format!("{document:#}\n"));
        archive.add_file(
            folder_of(&name).join(format!("{role}.json")),
            FileType::Plain,
            text.as_bytes(),
            text.len() as u64,
        )?;
        self.push_folders(&run.actor, &run.project, Name::default_environment(), archive, vec![(name, Value::Null)])
            .await
    }

    async fn push_folders(
        &self,
        actor: &Actor,
        project: &Name,
        environment: Name,
        archive: Archive,
        names: Vec<(Name, Value)>,
    ) -> Result<Change> {
        let kinds = self.load_kinds(&mut *self.0.database.connection().await?).await?;
        let (artifacts, spool) = blocking(move || select(archive, kinds, names)).await?;
        let (acknowledge, terms) = Default::default();
        let request = PushRequest {
            environment,
            artifacts,
            lineages: Vec::new(),
            reason: None,
            allow_older: false,
            acknowledge,
            terms,
            dry_run: false,
        };
        self.push_spooled(actor, project, request, spool).await
    }
}
