//! Who is asking.

use pinion_model::{
    Code, Error, Name, Result, Time,
    access::{Grant, Rights, Role, Scope},
    people::Identity,
};

use super::grants::grant_columns;
use crate::{
    Engine,
    db::{Connection, Json, sql},
    secret,
};

/// The actor of what the server does by itself, and of recovery from the data folder. No user may have this name.
pub(super) const SYSTEM: &str = "pinion";
const MAX_IDEMPOTENCY_KEY: usize = 255;

/// Someone who has proved who they are. Only the engine can make one.
#[derive(Clone, Debug)]
pub struct Actor {
    pub(crate) name: Name,
    pub(crate) service: bool,
    pub(crate) rights: Rights,
    pub(crate) token_id: Option<String>,
    pub(crate) token_expires_at: Option<Time>,
    pub(crate) idempotency_key: Option<String>,
}

/// The user's name and kind, the token's id, limit and expiry, and one of the user's grants.
type Row = ((Name, bool), (Option<String>, Json<Option<Grant>>, Option<Time>), Option<Grant>);

macro_rules! select_by_token {
    ($column:literal) => {
        concat!(
            "SELECT u.name, u.service, t.id, t.limit_grant, t.expires_at,",
            grant_columns!(),
            "FROM tokens AS t JOIN users AS u ON u.name = t.user_name LEFT JOIN grants AS g ON g.user_name = u.name
             WHERE t.",
            $column,
            " = $1 AND u.disabled = 0 AND (t.expires_at IS NULL OR t.expires_at > $2)"
        )
    };
}

impl Actor {
    /// With no rights, for the events of what happens before a sign-in.
    pub(crate) fn named(name: Name) -> Self {
        Self {
            name,
            service: false,
            rights: Rights::default(),
            token_id: None,
            token_expires_at: None,
            idempotency_key: None,
        }
    }

    pub(crate) fn system() -> Self {
        Self::named(SYSTEM.parse().expect("it is a name"))
    }

    /// The server itself, where it acts on what admins have set up.
    pub(crate) fn automation() -> Self {
        Self {
            service: true,
            rights: Rights { grants: vec![Grant::new(Role::Admin, Scope::SERVER)], limit: None },
            ..Self::system()
        }
    }

    pub(crate) fn is_system(&self) -> bool {
        &*self.name == SYSTEM
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// For deciding what to offer. Each operation checks for itself.
    pub fn rights(&self) -> &Rights {
        &self.rights
    }

    pub fn identity(&self) -> Identity {
        Identity { name: self.name.clone(), service: self.service, rights: self.rights.clone() }
    }

    /// A write that repeats an earlier one's key is answered as that one was, and is not done again.
    pub fn with_idempotency_key(self, key: &str) -> Result<Self> {
        if !(1..=MAX_IDEMPOTENCY_KEY).contains(&key.len()) {
            return Err(Error::invalid(format!("An Idempotency-Key has 1 to {MAX_IDEMPOTENCY_KEY} characters."))
                .remedy("Use a UUID."));
        }
        Ok(Self { idempotency_key: Some(key.into()), ..self })
    }

    fn from_rows(rows: Vec<Row>) -> Result<Self> {
        let grants = rows.iter().filter_map(|(.., grant)| grant.clone()).collect();
        let ((name, service), (token_id, Json(limit), token_expires_at), _) =
            rows.into_iter().next().ok_or_else(|| {
                Error::new(Code::Unauthenticated, "The token or session is unknown, expired or revoked.")
                    .remedy("Sign in again, or run `pinion login`.")
            })?;
        Ok(Self { service, rights: Rights { grants, limit }, token_id, token_expires_at, ..Self::named(name) })
    }

    pub(crate) async fn of_user(db: &mut Connection, name: &Name) -> Result<Self> {
        let rows = sql(concat!(
            "SELECT u.name, u.service, NULL, NULL, NULL,",
            grant_columns!(),
            "FROM users AS u LEFT JOIN grants AS g ON g.user_name = u.name WHERE u.name = $1 AND u.disabled = 0"
        ));
        Self::from_rows(rows.bind(name).all(db).await?)
    }

    /// A write acts on the rights of its own moment, however long ago its request began.
    pub(crate) async fn reload(&mut self, db: &mut Connection, now: Time) -> Result<()> {
        self.rights = match &self.token_id {
            Some(id) => Self::from_rows(sql(select_by_token!("id")).bind(id).bind(now).all(db).await?)?.rights,
            None => Self::of_user(db, &self.name).await?.rights,
        };
        Ok(())
    }

    /// A limited token must not be a way to credentials without that limit.
    pub(crate) fn require_unlimited(&self, doing: &str) -> Result<()> {
        match &self.rights.limit {
            None => Ok(()),
            Some(limit) => {
                Err(Error::new(Code::Forbidden, format!("A token that is limited to {limit} may not {doing}."))
                    .remedy("Do it in the browser, or with a token that has no limit."))
            }
        }
    }
}

impl Engine {
    pub async fn actor_of_token(&self, token: &str) -> Result<Actor> {
        let (hash, now) = (secret::hash(token), self.now());
        let load = async || {
            Actor::from_rows(
                sql(select_by_token!("hash"))
                    .bind(hash)
                    .bind(now)
                    .all(&mut *self.0.database.connection().await?)
                    .await?,
            )
        };
        let actor = self.0.actors.get(self, hash, load()).await?;
        if actor.token_expires_at.is_some_and(|expiry| expiry <= now) { load().await } else { Ok(actor) }
    }

    /// `name` must come from a session that [`Engine::sign_in`] or a link started.
    pub async fn actor_of_session(&self, name: &Name) -> Result<Actor> {
        Actor::of_user(&mut *self.0.database.connection().await?, name).await
    }
}
