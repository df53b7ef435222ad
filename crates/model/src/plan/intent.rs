//! What people and scripts ask for.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Action, Edit, Line, Plan, Reason, Source};
use crate::{
    Digest, Name, Result,
    environment::{Attributes, Settings, SettingsEdit},
    gate::{Terms, Window},
    json,
    reference::{EnvironmentAt, Reference},
    time::Moment,
};

word_enum! {
    /// How much a promotion moves.
    #[derive(Default)]
    Mode, "a mode of promotion" {
        /// The named artifacts.
        #[default]
        Single = "single",
        /// Those, and everything that they reach in the source.
        WithDependencies = "with_dependencies",
        /// Every pin of the source.
        All = "all",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Promotion {
    pub from: EnvironmentAt,
    /// The targets. One name may stand for a list of one.
    #[serde(deserialize_with = "one_or_more")]
    pub to: Vec<Name>,
    #[serde(default)]
    pub mode: Mode,
    /// What to promote, unless the mode is `all`.
    #[serde(default)]
    pub artifacts: Vec<Name>,
    /// Also moves the target's artifacts that would not accept what moves, to the source's digests.
    #[serde(default)]
    pub with_dependants: bool,
    /// Artifacts whose lines may lose a hotfix or go back in time.
    #[serde(default)]
    pub acknowledge: Acknowledged,
    /// Artifacts whose lines are left out.
    #[serde(default)]
    pub except: Vec<Name>,
    /// In the mode `all`, unpins what the source does not pin.
    #[serde(default)]
    pub prune: bool,
    pub reason: Option<String>,
}

/// What a file says that an environment should be. A part that is left out stays.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub environment: Name,
    /// A stop stays whatever these say.
    pub settings: Option<SettingsEdit>,
    #[schema(value_type = Option<Object>)]
    pub attributes: Option<Attributes>,
    pub references: Option<Vec<Reference>>,
    /// Unpins what `references` does not name.
    #[serde(default)]
    pub prune: bool,
    #[serde(default)]
    pub acknowledge: Acknowledged,
    pub reason: Option<String>,
}

/// The artifacts whose losses someone has accepted: a list of names, or `true` for all.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a list of artifacts, or true for all")]
pub enum Acknowledged {
    All(bool),
    Artifacts(std::collections::BTreeSet<Name>),
}

impl Default for Acknowledged {
    fn default() -> Self {
        Self::Artifacts(Default::default())
    }
}

impl Acknowledged {
    pub fn covers(&self, artifact: &Name) -> bool {
        match self {
            Self::All(all) => *all,
            Self::Artifacts(artifacts) => artifacts.contains(artifact),
        }
    }
}

fn number_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Moment, D::Error> {
    let value = Value::deserialize(deserializer)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(serde::de::Error::custom)
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Name>, D::Error> {
    let names = match Value::deserialize(deserializer)? {
        name @ Value::String(_) => Value::Array(vec![name]),
        names => names,
    };
    Vec::deserialize(names).map_err(serde::de::Error::custom)
}

/// What to plan. Without an `action` it is a promotion.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Intent {
    Promote(Promotion),
    Pin {
        environment: Name,
        references: Vec<Reference>,
        #[serde(default)]
        acknowledge: Acknowledged,
        reason: Option<String>,
    },
    Unpin {
        environment: Name,
        artifacts: Vec<Name>,
        reason: Option<String>,
    },
    /// Reverses one revision, and keeps what has moved since.
    Undo {
        environment: Name,
        /// Unless given, the latest that was not a freeze.
        revision: Option<u32>,
        #[serde(default)]
        except: Vec<Name>,
        reason: Option<String>,
    },
    /// Gives an environment the pins and attributes that it had at a moment.
    Restore {
        environment: Name,
        /// A revision, as a number or as text, or a time.
        #[serde(deserialize_with = "number_or_text")]
        at: Moment,
        #[serde(default)]
        pins_only: bool,
        #[serde(default)]
        except: Vec<Name>,
        reason: Option<String>,
    },
    /// Replaces the attributes.
    Attributes {
        environment: Name,
        #[schema(value_type = Object)]
        attributes: Attributes,
        /// The revision that was edited. The plan is stale if the attributes moved after it.
        since: Option<i64>,
        reason: Option<String>,
    },
    Settings {
        environment: Name,
        settings: SettingsEdit,
        /// The revision that was edited. The plan is stale if the settings moved after it.
        since: Option<i64>,
        reason: Option<String>,
    },
    /// Sets each part that is given, as one plan.
    Apply(Declaration),
    /// Without a window it stops the environment until that is lifted.
    Freeze {
        environment: Name,
        #[serde(default)]
        window: Window,
        reason: Option<String>,
    },
    /// Without a window it lifts a stop.
    Unfreeze {
        environment: Name,
        #[serde(default)]
        window: Window,
        reason: Option<String>,
    },
}

/// The parts of a plan that applying it reads. The rest is worked out again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Reviewed {
    pub project: Name,
    pub action: Action,
    pub source: Option<Source>,
    pub reason: Option<String>,
    pub lines: Vec<ReviewedLine>,
    #[serde(default)]
    pub acknowledge: Acknowledged,
    /// Artifacts whose lines are left out after all.
    #[serde(default)]
    pub except: Vec<Name>,
}

