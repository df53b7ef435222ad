//! Checks what a push brought. The server hashes, validates and reads metadata itself, and trusts no client's word.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use bytes::Bytes;
use pinion_artifact::{
    Manifest,
    kind::Kinds,
    limits::{self, MAX_LISTING_BYTES, MAX_METADATA_BYTES},
    metadata::Metadata,
    spool::Spool,
};
use pinion_model::{Code, Digest, Error, FileHash, Name, Result, push::PushRequest, words::count};
use rayon::prelude::*;

use super::offer::{known_versions, readable_files};
use crate::{Actor, Engine, blocking, db::Connection, storage::blobs, write::Write};

pub(super) struct Received {
    pub spool: Arc<Spool>,
    /// The versions that were sent, and not merely named.
    pub versions: HashMap<Name, NewVersion>,
    /// The spool's files that those versions use, with their sizes, in order of hash.
    pub files: Vec<(FileHash, u64)>,
    /// The files that those versions use, and that were stored already.
    elsewhere: BTreeSet<FileHash>,
}

impl Received {
    /// Collection may have taken a file since it was looked for or uploaded. It cannot while `write` holds its lock.
    pub async fn store_files(&self, write: &mut Write) -> Result<()> {
        let still_here = blobs::sizes(&mut write.db, self.elsewhere.iter().copied()).await?.len();
        if still_here < self.elsewhere.len() {
            return Err(lacking(count(self.elsewhere.len() - still_here, "file")));
        }
        let store = &write.engine.0.large_files;
        store.put_all(&self.spool, store.lacking(blobs::large(&self.files)).await?).await?;
        blobs::insert(&mut write.db, &self.spool, &self.files).await
    }
}

pub(super) struct NewVersion {
    pub manifest: Manifest,
    pub metadata: Metadata,
}

type Named = (Name, Manifest);

pub(super) fn lacking(what: String) -> Error {
    Error::new(
        Code::MissingFiles,
        format!("The push lacks {what}. A file may have changed, or been collected, meanwhile."),
    )
    .remedy("Nothing was stored. Push again.")
}

impl Engine {
    pub(super) async fn receive(
        &self,
        actor: &Actor,
        project: &Name,
        request: &PushRequest,
        spool: Arc<Spool>,
    ) -> Result<Received> {
        if !request.dry_run {
            self.repair(actor, &spool).await?;
        }
        let (mut db, project) = self.read(actor, project).await?;
        let known =
            known_versions(&mut db, &project, request.artifacts.iter().map(|it| (&it.name, it.digest)).collect())
                .await?;
        let unknown =
            request.artifacts.iter().map(|it| (it.name.clone(), it.digest)).filter(|version| !known.contains(version));
        let manifests = manifests(&spool, unknown)?;

        let kinds = self.load_kinds(&mut db).await?;
        let mut files = BTreeMap::new();
        let mut elsewhere = BTreeSet::new();
        for (_, manifest) in &manifests {
            for hash in manifest.hashes() {
                match spool.size(hash) {
                    Some(size) => drop(files.insert(hash, size)),
                    None => drop(elsewhere.insert(hash)),
                }
            }
        }
        if !elsewhere.is_empty() {
            let here = readable_files(&mut db, &project, &kinds, elsewhere.iter().copied().collect()).await?;
            if here.len() < elsewhere.len() {
                return Err(lacking(count(elsewhere.len() - here.len(), "file")));
            }
        }
        let versions = describe(self, &mut db, &spool, &kinds, manifests).await?;
        drop(db);

        let received = Received { spool, versions, files: files.into_iter().collect(), elsewhere };
        if !request.dry_run {
            self.0.large_files.put_all(&received.spool, blobs::large(&received.files)).await?;
        }
        Ok(received)
    }
}

