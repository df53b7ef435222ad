//! The kinds that admins add to the built-in ones, and the secrecy that a kind can ask for.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use pinion_artifact::kind::{Kind, Kinds};
use pinion_model::{
    Code, Digest, Error, Name, Result,
    access::{Grant, Right, Rights, Scope},
    kind::{KindFile, NewKind},
};

use crate::{
    Actor, Engine,
    artifacts::{readable_pushes, require_kept},
    blocking,
    db::{Connection, Rows, sql},
    project::ProjectView,
    projects::name_taken,
};

const MAX_ADDED: usize = 100;

/// The stored files as they were last read, so that each schema is compiled once.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Option<(Vec<String>, Kinds)>>);

fn no_kind(name: &Name) -> Error {
    Error::not_found(format!("There is no kind {name}.")).remedy("See `pinion kind list`.")
}

/// An artifact of this kind, if there is one.
async fn user_of(db: &mut Connection, kind: &Name) -> Result<Option<String>> {
    sql("SELECT project || '/' || name FROM artifacts WHERE kind = $1 LIMIT 1").bind(kind).optional(db).await
}

impl Engine {
    pub(crate) async fn load_kinds(&self, db: &mut Connection) -> Result<Kinds> {
        let files: Vec<String> = sql("SELECT file FROM kinds ORDER BY name").all(db).await?;
        let mut cached = self.0.kinds.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*cached {
            Some((read, kinds)) if *read == files => Ok(kinds.clone()),
            _ => {
                let kinds = Kinds::with(files.iter().map(String::as_str))?;
                Ok(cached.insert((files, kinds)).1.clone())
            }
        }
    }

    /// Anyone who is signed in may read them, as every push needs them.
    pub async fn kinds(&self, _: &Actor) -> Result<Vec<KindFile>> {
        Ok(self.load_kinds(&mut *self.0.database.connection().await?).await?.files())
    }

    pub async fn kind(&self, actor: &Actor, name: &Name) -> Result<KindFile> {
        self.kinds(actor).await?.into_iter().find(|it| it.name.eq_ignore_ascii_case(name)).ok_or_else(|| no_kind(name))
    }

    /// Versions that are stored keep what was read of them.
    pub async fn add_kind(&self, actor: &Actor, new: &NewKind) -> Result<KindFile> {
        self.write(actor, None, ("add kind", new), |mut write| async move {
            write.actor.rights.require(Right::Administer, &Scope::SERVER, "add kinds")?;
            let text = new.text.clone();
            let Kind { name, description, text, secret, .. } = blocking(move || Kind::check(&text)).await?;
            let before = self.load_kinds(&mut write.db).await?;
            if before.named(&name).is_ok_and(|it| it.secret && !secret)
                && let Some(user) = user_of(&mut write.db, &name).await?
            {
                return Err(Error::invalid(format!(
                    "That would reveal the files of {user}, which were pushed as secret."
                ))
                .remedy("Keep `secret: true`."));
            }
            let others = before.files();
            let done = match others.iter().find(|it| it.name.eq_ignore_ascii_case(&name)) {
                Some(other) if other.built_in || other.name != name => return Err(name_taken("a kind", &other.name)),
                Some(same) if same.text == text => return Ok(same.clone()),
                Some(_) => "Replaced",
                None if others.iter().filter(|it| !it.built_in).count() < MAX_ADDED => "Added",
                None => {
                    return Err(Error::new(Code::TooLarge, format!("At most {MAX_ADDED} kinds can be added."))
                        .remedy("Remove one."));
                }
            };
            let insert = sql(
                "INSERT INTO kinds (name, file) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET file = excluded.file",
            );
            insert.bind(&name).bind(&text).execute(&mut write.db).await?;
            let kind = KindFile { name, description, built_in: false, text };
            write.record("kind.add", format!("{done} the kind {}", kind.name), &kind);
            write.commit(kind).await
        })
        .await
    }

    pub async fn remove_kind(&self, actor: &Actor, name: &Name) -> Result<KindFile> {
        self.write(actor, None, ("remove kind", name), |mut write| async move {
            write.actor.rights.require(Right::Administer, &Scope::SERVER, "remove kinds")?;
            let kind = self
                .load_kinds(&mut write.db)
                .await?
                .files()
                .into_iter()
                .find(|it| it.name == *name)
                .ok_or_else(|| no_kind(name))?;
            let user = user_of(&mut write.db, name).await?;
            if let Some(why) = kind.built_in.then(|| "built in".into()).or(user.map(|it| format!("the kind of {it}"))) {
                return Err(Error::invalid(format!("{name} is {why}, and so stays."))
                    .remedy("An added kind recognizes nothing more once `recognize` is taken out of its file."));
            }
            sql("DELETE FROM kinds WHERE name = $1").bind(name).execute(&mut write.db).await?;
            write.record("kind.remove", format!("Removed the kind {name}"), &kind);
            write.commit(kind).await
        })
        .await
    }
}

/// The kinds of those of `artifacts` that exist.
pub(crate) async fn of_artifacts(
    db: &mut Connection,
    project: &ProjectView,
    artifacts: Vec<&Name>,
) -> Result<HashMap<Name, Arc<Kind>>> {
    let named = sql(
        "SELECT a.name, a.kind FROM jsonb_each($2) CROSS JOIN artifacts AS a WHERE a.project = $1 AND a.name = value ->> 0",
    );
    let named: Vec<(Name, String)> = named.bind(&project.name).bind(Rows::keys(artifacts)).all(db).await?;
    let kinds = project.engine.load_kinds(db).await?;
    named.into_iter().map(|(artifact, kind)| Ok((artifact, kinds.named(&kind)?.clone()))).collect()
}

/// Secret contents are for managers, and for the service accounts of one environment, which are its machines.
pub(crate) async fn require_contents(
    db: &mut Connection,
    actor: &Actor,
    project: &ProjectView,
    versions: &[(&Name, Digest)],
) -> Result<()> {
    require_kept(db, project, versions).await?;
    let kinds = of_artifacts(db, project, versions.iter().map(|(artifact, _)| *artifact).collect()).await?;
    let secret: Vec<_> = versions
        .iter()
        .filter(|(artifact, _)| kinds.get(*artifact).is_some_and(|it| it.secret))
        .map(|(artifact, digest)| (*artifact, *digest, None))
        .collect();
    if secret.is_empty() {
        return Ok(());
    }
    let is_trusted = |grant: &Grant| {
        Rights { grants: vec![grant.clone()], limit: None }.allow_anywhere(Right::Release)
            || (actor.service && grant.environment.is_some())
    };
    let mut rights = project.rights.clone();
    rights.grants.retain(|grant| is_trusted(grant) && project.rights.limit.as_ref().is_none_or(is_trusted));
    let trusted = ProjectView { rights, ..project.unrestricted() };
    let readable = readable_pushes(db, &trusted, &secret).await?;
    if let Some((artifact, ..)) =
        secret.iter().find(|(artifact, digest, _)| !readable.contains_key(&((*artifact).clone(), *digest)))
    {
        let detail = format!("The files of {artifact} are secret, as are all of the kind {}.", kinds[*artifact].name);
        return Err(Error::new(Code::Forbidden, detail)
            .remedy("Only managers read them, and the service accounts of an environment that has pinned them."));
    }
    Ok(())
}
