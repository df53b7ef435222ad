//! From a draft to its plan, and to the environments that the plan would leave.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Action, Draft, Edit, Line, PinEdit, Place, Plan, Proposal, Reason, Wish, conflicts::added_conflicts};
use crate::{
    Code, Digest, Error, Name, Result,
    environment::{Environment, Pin, Pins, state},
    name::DEFAULT_ENVIRONMENT,
    version::Push,
    words::prose,
};

/// The draft's targets; with `_default` if one is or becomes an overlay; with every overlay if one is `_default`.
pub type Environments = BTreeMap<Name, Arc<Environment>>;

pub struct Evaluation {
    pub plan: Plan,
    /// The environments that the plan changes, at their next revision.
    pub after: Environments,
    /// What has moved since it was reviewed. A plan with any of these must not be applied.
    pub stale: Vec<Stale>,
    /// The pins of the plan's source.
    pub offered: Pins,
}

pub struct Stale {
    pub environment: Name,
    pub subject: String,
    /// The revision that moved it.
    pub revision: i64,
    /// Its digest now, if it is a pin.
    pub now: Option<Digest>,
}

/// Losses, untried pairs and gates take history to see, so the engine adds those.
pub fn evaluate(project: &Name, draft: Draft, before: &Environments) -> Result<Evaluation> {
    check(&draft, before)?;
    let nothing = Pins::new();
    let default = before.get(DEFAULT_ENVIRONMENT).map(Arc::as_ref);
    let fallback = default.map_or(&nothing, |it| &it.pins);
    let (mut lines, mut excepted, mut unchanged, mut stale) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());

    for proposal in &draft.proposals {
        let environment = &before[&proposal.environment];
        stale.extend(staleness(proposal, environment, default).filter(|_| !proposal.excepted));
        match (line_for(proposal, environment, fallback), proposal.wish.artifact()) {
            (Some(line), _) if proposal.excepted => excepted.push(line),
            (Some(line), _) => lines.push(line),
            (None, Some(artifact)) => {
                unchanged.push(Place { environment: proposal.environment.clone(), artifact: artifact.clone() });
            }
            (None, None) => {}
        }
    }

    let mut after = Environments::new();
    lines.iter().for_each(|line| apply(line, before, &mut after));
    let fallback = after.get(DEFAULT_ENVIRONMENT).map_or(fallback, |it| &it.pins);
    let inherited: Vec<Line> =
        before.iter().flat_map(|(name, it)| inheritance(after.get(name).unwrap_or(it), fallback)).collect();
    inherited.iter().for_each(|line| apply(line, before, &mut after));
    lines.extend(inherited);
    after.values_mut().map(Arc::make_mut).for_each(|it| it.summary.state = state(&it.pins));

    let conflicts: Vec<_> = after.iter().flat_map(|(name, it)| added_conflicts(&draft, &before[name], it)).collect();
    let plan = Plan {
        project: project.clone(),
        action: draft.action,
        source: draft.source,
        reason: prose("reason", draft.reason.as_deref())?,
        allowed: !conflicts.iter().any(|conflict| conflict.blocking),
        kept: draft.kept,
        moved_since: draft.moved_since,
        acknowledge: draft.acknowledge,
        terms: draft.terms,
        gates: Vec::new(),
        exception: None,
        waits: false,
        losses: Vec::new(),
        untried: Vec::new(),
        lines,
        excepted,
        unchanged,
        conflicts,
    };
    Ok(Evaluation { plan, after, stale, offered: draft.offered })
}

fn check(draft: &Draft, before: &Environments) -> Result<()> {
    let mut seen = BTreeSet::new();
    for Proposal { environment, wish, .. } in &draft.proposals {
        if !seen.insert((environment, wish.artifact(), matches!(wish, Wish::Settings(_)))) {
            return Err(Error::invalid(format!("The plan sets {} in {environment} twice.", wish.subject()))
                .remedy("Keep one of the two."));
        }
        if before[environment].summary.settings.archived && !matches!(wish, Wish::Settings(_)) {
            return Err(Error::new(Code::Archived, format!("{environment} is archived."))
                .remedy(format!("An admin can bring it back with `pinion env unarchive {environment}`.")));
        }
        if let Some(artifact) = wish.artifact().filter(|_| draft.action == Action::Unpin)
            && before[environment].pins.get(artifact).is_some_and(|pin| pin.inherited)
        {
            return Err(
                Error::invalid(format!("{environment} only inherits {artifact}.")).remedy("Unpin it in _default.")
            );
        }
        if environment.is_default_environment() && draft.action == Action::Promote {
            return Err(Error::invalid("_default is never the target of a promotion.").remedy("Push to it instead."));
        }
    }
    Ok(())
}

pub(super) fn last_moved(wish: &Wish, environment: &Environment) -> i64 {
    match wish {
        Wish::Pin(artifact, _) | Wish::Unpin(artifact, _) => environment.pin_last_moved(artifact),
        Wish::Attributes(_) => environment.last_moved.attributes,
        Wish::Settings(_) => environment.last_moved.settings,
    }
}

