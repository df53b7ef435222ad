//! What differs between two environments, or one environment at two moments.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    environment::{Environment, EnvironmentSummary},
    plan::{Edit, PinEdit},
    reference::EnvironmentAt,
};

#[derive(Clone, Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ComparisonRequest {
    pub from: EnvironmentAt,
    pub to: EnvironmentAt,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    pub from: EnvironmentSummary,
    pub to: EnvironmentSummary,
    /// What would turn `from` into `to`: its pins, then its attributes.
    pub lines: Vec<Edit>,
    /// How many artifacts both pin at one digest.
    pub same: usize,
}

impl Comparison {
    pub fn new(from: &Environment, to: &Environment) -> Self {
        let (mut lines, mut same) = (Vec::new(), 0);
        for artifact in from.pins.keys().chain(to.pins.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [from, to].map(|it| it.pins.get(artifact));
            if old.map(|pin| pin.push.digest) == new.map(|pin| pin.push.digest) {
                same += 1;
            } else {
                let [old_push, new_push] = [old, new].map(|pin| pin.map(|pin| pin.push.clone()));
                lines.push(Edit::Pin(
                    PinEdit::new(artifact.clone(), old_push, new_push, new.is_some_and(|pin| pin.inherited)).into(),
                ));
            }
        }
        if from.attributes != to.attributes {
            lines.push(Edit::Attributes { from: from.attributes.clone(), to: to.attributes.clone() });
        }
        Self { from: from.summary.clone(), to: to.summary.clone(), lines, same }
    }
}