fn manifests(spool: &Spool, versions: impl Iterator<Item = (Name, Digest)>) -> Result<Vec<Named>> {
    let mut total = 0;
    let mut read = |digest: Digest| {
        let size = spool.size(digest.manifest_hash()).ok_or_else(|| lacking("its manifest".into()))?;
        total += size;
        limits::check(total, MAX_LISTING_BYTES, "bytes in the manifests of one push")?;
        let text = String::from_utf8(spool.read_part(digest.manifest_hash(), 0, size)?);
        let manifest = Manifest::parse(&text.unwrap_or_default())?;
        if manifest.entries().is_empty() {
            return Err(
                Error::invalid("It has no files.").remedy("`pinion files FOLDER` shows what is left out, and why.")
            );
        }
        Ok(manifest)
    };
    versions
        .map(|(name, digest)| read(digest).map_err(|error| error.within(&name)).map(|manifest| (name, manifest)))
        .collect()
}

/// Checks links and reads metadata. A file that was not sent is already stored; but which of those are needed shows only
/// in the reading, so each round fetches what the one before asked for in vain.
async fn describe(
    engine: &Engine,
    db: &mut Connection,
    spool: &Arc<Spool>,
    kinds: &Kinds,
    mut unread: Vec<Named>,
) -> Result<HashMap<Name, NewVersion>> {
    let (mut versions, mut stored) = (HashMap::new(), HashMap::new());
    let links = unread.iter().flat_map(|(_, manifest)| manifest.links().map(|link| link.hash));
    let mut wanted: Vec<FileHash> = links.filter(|hash| spool.size(*hash).is_none()).collect();
    while !unread.is_empty() {
        if !wanted.is_empty() {
            let mut contents = engine.read_small(db, wanted.iter().copied()).await?;
            stored.extend(
                wanted.iter().map(|hash| (*hash, None)).chain(contents.drain().map(|(hash, it)| (hash, Some(it)))),
            );
        }
        let (spool, kinds) = (spool.clone(), kinds.clone());
        (versions, unread, stored, wanted) = blocking(move || {
            let (unread, wanted) = read_what_is_at_hand(&spool, &kinds, &stored, unread, &mut versions)?;
            Ok((versions, unread, stored, wanted))
        })
        .await?;
    }
    Ok(versions)
}

/// Answers the manifests that are still unread, and the files that they want. In `stored`, `None` is a large file.
fn read_what_is_at_hand(
    spool: &Spool,
    kinds: &Kinds,
    stored: &HashMap<FileHash, Option<Bytes>>,
    manifests: Vec<Named>,
    versions: &mut HashMap<Name, NewVersion>,
) -> Result<(Vec<Named>, Vec<FileHash>)> {
    let wanted = Mutex::new(Vec::new());
    let contents = |hash| match stored.get(&hash) {
        Some(Some(content)) => Ok(content.to_vec()),
        Some(None) => limits::check(u64::MAX, MAX_METADATA_BYTES, "bytes in a metadata file").map(|()| Vec::new()),
        None if spool.size(hash).is_some() => spool.read_small(hash),
        None => {
            wanted.lock().unwrap_or_else(PoisonError::into_inner).push(hash);
            Err(Error::new(Code::MissingFiles, "not fetched yet"))
        }
    };
    let read = |(_, manifest): &Named| {
        manifest.check_links(&contents).and_then(|()| Metadata::read(manifest, &contents, kinds))
    };
    let (outcomes, mut unread): (Vec<_>, _) = (manifests.par_iter().map(read).collect(), Vec::new());
    for ((name, manifest), outcome) in manifests.into_iter().zip(outcomes) {
        match outcome {
            Ok(Metadata { kind, .. }) if !name.starts_with(&kind.prefix) => {
                return Err(Error::invalid(format!(
                    "{name} is of the kind {}, whose names start with {}",
                    kind.name, kind.prefix
                ))
                .remedy(format!("Name it {}{name}.", kind.prefix)));
            }
            Ok(metadata) => drop(versions.insert(name, NewVersion { manifest, metadata })),
            Err(error) if error.code == Code::MissingFiles => unread.push((name, manifest)),
            Err(error) => return Err(error.within(name)),
        }
    }
    Ok((unread, wanted.into_inner().unwrap_or_else(PoisonError::into_inner)))
}
