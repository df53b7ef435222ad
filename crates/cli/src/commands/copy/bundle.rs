//! Versions on their way, and the one file that carries them across an air gap.
//!
//! A bundle has the frames of a push stream: a [`Listing`] in JSON, then manifests and files.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufReader, BufWriter, Write},
    path::Path,
};

use pinion_artifact::{Manifest, spool::Spool, stream};
use pinion_model::{
    Error, FileHash, Name, Result,
    delivery::{ContentsRequest, WantedFiles},
    push::PushedArtifact,
};
use serde::{Deserialize, Serialize};

use crate::{contents::Store, output::save_with};

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub pinion_bundle: u32,
    pub artifacts: Vec<PushedArtifact>,
    /// Their kinds, each with whether it is secret.
    pub kinds: BTreeSet<(Name, bool)>,
}

pub struct Cargo {
    pub listing: Listing,
    /// In the order of the listing.
    pub manifests: Vec<Manifest>,
    pub spool: Spool,
}

/// All that a bundle has is in its spool.
pub struct NothingMore;

impl Store for NothingMore {
    fn add_to(&self, _: &mut Spool, wanted: &ContentsRequest) -> Result<()> {
        let lacking = pinion_model::words::list(wanted.versions.iter().map(|it| &it.artifact));
        Err(Error::invalid(format!("The bundle lacks files of {lacking}."))
            .remedy("If it was made --without another, copy that in first. Otherwise it is damaged."))
    }
}

impl Cargo {
    pub fn new(listing: Listing, mut spool: Spool, store: &dyn Store) -> Result<Self> {
        let manifests =
            store.manifests(&mut spool, &Vec::from_iter(listing.artifacts.iter().map(|it| (&it.name, it.digest))))?;
        Ok(Self { listing, manifests, spool })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path).map_err(|cause| Error::io(path, cause))?);
        let listing = stream::read_request(&mut file).ok().filter(|it: &Listing| it.pinion_bundle == FORMAT);
        let listing = listing.ok_or_else(|| {
            Error::invalid(format!("{} is no whole bundle, or is from a newer release.", path.display()))
                .remedy("`pinion copy --output FILE` makes one.")
        })?;
        let mut spool = Spool::new(&std::env::temp_dir());
        stream::read_files(&mut file, &mut spool)
            .and_then(|()| Self::new(listing, spool, &NothingMore))
            .map_err(|error| error.within(path.display()))
    }

    /// Gets those of its files and manifests that are `wanted` into the spool, and answers them with their sizes.
    pub fn load(&mut self, store: &dyn Store, wanted: impl Fn(&FileHash) -> bool) -> Result<Vec<(FileHash, u64)>> {
        let version = |(it, manifest): (&PushedArtifact, &Manifest)| WantedFiles {
            artifact: it.name.clone(),
            digest: it.digest,
            hashes: manifest.hashes().filter(&wanted).collect(),
        };
        let versions: Vec<_> = self.listing.artifacts.iter().zip(&self.manifests).map(version).collect();
        let hashes: BTreeSet<_> = versions.iter().flat_map(|it| it.hashes.clone()).collect();
        store.fetch(&mut self.spool, versions)?;
        Ok(hashes.into_iter().filter_map(|hash| Some((hash, self.spool.size(hash)?))).collect())
    }

    pub fn write(&self, files: &[(FileHash, u64)], path: &Path) -> Result<()> {
        let listing = serde_json::to_vec(&self.listing).map_err(Error::internal)?;
        save_with(path, |file| {
            let mut file = BufWriter::with_capacity(128 << 10, file);
            stream::write_frame(&mut file, &listing[..], listing.len() as u64)?;
            files
                .iter()
                .try_for_each(|(hash, size)| stream::write_frame(&mut file, self.spool.reader(*hash), *size))?;
            file.flush()
        })
    }
}
