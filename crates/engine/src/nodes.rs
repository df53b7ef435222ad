//! The machines that sync an environment, and how they stand to it.

use std::collections::BTreeMap;

use pinion_artifact::limits::{self, MAX_ARTIFACTS_PER_PUSH};
use pinion_model::{
    Code, Error, Name, Result, Time,
    access::Right,
    delivery::{MAX_EDITED, Node, NodeCounts, NodeFilter, NodeReport, NodeStatus, Nodes, SILENT_AFTER},
    environment::Environment,
    event::EventEntry,
    page::{Page, Paging},
    plan::Environments,
    provenance::clean_text,
};
use serde_json::json;

use crate::{
    Actor, Engine,
    db::{self, Connection, Json, sql},
    environments::load_at,
    project::ProjectView,
};

const MAX_NODES: i64 = 50_000;
/// The same report again so soon tells nothing, and is not worth a write.
const REPEATS_WITHIN: i64 = pinion_model::time::MINUTE;

/// Of each of `environments` that has nodes. Most report alike, so each different report is judged once.
pub(crate) async fn counts(
    db: &mut Connection,
    project: &ProjectView,
    environments: &Environments,
) -> Result<BTreeMap<Name, NodeCounts>> {
    let groups =
        sql("SELECT environment, report, COUNT(*), SUM(CASE WHEN reported_at < $2 THEN 1 ELSE 0 END) FROM nodes
        WHERE project = $1 GROUP BY environment, report");
    let groups: Vec<(Name, Json<NodeReport>, u64, u64)> =
        groups.bind(&project.name).bind(project.engine.now().plus(-SILENT_AFTER)).all(db).await?;
    let mut counts = BTreeMap::<_, NodeCounts>::new();
    for (name, Json(report), all, silent) in groups {
        let Some(it) = environments.get(&name).filter(|_| project.allows(Right::Read, &name)) else { continue };
        let counts = counts.entry(name).or_default();
        counts.silent += silent;
        *counts.of(report.status(&it.pins, it.summary.state, false)) += all - silent;
    }
    Ok(counts)
}

fn node(
    it: &Environment,
    now: Time,
    (name, reporter, reported_at, Json(report)): (Name, Name, Time, Json<NodeReport>),
) -> Node {
    let status: NodeStatus = report.status(&it.pins, it.summary.state, reported_at < now.plus(-SILENT_AFTER));
    Node { name, status, reporter, reported_at, report }
}

impl Engine {
    pub async fn nodes(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        filter: &NodeFilter,
        paging: &Paging,
    ) -> Result<Nodes> {
        let (mut db, view) = self.read(actor, project).await?;
        let it = load_at(&mut db, &view, view.environment(environment, Right::Read, "read")?, None).await?;
        let rows = sql(
            "SELECT name, reporter, reported_at, report FROM nodes WHERE project = $1 AND environment = $2 AND name > $3 ORDER BY name LIMIT $4",
        );
        let rows = rows.bind(project).bind(environment).bind(paging.cursor.as_deref().unwrap_or_default());
        let rows =
            rows.bind(if filter.status.is_some() { MAX_NODES } else { paging.rows_to_fetch() }).all(&mut db).await?;
        let nodes = rows
            .into_iter()
            .map(|row| node(&it, self.now(), row))
            .filter(|it| filter.status.is_none_or(|status| status == it.status));
        let Page { items, next } =
            paging.page(nodes.take(paging.rows_to_fetch() as usize).collect(), |it| it.name.clone());
        let counts =
            counts(&mut db, &view, &[(environment.clone(), it)].into()).await?.remove(environment).unwrap_or_default();
        Ok(Nodes { counts, items, next })
    }

    /// Whoever may sync may report. A name stays its first reporter's until that falls silent.
    pub async fn report_node(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        name: &Name,
        mut report: NodeReport,
    ) -> Result<Node> {
        limits::check(
            report.artifacts.as_ref().map_or(0, Vec::len),
            MAX_ARTIFACTS_PER_PUSH,
            "artifacts in a node's report",
        )?;
        report.artifacts.iter_mut().for_each(|names| names.sort());
        report.edited.truncate(MAX_EDITED);
        report.edited.iter_mut().for_each(clean_text);
        let ((mut db, view), now) = (self.read(actor, project).await?, self.now());
        let it = load_at(&mut db, &view, view.environment(environment, Right::Read, "report on")?, None).await?;
        let of_node =
            |text| sql(text).bind(project).bind(environment).bind(name).bind(&actor.name).bind(now).bind(Json(&report));
        let answer =
            |reported_at| node(&it, now, (name.clone(), actor.name.clone(), reported_at, Json(report.clone())));
        let repeated = of_node("SELECT reported_at FROM nodes
            WHERE project = $1 AND environment = $2 AND name = $3 AND reporter = $4 AND report = $6 AND reported_at > $5 - $7");
        if let Some(reported_at) = repeated.bind(REPEATS_WITHIN).optional(&mut db).await? {
            return Ok(answer(reported_at));
        }
        drop(db);
        let mut db = self.0.database.transaction().await?;
        let update = of_node(
            "UPDATE nodes SET reporter = $4, reported_at = $5, report = $6
            WHERE project = $1 AND environment = $2 AND name = $3 AND (reporter = $4 OR reported_at < $7)",
        );
        let insert = of_node("INSERT INTO nodes (project, environment, name, reporter, reported_at, report) SELECT $1, $2, $3, $4, $5, $6
            WHERE (SELECT COUNT(*) FROM nodes WHERE project = $1 AND environment = $2) < $7 ON CONFLICT DO NOTHING");
        if update.bind(now.plus(-SILENT_AFTER)).execute(&mut db).await? == 0
            && insert.bind(MAX_NODES).execute(&mut db).await? == 0
        {
            return Err(Error::new(
                Code::Exists,
                format!("Another account reports the node {name}, or {environment} has {MAX_NODES} nodes."),
            )
            .remedy("Give it another name with --node, or have a manager remove that one."));
        }
        db::commit(db).await.map(|()| answer(now))
    }

    pub async fn remove_node(&self, actor: &Actor, project: &Name, environment: &Name, name: &Name) -> Result<Node> {
        self.write(actor, Some(project), ("remove node", environment, name), |mut write| async move {
            let view = write.project(project).await?;
            let it = load_at(&mut write.db, &view, view.environment(environment, Right::Release, "remove nodes of")?, None).await?;
            let delete = sql("DELETE FROM nodes WHERE project = $1 AND environment = $2 AND name = $3 RETURNING name, reporter, reported_at, report");
            let row = delete.bind(project).bind(environment).bind(name).optional(&mut write.db).await?;
            let row = row.ok_or_else(|| Error::not_found(format!("{environment} has no node {name}.")).remedy(format!("See `pinion node list {environment}`.")))?;
            let entry = EventEntry { environment: Some(environment.clone()), ..write.entry("node.remove", format!("Removed the node {name} of {environment}")) };
            write.record_entry(entry, json!({ "node": name }));
            write.commit(node(&it, self.now(), row)).await
        })
        .await
    }
}