impl From<&Plan> for Reviewed {
    fn from(plan: &Plan) -> Self {
        let reviewed = |line: &Line| {
            let edit = match &line.edit {
                Edit::Pin(pin) => {
                    let to_push = pin.to_push.as_ref().map(|push| ReviewedPush { push_number: push.push_number });
                    ReviewedEdit::Pin { artifact: pin.artifact.clone(), to: pin.to, inherited: pin.inherited, to_push }
                }
                Edit::Attributes { to, .. } => ReviewedEdit::Attributes { to: to.clone() },
                Edit::Settings { to, .. } => ReviewedEdit::Settings { to: *to.clone() },
            };
            ReviewedLine { environment: line.environment.clone(), edit, since: line.since, reason: line.reason.clone() }
        };
        Self {
            project: plan.project.clone(),
            action: plan.action,
            source: plan.source.clone(),
            reason: plan.reason.clone(),
            acknowledge: plan.acknowledge.clone(),
            lines: plan.lines.iter().chain(&plan.excepted).map(reviewed).collect(),
            except: plan.excepted_artifacts().cloned().collect(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewedLine {
    pub environment: Name,
    #[serde(flatten)]
    pub edit: ReviewedEdit,
    pub since: i64,
    #[serde(default)]
    pub reason: Reason,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ReviewedEdit {
    Pin {
        artifact: Name,
        /// Required, so that a slip of the pen is no unpin. `null` is one.
        #[serde(deserialize_with = "Option::deserialize")]
        #[schema(required)]
        to: Option<Digest>,
        #[serde(default)]
        inherited: bool,
        to_push: Option<ReviewedPush>,
    },
    Attributes {
        #[schema(value_type = Object)]
        to: Attributes,
    },
    Settings {
        to: Settings,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewedPush {
    pub push_number: i64,
}

/// An intent to plan afresh, or a plan that someone has reviewed. A plan is told by its `lines`.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Subject {
    Intent(Intent),
    Reviewed(Reviewed),
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Submission {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub terms: Terms,
}

impl Submission {
    /// Chooses the form first, so that an error speaks of the form that was meant.
    pub fn from_json(mut object: serde_json::Map<String, Value>) -> Result<Self> {
        let terms = json::convert(Terms::FIELDS.iter().filter_map(|field| object.remove_entry(*field)).collect())?;
        let subject = if object.contains_key("lines") {
            Subject::Reviewed(json::convert(object.into())?)
        } else if object.get("action").is_none_or(|action| action == Action::Promote.as_str()) {
            object.remove("action");
            Subject::Intent(Intent::Promote(json::convert(object.into())?))
        } else {
            Subject::Intent(json::convert(object.into())?)
        };
        Ok(Self { subject, terms })
    }

    pub fn on(self, terms: Terms) -> Self {
        Self { terms: self.terms.and(terms), ..self }
    }
}

impl From<Intent> for Submission {
    fn from(intent: Intent) -> Self {
        Self { subject: Subject::Intent(intent), terms: Terms::default() }
    }
}

impl From<Reviewed> for Submission {
    fn from(plan: Reviewed) -> Self {
        Self { subject: Subject::Reviewed(plan), terms: Terms::default() }
    }
}
