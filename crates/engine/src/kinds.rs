//! The kinds that admins add to the built-in ones, and the secrecy that a kind can ask for.

use std::sync::{Mutex, PoisonError};

use pinion_artifact::kind::{Kind, Kinds};
use pinion_model::{
    Code, Error, Name, Result,
    access::{Grant, Right, Rights, Scope},
    kind::{KindFile, NewKind},
    version::Resolved,
};

use crate::{
    Actor, Engine,
    artifacts::readable_pushes,
    blocking,
    db::{Connection, sql},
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
            let Kind { name, description, text, .. } = blocking(move || Kind::check(&text)).await?;
            let others = self.load_kinds(&mut write.db).await?.files();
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
            let user = sql("SELECT project || '/' || name FROM artifacts WHERE kind = $1 LIMIT 1").bind(name);
            let user: Option<String> = user.optional(&mut write.db).await?;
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

/// Secret contents are for managers, and for the service accounts of one environment, which are its machines.
pub(crate) async fn require_contents(
    db: &mut Connection,
    actor: &Actor,
    project: &ProjectView,
    version: &Resolved,
) -> Result<()> {
    let kind =
        sql("SELECT kind FROM artifacts WHERE project = $1 AND name = $2").bind(&project.name).bind(&version.artifact);
    let kind: String = kind.one(db).await?;
    // A kind that was removed while its first artifact arrived may have been a secret one.
    if project.engine.load_kinds(db).await?.named(&kind).is_ok_and(|it| !it.secret) {
        return Ok(());
    }
    let is_trusted = |grant: &Grant| {
        Rights { grants: vec![grant.clone()], limit: None }.allow_anywhere(Right::Release)
            || (actor.service && grant.environment.is_some())
    };
    let mut rights = project.rights.clone();
    rights.grants.retain(|grant| is_trusted(grant) && project.rights.limit.as_ref().is_none_or(is_trusted));
    let trusted = ProjectView { rights, ..project.unrestricted() };
    if readable_pushes(db, &trusted, &[(&version.artifact, version.push.digest, None)]).await?.is_empty() {
        let detail = format!("The files of {} are secret, as are those of every {kind}.", version.artifact);
        return Err(Error::new(Code::Forbidden, detail)
            .remedy("Only managers read them, and the service accounts of an environment that has pinned them."));
    }
    Ok(())
}
