//! What is wanted, with every reference resolved, before it is compared with what is there.

use super::{Action, Place, Reason, Source};
use crate::{
    Digest, Name,
    environment::{Attributes, Pins, Settings},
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
}

impl Draft {
    pub fn new(action: Action, reason: Option<String>, proposals: Vec<Proposal>) -> Self {
        Self { action, reason, proposals, source: None, offered: Pins::new(), kept: Vec::new() }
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
