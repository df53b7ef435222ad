//! Stored files, fetched in one stream and checked against their hashes.

use std::io::BufReader;

use pinion_artifact::{Manifest, spool::Spool, stream::read_files};
use pinion_model::{
    Digest, Error, Name, Result,
    delivery::{ContentsRequest, WantedFiles},
};

use crate::client::Client;

/// Where versions' files can be had.
pub trait Store {
    /// Adds what it has of them. The spool hashes all that it is given.
    fn add_to(&self, spool: &mut Spool, wanted: &ContentsRequest) -> Result<()>;

    /// Afterwards the spool holds them all.
    fn fetch(&self, spool: &mut Spool, mut versions: Vec<WantedFiles>) -> Result<()> {
        versions.retain_mut(|it| {
            it.hashes.retain(|hash| spool.size(*hash).is_none());
            !it.hashes.is_empty()
        });
        let wanted = ContentsRequest { versions };
        (!wanted.versions.is_empty()).then(|| self.add_to(spool, &wanted)).transpose()?;
        match wanted.versions.iter().find(|it| it.hashes.iter().any(|hash| spool.size(*hash).is_none())) {
            Some(it) => Err(Error::new(
                pinion_model::Code::Unverified,
                format!("A file of {} did not arrive, or not as its hash says.", it.artifact),
            )
            .remedy("Nothing was changed. Try again.")),
            None => Ok(()),
        }
    }

    /// In the order of `versions`.
    fn manifests(&self, spool: &mut Spool, versions: &[(&Name, Digest)]) -> Result<Vec<Manifest>> {
        let wanted = versions.iter().map(|&(artifact, digest)| WantedFiles {
            artifact: artifact.clone(),
            digest,
            hashes: vec![digest.manifest_hash()],
        });
        self.fetch(spool, wanted.collect())?;
        let read = |&(_, digest): &(_, Digest)| {
            spool
                .read_part(digest.manifest_hash(), 0, u64::MAX)
                .and_then(|text| Manifest::parse(&String::from_utf8_lossy(&text)))
        };
        versions.iter().map(read).collect()
    }
}

impl Store for Client {
    fn add_to(&self, spool: &mut Spool, wanted: &ContentsRequest) -> Result<()> {
        let path = self.in_project("contents");
        let stream = self.post_download(&path, wanted)?;
        read_files(&mut BufReader::with_capacity(128 << 10, stream), spool)
            .map_err(|error| error.remedy("Nothing was changed. Try again."))
    }
}
