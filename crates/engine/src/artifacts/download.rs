//! A version's content, streamed.

use bytes::Bytes;
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use pinion_artifact::tarball;
use pinion_model::{
    Digest, Error, Name, Result,
    reference::Reference,
    version::{File, FileType, Resolved},
};

use crate::{Actor, Engine, blobs};

pub type Content = BoxStream<'static, Result<Bytes>>;

pub struct Download {
    pub digest: Digest,
    /// Ends in an error, before it is complete, if what is stored does not match its hash.
    pub content: Content,
}

fn piece(bytes: impl Into<Bytes>) -> Content {
    stream::iter([Ok(bytes.into())]).boxed()
}

impl Engine {
    /// The version as a tar archive. One version always gives the same bytes.
    pub async fn download(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<Download> {
        let (version, files) = self.readable_files(actor, project, reference).await?;
        let batches: Vec<Vec<File>> = blobs::batches(&files, |file| file.size).map(<[File]>::to_vec).collect();
        let engine = self.clone();
        let entries = stream::iter(batches).then(move |batch| engine.clone().tar_entries(batch)).try_flatten();
        Ok(Download { digest: version.push.digest, content: entries.chain(piece(&tarball::END[..])).boxed() })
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
            _ => self.read_large(file.hash, file.size),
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
        crate::kinds::require_contents(&mut db, actor, &project, &version).await?;
        self.files(&mut db, version.push.digest).await.map(|files| (version, files))
    }

    /// Holds a connection only while it reads the batch, so a slow client ties up nothing.
    async fn tar_entries(self, files: Vec<File>) -> Result<Content> {
        let hashes: Vec<_> = files.iter().map(|file| file.hash).collect();
        let small = blobs::read_small(&mut *self.0.database.connection().await?, hashes.into_iter()).await?;
        let (mut parts, mut ready) = (Vec::new(), Vec::new());
        for file in files {
            let content = small.get(&file.hash);
            ready.extend(tarball::header(&file, content.map_or(&[], |it| it)).map_err(Error::internal)?);
            match content {
                Some(_) if file.file_type == FileType::Link => continue,
                Some(content) => ready.extend_from_slice(content),
                None => parts.extend([piece(std::mem::take(&mut ready)), self.read_large(file.hash, file.size)]),
            }
            ready.extend(tarball::padding(file.size));
        }
        parts.push(piece(ready));
        Ok(stream::iter(parts).flatten().boxed())
    }
}
