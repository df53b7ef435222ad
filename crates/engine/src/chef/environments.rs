//! Environments as knife reads and saves them. It saves all of one each time, so only what it changed is applied.

use std::collections::{BTreeMap, BTreeSet};

use pinion_model::{
    Code, Digest, Error, Name, Result,
    access::{Right, Scope},
    delivery::CHEF_OVERRIDES,
    dependency::Dependency,
    environment::{Attributes, Environment},
    json,
    kind::Protocol,
    label::Label,
    plan::{Action, Change, Draft, Proposal, Wish},
    reference::Reference,
    version::Push,
    words::list,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::KnifeRun;
use crate::{
    Engine,
    artifacts::resolve,
    changes,
    db::{Connection, json_text},
    delivery::{chef_attributes, chef_version},
    environments::load_at,
    project::ProjectView,
};

const READ: &str = "read";

#[derive(Clone, Serialize, Deserialize)]
pub struct ChefEnvironment {
    pub name: Name,
    #[serde(default)]
    pub cookbook_versions: BTreeMap<Name, String>,
    #[serde(default)]
    pub default_attributes: Attributes,
    #[serde(default)]
    pub override_attributes: Attributes,
}

impl ChefEnvironment {
    pub fn document(&self) -> Value {
        let mut document = json!(self);
        (document["description"], document["json_class"], document["chef_type"]) =
            ("".into(), "Chef::Environment".into(), "environment".into());
        document
    }
}

/// `now`, with whatever differs between `seen` and `saved` done to it.
fn merged(mut now: Attributes, seen: &Attributes, saved: &Attributes) -> Attributes {
    for key in seen
        .keys()
        .chain(saved.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter(|key| seen.get(*key) != saved.get(*key))
    {
        match (now.remove(key), seen.get(key), saved.get(key)) {
            (Some(Value::Object(now_in)), Some(Value::Object(seen)), Some(Value::Object(saved))) => {
                now.insert(key.clone(), merged(now_in, seen, saved).into())
            }
            (.., value) => value.and_then(|it| now.insert(key.clone(), it.clone())),
        };
    }
    now
}

/// The one version that a constraint means. Pinion has no solver, and never chooses among several.
async fn only_fit(db: &mut Connection, project: &ProjectView, needed: &Dependency) -> Result<Push> {
    let versions = project.readable(concat!(
        "SELECT v.digest, v.label FROM versions AS v WHERE v.project = $1 AND v.artifact = $3 AND",
        is_readable!(version "v"),
        "ORDER BY v.number DESC"
    ));
    let mut fits: Vec<(Digest, Option<Label>)> = versions.bind(&needed.name).all(db).await?;
    fits.retain(|(_, label)| {
        needed.constraint.as_ref().is_none_or(|wanted| label.as_ref().is_some_and(|it| wanted.allows(it)))
    });
    match &fits[..] {
        [(digest, _)] => resolve(db, project, &Reference::exact(needed.name.clone(), *digest)).await.map(|it| it.push),
        [] => Err(Error::invalid(format!("No version fits {needed}.")).remedy("Upload it first.")),
        _ => {
            let candidates = list(fits.iter().map(|(digest, label)| {
                format!("{}@{} ({})", needed.name, digest.short(), chef_version(label.as_ref()))
            }));
            Err(Error::new(Code::Ambiguous, format!("{needed} fits several versions: {candidates}."))
                .remedy("Pin one with `pinion pin`."))
        }
    }
}

async fn wishes(
    db: &mut Connection,
    project: &ProjectView,
    now: &Environment,
    seen: Option<&ChefEnvironment>,
    saved: &ChefEnvironment,
) -> Result<Vec<Wish>> {
    let mut wishes = Vec::new();
    let is_edited = |(name, constraint): &(&Name, &String)| {
        seen.is_none_or(|it| it.cookbook_versions.get(*name) != Some(constraint))
    };
    for (name, constraint) in saved.cookbook_versions.iter().filter(is_edited) {
        let needed =
            Dependency::new(name.clone(), constraint, Default::default()).map_err(|error| error.within(name))?;
        if !now.pins.get(name).is_some_and(|pin| needed.is_met_by(&pin.push)) {
            wishes.push(Wish::pin(name, &only_fit(db, project, &needed).await?));
        }
    }
    wishes.extend(
        seen.iter()
            .flat_map(|it| it.cookbook_versions.keys())
            .filter(|it| !saved.cookbook_versions.contains_key(*it))
            .map(Wish::unpin),
    );
    let [defaults, overrides] = chef_attributes(now);
    let [mut defaults, overrides] = match seen {
        Some(seen) => [
            merged(defaults, &seen.default_attributes, &saved.default_attributes),
            merged(overrides, &seen.override_attributes, &saved.override_attributes),
        ],
        None => [saved.default_attributes.clone(), saved.override_attributes.clone()],
    };
    if [&defaults, &overrides] != chef_attributes(now).each_ref() {
        defaults.extend((!overrides.is_empty()).then(|| (CHEF_OVERRIDES.into(), overrides.into())));
        wishes.push(changes::attributes_wish(&defaults)?);
    }
    Ok(wishes)
}

impl Engine {
    /// The one environment that the run has read, as it was then.
    pub(super) async fn environment_read_by(&self, run: &KnifeRun) -> Result<Option<ChefEnvironment>> {
        let read = run.kept(&mut *self.0.database.connection().await?, vec![READ.into()]).await?;
        read.get(READ).map_or(Ok(None), |it| json::parse(it))
    }

    /// A run that lists the environments, or reads several, is no `knife cookbook upload -E`. Its cookbooks do not wait.
    async fn note_read(&self, run: &KnifeRun, read: Option<&ChefEnvironment>) -> Result<()> {
        if run.id.is_none() || !run.actor.rights.allow_within(Right::PushOpen, &run.project) {
            return Ok(());
        }
        let is_first = run.parts(&mut *self.0.database.connection().await?, READ).await?.is_empty();
        let is_only = is_first
            || self.environment_read_by(run).await?.zip(read).is_some_and(|(earlier, read)| earlier.name == read.name);
        run.keep(self, READ, json_text(&read.filter(|_| is_only)).as_bytes()).await
    }

    pub async fn chef_environments(&self, run: &KnifeRun) -> Result<Vec<Name>> {
        let all = self.environments(&run.actor, &run.project).await?;
        self.note_read(run, None).await?;
        Ok(all.into_iter().filter(|it| !it.settings.archived).map(|it| it.name).collect())
    }

    pub async fn chef_environment(&self, run: &KnifeRun, name: &Name) -> Result<ChefEnvironment> {
        let shelf = self.shelf(&run.actor, &run.project, &name.clone().into()).await?;
        let version =
            |it: Name| (it.clone(), format!("= {}", chef_version(shelf.environment.pins[&it].push.label.as_ref())));
        let [default_attributes, override_attributes] = chef_attributes(&shelf.environment);
        let it = ChefEnvironment {
            name: name.clone(),
            cookbook_versions: shelf.served_by(Protocol::Chef).into_iter().map(version).collect(),
            default_attributes,
            override_attributes,
        };
        drop(shelf);
        self.note_read(run, Some(&it)).await.map(|()| it)
    }

    /// Pins what the run has uploaded or, if it has uploaded nothing, applies what it has edited.
    pub async fn save_chef_environment(&self, run: &KnifeRun, saved: &ChefEnvironment, is_new: bool) -> Result<Change> {
        let seen = self.environment_read_by(run).await?.filter(|it| it.name == saved.name);
        let mut db = self.0.database.connection().await?;
        let parts = run.parts(&mut db, "cookbook ").await?;
        let uploads: BTreeMap<_, _> = run.kept(&mut db, parts).await?.into_iter().collect();
        drop(db);
        if seen.is_some() && !uploads.is_empty() {
            let change = self
                .push_uploads(
                    run,
                    saved.name.clone(),
                    uploads.values().map(|it| json::parse(it)).collect::<Result<_>>()?,
                )
                .await?;
            return run.forget(self).await.map(|()| change);
        }
        self.write(&run.actor, Some(&run.project), "save a Chef environment", |mut write| async move {
            let mut project = write.project(&run.project).await?;
            if is_new {
                write.actor.rights.require(Right::Administer, &Scope::project(&run.project), "create environments")?;
                crate::environments::check_name(&project, &saved.name)?;
                crate::environments::create(&mut write, &project, saved.name.clone(), Default::default()).await?;
                project = write.project(&run.project).await?;
            }
            let now =
                load_at(&mut write.db, &project, changes::target(&project, &saved.name, Action::Apply)?, None).await?;
            let wishes = wishes(&mut write.db, &project, &now, seen.as_ref(), saved).await?;
            let draft = Draft::new(
                Action::Apply,
                None,
                wishes.into_iter().map(|it| Proposal::chosen(&saved.name, it)).collect(),
            );
            let before = changes::load_affected(&mut write.db, &project, &draft.proposals).await?;
            let evaluation = changes::examined(&mut write.db, &project, draft, &before, write.now).await?;
            changes::apply(write, &project, evaluation).await
        })
        .await
    }
}
