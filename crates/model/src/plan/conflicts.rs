//! The unmet dependencies that a plan would add to an environment, each with its way out.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Conflict, Draft, Reason};
use crate::{
    Name,
    dependency::{Violation, violations},
    environment::{DependencyPolicy, Environment},
};

/// Past this, a chain names only its end, so that a long one costs no more than a short one.
const MAX_CHAIN: usize = 12;

pub(super) fn added_conflicts(draft: &Draft, before: &Environment, after: &Environment) -> Vec<Conflict> {
    let (environment, policy) = (&after.summary.name, after.summary.settings.dependencies);
    if policy == DependencyPolicy::Ignore {
        return Vec::new();
    }
    let added = violations(&after.pins);
    if added.is_empty() {
        return Vec::new();
    }
    let identity = |violation: &Violation| (violation.artifact.clone(), violation.needs.to_string());
    let existing: BTreeSet<_> = violations(&before.pins).iter().map(identity).collect();
    let proposals = draft.proposals.iter().filter(|proposal| proposal.environment == *environment);
    // An overlay that only follows `_default` is told, and cannot hold `_default` back.
    let blocking = policy == DependencyPolicy::Enforce && proposals.clone().next().is_some();
    let needed_by: BTreeMap<&Name, &Name> = proposals
        .filter_map(|proposal| match &proposal.reason {
            Reason::NeededBy { artifact, .. } => Some((proposal.wish.artifact()?, artifact)),
            _ => None,
        })
        .collect();

    let added = added.into_iter().filter(|violation| !existing.contains(&identity(violation)));
    added
        .map(|violation| {
            let upwards = std::iter::successors(Some(&violation.artifact), |artifact| needed_by.get(artifact).copied());
            let mut chain: Vec<Name> = upwards.take(MAX_CHAIN).cloned().collect();
            chain.reverse();
            let message =
                format!("{} needs {}, {} in {environment}.", chain.join(" → "), violation.needs, violation.shortfall());
            chain.push(violation.needs.name.clone());
            let (remedy, add) = remedy(draft, &violation, before, after);
            Conflict { environment: environment.clone(), violation, chain, blocking, message, remedy, add }
        })
        .collect()
}

fn remedy(draft: &Draft, violation: &Violation, before: &Environment, after: &Environment) -> (String, Option<Name>) {
    let Violation { artifact, needs, .. } = violation;
    let (needed, environment) = (&needs.name, &after.summary.name);
    let digest_in = |it: &Environment, name| it.pins.get(name).map(|pin| pin.push.digest);
    let dependant_moves = digest_in(before, artifact) != digest_in(after, artifact);
    let offered = |name| draft.offered.get(name).map(|pin| &pin.push);

    if matches!(draft.action, Action::Undo | Action::Restore) {
        return (
            format!("Take {artifact} and {needed} back together, by restoring a revision at which both were right."),
            None,
        );
    }
    if dependant_moves {
        return match &draft.source {
            Some(_) if offered(needed).is_some_and(|push| needs.is_met_by(push)) => {
                (format!("Promote {needed} too, by name or with dependencies (--with-deps)."), Some(needed.clone()))
            }
            Some(source) => (
                format!("{} has no {needs} either. Push one there, or leave {artifact} out.", source.environment),
                None,
            ),
            None if draft.action == Action::Push => {
                (format!("Push {needs} to {environment} too, in the same push or before."), None)
            }
            None => (format!("Pin {needs} in {environment} too."), None),
        };
    }
    let Some(moved) = after.pins.get(needed) else {
        return (format!("Unpin {artifact} too, or keep {needed}."), None);
    };
    match offered(artifact) {
        Some(push) if push.enforced().all(|it| it.name != *needed || it.is_met_by(&moved.push)) => (
            format!(
                "Promote {artifact} too, by name or with dependants (--with-dependants): its version there accepts this {needed}."
            ),
            Some(artifact.clone()),
        ),
        _ => (
            format!(
                "Move {artifact} to a version that accepts this {needed} in the same plan, or leave {needed} as it is."
            ),
            None,
        ),
    }
}
