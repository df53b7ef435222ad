//! From a reviewed plan back to a draft. The plan comes from a client, so each of its claims is checked again.

use std::collections::{BTreeSet, HashMap};

use pinion_model::{
    Digest, Error, Name, Result,
    access::Right,
    environment::Pins,
    plan::{Action, Draft, Environments, Proposal, Reason, Reviewed, ReviewedEdit, ReviewedLine, Source, Wish},
    time::Moment,
    version::Push,
};

use super::draft::{attributes_wish, load_affected, target};
use crate::{
    artifacts::readable_pushes,
    db::Connection,
    environments::{check_settings, load_at},
    project::ProjectView,
};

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
        return Err(altered(format!("it is for project {}, not {}", plan.project, project.name)));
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
    if plan.action == Action::Settings && lines.len() > 1 {
        return Err(altered("it edits the settings of several environments".into()));
    }

    let mut draft = Draft::new(plan.action, plan.reason.clone(), Vec::new());
    if plan.action == Action::Promote {
        let source = plan.source.as_ref().ok_or_else(|| altered("it names no source".into()))?;
        (draft.source, draft.offered) = (Some(source.clone()), offered_by(db, project, source, &lines).await?);
    }
    let pinnable = if plan.action == Action::Pin { pinnable(db, project, &lines).await? } else { HashMap::new() };

    let except: BTreeSet<&Name> = plan.except.iter().collect();
    for line in lines {
        let wish = match (plan.action, &line.edit) {
            (Action::Promote, ReviewedEdit::Pin { artifact, to, .. }) => match draft.offered.get(artifact) {
                Some(pin) if Some(pin.push.digest) == *to => Wish::pin(artifact, &pin.push),
                None if line.reason == Reason::Pruned => Wish::Unpin(artifact.clone(), Some(*to)),
                _ => return Err(altered(format!("its source did not pin that version of {artifact}"))),
            },
            (Action::Pin, ReviewedEdit::Pin { artifact, to: Some(digest), .. }) => {
                let push = pinnable.get(&(artifact.clone(), *digest));
                Wish::pin(
                    artifact,
                    push.ok_or_else(|| altered(format!("there is no {artifact}@{digest} that you may read")))?,
                )
            }
            (Action::Unpin, ReviewedEdit::Pin { artifact, to, .. }) => Wish::Unpin(artifact.clone(), Some(*to)),
            (Action::Attributes, ReviewedEdit::Attributes { to }) => attributes_wish(to)?,
            (Action::Settings, ReviewedEdit::Settings { to }) => {
                check_settings(
                    project,
                    &line.environment,
                    &target(project, &line.environment, plan.action)?.settings,
                    to,
                )?;
                Wish::Settings(to.clone())
            }
            _ => return Err(altered(format!("a line does not fit its action, {}", plan.action))),
        };
        let excepted = wish.artifact().is_some_and(|artifact| except.contains(artifact));
        let proposal = Proposal::new(&line.environment, wish, line.reason.clone()).seen_at(Some(line.since));
        draft.proposals.push(Proposal { excepted, ..proposal });
    }
    let in_plan: BTreeSet<&Name> = draft.proposals.iter().filter_map(|it| it.wish.artifact()).collect();
    if let Some(stray) = except.difference(&in_plan).next() {
        return Err(Error::invalid(format!("{stray} is excepted, but the plan has no line for it."))
            .remedy("Check its spelling."));
    }
    let before = load_affected(db, project, &draft.proposals).await?;
    Ok((draft, before))
}

fn versions_in<'a>(lines: &[&'a ReviewedLine]) -> Vec<(&'a Name, Digest, Option<i64>)> {
    let version = |line: &&'a ReviewedLine| match &line.edit {
        ReviewedEdit::Pin { artifact, to, to_push } => {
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
async fn offered_by(
    db: &mut Connection,
    project: &ProjectView,
    source: &Source,
    lines: &[&ReviewedLine],
) -> Result<Pins> {
    let now = project.source(&source.environment)?;
    let mut pins = load_at(db, &project.name, now, Some(Moment::Revision(source.revision))).await?.pins;
    // Who manages only the target may read what the upstream offers now, and not its past.
    if !project.allows(Right::Read, &now.name) && i64::from(source.revision) != now.revision {
        let readable = pinnable(db, project, lines).await?;
        let withdrawn = |(artifact, digest, _): &(&Name, Digest, _)| {
            pins.contains_key(*artifact) && !readable.contains_key(&((*artifact).clone(), *digest))
        };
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
