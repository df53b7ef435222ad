//! Pushing: ask what is missing, receive it, check it, then pin it through the one plan path.

mod catalogue;
mod offer;
mod order;
mod receive;
mod record;

use std::{
    io::{self, BufRead},
    sync::Arc,
};

use pinion_artifact::{archive::Archive, folder::Scanner, kind::Kinds, limits, spool::Spool, stream};
use pinion_model::{
    Code, Error, Name, Result,
    access::Right,
    environment::EnvironmentSummary,
    plan::Change,
    provenance::Scm,
    push::{PushRequest, PushedArtifact},
    words::list,
};

pub(crate) use self::order::Lineages;
use crate::{Actor, Engine, blocking, project::ProjectView};

/// The push of one tar archive, whose sender has no client to work out a manifest.
#[derive(Clone, Debug)]
pub struct ArchivePush {
    pub environment: Name,
    pub name: Option<Name>,
    pub scm: Option<Scm>,
    pub reason: Option<String>,
    pub allow_older: bool,
    pub acknowledge: pinion_model::plan::Acknowledged,
    pub terms: pinion_model::gate::Terms,
    pub dry_run: bool,
}

/// The environment, if the actor may push to it.
pub(crate) fn target<'a>(project: &'a ProjectView, name: &Name) -> Result<&'a EnvironmentSummary> {
    let is_open = project.find(name).is_none_or(|it| it.settings.open);
    project.environment(name, if is_open { Right::PushOpen } else { Right::Release }, "push to")
}

fn check_names<'a>(names: impl ExactSizeIterator<Item = &'a Name>) -> Result<()> {
    limits::check(names.len(), limits::MAX_ARTIFACTS_PER_PUSH, "artifacts in one push")?;
    let mut seen = std::collections::HashSet::new();
    let twice: Vec<_> = names.filter(|name| !seen.insert(name.to_lowercase())).collect();
    if twice.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format!("The push has two sources named {}.", list(twice)))
        .remedy("Push one of them under another --name."))
}

/// Does what the client does for a folder.
fn read_archive(
    archive: Archive,
    kinds: Kinds,
    name: Option<Name>,
    scm: Option<Scm>,
) -> Result<(PushedArtifact, Spool)> {
    let (top, archive) = (archive.top(&kinds), Arc::new(archive));
    let (folder, metadata) = Scanner::new(archive.clone(), kinds).artifact(&top, None, &top)?;
    let manifest = folder.into_manifest();
    let (name, named_after_folder) = metadata.name_or(name.as_ref(), top.file_name().and_then(|it| it.to_str()))?;
    let mut spool = Arc::into_inner(archive).ok_or_else(|| Error::internal("the archive is still being read"))?.spool;
    spool.add(manifest.text().as_bytes(), manifest.text().len() as u64)?;
    let (digest, origin) = (manifest.digest(), scm.as_ref().and_then(Scm::origin));
    Ok((
        PushedArtifact {
            name,
            digest,
            origin,
            named_after_folder,
            scm,
            source: None,
            imported: None,
            commits: Vec::new(),
        },
        spool,
    ))
}

impl Engine {
    /// Takes a push stream. `body` may block.
    pub async fn push(&self, actor: &Actor, project: &Name, mut body: impl BufRead + Send + 'static) -> Result<Change> {
        self.noting_refusal(actor, Some(project), crate::project::require_member(actor, project)).await?;
        let (request, mut body): (PushRequest, _) =
            blocking(move || Ok((stream::read_request(&mut body)?, body))).await?;
        let mut spool = self.spool_for(actor, project, &request.environment).await?;
        let spool = blocking(move || {
            let read = stream::read_files(&mut body, &mut spool).map(|()| spool);
            // A client reads the answer only once it has sent everything, and would see just a broken connection.
            if read.as_ref().is_err_and(|error| error.code == Code::Unavailable) {
                let _ = io::copy(&mut body.take(limits::MAX_PUSH_BYTES), &mut io::sink());
            }
            read
        });
        let spool = spool.await?;
        self.push_spooled(actor, project, request, spool).await
    }

    /// Takes a tar archive, gzipped or not. `body` may block.
    pub async fn push_archive(
        &self,
        actor: &Actor,
        project: &Name,
        push: ArchivePush,
        body: impl BufRead + Send + 'static,
    ) -> Result<Change> {
        let ArchivePush { environment, name, scm, reason, allow_older, acknowledge, terms, dry_run } = push;
        let spool = self.spool_for(actor, project, &environment).await?;
        let kinds = self.load_kinds(&mut *self.0.database.connection().await?).await?;
        let (artifact, spool) =
            blocking(move || read_archive(Archive::from_tar(body, spool)?, kinds, name, scm)).await?;
        let request = PushRequest {
            environment,
            artifacts: vec![artifact],
            lineages: Vec::new(),
            reason,
            allow_older,
            acknowledge,
            terms,
            dry_run,
        };
        self.push_spooled(actor, project, request, spool).await
    }

    /// Only who may push gets to fill the disk.
    async fn spool_for(&self, actor: &Actor, project: &Name, environment: &Name) -> Result<Spool> {
        let view = ProjectView::load(self, &mut *self.0.database.connection().await?, actor, project).await;
        self.noting_refusal(actor, Some(project), view.and_then(|view| target(&view, environment).map(drop))).await?;
        Ok(Spool::new(&self.0.scratch))
    }

    pub(crate) async fn push_spooled(
        &self,
        actor: &Actor,
        project: &Name,
        mut request: PushRequest,
        spool: Spool,
    ) -> Result<Change> {
        check_names(request.artifacts.iter().map(|it| &it.name))?;
        request.clean()?;
        // All that takes time happens before the project is locked.
        let received = self.receive(actor, project, &request, Arc::new(spool)).await?;
        self.write(actor, Some(project), &request, |write| record::record(write, project, &request, &received)).await
    }
}
