//! Which pins each of the three promotions moves.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Draft, Mode, Place, Promotion, Proposal, Reason, Source, Wish};
use crate::{
    Error, Name, Result,
    environment::{Environment, Pins},
};

pub fn draft_promotion(promotion: &Promotion, source: &Environment, targets: &[&Environment]) -> Result<Draft> {
    check(promotion, source, targets)?;
    let except: BTreeSet<&Name> = promotion.except.iter().collect();

    let mut draft = Draft::new(Action::Promote, promotion.reason.clone(), Vec::new());

    for target in targets {
        let environment = &target.summary.name;
        let mut propose = |artifact: &Name, wish, reason| {
            draft
                .proposals
                .push(Proposal { excepted: except.contains(artifact), ..Proposal::new(environment, wish, reason) });
        };
        for (artifact, reason) in &moving(promotion, &source.pins, &target.pins, &except) {
            propose(artifact, Wish::pin(artifact, &source.pins[*artifact].push), reason.clone());
        }
        if promotion.mode != Mode::All {
            continue;
        }
        for (artifact, pin) in target.pins.iter().filter(|(artifact, _)| !source.pins.contains_key(*artifact)) {
            if promotion.prune && !pin.inherited {
                propose(artifact, Wish::unpin(artifact), Reason::Pruned);
            } else {
                draft.kept.push(Place { environment: environment.clone(), artifact: artifact.clone() });
            }
        }
    }

    draft.source = Some(Source { environment: source.summary.name.clone(), revision: source.summary.revision as u32 });
    (draft.offered, draft.acknowledge) = (source.pins.clone(), promotion.acknowledge.clone());
    Ok(draft)
}

/// Breadth first, so each artifact appears once, cycles or not, and its reason is the shortest way to it.
/// What only an excepted artifact reaches stays behind with it.
fn moving<'a>(
    promotion: &'a Promotion,
    source: &'a Pins,
    target: &'a Pins,
    except: &BTreeSet<&Name>,
) -> Vec<(&'a Name, Reason)> {
    if promotion.mode == Mode::All {
        return source.keys().map(|artifact| (artifact, Reason::WholeEnvironment)).collect();
    }
    let mut seen = BTreeSet::new();
    let chosen = promotion.artifacts.iter().filter(|artifact| seen.insert(*artifact));
    let mut moving: Vec<_> = chosen.map(|artifact| (artifact, Reason::Chosen)).collect();
    let mut dependants = BTreeMap::<&Name, Vec<_>>::new();
    for (dependant, pin) in target.iter().filter(|_| promotion.with_dependants) {
        pin.push.enforced().for_each(|needs| dependants.entry(&needs.name).or_default().push((dependant, needs)));
    }
    let mut next = 0;
    while let Some(&(artifact, _)) = moving.get(next) {
        next += 1;
        if except.contains(artifact) {
            continue;
        }
        let push = &source[artifact].push;
        for needs in push.enforced().filter(|_| promotion.mode == Mode::WithDependencies) {
            if source.contains_key(&needs.name) && seen.insert(&needs.name) {
                moving.push((&needs.name, Reason::NeededBy { artifact: artifact.clone(), needs: needs.clone() }));
            }
        }
        for &(dependant, needs) in dependants.get(artifact).into_iter().flatten() {
            if !needs.is_met_by(push) && source.contains_key(dependant) && seen.insert(dependant) {
                moving.push((dependant, Reason::Dependant { needs: artifact.clone() }));
            }
        }
    }
    moving
}

fn check(promotion: &Promotion, source: &Environment, targets: &[&Environment]) -> Result<()> {
    let from = &source.summary.name;
    let refuse = |detail: &str, remedy: &str| Err(Error::invalid(detail).remedy(remedy));
    if targets.is_empty() {
        return refuse("The promotion has no target.", "Name an environment to promote to.");
    }
    if promotion.from.at.is_none() && promotion.to.contains(from) {
        return refuse(&format!("{from} is both the source and the target."), "Choose two different environments.");
    }
    match (promotion.mode, promotion.artifacts.is_empty()) {
        (Mode::All, false) => {
            return refuse("The promotion names artifacts and asks for all.", "Ask for one or the other.");
        }
        (Mode::Single | Mode::WithDependencies, true) => {
            return refuse("The promotion names no artifact.", "Choose some, or promote the whole environment.");
        }
        (Mode::Single | Mode::WithDependencies, _) if promotion.prune => {
            return refuse("Only a promotion of the whole environment can prune.", "Promote all, or do not prune.");
        }
        _ => {}
    }
    if let Some(artifact) = promotion.artifacts.iter().find(|artifact| !source.pins.contains_key(*artifact)) {
        return Err(Error::not_found(format!("{from} does not pin {artifact}."))
            .remedy(format!("See what it pins with `pinion env show {from}`.")));
    }
    // A misspelt exception would let through the very line that was meant to stay behind.
    let is_pinned =
        |artifact| source.pins.contains_key(artifact) || targets.iter().any(|it| it.pins.contains_key(artifact));
    match promotion.except.iter().find(|artifact| !is_pinned(*artifact)) {
        Some(artifact) => refuse(&format!("{artifact} is excepted, but neither side pins it."), "Check its spelling."),
        None => Ok(()),
    }
}
