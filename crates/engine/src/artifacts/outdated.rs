//! The pins of an environment that have something newer.

use std::collections::HashMap;

use pinion_model::{
    Name, Result, access::Right, address::Address, outdated::Outdated, provenance::Fetched, version::Push,
};

use super::require_artifacts;
use crate::{
    Actor, Engine,
    db::{Json, sql},
    environments::load_current,
};

impl Engine {
    /// Also those that came from an address that can move, since the server never looks there.
    pub async fn outdated(&self, actor: &Actor, project: &Name, environment: &Name) -> Result<Vec<Outdated>> {
        let (mut db, view) = self.read(actor, project).await?;
        let summary = view.environment(environment, Right::Read, "read")?;
        let upstream = summary.settings.upstream.as_ref().and_then(|name| view.source(name).ok());
        let loaded = load_current(&mut db, &view, upstream.into_iter().chain([summary])).await?;
        let pins = &loaded[environment].pins;

        let latest = require_artifacts(&mut db, &view, &Vec::from_iter(pins.keys().cloned())).await?;
        let latest: HashMap<_, _> = latest.into_iter().map(|it| (it.name, it.latest)).collect();
        let sources = sql("SELECT n.artifact, COALESCE(p.seen_source, p.source) FROM pins AS n CROSS JOIN pushes AS p
            WHERE n.project = $1 AND n.environment = $2
            AND p.project = $1 AND p.artifact = n.artifact AND p.number = n.push_number 
            AND COALESCE(p.seen_source, p.source) IS NOT NULL");
        let sources: Vec<(Name, Json<Fetched>)> = sources.bind(project).bind(environment).all(&mut db).await?;
        let can_move = |it: &Fetched| it.address.parse::<Address>().is_ok_and(|address| address.package.can_move());
        let mut sources: HashMap<_, _> =
            sources.into_iter().map(|(name, Json(it))| (name, it)).filter(|(_, it)| can_move(it)).collect();

        let outdated = pins.iter().map(|(artifact, pin)| {
            let if_newer = |push: Option<&Push>| {
                push.filter(|it| it.digest != pin.push.digest && it.step > pin.push.step).cloned()
            };
            Outdated {
                artifact: artifact.clone(),
                pinned: pin.push.clone(),
                upstream: if_newer(upstream.and_then(|it| loaded[&it.name].pins.get(artifact)).map(|it| &it.push)),
                latest: if_newer(latest.get(artifact)),
                source: sources.remove(artifact),
            }
        });
        Ok(outdated.filter(|it| it.upstream.is_some() || it.latest.is_some() || it.source.is_some()).collect())
    }
}
