//! Checks all that is stored: files against their hashes, versions against their files, pins against their history, and
//! that against the signed log.

use std::collections::{BTreeSet, HashSet};

use futures_util::{StreamExt, TryStreamExt};
use pinion_artifact::Manifest;
use pinion_model::{
    Code, Digest, Error, FileHash, Name, Result,
    audit::{self, ExportFormat},
    environment::state_of,
    event::{ChangeDetails, EventFilter},
    words::list,
};
use serde::Serialize;

use super::{blobs, damage};
use crate::{
    Actor, Engine,
    audit::bodies,
    blocking,
    db::{self, Connection, Rows, sql},
    project::ProjectView,
    projects::all_names,
};

const AT_ONCE: i64 = 1000;

#[derive(Default, Serialize)]
pub struct Checked {
    pub files: usize,
    pub bytes: u64,
    pub versions: usize,
    pub pins: usize,
    pub events: i64,
    pub faults: Vec<String>,
}

struct Check<'a> {
    engine: &'a Engine,
    /// One snapshot, so that a server can go on meanwhile.
    db: &'a mut Connection,
    damaged: BTreeSet<FileHash>,
    result: Checked,
}

impl Engine {
    /// It changes only the list of damaged files, so that pushes are asked for them.
    pub async fn fsck(&self) -> Result<Checked> {
        let mut snapshot = self.0.database.snapshot().await?;
        let result = Checked { faults: self.0.database.faults(&mut snapshot).await?, ..Checked::default() };
        let mut check = Check { engine: self, db: &mut snapshot, damaged: BTreeSet::new(), result };
        check.files().await?;
        check.log(None).await?;
        for project in all_names(check.db).await? {
            check.versions(&project).await?;
            check.pins(&project).await?;
            check.log(Some(&project)).await?;
        }
        let Check { damaged, mut result, .. } = check;
        drop(snapshot);

        // What was collected since the snapshot has no holder now, and is no fault.
        let (mut db, mut held) = (self.0.database.transaction().await?, Vec::new());
        for hash in damaged {
            let holders = sql("SELECT v.project, v.artifact, v.digest FROM version_files AS f CROSS JOIN versions AS v
                WHERE f.hash = $1 AND v.project = f.project AND v.artifact = f.artifact AND v.number = f.version_number
                  AND v.collected_at IS NULL");
            let holders: Vec<(Name, Name, Digest)> = holders.bind(hash).all(&mut db).await?;
            if !holders.is_empty() {
                let holders = list(holders.iter().map(|(project, artifact, digest)| named(project, artifact, *digest)));
                result.faults.push(format!("{} It is in {holders}.", damage::damaged(hash).detail));
                held.push(hash);
            }
        }
        sql("DELETE FROM damaged_files").execute(&mut db).await?;
        damage::note(&mut db, &held).await?;
        db::commit(db).await.map(|()| result)
    }
}

fn named(project: &Name, artifact: &Name, digest: Digest) -> String {
    format!("{project}/{artifact}@{}", digest.short())
}

impl Check<'_> {
    async fn files(&mut self) -> Result<()> {
        let mut after = String::new();
        loop {
            let page = sql("SELECT hash, size FROM blobs WHERE hash > $1 ORDER BY hash LIMIT $2");
            let page: Vec<(FileHash, u64)> = page.bind(&after).bind(AT_ONCE).all(self.db).await?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after = last.to_string();
            for batch in blobs::batches(&page, |(_, size)| *size) {
                let small = blobs::small_contents(self.db, batch.iter().map(|(hash, _)| *hash)).await?;
                let sound: HashSet<_> =
                    small.iter().map(|(_, content)| (FileHash::of(content), content.len() as u64)).collect();
                for &(hash, size) in batch {
                    (self.result.files, self.result.bytes) = (self.result.files + 1, self.result.bytes + size);
                    let is_sound = if size > blobs::MAX_SMALL {
                        self.is_sound(hash, size).await?
                    } else {
                        sound.contains(&(hash, size))
                    };
                    self.damaged.extend((!is_sound).then_some(hash));
                }
            }
        }
    }

    async fn is_sound(&self, hash: FileHash, size: u64) -> Result<bool> {
        match self.engine.0.large_files.read(hash, size).try_for_each(async |_| Ok(())).await {
            Err(error) if error.code == Code::Damaged => Ok(false),
            read => read.map(|()| true),
        }
    }

