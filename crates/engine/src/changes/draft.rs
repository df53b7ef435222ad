//! From an intent to a draft.

use std::sync::Arc;

use pinion_model::{
    Code, Error, Name, Result,
    access::Right,
    environment::{Attributes, Environment, EnvironmentSummary, Settings},
    name::DEFAULT_ENVIRONMENT,
    plan::{
        Action, Draft, Environments, Intent, Promotion, Proposal, Wish, draft_promotion, draft_restore, draft_undo,
    },
    time::Moment,
    words::prose,
};
use serde_json::Value;

use crate::{
    artifacts::{require_artifacts, resolve},
    db::{Connection, json_text},
    environments::{check_settings, latest_change, load_at, load_current},
    project::ProjectView,
};

const MAX_ATTRIBUTE_BYTES: usize = 1 << 20;
/// Well below the depth that JSON readers accept, since plans and events wrap the attributes further.
const MAX_ATTRIBUTE_DEPTH: usize = 64;

/// The environment, if the actor may do this to it.
pub(crate) fn target<'a>(project: &'a ProjectView, name: &Name, action: Action) -> Result<&'a EnvironmentSummary> {
    let (right, doing) = match action {
        Action::Promote => (Right::Release, "promote to"),
        Action::Push | Action::Pin | Action::Unpin => (Right::Release, "change the pins of"),
        Action::Undo | Action::Restore => (Right::Release, "take back changes in"),
        Action::Apply => (Right::Release, "apply a file to"),
        Action::Attributes => (Right::Release, "edit the attributes of"),
        Action::Freeze => (Right::Release, "set or lift freezes in"),
        Action::Create | Action::Settings => (Right::Administer, "edit the settings of"),
    };
    project.environment(name, right, doing)
}

pub(crate) async fn from_intent(
    db: &mut Connection,
    project: &ProjectView,
    intent: &Intent,
) -> Result<(Draft, Environments)> {
    let draft = match intent {
        Intent::Promote(promotion) => return from_promotion(db, project, promotion).await,
        Intent::Pin { environment, references, acknowledge, reason } => {
            target(project, environment, Action::Pin)?;
            let mut proposals = Vec::new();
            for reference in references {
                let version = resolve(db, project, reference).await?;
                proposals.push(Proposal::chosen(environment, Wish::pin(&version.artifact, &version.push)));
            }
            Draft { acknowledge: acknowledge.clone(), ..Draft::new(Action::Pin, reason.clone(), proposals) }
        }
        Intent::Apply(declaration) => super::declared::from_declaration(db, project, declaration).await?,
        Intent::Unpin { environment, artifacts, reason } => {
            target(project, environment, Action::Unpin)?;
            require_artifacts(db, project, artifacts).await?;
            let proposals = artifacts.iter().map(|artifact| Proposal::chosen(environment, Wish::unpin(artifact)));
            Draft::new(Action::Unpin, reason.clone(), proposals.collect())
        }
        Intent::Undo { environment, revision, except, reason } => {
            let mut draft = undo(db, project, target(project, environment, Action::Undo)?, *revision).await?;
            draft.except(except)?;
            Draft { reason: reason.clone(), ..draft }
        }
        Intent::Restore { environment, at, pins_only, except, reason } => {
            let summary = target(project, environment, Action::Restore)?;
            let (then, now) =
                (load_at(db, project, summary, Some(*at)).await?, load_at(db, project, summary, None).await?);
            let mut draft = draft_restore(
                &then,
                &now,
                fallback(db, project, summary).await?.as_ref().map(|it| &it.pins),
                *pins_only,
            );
            draft.except(except)?;
            Draft { reason: reason.clone(), ..draft }
        }
        Intent::Attributes { environment, attributes, since, reason } => {
            target(project, environment, Action::Attributes)?;
            let proposal = Proposal::chosen(environment, attributes_wish(attributes)?).seen_at(*since);
            Draft::new(Action::Attributes, reason.clone(), vec![proposal])
        }
        Intent::Settings { environment, settings, since, reason } => {
            let to = settings.applied_to(&target(project, environment, Action::Settings)?.settings);
            let proposal = Proposal::chosen(environment, settings_wish(project, environment, &to)?).seen_at(*since);
            Draft::new(Action::Settings, reason.clone(), vec![proposal])
        }
        Intent::Freeze { environment, window, reason } | Intent::Unfreeze { environment, window, reason } => {
            let mut to = target(project, environment, Action::Freeze)?.settings.clone();
            match intent {
                Intent::Freeze { .. } => {
                    to.gates.freeze(window, prose("reason", reason.as_deref())?, project.engine.now())?
                }
                _ => to.gates.lift(window, project.engine.now()).map_err(|error| error.within(environment))?,
            }
            if matches!(intent, Intent::Freeze { .. }) && project.find(environment).is_some_and(|it| it.settings == to)
            {
                crate::requests::require_no_lift_waits(db, project, environment).await?;
            }
            Draft::new(
                Action::Freeze,
                reason.clone(),
                vec![Proposal::chosen(environment, settings_wish(project, environment, &to)?)],
            )
        }
    };
    let before = load_affected(db, project, &draft.proposals).await?;
    Ok((draft, before))
}

