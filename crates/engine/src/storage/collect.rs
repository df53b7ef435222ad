//! Collection: of the files that no version uses and, if asked, of the versions that have long been out of use.
//!
//! It looks on a snapshot, and then removes in short steps, each of which looks again under the lock. A push checks
//! under its own lock that its files are there. So neither waits long, and no version gets a hole.

use std::collections::{BTreeMap, BTreeSet};

use pinion_model::{
    Digest, Error, FileHash, Name, Result, Time,
    environment::Settings,
    words::{count, size},
};
use serde::Serialize;
use serde_json::json;

use super::blobs;
use crate::{
    Actor, Engine,
    audit::About,
    db::{Connection, Json, Rows, sql},
    projects::all_names,
    write::Write,
};

const AT_ONCE: usize = 2000;

/// Which versions may go, of those that are not pinned, not awaited, and were never pinned behind gates.
#[derive(Clone, Copy, Serialize)]
pub struct Retention {
    /// How many of each artifact's newest stay in any case.
    pub keep: i64,
    /// Those that were pushed or pinned since then stay.
    pub unused_since: Time,
}

#[derive(Default, Serialize)]
pub struct Garbage {
    /// The artifact and digest of each, by project.
    pub versions: BTreeMap<Name, Vec<(Name, Digest)>>,
    pub files: u64,
    pub bytes: u64,
}

impl Garbage {
    fn add(&mut self, sizes: impl IntoIterator<Item = u64>) {
        for size in sizes {
            (self.files, self.bytes) = (self.files + 1, self.bytes + size);
        }
    }
}

