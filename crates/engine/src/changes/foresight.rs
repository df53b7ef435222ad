//! What only history can tell of a plan: what it would lose, and what it would pair for the first time.

use std::collections::{BTreeSet, HashMap, HashSet};

use pinion_model::{
    Digest, Name, Result,
    plan::{Action, Evaluation, Line, Loss, LossKind, Place, Plan, Reason, Untried},
    version::Push,
};

use crate::{
    artifacts::between,
    db::{Connection, Rows, sql},
    environments::hotfixes,
    project::ProjectView,
};

/// Undo and restore go back on purpose, to what has run before, so there is nothing to foresee in them.
pub(crate) async fn foresee(db: &mut Connection, project: &ProjectView, evaluation: &mut Evaluation) -> Result<()> {
    if matches!(evaluation.plan.action, Action::Promote | Action::Pin) {
        evaluation.plan.untried = untried(db, project, evaluation).await?;
    }
    let plan = &mut evaluation.plan;
    if matches!(plan.action, Action::Promote | Action::Pin | Action::Push) {
        plan.losses = losses(db, project, plan).await?;
        plan.allowed = plan.allowed && plan.open_losses().count() == 0;
    }
    Ok(())
}

async fn losses(db: &mut Connection, project: &ProjectView, plan: &Plan) -> Result<Vec<Loss>> {
    let replacing = |line: &'_ Line| {
        line.pin().is_some_and(|pin| pin.from.is_some() && pin.to.is_some() && pin.from != pin.to)
            && line.reason != Reason::Inheritance
    };
    let lines: Vec<&Line> = plan.lines.iter().chain(&plan.excepted).filter(|line| replacing(line)).collect();
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let environments: BTreeSet<_> = lines.iter().map(|line| &line.environment).collect();
    let hotfixes = hotfixes(db, &project.name, environments).await?;
    let is_promotion = plan.action == Action::Promote;
    let suspects: Vec<_> = (lines.iter().filter_map(|line| Some((&line.environment, line.pin()?))))
        .map(|(environment, pin)| {
            (
                environment,
                pin,
                hotfixes.contains(&Place { environment: environment.clone(), artifact: pin.artifact.clone() }),
            )
        })
        .filter(|(_, pin, is_hotfix)| *is_hotfix || (is_promotion && pin.goes_back()))
        .collect();
    let pairs =
        suspects.iter().filter_map(|(_, pin, _)| Some((&pin.artifact, pin.from_push.as_ref()?, pin.to_push.as_ref()?)));
    let stories = between(db, project, pairs.collect()).await?;

    let losses = suspects.into_iter().zip(stories).filter_map(|((environment, pin, is_hotfix), story)| {
        // Who pushes or pins has chosen that very version, so only a loss that the branches show stops them.
        let loses_hotfix = is_hotfix && !story.includes_old && (is_promotion || story.crosses_branches);
        let kind = if loses_hotfix {
            LossKind::Hotfix
        } else {
            Some(LossKind::Older).filter(|_| is_promotion && pin.goes_back())?
        };
        Some(Loss::new(environment, pin, kind, story.lost))
    });
    Ok(losses.collect())
}

async fn untried(db: &mut Connection, project: &ProjectView, evaluation: &Evaluation) -> Result<Vec<Untried>> {
    let Evaluation { plan, after, offered, .. } = evaluation;
    let partner_in_source = |artifact: &Name, push: &Push, needs: &Name| {
        offered
            .get(artifact)
            .filter(|pin| pin.push.digest == push.digest)
            .and(offered.get(needs))
            .map(|pin| pin.push.digest)
    };
    let moved: HashSet<_> = (plan.lines.iter().filter_map(|line| Some((&line.environment, line.pin()?))))
        .filter(|(_, pin)| !pin.inherited && pin.from != pin.to)
        .map(|(environment, pin)| (environment, &pin.artifact))
        .collect();
    let mut meetings = Vec::new();
    for (environment, pins) in after.iter().map(|(name, it)| (name, &it.pins)) {
        for (artifact, push, needs) in
            pins.iter().flat_map(|(name, pin)| pin.push.enforced().map(move |it| (name, &pin.push, &it.name)))
        {
            let is_new = moved.contains(&(environment, artifact)) || moved.contains(&(environment, needs));
            let Some(meets) = pins.get(needs).filter(|_| is_new).map(|pin| pin.push.digest) else { continue };
            if partner_in_source(artifact, push, needs) != Some(meets) {
                meetings.push((environment, artifact, push, needs, meets));
            }
        }
    }
    if meetings.is_empty() {
        return Ok(Vec::new());
    }

    // Two versions shared an environment if, when either was pinned there, the other was pinned too.
    macro_rules! digest_then {
        ($artifact:literal) => {
            concat!(
                "(SELECT o.digest FROM pin_history AS o WHERE o.project = $1 AND o.environment = h.environment
                  AND o.artifact = m.value ->> ",
                $artifact,
                " AND o.revision <= h.revision ORDER BY o.revision DESC LIMIT 1)"
            )
        };
    }
    let strangers = sql(concat!(
        "SELECT CAST(m.value ->> 0 AS BIGINT),
                (SELECT ", digest_then!("3"), " FROM pin_history AS h CROSS JOIN revisions AS r
                 WHERE h.project = $1 AND h.artifact = m.value ->> 1 AND h.digest = m.value ->> 2
                   AND h.environment IN (SELECT seen.value ->> 0 FROM json_each($3) AS seen)
                   AND r.project = $1 AND r.environment = h.environment AND r.revision = h.revision
                 ORDER BY r.event DESC LIMIT 1)
         FROM json_each($2) AS m
         WHERE (SELECT 1 FROM pin_history AS h WHERE h.project = $1 AND h.artifact = m.value ->> 1 AND h.digest = m.value ->> 2
                AND ", digest_then!("3"), " = m.value ->> 4 LIMIT 1) IS NULL
           AND (SELECT 1 FROM pin_history AS h WHERE h.project = $1 AND h.artifact = m.value ->> 3 AND h.digest = m.value ->> 4
                AND ", digest_then!("1"), " = m.value ->> 2 LIMIT 1) IS NULL"
    ));
    let rows = meetings
        .iter()
        .enumerate()
        .map(|(place, (_, artifact, push, needs, meets))| (place, artifact, push.digest, needs, meets));

    let strangers = strangers.bind(&project.name).bind(Rows::of(rows)).bind(project.readable_names()).all(db).await?;
    let strangers: HashMap<u64, Option<Digest>> = strangers.into_iter().collect();

    let untried = meetings.into_iter().zip(0..).filter_map(|((environment, artifact, push, needs, meets), place)| {
        Some(Untried::new(
            environment,
            artifact,
            push,
            needs,
            meets,
            strangers.get(&place).map(|last| partner_in_source(artifact, push, needs).or(*last))?,
        ))
    });
    Ok(untried.collect())
}
