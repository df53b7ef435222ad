//! From what a file says of an environment to a draft.

use std::collections::BTreeSet;

use pinion_model::{
    Result,
    gate::Window,
    plan::{Action, Declaration, Draft, Place, Proposal, Reason, Wish},
};

use super::draft::{attributes_wish, settings_wish, target};
use crate::{artifacts::resolve, db::Connection, environments::load_at, project::ProjectView};

pub(super) async fn from_declaration(db: &mut Connection, project: &ProjectView, it: &Declaration) -> Result<Draft> {
    let (name, summary) = (&it.environment, target(project, &it.environment, Action::Apply)?);
    let mut draft =
        Draft { acknowledge: it.acknowledge.clone(), ..Draft::new(Action::Apply, it.reason.clone(), Vec::new()) };
    if let Some(edit) = &it.settings {
        let (now, mut to) = (&summary.settings.gates.freezes, edit.applied_to(&summary.settings));
        // A pipeline that applies a file must not lift the stop of an incident.
        if let Some(stop) = now.iter().position(|it| it.window == Window::UntilLifted) {
            to.gates.freezes.retain(|it| it.window != Window::UntilLifted);
            to.gates.freezes.insert(stop.min(to.gates.freezes.len()), now[stop].clone());
        }
        draft.proposals.push(Proposal::chosen(name, settings_wish(project, name, &to)?));
    }
    if let Some(attributes) = &it.attributes {
        draft.proposals.push(Proposal::chosen(name, attributes_wish(attributes)?));
    }
    let Some(references) = &it.references else { return Ok(draft) };
    let (now, mut named) = (load_at(db, project, summary, None).await?, BTreeSet::new());
    for reference in references {
        // Most of a file's pins are exact, and are so already.
        let held = reference.artifact.as_ref().and_then(|artifact| now.pins.get_key_value(artifact));
        let (artifact, push) = match held.filter(|(artifact, pin)| {
            *reference == pinion_model::reference::Reference::exact((*artifact).clone(), pin.push.digest)
        }) {
            Some((artifact, pin)) => (artifact.clone(), pin.push.clone()),
            None => resolve(db, project, reference).await.map(|it| (it.artifact, it.push))?,
        };
        draft.proposals.push(Proposal::chosen(name, Wish::pin(&artifact, &push)));
        named.insert(artifact);
    }
    for (artifact, _) in now.pins.iter().filter(|(artifact, pin)| !pin.inherited && !named.contains(*artifact)) {
        match it.prune {
            true => draft.proposals.push(Proposal::new(name, Wish::unpin(artifact), Reason::Pruned)),
            false => draft.kept.push(Place { environment: name.clone(), artifact: artifact.clone() }),
        }
    }
    Ok(draft)
}
