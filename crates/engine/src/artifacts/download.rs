//! A version's content, streamed.

use pinion_model::{
    Digest, Error, Name, Result,
    reference::Reference,
    version::{File, Resolved},
};

use super::{Content, contents::started, piece};
use crate::{Actor, Engine, storage::blobs};

pub struct Download {
    pub digest: Digest,
    /// Ends in an error, before it is complete, if what is stored does not match its hash.
    pub content: Content,
}

impl Engine {
    /// The version as a tar archive. One version always gives the same bytes.
    pub async fn download(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<Download> {
        let (version, files) = self.readable_files(actor, project, reference).await?;
        Ok(Download { digest: version.push.digest, content: started(self.tar(files, Vec::new())?).await? })
    }

    /// One file of a version. A link gives its target.
    pub async fn download_file(
        &self,
        actor: &Actor,
        project: &Name,
        reference: &Reference,
        path: &str,
    ) -> Result<(File, Download)> {
        let (version, files) = self.readable_files(actor, project, reference).await?;
        let file = files.iter().find(|file| file.path == path).ok_or_else(|| {
            Error::not_found(format!("{reference} has no file {path:?}.")).remedy("The version lists its files.")
        })?;
        let content = match file.size {
            ..=blobs::MAX_SMALL => piece(self.read_whole(&mut *self.0.database.connection().await?, file.hash).await?),
            _ => started(self.read_large(file.hash, file.size)).await?,
        };
        Ok((file.clone(), Download { digest: version.push.digest, content }))
    }

    /// The one way to a version's contents.
    pub(super) async fn readable_files(
        &self,
        actor: &Actor,
        project: &Name,
        reference: &Reference,
    ) -> Result<(Resolved, Vec<File>)> {
        let (mut db, project, version) = self.read_version(actor, project, reference).await?;
        crate::kinds::require_contents(&mut db, actor, &project, &[(&version.artifact, version.push.digest)]).await?;
        self.files(&mut db, version.push.digest).await.map(|files| (version, files))
    }
}
