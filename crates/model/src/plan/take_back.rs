//! Undo and restore. Both take an environment back to how it was, in part or whole, by an ordinary plan.

use std::collections::BTreeSet;

use super::{Action, Draft, MovedSince, Proposal, Reason, Source, Wish, evaluate::last_moved};
use crate::{
    Name,
    environment::{Environment, Pins},
};

fn draft(action: Action, then: &Environment, wishes: Vec<Wish>) -> Draft {
    let (environment, revision) = (&then.summary.name, then.summary.revision as u32);
    let proposals = wishes.into_iter().map(|wish| Proposal::new(environment, wish, Reason::AsAt { revision }));
    let source = Some(Source { environment: environment.clone(), revision });
    Draft { source, offered: then.pins.clone(), ..Draft::new(action, None, proposals.collect()) }
}

/// The wish that gives `artifact` the digest that it had `then`. An inherited pin is inherited again if that gives it.
fn as_then(artifact: &Name, then: &Environment, fallback: Option<&Pins>) -> Wish {
    let inherits = |digest| fallback.and_then(|pins| pins.get(artifact)).is_some_and(|pin| pin.push.digest == digest);
    match then.pins.get(artifact) {
        Some(pin) if !(pin.inherited && inherits(pin.push.digest)) => Wish::pin(artifact, &pin.push),
        _ => Wish::unpin(artifact),
    }
}

fn artifacts_of<'a>(one: &'a Environment, other: &'a Environment) -> BTreeSet<&'a Name> {
    one.pins.keys().chain(other.pins.keys()).collect()
}

/// Reverses the revision that led from `before` to `after`, wherever `now` still has what it set.
/// `fallback` holds the pins of `_default` if the environment is an overlay.
pub fn draft_undo(before: &Environment, after: &Environment, now: &Environment, fallback: Option<&Pins>) -> Draft {
    let own = |it: &Environment, artifact: &Name| {
        it.pins.get(artifact).filter(|pin| !pin.inherited).map(|pin| pin.push.digest)
    };
    let pins = artifacts_of(before, after).into_iter().filter(|artifact| own(before, artifact) != own(after, artifact));
    let mut reversals: Vec<_> =
        pins.map(|it| (as_then(it, before, fallback), own(now, it) == own(after, it))).collect();
    if before.attributes != after.attributes {
        reversals.push((Wish::Attributes(before.attributes.clone()), now.attributes == after.attributes));
    }
    if before.summary.settings != after.summary.settings {
        reversals
            .push((Wish::Settings(before.summary.settings.clone()), now.summary.settings == after.summary.settings));
    }
    let (standing, moved): (Vec<_>, Vec<_>) = reversals.into_iter().partition(|(_, still_stands)| *still_stands);
    let moved_since =
        moved.iter().map(|(wish, _)| MovedSince { subject: wish.subject(), revision: last_moved(wish, now) });
    Draft {
        moved_since: moved_since.collect(),
        ..draft(Action::Undo, before, standing.into_iter().map(|(wish, _)| wish).collect())
    }
}

/// Gives `now` the pins of `then` and, unless `pins_only`, its attributes. Settings stay.
pub fn draft_restore(then: &Environment, now: &Environment, fallback: Option<&Pins>, pins_only: bool) -> Draft {
    let pins = artifacts_of(then, now).into_iter().map(|artifact| as_then(artifact, then, fallback));
    let attributes = (!pins_only).then(|| Wish::Attributes(then.attributes.clone()));
    draft(Action::Restore, then, pins.chain(attributes).collect())
}
