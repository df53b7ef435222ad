//! From a reviewed plan back to a draft. The plan comes from a client, so each of its claims is checked again.

use std::collections::{BTreeSet, HashMap};

use pinion_model::{
    Digest, Error, Name, Result,
    access::Right,
    environment::{Environment, Pins},
    plan::{Action, Draft, Environments, Proposal, Reason, Reviewed, ReviewedEdit, ReviewedLine, Wish},
    time::Moment,
    version::Push,
};

use super::draft::{attributes_wish, load_affected, settings_wish, target};
use crate::{artifacts::readable_pushes, db::Connection, environments::load_at, project::ProjectView};

fn altered(fault: String) -> Error {
    Error::invalid(format!("The plan cannot be applied: {fault}."))
        .remedy("Make a new plan, and change nothing in it but to remove lines.")
}

pub(super) async fn from_reviewed(
    db: &mut Connection,
    project: &ProjectView,
    plan: &Reviewed,
) -> Result<(Draft, Environments)> {
    if plan.project != project.name {
        return Err(Error::invalid(format!("The plan is for project {}, not {}.", plan.project, project.name))
            .remedy(format!("Apply it there, with --project {}.", plan.project)));
    }
    if matches!(plan.action, Action::Push | Action::Create) {
        return Err(Error::invalid(format!("The plan of a {} only shows what would happen.", plan.action))
            .remedy("Run it again without --dry-run."));
    }
    let lines: Vec<_> = plan.lines.iter().filter(|line| line.reason != Reason::Inheritance).collect();
    let targets: BTreeSet<&Name> = lines.iter().map(|line| &line.environment).collect();
    for name in targets {
        target(project, name, plan.action)?;
    }
    // Each settings line is checked against the project as it is, so two together could make a circle of upstreams.
    if lines.iter().filter(|line| matches!(line.edit, ReviewedEdit::Settings { .. })).count() > 1 {
        return Err(altered("it edits the settings of several environments".into()));
    }

    let mut draft =
        Draft { acknowledge: plan.acknowledge.clone(), ..Draft::new(plan.action, plan.reason.clone(), Vec::new()) };
    let mut then = None;
    if matches!(plan.action, Action::Promote | Action::Undo | Action::Restore) {
        let source = plan.source.as_ref().ok_or_else(|| altered("it names no source".into()))?;
        let environment =
            load_at(db, project, project.source(&source.environment)?, Some(Moment::Revision(source.revision))).await?;
        (draft.source, draft.offered) = (Some(source.clone()), readable_pins(db, project, &environment, &lines).await?);
        then = Some(environment).filter(|_| plan.action != Action::Promote);
    }
    let pinnable = if matches!(plan.action, Action::Pin | Action::Apply) {
        pinnable(db, project, &lines).await?
    } else {
        HashMap::new()
    };

    for line in lines {
        // What an undo or a restore goes back to must be this environment's own past.
        let then = then.as_ref().filter(|then| then.summary.name == line.environment);
        let wish = match (plan.action, &line.edit, then) {
            (Action::Promote, ReviewedEdit::Pin { artifact, to, .. }, _) => match draft.offered.get(artifact) {
                Some(pin) if Some(pin.push.digest) == *to => Wish::pin(artifact, &pin.push),
                None if line.reason == Reason::Pruned => Wish::Unpin(artifact.clone(), Some(*to)),
                _ => return Err(altered(format!("its source did not pin that version of {artifact}"))),
            },
            (_, ReviewedEdit::Pin { artifact, to, inherited, .. }, Some(then)) => match then.pins.get(artifact) {
                Some(pin) if Some(pin.push.digest) == *to && !inherited => Wish::pin(artifact, &pin.push),
                pin if pin.is_none_or(|pin| pin.inherited) => Wish::Unpin(artifact.clone(), Some(*to)),
                _ => return Err(altered(format!("{artifact} was at another version then"))),
            },
            (Action::Pin | Action::Apply, ReviewedEdit::Pin { artifact, to: Some(digest), .. }, _)
                if line.reason != Reason::Pruned =>
            {
                let push = pinnable.get(&(artifact.clone(), *digest));
                Wish::pin(
                    artifact,
                    push.ok_or_else(|| altered(format!("there is no {artifact}@{digest} that you may read")))?,
                )
            }
            (Action::Unpin | Action::Apply, ReviewedEdit::Pin { artifact, to, .. }, _) => {
                Wish::Unpin(artifact.clone(), Some(*to))
            }
            (action, ReviewedEdit::Attributes { to }, _)
                if matches!(action, Action::Attributes | Action::Apply)
                    || then.is_some_and(|it| it.attributes == *to) =>
            {
                attributes_wish(to)?
            }
            (action, ReviewedEdit::Settings { to }, _)
                if matches!(action, Action::Settings | Action::Freeze | Action::Apply)
                    || then.is_some_and(|it| it.summary.settings == *to) =>
            {
                settings_wish(project, &line.environment, to)?
            }
            _ => return Err(altered(format!("a line does not fit its action, {}", plan.action))),
        };
        draft.proposals.push(Proposal::new(&line.environment, wish, line.reason.clone()).seen_at(Some(line.since)));
    }
    draft.except(&plan.except)?;
    let before = load_affected(db, project, &draft.proposals).await?;
    Ok((draft, before))
}

fn versions_in<'a>(lines: &[&'a ReviewedLine]) -> Vec<(&'a Name, Digest, Option<i64>)> {
    let version = |line: &&'a ReviewedLine| match &line.edit {
        ReviewedEdit::Pin { artifact, to, to_push, .. } => {
            Some((artifact, (*to)?, to_push.as_ref().map(|it| it.push_number)))
        }
        _ => None,
    };
    lines.iter().filter_map(version).collect()
}

async fn pinnable(
    db: &mut Connection,
    project: &ProjectView,
    lines: &[&ReviewedLine],
) -> Result<HashMap<(Name, Digest), Push>> {
    readable_pushes(db, project, &versions_in(lines)).await
}

/// The source's pins as they were reviewed, so that the reviewed digests land even if it has moved on.
async fn readable_pins(
    db: &mut Connection,
    project: &ProjectView,
    then: &Environment,
    lines: &[&ReviewedLine],
) -> Result<Pins> {
    let (now, mut pins) = (project.source(&then.summary.name)?, then.pins.clone());
    // Who manages only the target may read what the upstream offers now, and not its past.
    if !project.allows(Right::Read, &now.name) && then.summary.revision != now.revision {
        let readable = pinnable(db, project, lines).await?;
        let withdrawn =
            |(artifact, digest, _): &(&Name, Digest, _)| !readable.contains_key(&((*artifact).clone(), *digest));
        if let Some((artifact, ..)) = versions_in(lines).into_iter().find(withdrawn) {
            project.environment(
                &now.name,
                Right::Read,
                &format!("promote a version of {artifact} that is no longer pinned in"),
            )?;
        }
        pins.retain(|artifact, pin| readable.contains_key(&(artifact.clone(), pin.push.digest)));
    }
    Ok(pins)
}