    async fn versions(&mut self, project: &Name) -> Result<()> {
        let versions = sql("SELECT artifact, number, digest FROM versions WHERE project = $1 AND collected_at IS NULL");
        let versions: Vec<(Name, i64, Digest)> = versions.bind(project).all(self.db).await?;
        self.result.versions += versions.len();
        for batch in versions.chunks(100) {
            let stored = blobs::sizes(self.db, batch.iter().map(|(.., digest)| digest.manifest_hash())).await?;
            let (readable, lost): (Vec<_>, Vec<_>) = batch.iter().partition(|(.., digest)| {
                stored.contains_key(&digest.manifest_hash()) && !self.damaged.contains(&digest.manifest_hash())
            });
            self.damaged.extend(lost.iter().map(|(.., digest)| digest.manifest_hash()));
            let manifests: Vec<Manifest> =
                self.engine.manifests(self.db, &Vec::from_iter(readable.iter().map(|(.., digest)| *digest))).await?;
            let wanted = readable.iter().zip(&manifests).flat_map(|((artifact, number, digest), manifest)| {
                manifest.hashes().map(move |hash| (hash, artifact, number, digest))
            });
            let holes = sql("SELECT value ->> 0, value ->> 1, value ->> 3, f.version_number FROM jsonb_each($2)
                LEFT JOIN version_files AS f ON f.hash = value ->> 0 AND f.project = $1 AND f.artifact = value ->> 1
                    AND f.version_number = CAST(value ->> 2 AS BIGINT)
                WHERE f.hash IS NULL OR NOT EXISTS (SELECT 1 FROM blobs AS b WHERE b.hash = f.hash)");
            let holes: Vec<(FileHash, Name, Digest, Option<i64>)> =
                holes.bind(project).bind(Rows::of(wanted)).all(self.db).await?;
            for (hash, artifact, digest, listed) in holes {
                match listed {
                    Some(_) => drop(self.damaged.insert(hash)),
                    None => self.result.faults.push(format!(
                        "The database does not list the file {hash} of {}.",
                        named(project, &artifact, digest)
                    )),
                }
            }
        }
        Ok(())
    }

    async fn pins(&mut self, project: &Name) -> Result<()> {
        type Pin = (Name, Option<Digest>, Option<i64>, bool, i64);
        for it in ProjectView::load(self.engine, self.db, &Actor::automation(), project).await?.environments {
            let here = |text| sql(text).bind(project).bind(&it.name);
            // With the digest of its push, as that is the one served.
            let pins = here("SELECT n.artifact, p.digest, n.push_number, n.inherited, n.revision FROM pins AS n
                LEFT JOIN pushes AS p ON p.project = $1 AND p.artifact = n.artifact AND p.number = n.push_number AND p.digest = n.digest
                WHERE n.project = $1 AND n.environment = $2");
            let pins = BTreeSet::<Pin>::from_iter(pins.all(self.db).await?);
            let history = here("SELECT h.artifact, h.digest, h.push_number, h.inherited, h.revision
                FROM (SELECT artifact, MAX(revision) AS revision FROM pin_history
                      WHERE project = $1 AND environment = $2 GROUP BY artifact) AS last CROSS JOIN pin_history AS h
                WHERE h.project = $1 AND h.environment = $2 AND h.artifact = last.artifact AND h.revision = last.revision");
            let history = BTreeSet::<Pin>::from_iter(history.all(self.db).await?);
            let differing = BTreeSet::from_iter(pins.symmetric_difference(&history).map(|(artifact, ..)| artifact));

            let pinned = Vec::from_iter(pins.iter().filter_map(|(artifact, digest, ..)| Some((artifact, (*digest)?))));
            self.result.pins += pinned.len();
            let event = here(
                "SELECT event FROM revisions WHERE project = $1 AND environment = $2 ORDER BY revision DESC LIMIT 1",
            );
            let event = [event.one(self.db).await?];
            let signed = bodies::<ChangeDetails>(self.db, Some(project), &event).await.unwrap_or_default().pop();
            let signed = signed.map(|event| (event.entry.environment, event.entry.revision, event.details.state));
            let (state, place) = (state_of(pinned.into_iter()), format!("{project}/{}", it.name));
            if !differing.is_empty() {
                self.result.faults.push(format!("The pins of {place} disagree with its history: {}.", list(differing)));
            } else if state != it.state || signed != Some((Some(it.name.clone()), Some(it.revision), state)) {
                self.result.faults.push(format!(
                    "The pins of {place} are not those that the audit log has for revision {}.",
                    it.revision
                ));
            }
        }
        Ok(())
    }

    /// Exports it and verifies that, as an auditor would.
    async fn log(&mut self, project: Option<&Name>) -> Result<()> {
        let export =
            self.engine.export(&Actor::automation(), project, &EventFilter::default(), ExportFormat::JsonLines).await?;
        let (mut content, runtime) = (export.content, tokio::runtime::Handle::current());
        let lines =
            std::iter::from_fn(move || runtime.block_on(content.next())).flat_map(
                |piece: Result<_, Error>| match piece {
                    Ok(piece) => {
                        Vec::from_iter(String::from_utf8_lossy(&piece).lines().map(|line| Ok(line.to_owned())))
                    }
                    Err(error) => vec![Err(error)],
                },
            );
        match blocking(move || audit::verify(lines, None, None)).await {
            Ok(verified) => self.result.events += verified.header.head.sequence,
            Err(error) if error.code == Code::Unavailable => return Err(error),
            Err(error) => self.result.faults.push(format!(
                "The audit log of {}: {}",
                project.map_or("the server", |it| it),
                error.detail
            )),
        }
        Ok(())
    }
}
