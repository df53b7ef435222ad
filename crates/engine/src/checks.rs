//! Checks: what pipelines report of a version in an environment.

use std::collections::BTreeSet;

use pinion_model::{
    Code, Digest, Error, Name, Result,
    access::Right,
    check::{CheckResult, Report},
    event::EventEntry,
    reference::{Meaning, Reference},
    time::Moment,
    words::{list, web_address},
};
use serde_json::json;

use crate::{
    Actor, Engine,
    artifacts::resolve,
    audit::About,
    db::{Connection, Rows, sql},
    environments::load_at,
    project::ProjectView,
    write::Write,
};

from_columns!(CheckResult { artifact, digest, check, environment, result, reporter, at, url, event });

/// Each reporter's latest pass and latest failure, newest first.
pub(crate) async fn of(
    db: &mut Connection,
    project: &Name,
    versions: &BTreeSet<(&Name, Digest)>,
) -> Result<Vec<CheckResult>> {
    let results = sql("SELECT c.artifact, c.digest, c.name, c.environment, c.result, c.reporter, c.at, c.url, c.event
        FROM jsonb_each($2) CROSS JOIN checks AS c
        WHERE c.project = $1 AND c.artifact = value ->> 0 AND c.digest = value ->> 1 ORDER BY c.event DESC");
    results.bind(project).bind(Rows::of(versions)).all(db).await
}

/// Each reporter's last word, in the environments that the actor sees.
pub(crate) async fn latest(
    db: &mut Connection,
    project: &ProjectView,
    artifact: &Name,
    digest: Digest,
) -> Result<Vec<CheckResult>> {
    let (mut results, mut seen) = (of(db, &project.name, &[(artifact, digest)].into()).await?, BTreeSet::new());
    results.retain(|it| {
        project.sees_pins_of(&it.environment)
            && seen.insert([&it.check, &it.environment, &it.reporter].map(Name::clone))
    });
    Ok(results)
}

/// A report that no gate would count must not pass for one that does.
fn require_named_reporter(project: &ProjectView, report: &Report, reporter: &Name) -> Result<()> {
    let gates = project.environments.iter().flat_map(|it| &it.settings.gates.checks);
    let named: BTreeSet<_> =
        gates.filter(|it| it.is_of(&report.check, &report.environment)).flat_map(|it| &it.reporters).collect();
    if named.is_empty() || named.contains(reporter) {
        return Ok(());
    }
    let refusal = Error::new(
        Code::Forbidden,
        format!("Only {} may report {} in {}.", list(named), report.check, report.environment),
    );
    Err(Error {
        environment: Some(report.environment.clone()),
        ..refusal.remedy("Use that account, or have an admin name yours in the gate.")
    })
}

async fn versions(write: &mut Write, project: &ProjectView, report: &Report) -> Result<BTreeSet<(Name, Digest)>> {
    let environment = project.environment(&report.environment, Right::PushOpen, "report checks in")?;
    let mut versions = BTreeSet::new();
    if let Some(revision) = report.revision {
        let then = load_at(&mut write.db, project, environment, Some(Moment::Revision(revision))).await?;
        versions.extend(then.pins.iter().map(|(artifact, pin)| (artifact.clone(), pin.push.digest)));
    }
    for reference in &report.references {
        // The newest push may be one that the check never saw, so a bare name means what is pinned there.
        let mut version = resolve(&mut write.db, project, reference).await?;
        if reference.bare_name() == Some(&version.artifact) {
            let pinned = Reference::settled(version.artifact, Meaning::Environment(environment.name.clone(), 0));
            version = resolve(&mut write.db, project, &pinned).await?;
        }
        versions.insert((version.artifact, version.push.digest));
    }
    match versions.is_empty() {
        true => {
            Err(Error::invalid("The report is of no version.").remedy("Name versions, or a revision that pins some."))
        }
        false => Ok(versions),
    }
}

impl Engine {
    pub async fn report(&self, actor: &Actor, project: &Name, report: &Report) -> Result<Vec<CheckResult>> {
        self.write(actor, Some(project), ("report", report), |mut write| async move {
            let project = write.project(project).await?;
            let versions = versions(&mut write, &project, report).await?;
            require_named_reporter(&project, report, &actor.name)?;
            let Report { check, environment, result, .. } = report;
            let url = report.url.as_deref().map(|url| web_address("link", url).map(String::from)).transpose()?;

            let shown = list(versions.iter().map(|(artifact, digest)| format!("{artifact} {}", digest.short())));
            let entry =
                write.entry(&format!("check.{result}"), format!("{check} {result} in {environment} for {shown}"));
            let about = About {
                artifacts: versions.iter().map(|(artifact, _)| artifact.clone()).collect(),
                ..About::default()
            };
            let details = json!({ "check": check, "result": result, "url": url, "versions": versions });
            let event =
                write.record_about(EventEntry { environment: Some(environment.clone()), ..entry }, about, details);
            sql("INSERT INTO checks (project, artifact, digest, name, environment, result, reporter, at, url, event)
                SELECT $1, value ->> 0, value ->> 1, $3, $4, $5, $6, $7, $8, $9 FROM jsonb_each($2) WHERE TRUE
                ON CONFLICT (project, artifact, digest, name, environment, result, reporter)
                DO UPDATE SET at = excluded.at, url = excluded.url, event = excluded.event")
            .bind(&project.name)
            .bind(Rows::of(&versions))
            .bind(check)
            .bind(environment)
            .bind(result)
            .bind(&actor.name)
            .bind(write.now)
            .bind(&url)
            .bind(event)
            .execute(&mut write.db)
            .await?;

            let mut results =
                of(&mut write.db, &project.name, &versions.iter().map(|(name, digest)| (name, *digest)).collect())
                    .await?;
            results.retain(|it| it.event == event);
            write.commit(results).await
        })
        .await
    }
}
