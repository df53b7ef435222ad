//! Holds: what a person has chosen in an environment that follows its upstream stays until a person promotes it again.

use std::collections::BTreeSet;

use pinion_model::{
    Name, Result,
    plan::{Action, Edit, PinEdit, Place, Plan},
};

use crate::{
    db::{Connection, Rows, sql},
    environments::load_current,
    project::ProjectView,
    write::Write,
};

pub(crate) async fn held(db: &mut Connection, project: &Name) -> Result<BTreeSet<Place>> {
    let holds = sql("SELECT environment, artifact FROM holds WHERE project = $1").bind(project).all(db).await?;
    Ok(holds.into_iter().map(|(environment, artifact)| Place { environment, artifact }).collect())
}

pub(crate) async fn hold<'a>(
    db: &mut Connection,
    project: &Name,
    pins: impl IntoIterator<Item = (&'a Name, &'a PinEdit)>,
) -> Result<()> {
    let insert = sql("INSERT INTO holds (project, environment, artifact)
        SELECT $1, value ->> 0, value ->> 1 FROM jsonb_each($2) WHERE TRUE ON CONFLICT DO NOTHING");
    insert.bind(project).bind(places(pins)).execute(db).await.map(drop)
}

fn places<'a>(pins: impl IntoIterator<Item = (&'a Name, &'a PinEdit)>) -> Rows {
    Rows::of(pins.into_iter().map(|(environment, pin)| (environment, &pin.artifact)))
}

pub(super) async fn update(write: &mut Write, project: &ProjectView, plan: &Plan) -> Result<()> {
    for line in
        plan.lines.iter().filter(|it| matches!(&it.edit, Edit::Settings { from, to } if from.follow && !to.follow))
    {
        let forget = sql("DELETE FROM holds WHERE project = $1 AND environment = $2");
        forget.bind(&project.name).bind(&line.environment).execute(&mut write.db).await?;
    }
    let followed = |name: &Name| project.find(name).filter(|it| it.settings.follow)?.settings.upstream.as_ref();
    let upstreams: Vec<_> = plan.environments().into_iter().filter_map(|name| project.find(followed(name)?)).collect();
    if upstreams.is_empty() || write.actor.is_system() {
        return Ok(());
    }
    let upstreams = load_current(&mut write.db, project, upstreams).await?;
    let rejoins = |(environment, pin): &(&Name, &PinEdit)| {
        let Some(upstream) = followed(environment) else { return false };
        let is_upstreams = upstreams[upstream].pins.get(&pin.artifact).is_some_and(|it| Some(it.push.digest) == pin.to);
        let is_on_the_way = plan.source.as_ref().is_some_and(|it| it.environment == *upstream) && !pin.goes_back();
        !matches!(plan.action, Action::Undo | Action::Restore) && pin.to.is_some() && (is_upstreams || is_on_the_way)
    };
    let chosen = plan.pins().filter(|(environment, _)| followed(environment).is_some());
    let (rejoining, leaving): (Vec<_>, Vec<_>) = chosen.partition(rejoins);
    let release = sql("DELETE FROM holds WHERE project = $1
        AND (environment, artifact) IN (SELECT value ->> 0, value ->> 1 FROM jsonb_each($2))");
    release.bind(&project.name).bind(places(rejoining)).execute(&mut write.db).await?;
    hold(&mut write.db, &project.name, leaving).await
}
