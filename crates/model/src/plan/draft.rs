//! What is wanted, with every reference resolved, before it is compared with what is there.

use std::collections::BTreeSet;

use super::{Acknowledged, Action, Edit, Line, MovedSince, Place, Plan, Reason, Source};
use crate::{
    Digest, Error, Name, Result,
    environment::{Attributes, Pins, Settings},
    gate::Terms,
    version::Push,
};

#[derive(Clone, Debug)]
pub struct Draft {
    pub action: Action,
    pub reason: Option<String>,
    pub proposals: Vec<Proposal>,
    pub source: Option<Source>,
    /// The source's pins, in which a conflict's remedy is looked for.
    pub offered: Pins,
    pub kept: Vec<Place>,
    pub moved_since: Vec<MovedSince>,
    pub acknowledge: Acknowledged,
    pub terms: Terms,
}

impl Draft {
    pub fn new(action: Action, reason: Option<String>, proposals: Vec<Proposal>) -> Self {
        Self {
            action,
            reason,
            proposals,
            source: None,
            offered: Pins::new(),
            kept: Vec::new(),
            moved_since: Vec::new(),
            acknowledge: Acknowledged::default(),
            terms: Terms::default(),
        }
    }

    /// The lines of a plan that has waited, to be evaluated again.
    pub fn again(plan: &Plan) -> Self {
        let proposal = |line: &Line| {
            let wish = match &line.edit {
                Edit::Pin(pin) => match pin.to_push.as_ref().filter(|_| !pin.inherited) {
                    Some(push) => Wish::pin(&pin.artifact, push),
                    None => Wish::Unpin(pin.artifact.clone(), Some(pin.to)),
                },
                Edit::Attributes { to, .. } => Wish::Attributes(to.clone()),
                Edit::Settings { to, .. } => Wish::Settings(*to.clone()),
            };
            Proposal::new(&line.environment, wish, line.reason.clone()).seen_at(Some(line.since))
        };
        let proposals = plan.lines.iter().filter(|line| line.reason != Reason::Inheritance).map(proposal);
        let (source, acknowledge) = (plan.source.clone(), plan.acknowledge.clone());
        Self {
            source,
            acknowledge,
            terms: plan.terms,
            ..Self::new(plan.action, plan.reason.clone(), proposals.collect())
        }
    }

    /// Leaves out the lines of these artifacts. A misspelt one would let through the line that was meant to stay.
    pub fn except(&mut self, artifacts: &[Name]) -> Result<()> {
        let except: BTreeSet<&Name> = artifacts.iter().collect();
        let proposed: BTreeSet<&Name> = self.proposals.iter().filter_map(|it| it.wish.artifact()).collect();
        if let Some(stray) = except.difference(&proposed).next() {
            return Err(Error::invalid(format!("{stray} is excepted, but the plan has no line for it."))
                .remedy("Check its spelling."));
        }
        self.proposals
            .iter_mut()
            .for_each(|it| it.excepted = it.wish.artifact().is_some_and(|artifact| except.contains(artifact)));
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub environment: Name,
    pub wish: Wish,
    pub reason: Reason,
    /// The revision at which someone saw what this replaces.
    pub since: Option<i64>,
    pub excepted: bool,
}

impl Proposal {
    pub fn new(environment: &Name, wish: Wish, reason: Reason) -> Self {
        Self { environment: environment.clone(), wish, reason, since: None, excepted: false }
    }

    pub fn chosen(environment: &Name, wish: Wish) -> Self {
        Self::new(environment, wish, Reason::Chosen)
    }

    pub fn seen_at(self, since: Option<i64>) -> Self {
        Self { since, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Wish {
    Pin(Name, Box<Push>),
    /// In an overlay, the artifact falls back to `_default`. A review says what it saw there, if anything.
    Unpin(Name, Option<Option<Digest>>),
    Attributes(Attributes),
    Settings(Settings),
}

impl Wish {
    pub fn pin(artifact: &Name, push: &Push) -> Self {
        Self::Pin(artifact.clone(), Box::new(push.clone()))
    }

    pub fn unpin(artifact: &Name) -> Self {
        Self::Unpin(artifact.clone(), None)
    }

    pub fn artifact(&self) -> Option<&Name> {
        match self {
            Self::Pin(artifact, _) | Self::Unpin(artifact, _) => Some(artifact),
            Self::Attributes(_) | Self::Settings(_) => None,
        }
    }

    /// What it would replace, in words.
    pub fn subject(&self) -> String {
        match self {
            Self::Pin(artifact, _) | Self::Unpin(artifact, _) => format!("the pin of {artifact}"),
            Self::Attributes(_) => "the attributes".into(),
            Self::Settings(_) => "the settings".into(),
        }
    }
}