/// The versions of `among`, or of the whole project, that `retention` lets go.
async fn expired(
    db: &mut Connection,
    project: &Name,
    retention: Retention,
    among: Option<&[(Name, Digest)]>,
) -> Result<Vec<(Name, Digest)>> {
    let settings =
        sql("SELECT environment, settings FROM revisions WHERE project = $1 AND revision = settings_revision");
    let settings: Vec<(Name, Json<Settings>)> = settings.bind(project).all(db).await?;
    let gated = settings.into_iter().filter(|(_, Json(it))| !it.gates.is_empty()).map(|(environment, _)| environment);
    // A stay that no later revision has ended is a present pin.
    let expired = sql("SELECT v.artifact, v.digest FROM versions AS v CROSS JOIN artifacts AS a
        WHERE v.project = $1 AND a.project = $1 AND a.name = v.artifact
          AND v.collected_at IS NULL AND v.number <= a.versions - $2
          AND ($5 IS NULL OR v.artifact || ' ' || v.digest IN (SELECT (value ->> 0) || ' ' || (value ->> 1) FROM jsonb_each($5)))
          AND NOT EXISTS (SELECT 1 FROM pushes AS p
              WHERE p.project = $1 AND p.artifact = v.artifact AND p.digest = v.digest AND p.pushed_at > $3)
          AND v.artifact || ' ' || v.digest NOT IN (
              SELECT w.artifact || ' ' || w.digest FROM awaited_pins AS w WHERE w.project = $1 AND w.digest IS NOT NULL)
          AND NOT EXISTS (SELECT 1 FROM pin_history AS h
              WHERE h.project = $1 AND h.artifact = v.artifact AND h.digest = v.digest
                AND (h.environment IN (SELECT value ->> 0 FROM jsonb_each($4)) OR NOT EXISTS (
                    SELECT 1 FROM revisions AS ended
                    WHERE ended.project = $1 AND ended.environment = h.environment AND ended.at <= $3
                      AND ended.revision = (SELECT MIN(n.revision) FROM pin_history AS n WHERE n.project = $1
                          AND n.environment = h.environment AND n.artifact = h.artifact AND n.revision > h.revision))))
        ORDER BY v.artifact, v.number");
    let expired = expired.bind(project).bind(retention.keep).bind(retention.unused_since);
    expired.bind(Rows::keys(gated)).bind(among.map(Rows::of)).all(db).await
}

/// Those of the blob store's `files` that the database does not know, such as those of a refused push.
async fn strays(db: &mut Connection, files: &[(FileHash, u64)]) -> Result<Vec<(FileHash, u64)>> {
    let known = blobs::sizes(db, files.iter().map(|(hash, _)| *hash)).await?;
    Ok(files.iter().copied().filter(|(hash, _)| !known.contains_key(hash)).collect())
}

impl Engine {
    /// What [`Engine::collect`] would remove. Changes nothing.
    pub async fn garbage(&self, retention: Option<Retention>) -> Result<Garbage> {
        let (mut db, mut garbage) = (self.0.database.snapshot().await?, Garbage::default());
        if let Some(retention) = retention {
            for project in all_names(&mut db).await? {
                garbage.versions.insert(project.clone(), expired(&mut db, &project, retention, None).await?);
            }
            garbage.versions.retain(|_, versions| !versions.is_empty());
        }
        let going = garbage.versions.iter().flat_map(|(project, versions)| {
            versions.iter().map(move |(artifact, digest)| format!("{project} {artifact} {digest}"))
        });
        let unused = sql("SELECT b.size FROM blobs AS b WHERE NOT EXISTS (
            SELECT 1 FROM version_files AS f CROSS JOIN versions AS v
            WHERE f.hash = b.hash AND v.project = f.project AND v.artifact = f.artifact AND v.number = f.version_number
              AND v.collected_at IS NULL
              AND v.project || ' ' || v.artifact || ' ' || v.digest NOT IN (SELECT value ->> 0 FROM jsonb_each($1)))");
        let unused: Vec<u64> = unused.bind(Rows::keys(going)).all(&mut db).await?;
        garbage.add(unused);
        garbage.add(strays(&mut db, &self.0.large_files.list().await?).await?.into_iter().map(|(_, size)| size));
        garbage.add(self.0.large_files.abandoned_uploads().into_iter().map(|(_, size)| size));
        Ok(garbage)
    }

    /// Takes no version but those `shown`, and of those only the ones that are still out of use. Answers what it took.
    pub async fn collect(&self, shown: &Garbage, retention: Option<Retention>) -> Result<Garbage> {
        let mut taken = Garbage::default();
        for ((project, versions), retention) in shown.versions.iter().zip(retention.into_iter().cycle()) {
            for versions in versions.chunks(AT_ONCE) {
                let collected = self.collect_versions(project, versions, retention).await?;
                taken.versions.entry(project.clone()).or_default().extend(collected);
            }
        }
        let mut removed = BTreeSet::new();
        for bounds in b"0123456789abcdefg".windows(2) {
            let files = self.collect_rows(bounds[0].into(), bounds[1].into()).await?;
            taken.add(files.iter().map(|(_, size)| *size));
            removed.extend(blobs::large(&files));
        }
        let strays = strays(&mut *self.0.database.connection().await?, &self.0.large_files.list().await?).await?;
        for files in strays.chunks(100) {
            taken.add(
                self.collect_strays(files).await?.into_iter().filter(|it| !removed.contains(it)).map(|(_, size)| size),
            );
        }
        for (file, size) in self.0.large_files.abandoned_uploads() {
            std::fs::remove_file(&file).map_err(|cause| Error::io(&file, cause))?;
            taken.add([size]);
        }
        let (mut write, Garbage { files, bytes, .. }) = (self.write_as(Actor::system(), None).await?, &taken);
        if *files > 0 {
            let summary = format!("Removed {} that no version uses, {}", count(files, "file"), size(*bytes));
            write.record("data.collect", summary, json!({ "files": files, "bytes": bytes }));
        }
        write.commit(taken).await
    }

    async fn collect_versions(
        &self,
        project: &Name,
        versions: &[(Name, Digest)],
        retention: Retention,
    ) -> Result<Vec<(Name, Digest)>> {
        let mut write = self.write_as(Actor::system(), Some(project)).await?;
        let versions = expired(&mut write.db, project, retention, Some(versions)).await?;
        if versions.is_empty() {
            return Ok(versions);
        }
        let mark = sql("UPDATE versions SET collected_at = $2 FROM jsonb_each($3) AS going
            WHERE project = $1 AND artifact = going.value ->> 0 AND digest = going.value ->> 1");
        mark.bind(project).bind(write.now).bind(Rows::of(&versions)).execute(&mut write.db).await?;
        let entry = write.entry("data.collect", format!("Collected the files of {}", count(versions.len(), "version")));
        let about =
            About { artifacts: versions.iter().map(|(artifact, _)| artifact.clone()).collect(), ..About::default() };
        write.record_about(entry, about, json!({ "versions": versions, "retention": retention }));
        write.commit(versions).await
    }

    /// Files are shared between projects, so this holds the lock of each.
    async fn write_everywhere(&self) -> Result<Write> {
        let mut write = self.write_as(Actor::system(), None).await?;
        sql("UPDATE chains SET sequence = sequence").execute(&mut write.db).await?;
        Ok(write)
    }

    /// The unused files whose hashes start with `first`, up to those that start with `end`.
    async fn collect_rows(&self, first: char, end: char) -> Result<Vec<(FileHash, u64)>> {
        let (mut write, within) =
            (self.write_everywhere().await?, |text| sql(text).bind(first.to_string()).bind(end.to_string()));
        let release = within(
            "DELETE FROM version_files WHERE hash >= $1 AND hash < $2 AND EXISTS (
            SELECT 1 FROM versions AS v WHERE v.project = version_files.project AND v.artifact = version_files.artifact
                AND v.number = version_files.version_number AND v.collected_at IS NOT NULL)",
        );
        release.execute(&mut write.db).await?;
        let forget = within(
            "DELETE FROM damaged_files WHERE hash >= $1 AND hash < $2
            AND NOT EXISTS (SELECT 1 FROM version_files AS f WHERE f.hash = damaged_files.hash)",
        );
        forget.execute(&mut write.db).await?;
        let remove = within(
            "DELETE FROM blobs WHERE hash >= $1 AND hash < $2
            AND NOT EXISTS (SELECT 1 FROM version_files AS f WHERE f.hash = blobs.hash) RETURNING hash, size",
        );
        let files = remove.all(&mut write.db).await?;

        write.commit(files).await
    }

    async fn collect_strays(&self, files: &[(FileHash, u64)]) -> Result<Vec<(FileHash, u64)>> {
        let mut write = self.write_everywhere().await?;
        let files = strays(&mut write.db, files).await?;
        for (hash, _) in &files {
            self.0.large_files.delete(*hash).await?;
        }

        write.commit(files).await
    }
}
