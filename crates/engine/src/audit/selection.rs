//! Choosing events by their tags. Each tag has its own index, so a filter costs the same however long the log.

use pinion_model::{
    Error, Name, Result, Time,
    access::{Right, Scope},
    event::{EventEntry, EventFilter},
};

use super::chain_name;
use crate::{
    Actor,
    db::{Connection, Query, Rows, sql},
    project::no_project,
};

#[derive(Clone, Copy)]
pub(crate) enum Tag<'a> {
    Any,
    Actor(&'a Name),
    Action(&'a str),
    Environment(&'a Name),
    Artifact(&'a Name),
    Request(i64),
}

impl Tag<'_> {
    pub(super) fn text(self) -> String {
        let text = match self {
            Self::Any => String::new(),
            Self::Actor(name) => format!("actor {name}"),
            Self::Action(word) => format!("action {word}"),
            Self::Environment(name) => format!("environment {name}"),
            Self::Artifact(name) => format!("artifact {name}"),
            Self::Request(id) => format!("request {id}"),
        };
        text.to_lowercase()
    }
}

#[derive(Clone)]
pub(crate) struct Selection {
    chain: String,
    /// An event must have a tag of each set.
    sets: Vec<Vec<String>>,
    pub first: i64,
    pub last: i64,
    /// In words, if the actor audits only some environments.
    pub confined_to: Option<String>,
}

/// The selected rows `t` of `event_tags`.
macro_rules! selected {
    () => {
        " t.chain = $1 AND t.tag = $2 AND t.sequence BETWEEN $3 AND $4
        AND ($6 = 0 OR $6 = (SELECT COUNT(DISTINCT wanted.value ->> 0) FROM jsonb_each($5) AS wanted
            WHERE (SELECT 1 FROM event_tags AS o
                WHERE o.chain = $1 AND o.tag = wanted.value ->> 1 AND o.sequence = t.sequence) = 1)) "
    };
}

impl Selection {
    pub fn all(project: Option<&Name>) -> Self {
        Self { chain: chain_name(project).into(), sets: Vec::new(), first: 1, last: i64::MAX, confined_to: None }
    }

    /// Only events with one of these tags. With none given, it narrows nothing. The rarest tag should come first.
    pub fn with<'a>(mut self, tags: impl IntoIterator<Item = Tag<'a>>) -> Self {
        self.sets.extend(Some(tags.into_iter().map(Tag::text).collect::<Vec<_>>()).filter(|set| !set.is_empty()));
        self
    }

    pub fn within(self, first: i64, last: i64) -> Self {
        Self { first: self.first.max(first), last: self.last.min(last), ..self }
    }

    /// Whether it takes every event between its ends.
    pub fn is_unbroken(&self) -> bool {
        self.sets.is_empty()
    }

    /// What the filter asks for, of what the actor may audit.
    pub async fn audited(
        db: &mut Connection,
        actor: &Actor,
        project: Option<&Name>,
        filter: &EventFilter,
    ) -> Result<Self> {
        let scope = project.map_or(Scope::SERVER, Scope::project);
        let named = project.map(|project| actor.rights.environments_with(Right::Audit, project)).unwrap_or_default();
        let confined_to = match actor.rights.require(Right::Audit, &scope, &format!("read the audit log of {scope}")) {
            Ok(()) => Vec::new(),
            Err(refusal) if named.is_empty() => return Err(refusal),
            Err(_) => named,
        };
        filter.check()?;
        let chain = chain_name(project);
        let head = sql("SELECT sequence FROM chains WHERE name = $1").bind(chain).optional(db).await?;
        let head: i64 = head.ok_or_else(|| no_project(chain))?;
        // A misspelt name would find nothing, and look like proof that nothing happened.
        if let Some(name) = filter.environment.as_ref().filter(|_| project.is_some() && confined_to.is_empty()) {
            let found = sql("SELECT name FROM environments WHERE project = $1 AND lower(name) = lower($2)");
            found.bind(chain).bind(name).optional::<Name>(db).await?.ok_or_else(|| {
                Error::not_found(format!("Project {chain} has never had an environment {name}."))
                    .remedy("See `pinion env list`.")
            })?;
        }
        // A period is one run of events, so that a replica whose clock is off makes no hole in it.
        let mut first_from = async |time: Option<Time>| -> Result<Option<i64>> {
            let Some(time) = time else { return Ok(None) };
            let first = sql("SELECT sequence FROM events WHERE chain = $1 AND at >= $2 ORDER BY at, sequence LIMIT 1");
            Ok(Some(first.bind(chain).bind(time).optional(db).await?.unwrap_or(head + 1)))
        };
        let first = first_from(filter.since.map(|it| it.as_start())).await?.unwrap_or(1);
        let last = first_from(filter.until.map(|it| it.as_end())).await?.map_or(head, |after| after - 1);
        let in_words = (!confined_to.is_empty()).then(|| pinion_model::words::all_or_none(&confined_to));
        Ok(Self { confined_to: in_words, ..Self::all(project) }
            .with(filter.artifact.iter().map(Tag::Artifact))
            .with(filter.action.as_deref().map(Tag::Action))
            .with(filter.actor.iter().map(Tag::Actor))
            .with(filter.environment.iter().map(Tag::Environment))
            .with(confined_to.iter().map(Tag::Environment))
            .within(first, last))
    }

    fn query(&self, text: &'static str) -> Query {
        let leading = self.sets.iter().find(|set| set.len() == 1);
        let others: Vec<_> = self.sets.iter().filter(|set| Some(*set) != leading).collect();
        let tags = others.iter().enumerate().flat_map(|(place, set)| set.iter().map(move |tag| (place, tag)));
        let leading = leading.map_or(Tag::Any.text(), |set| set[0].clone());
        sql(text)
            .bind(&self.chain)
            .bind(leading)
            .bind(self.first)
            .bind(self.last)
            .bind(Rows::of(tags))
            .bind(others.len() as i64)
    }

    pub async fn newest(&self, db: &mut Connection, limit: i64) -> Result<Vec<EventEntry>> {
        let query = self.query(concat!(
            "SELECT",
            entry_columns!(),
            "FROM event_tags AS t CROSS JOIN events AS e WHERE",
            selected!(),
            "AND e.chain = $1 AND e.sequence = t.sequence ORDER BY t.sequence DESC LIMIT $7"
        ));
        query.bind(limit).all(db).await
    }

    /// Oldest first.
    pub async fn sequences(&self, db: &mut Connection) -> Result<Vec<i64>> {
        self.query(concat!("SELECT t.sequence FROM event_tags AS t WHERE", selected!(), "ORDER BY t.sequence"))
            .all(db)
            .await
    }
}
