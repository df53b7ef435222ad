//! An environment that follows its upstream promotes from it whatever its gates let through.

use std::collections::BTreeSet;

use pinion_model::{
    Name, Result, Time,
    gate::GateKind,
    plan::{Acknowledged, Evaluation, Intent, LossKind, Mode, Plan, Promotion},
    words::shorten,
};

use crate::{Actor, Engine, changes, db::Connection, environments::latest_change, project::ProjectView, requests};

/// The plan's artifacts that cannot go now, though others could.
fn held_back(plan: &Plan) -> BTreeSet<Name> {
    let moving: BTreeSet<_> = plan.pins().map(|(_, pin)| &pin.artifact).collect();
    let gated = plan.gates.iter().filter(|it| it.holds_back()).flat_map(|it| &it.artifacts);
    // Going back in time is how an undo in the upstream looks from here, and is followed.
    let hotfixes = plan.losses.iter().filter(|it| it.kind == LossKind::Hotfix).map(|it| &it.place.artifact);
    let conflicts = plan.conflicts.iter().filter(|it| it.blocking).map(|it| &it.violation);
    let conflicting = conflicts.map(|it| if moving.contains(&it.artifact) { &it.artifact } else { &it.needs.name });
    gated.chain(hotfixes).chain(conflicting).filter(|name| moving.contains(name)).cloned().collect()
}

/// The promotion to make now, if there is one, and when time alone may next allow more.
async fn next_step(
    db: &mut Connection,
    project: &ProjectView,
    name: &Name,
    now: Time,
) -> Result<(Option<Evaluation>, Option<Time>)> {
    let follower = project.find(name).filter(|it| it.settings.follow && !it.settings.archived);
    let upstream = follower
        .and_then(|it| project.find(it.settings.upstream.as_ref()?).filter(|upstream| upstream.state != it.state));
    let Some(upstream) = upstream else { return Ok((None, None)) };
    // One request at a time, so that a busy upstream does not bury its approvers.
    let waiting = requests::waiting(db, project).await?;
    if waiting.iter().any(|(it, _)| it.requester == Actor::system().name && it.environments.contains(name)) {
        return Ok((None, None));
    }
    let why = latest_change(db, &project.name, &upstream.name)
        .await?
        .reason
        .map(|reason| format!(": {}", shorten(&reason, 1000)));
    let promotion = Promotion {
        from: upstream.name.clone().into(),
        to: vec![name.clone()],
        mode: Mode::All,
        artifacts: Vec::new(),
        with_dependants: false,
        acknowledge: Acknowledged::All(true),
        except: Vec::new(),
        prune: false,
        reason: Some(format!("Follows {}{}", upstream.name, why.unwrap_or_default())),
    };
    let (mut draft, before) = changes::from_intent(db, project, &Intent::Promote(promotion)).await?;
    let held = changes::held(db, &project.name).await?.into_iter().filter(|it| it.environment == *name);
    let (mut left_out, mut turn): (BTreeSet<Name>, _) = (held.map(|it| it.artifact).collect(), None);
    loop {
        draft.proposals.retain(|it| it.wish.artifact().is_some_and(|artifact| !left_out.contains(artifact)));
        let evaluation = changes::examined(db, project, draft.clone(), &before, now).await?;
        let plan = &evaluation.plan;
        (left_out, turn) = (held_back(plan), turn.into_iter().chain(plan.next_turn(now)).min());
        if left_out.is_empty() {
            let is_frozen = plan.gates.iter().any(|it| it.gate == GateKind::Freeze && it.holds_back());
            let goes = plan.allowed && !plan.lines.is_empty() && !is_frozen;
            return Ok((goes.then_some(evaluation), turn));
        }
    }
}

impl Engine {
    pub(super) async fn follow(&self, project: &Name, environment: &Name) -> Result<Option<Time>> {
        // Most looks find nothing to do, and need not hold up writers.
        let (mut db, view) = self.read(&Actor::automation(), project).await?;
        if let (None, turn) = next_step(&mut db, &view, environment, self.now()).await? {
            return Ok(turn);
        }
        drop(db);
        // Again under the lock, so that of several replicas only one acts.
        let mut write = self.write_as(Actor::automation(), Some(project)).await?;
        let view = write.project(project).await?;
        let (evaluation, turn) = next_step(&mut write.db, &view, environment, write.now).await?;
        if let Some(evaluation) = evaluation {
            changes::apply(write, &view, evaluation).await?;
        }
        Ok(turn)
    }
}
