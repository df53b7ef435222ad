//! An environment's figures, week by week.

use std::collections::BTreeMap;

use pinion_model::{
    Name, Result, Time,
    access::Right,
    trends::{Trends, TrendsRequest},
};

use crate::{Actor, Engine, db::sql, environments::revision_columns};

impl Engine {
    pub async fn trends(
        &self,
        actor: &Actor,
        project: &Name,
        environment: &Name,
        request: &TrendsRequest,
    ) -> Result<Trends> {
        let (mut db, view) = self.read(actor, project).await?;
        view.environment(environment, Right::Read, "read")?;
        let (now, start) = (self.now(), request.start(self.now())?);
        let since_start = |text| sql(text).bind(project).bind(environment).bind(start);
        let revisions = since_start(concat!(
            "SELECT",
            revision_columns!(),
            "FROM revisions AS r
            WHERE project = $1 AND environment = $2 AND at >= $3 ORDER BY at, revision"
        ));
        let arrivals = since_start(
            "SELECT r.revision, p.pushed_at FROM revisions AS r CROSS JOIN pin_history AS h CROSS JOIN pushes AS p
            WHERE r.project = $1 AND r.environment = $2 AND r.at >= $3
                AND h.project = $1 AND h.environment = $2 AND h.revision = r.revision
                AND p.project = $1 AND p.artifact = h.artifact AND p.number = h.push_number",
        );
        let mut pushes = BTreeMap::<i64, Vec<Time>>::new();
        for (revision, pushed_at) in arrivals.all::<(_, _)>(&mut db).await? {
            pushes.entry(revision).or_default().push(pushed_at);
        }
        Ok(Trends::new(environment.clone(), start, now, &revisions.all(&mut db).await?, &pushes))
    }
}