async fn from_promotion(
    db: &mut Connection,
    project: &ProjectView,
    promotion: &Promotion,
) -> Result<(Draft, Environments)> {
    let targets = promotion.to.iter().map(|name| target(project, name, Action::Promote)).collect::<Result<Vec<_>>>()?;
    let source = match promotion.from.at {
        None => project.source(&promotion.from.name)?,
        Some(_) => project.environment(&promotion.from.name, Right::Read, "read the history of")?,
    };
    let source = load_at(db, project, source, promotion.from.at).await?;
    let before = load_current(db, project, with_overlay_partners(project, &targets, false)).await?;
    let targets: Vec<_> = promotion.to.iter().map(|name| &*before[name]).collect();
    Ok((draft_promotion(promotion, &source, &targets)?, before))
}

async fn undo(
    db: &mut Connection,
    project: &ProjectView,
    summary: &EnvironmentSummary,
    revision: Option<u32>,
) -> Result<Draft> {
    let revision = match revision {
        Some(revision) => revision,
        None => latest_change(db, &project.name, &summary.name).await?.revision as u32,
    };
    let earlier = revision.checked_sub(1).ok_or_else(|| {
        Error::invalid(format!("Revision 0 is the creation of {}, which cannot be undone.", summary.name))
            .remedy("Archive it instead.")
    })?;
    let after = load_at(db, project, summary, Some(Moment::Revision(revision))).await?;
    let (before, now) = (
        load_at(db, project, summary, Some(Moment::Revision(earlier))).await?,
        load_at(db, project, summary, None).await?,
    );
    let draft = draft_undo(&before, &after, &now, fallback(db, project, summary).await?.as_ref().map(|it| &it.pins));
    if draft.proposals.is_empty() && draft.moved_since.is_empty() {
        return Err(Error::invalid(format!("In revision {revision}, {} only followed _default.", summary.name))
            .remedy("Undo that change in _default, or restore this environment to the revision before."));
    }
    for proposal in &draft.proposals {
        if let Wish::Settings(settings) = &proposal.wish {
            settings_wish(project, &summary.name, settings)?;
        }
    }
    Ok(draft)
}

/// `_default`, if the environment is an overlay.
async fn fallback(
    db: &mut Connection,
    project: &ProjectView,
    summary: &EnvironmentSummary,
) -> Result<Option<Arc<Environment>>> {
    let default = project.find(DEFAULT_ENVIRONMENT).filter(|_| summary.settings.overlay);
    Ok(load_current(db, project, default).await?.into_values().next())
}

/// Freezes take a manager and other settings an admin, by whichever action they come.
pub(crate) fn settings_wish(project: &ProjectView, environment: &Name, to: &Settings) -> Result<Wish> {
    let only_freezes = project.find(environment).is_some_and(|it| it.settings.differs_only_in_freezes(to));
    let action = if only_freezes { Action::Freeze } else { Action::Settings };
    check_settings(project, environment, &target(project, environment, action)?.settings, to)?;
    Ok(Wish::Settings(to.clone()))
}

pub(crate) fn attributes_wish(attributes: &Attributes) -> Result<Wish> {
    fn parts(value: &Value) -> impl Iterator<Item = &Value> {
        value.as_object().into_iter().flat_map(|object| object.values()).chain(value.as_array().into_iter().flatten())
    }
    fn depth(value: &Value) -> usize {
        1 + parts(value).map(depth).max().unwrap_or(0)
    }
    /// An integer past 64 bits has been read as the nearest float.
    fn has_rounded_integer(value: &Value) -> bool {
        value.as_f64().is_some_and(|number| value.is_f64() && number.abs() >= i64::MAX as f64)
            || parts(value).any(has_rounded_integer)
    }
    if json_text(attributes).len() > MAX_ATTRIBUTE_BYTES
        || attributes.values().any(|value| depth(value) > MAX_ATTRIBUTE_DEPTH)
    {
        let detail =
            format!("The attributes are over {MAX_ATTRIBUTE_BYTES} bytes, or over {MAX_ATTRIBUTE_DEPTH} levels deep.");
        return Err(Error::new(Code::TooLarge, detail).remedy("Keep large data in an artifact."));
    }
    if let Some((key, _)) = attributes.iter().find(|(_, value)| has_rounded_integer(value)) {
        return Err(Error::invalid(format!("The attribute {key:?} holds a number too large to keep exactly."))
            .remedy("Put it in quotes."));
    }
    Ok(Wish::Attributes(attributes.clone()))
}

/// The environments that evaluating these proposals needs.
pub(crate) async fn load_affected(
    db: &mut Connection,
    project: &ProjectView,
    proposals: &[Proposal],
) -> Result<Environments> {
    let is_target = |it: &&EnvironmentSummary| proposals.iter().any(|proposal| proposal.environment == it.name);
    let targets: Vec<_> = project.environments.iter().filter(is_target).collect();
    let makes_overlay = proposals.iter().any(|it| matches!(&it.wish, Wish::Settings(settings) if settings.overlay));
    load_current(db, project, with_overlay_partners(project, &targets, makes_overlay)).await
}

/// An overlay needs `_default`, and `_default` reaches every overlay.
fn with_overlay_partners<'a>(
    project: &'a ProjectView,
    targets: &[&EnvironmentSummary],
    makes_overlay: bool,
) -> Vec<&'a EnvironmentSummary> {
    let has_default = targets.iter().any(|it| it.name.is_default_environment());
    let has_overlay = makes_overlay || targets.iter().any(|it| it.settings.overlay);
    let is_needed = |it: &&EnvironmentSummary| {
        targets.iter().any(|target| target.name == it.name)
            || (has_overlay && it.name.is_default_environment())
            || (has_default && it.settings.overlay && !it.settings.archived)
    };
    project.environments.iter().filter(is_needed).collect()
}