/// Compares revisions and not content, so a pin that moved away and back is stale too.
fn staleness(proposal: &Proposal, environment: &Environment, default: Option<&Environment>) -> Option<Stale> {
    let wish = &proposal.wish;
    let pinned_in = |it: &Environment| Some(it.pins.get(wish.artifact()?)?.push.digest);
    let moved_in = |it: &Environment| Stale {
        environment: it.summary.name.clone(),
        subject: wish.subject(),
        revision: last_moved(wish, it),
        now: pinned_in(it),
    };
    if last_moved(wish, environment) > proposal.since? {
        return Some(moved_in(environment));
    }
    // What an unpin leaves behind was reviewed too.
    let Wish::Unpin(_, Some(reviewed)) = wish else { return None };
    let default = default.filter(|_| environment.summary.settings.overlay);
    (default.and_then(pinned_in) != *reviewed).then(|| moved_in(default.unwrap_or(environment)))
}

/// `None` if the wish is granted already.
fn line_for(proposal: &Proposal, environment: &Environment, fallback: &Pins) -> Option<Line> {
    let settings = &environment.summary.settings;
    let own_pin = |artifact| environment.pins.get(artifact).filter(|pin| !pin.inherited);
    let edit = match &proposal.wish {
        Wish::Pin(artifact, push) if own_pin(artifact).is_some_and(|pin| pin.push.digest == push.digest) => {
            return None;
        }
        Wish::Pin(artifact, push) => pin_edit(environment, artifact, Some(push), false),
        Wish::Unpin(artifact, _) => {
            own_pin(artifact)?;
            let inherited = fallback.get(artifact).filter(|_| settings.overlay).map(|pin| &pin.push);
            pin_edit(environment, artifact, inherited, inherited.is_some())
        }
        Wish::Attributes(to) if *to == environment.attributes => return None,
        Wish::Attributes(to) => Edit::Attributes { from: environment.attributes.clone(), to: to.clone() },
        // Creation is a revision even when it keeps every default.
        Wish::Settings(to) if to == settings && environment.summary.revision >= 0 => return None,
        Wish::Settings(to) => Edit::Settings { from: settings.clone().into(), to: to.clone().into() },
    };
    let since = last_moved(&proposal.wish, environment);
    Some(Line { environment: proposal.environment.clone(), edit, since, reason: proposal.reason.clone() })
}

fn pin_edit(environment: &Environment, artifact: &Name, to: Option<&Push>, inherited: bool) -> Edit {
    let from = environment.pins.get(artifact).map(|pin| pin.push.clone());
    Edit::Pin(Box::new(PinEdit::new(artifact.clone(), from, to.cloned(), inherited)))
}

/// The lines that make an environment's inherited pins what they should be: `fallback` under an overlay, else none.
/// Inherited pins are stored like any other, so that reading an overlay or its history needs no special case.
fn inheritance(environment: &Environment, fallback: &Pins) -> Vec<Line> {
    let settings = &environment.summary.settings;
    if settings.archived {
        return Vec::new();
    }
    let offered = |artifact| fallback.get(artifact).filter(|_| settings.overlay).map(|pin| &pin.push);
    let held = environment.pins.iter().filter(|(_, pin)| pin.inherited).map(|(artifact, _)| artifact);
    let lacking = fallback.keys().filter(|artifact| settings.overlay && !environment.pins.contains_key(*artifact));
    held.chain(lacking)
        .filter(|artifact| {
            offered(*artifact).map(|push| push.digest) != environment.pins.get(*artifact).map(|pin| pin.push.digest)
        })
        .map(|artifact| Line {
            environment: environment.summary.name.clone(),
            edit: pin_edit(environment, artifact, offered(artifact), offered(artifact).is_some()),
            since: environment.pin_last_moved(artifact),
            reason: Reason::Inheritance,
        })
        .collect()
}

fn apply(line: &Line, before: &Environments, after: &mut Environments) {
    let environment =
        Arc::make_mut(after.entry(line.environment.clone()).or_insert_with(|| before[&line.environment].clone()));
    environment.summary.revision = before[&line.environment].summary.revision + 1;
    let revision = environment.summary.revision;
    match &line.edit {
        Edit::Pin(edit) => match &edit.to_push {
            Some(push) => {
                environment
                    .pins
                    .insert(edit.artifact.clone(), Pin { push: push.clone(), inherited: edit.inherited, revision });
                environment.last_moved.unpinned.remove(&edit.artifact);
            }
            None => {
                environment.pins.remove(&edit.artifact);
                environment.last_moved.unpinned.insert(edit.artifact.clone(), revision);
            }
        },
        Edit::Attributes { to, .. } => {
            (environment.attributes, environment.last_moved.attributes) = (to.clone(), revision)
        }
        Edit::Settings { to, .. } => {
            (environment.summary.settings, environment.last_moved.settings) = (*to.clone(), revision)
        }
    }
}
