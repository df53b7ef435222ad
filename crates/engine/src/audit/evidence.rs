//! Evidence packs: an export and a printable report, in one zip archive.

use std::{
    collections::BTreeSet,
    io::{Cursor, Write},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use pinion_model::{
    Error, FileHash, Name, Result, Time,
    access::{Grant, Right, Scope},
    audit::{self, EVENTS_FILE, Pack, REPORT_FILE, Snapshot, Tenure},
    environment::EnvironmentSummary,
    event::{EventBody, EventFilter, Period},
    time::Moment,
};
use serde::Deserialize;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    Export, Selection, Tag, bodies,
    export::{Contents, rotations},
};
use crate::{
    Actor, Engine,
    db::{Connection, sql},
    environments::load_at,
    exceptions,
    project::ProjectView,
    signing_key,
};

/// The environment as the event `sequence` left it, with the event that made that revision.
async fn as_after(
    db: &mut Connection,
    project: &ProjectView,
    now: &EnvironmentSummary,
    sequence: i64,
) -> Result<(Snapshot, Option<i64>)> {
    let last = sql("SELECT revision, event FROM revisions WHERE project = $1 AND environment = $2 AND event <= $3
        ORDER BY revision DESC LIMIT 1");
    let last: Option<(i64, i64)> = last.bind(&project.name).bind(&now.name).bind(sequence).optional(db).await?;
    let Some((revision, event)) = last else { return Ok((Snapshot::default(), None)) };
    Ok((Snapshot::from(&*load_at(db, project, now, Some(Moment::Revision(revision as u32))).await?), Some(event)))
}

#[derive(Deserialize)]
struct OfAccount {
    user: Name,
    grant: Option<Grant>,
}

/// Replayed from the events of both logs, since a role on the server holds in every environment.
async fn tenures(db: &mut Connection, scope: &Scope) -> Result<Vec<Tenure>> {
    let mut events: Vec<EventBody<OfAccount>> = Vec::new();
    for (project, action) in
        [(None, "grant"), (scope.project.as_ref(), "grant"), (None, "user.disable"), (None, "user.enable")]
    {
        let sequences = Selection::all(project).with([Tag::Action(action)]).sequences(db).await?;
        events.extend(bodies(db, project, &sequences).await?);
    }
    events.sort_by_key(|it| (it.entry.at, it.entry.sequence));
    let (mut granted, mut disabled, mut tenures) = (Vec::new(), BTreeSet::new(), Vec::<Tenure>::new());
    for EventBody { entry, details: OfAccount { user, grant }, .. } in events {
        match (&*entry.action, grant) {
            ("grant.add", Some(grant)) => granted.extend(grant.scope().covers(scope).then(|| (user.clone(), grant))),
            (_, Some(grant)) => granted.retain(|it| (&it.0, &it.1) != (&user, &grant)),
            ("user.disable", _) => drop(disabled.insert(user.clone())),
            _ => drop(disabled.remove(&user)),
        }
        let mut held: Vec<&Grant> =
            granted.iter().filter(|it| it.0 == user && !disabled.contains(&user)).map(|it| &it.1).collect();
        for tenure in tenures.iter_mut().filter(|it| it.user == user && it.until.is_none()) {
            tenure.until = (!held.contains(&&tenure.grant)).then_some(entry.at);
            held.retain(|grant| **grant != tenure.grant);
        }
        tenures.extend(held.into_iter().map(|grant| Tenure {
            user: user.clone(),
            grant: grant.clone(),
            from: entry.at,
            until: None,
        }));
    }
    Ok(tenures)
}

impl Engine {
    pub async fn evidence(&self, actor: &Actor, project: &Name, environment: &Name, period: Period) -> Result<Export> {
        let (mut db, view) = self.read(actor, project).await?;
        let summary = view.environment(environment, Right::Audit, "audit")?;
        let filter = EventFilter {
            environment: Some(environment.clone()),
            since: period.since,
            until: period.until,
            ..EventFilter::default()
        };
        let selection = Selection::audited(&mut db, actor, Some(project), &filter).await?;
        let (opening, anchor) = as_after(&mut db, &view, summary, selection.first - 1).await?;
        let (closing, _) = as_after(&mut db, &view, summary, selection.last).await?;
        let changes = sql(
            "SELECT event FROM revisions WHERE project = $1 AND environment = $2 AND revision > $3 AND revision <= $4",
        );
        let [after, last] = [&opening, &closing].map(|it| it.revision.unwrap_or(-1));
        let changes = changes.bind(project).bind(environment).bind(after).bind(last).all(&mut db).await?;

        let mut exceptions = exceptions::before(&mut db, &view, selection.last + 1, false, i64::MAX).await?;
        exceptions.retain(|it| it.revision.environment == *environment && it.revision.event >= selection.first);
        let mut rights = tenures(&mut db, &Scope::environment(project, environment)).await?;
        let (start, end) =
            (period.since.map_or(Time::from_millis(0), |it| it.as_start()), period.until.map(|it| it.as_end()));
        rights.retain(|it| end.is_none_or(|end| it.from < end) && it.until.is_none_or(|until| until >= start));

        let shown = [
            selection.sequences(&mut db).await?,
            rotations(&mut db, Some(project)).await?,
            Vec::from_iter(anchor),
            changes.clone(),
        ];
        let mut contents = Contents::new(self, &mut db, actor, Some(project), &filter, shown.concat()).await?;
        let pack = Pack { environment: environment.clone(), opening, closing, exceptions, rights, report: None };
        let changes = bodies(&mut db, Some(project), &changes).await?;
        drop(db);
        let report = audit::report(&contents.header, &pack, &changes, &signing_key::public(&contents.key));
        contents.header.pack = Some(Pack { report: Some(FileHash::of(report.as_bytes())), ..pack });

        let (mut archive, options) =
            (ZipWriter::new(Cursor::new(Vec::new())), SimpleFileOptions::default().large_file(true));
        for (name, mut content) in
            [(REPORT_FILE, stream::iter([Ok(report.into())]).boxed()), (EVENTS_FILE, contents.json_lines(self.clone()))]
        {
            archive.start_file(name, options).map_err(Error::internal)?;
            while let Some(piece) = content.try_next().await? {
                archive.write_all(&piece).map_err(Error::internal)?;
            }
        }
        let archive = archive.finish().map_err(Error::internal)?.into_inner();
        let file_name = format!("evidence-{project}-{environment}-{}.zip", self.now().date());
        Ok(Export { file_name, content_type: "application/zip", content: stream::iter([Ok(archive.into())]).boxed() })
    }
}
