//! Stored files as lists, archives and streams. Only [`Engine::contents`] checks rights: the rest is for callers that have.

use std::{collections::HashMap, io::Write};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use pinion_artifact::{
    Manifest,
    limits::{self, MAX_FILES},
    manifest::Entry,
    tarball,
};
use pinion_model::{
    Digest, Error, FileHash, Name, Result,
    delivery::ContentsRequest,
    version::{File, FileType},
};

use crate::{
    Actor, Engine, blocking,
    db::{Connection, Rows},
    kinds::require_contents,
    storage::blobs,
};

pub type Content = BoxStream<'static, Result<Bytes>>;

/// What goes before a file's content, given that content if it is small; whether the content follows; and what goes after.
type Framing = fn(&File, &[u8]) -> Result<(Vec<u8>, bool, &'static [u8])>;

pub(crate) fn piece(bytes: impl Into<Bytes>) -> Content {
    stream::iter([Ok(bytes.into())]).boxed()
}

/// Once an answer has begun, a failure can only cut it off. So one that comes at the start is told as an error.
pub(super) async fn started(mut content: Content) -> Result<Content> {
    let first = content.try_next().await?;
    Ok(stream::iter(first.map(Ok)).chain(content).boxed())
}

fn as_tar_entry(file: &File, content: &[u8]) -> Result<(Vec<u8>, bool, &'static [u8])> {
    let (header, is_link) =
        (tarball::header(file, content).map_err(Error::internal)?, file.file_type == FileType::Link);
    Ok((header, !is_link, if is_link { &[] } else { tarball::padding(file.size) }))
}

/// With no time or name in its header, so the same content gives the same bytes.
pub(crate) fn gzip(content: Content) -> Content {
    let step = async |(mut content, encoder): (Content, Option<GzEncoder<Vec<u8>>>)| {
        let Some(mut encoder) = encoder else { return Ok(None) };
        let bytes = content.try_next().await?;
        let (bytes, encoder) = blocking(move || {
            let written = match bytes {
                Some(bytes) => encoder.write_all(&bytes).map(|()| (std::mem::take(encoder.get_mut()), Some(encoder))),
                None => encoder.finish().map(|rest| (rest, None)),
            };
            written.map_err(Error::internal)
        })
        .await?;
        Ok(Some((bytes.into(), (content, encoder))))
    };
    stream::try_unfold((content, Some(GzEncoder::new(Vec::new(), Compression::new(2)))), step).boxed()
}

impl Engine {
    /// The named files and manifests, each once, in the frames of a push stream.
    pub async fn contents(&self, actor: &Actor, project: &Name, request: &ContentsRequest) -> Result<Content> {
        let (mut db, project) = self.read(actor, project).await?;
        let versions = Vec::from_iter(request.versions.iter().map(|it| (&it.artifact, it.digest)));
        require_contents(&mut db, actor, &project, &versions).await?;
        let wanted: HashMap<_, _> = request
            .versions
            .iter()
            .flat_map(|it| it.hashes.iter().map(move |hash| (*hash, (&it.artifact, it.digest))))
            .collect();
        limits::check(wanted.len(), 4 * MAX_FILES, "files in one call")?;
        let sizes = project.readable(concat!(
            "SELECT b.hash, b.size FROM jsonb_each($3) AS wanted CROSS JOIN versions AS v CROSS JOIN version_files AS f CROSS JOIN blobs AS b
             WHERE v.project = $1 AND v.artifact = wanted.value ->> 0 AND v.digest = wanted.value ->> 1
               AND f.hash = wanted.value ->> 2 AND f.project = $1 AND f.artifact = v.artifact AND f.version_number = v.number
               AND b.hash = f.hash AND", is_readable!(version "v")
        ));
        let sizes: Vec<(FileHash, u64)> = sizes
            .bind(Rows::of(wanted.iter().map(|(hash, (artifact, digest))| (artifact, digest, hash))))
            .all(&mut db)
            .await?;
        if sizes.len() < wanted.len() {
            return Err(Error::not_found("A file was asked for that is in no version that you may read.")
                .remedy("Take the hashes from the versions' manifests."));
        }
        let files =
            sizes.into_iter().map(|(hash, size)| File { path: String::new(), file_type: FileType::Plain, hash, size });
        drop(db);
        started(self.framed(files.collect(), |file, _| Ok((file.size.to_be_bytes().into(), true, &[])))).await
    }

    /// `made` are further files, which are not stored. The same files always give the same bytes.
    pub(crate) fn tar(&self, files: Vec<File>, made: Vec<(String, String)>) -> Result<Content> {
        let mut end = Vec::new();
        for (path, text) in made {
            let file =
                File { path, file_type: FileType::Plain, hash: FileHash::of(text.as_bytes()), size: text.len() as u64 };
            let (header, _, padding) = as_tar_entry(&file, &[])?;
            end.extend([&header, text.as_bytes(), padding].concat());
        }
        end.extend(tarball::END);
        Ok(self.framed(files, as_tar_entry).chain(piece(end)).boxed())
    }

    fn framed(&self, files: Vec<File>, framing: Framing) -> Content {
        let (engine, batches) =
            (self.clone(), Vec::from_iter(blobs::batches(&files, |file| file.size).map(<[File]>::to_vec)));
        stream::iter(batches).then(move |batch| engine.clone().framed_batch(batch, framing)).try_flatten().boxed()
    }

    /// Holds a connection only while it reads the batch, so a slow client ties up nothing.
    async fn framed_batch(self, files: Vec<File>, framing: Framing) -> Result<Content> {
        let hashes: Vec<_> = files.iter().map(|file| file.hash).collect();
        let small = self.read_small(&mut *self.0.database.connection().await?, hashes.into_iter()).await?;
        self.require_sound(blobs::large(&Vec::from_iter(files.iter().map(|it| (it.hash, it.size))))).await?;
        let (mut parts, mut ready) = (Vec::new(), Vec::new());
        for file in files {
            let content = small.get(&file.hash);
            let (before, has_content, after) = framing(&file, content.map_or(&[], |it| it))?;
            ready.extend(before);
            match content {
                _ if !has_content => {}
                Some(content) => ready.extend_from_slice(content),
                None => parts.extend([piece(std::mem::take(&mut ready)), self.read_large(file.hash, file.size)]),
            }
            ready.extend(after);
        }
        parts.push(piece(ready));
        Ok(stream::iter(parts).flatten().boxed())
    }

    /// Small or large, all in memory.
    pub(crate) async fn read_all(
        &self,
        db: &mut Connection,
        hashes: Vec<FileHash>,
    ) -> Result<HashMap<FileHash, Bytes>> {
        let mut contents = self.read_small(db, hashes.iter().copied()).await?;
        for hash in hashes {
            if let std::collections::hash_map::Entry::Vacant(place) = contents.entry(hash) {
                place.insert(self.read_whole(db, hash).await?);
            }
        }
        Ok(contents)
    }

    /// In the order of `digests`.
    pub(crate) async fn manifests(&self, db: &mut Connection, digests: &[Digest]) -> Result<Vec<Manifest>> {
        let texts = self.read_all(db, digests.iter().map(|it| it.manifest_hash()).collect()).await?;
        digests
            .iter()
            .map(|it| Manifest::parse(&String::from_utf8_lossy(&texts[&it.manifest_hash()])).map_err(Error::internal))
            .collect()
    }

    pub(crate) async fn with_sizes(&self, db: &mut Connection, entries: Vec<Entry>) -> Result<Vec<File>> {
        let sizes = blobs::sizes(db, Vec::from_iter(entries.iter().map(|entry| entry.hash)).into_iter()).await?;
        let file = |Entry { path, file_type, hash }| {
            Ok(File { path, file_type, hash, size: *sizes.get(&hash).ok_or_else(|| self.found_damaged(hash))? })
        };
        entries.into_iter().map(file).collect()
    }

    pub(crate) async fn files(&self, db: &mut Connection, digest: Digest) -> Result<Vec<File>> {
        let manifest = self.manifests(db, &[digest]).await?.remove(0);
        self.with_sizes(db, manifest.entries().into()).await
    }
}
