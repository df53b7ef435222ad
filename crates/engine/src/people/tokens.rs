//! API tokens.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    people::{IssuedToken, Login, NewToken, Token},
    time::DAY,
    words::typed_text,
};

use super::{
    grants::require_scope_exists,
    users::{insert_first_admin, load_user, require_server_admin},
};
use crate::{
    Actor, Engine,
    db::{Json, sql},
    secret,
    write::Write,
};

/// Lets secret scanners, and people, tell what a leaked token is.
const PREFIX: &str = "pinion_";
const MAX_DESCRIPTION: usize = 200;
const MAX_DAYS: u32 = 36_500;
const LOGIN_DAYS: u32 = 90;

from_columns!(Token { id, owner, description, limit: json, created_at, expires_at });

macro_rules! token_columns {
    () => {
        " id, user_name, description, limit_grant, created_at, expires_at "
    };
}

/// Answers the token and its secret.
async fn issue(write: &mut Write, owner: &Name, new: &NewToken) -> Result<(Token, String)> {
    if new.expires_in_days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
        return Err(
            Error::invalid(format!("A token lasts 1 to {MAX_DAYS} days.")).remedy("Give no expiry for one that lasts.")
        );
    }
    let asked = new.expires_in_days.map(|days| write.now.plus(i64::from(days) * DAY));
    // A token that expires must not be a way to one that outlives it. A service account's is not its maker's.
    let inherited = write.actor.token_expires_at.filter(|_| *owner == write.actor.name);
    let token = Token {
        id: secret::random_hex::<6>()?,
        owner: owner.clone(),
        description: typed_text("description", new.description.as_deref(), MAX_DESCRIPTION)?,
        limit: new.limit.clone(),
        created_at: write.now,
        expires_at: asked.into_iter().chain(inherited).min(),
    };
    let secret = format!("{PREFIX}{}", secret::random_hex::<24>()?);
    sql(concat!("INSERT INTO tokens (", token_columns!(), ", hash) VALUES ($1, $2, $3, $4, $5, $6, $7)"))
        .bind(&token.id)
        .bind(owner)
        .bind(&token.description)
        .bind(token.limit.as_ref().map(Json))
        .bind(token.created_at)
        .bind(token.expires_at)
        .bind(secret::hash(&secret))
        .execute(&mut write.db)
        .await?;
    write.record("token.create", format!("Made token {} for {owner}", token.id), &token);
    Ok((token, secret))
}

async fn issue_and_commit(
    mut write: Write,
    owner: &Name,
    description: &str,
    expires_in_days: Option<u32>,
) -> Result<IssuedToken> {
    let new = NewToken { description: Some(description.into()), expires_in_days, ..NewToken::default() };
    let (details, secret) = issue(&mut write, owner, &new).await?;
    Ok(IssuedToken { details: write.commit(details).await?, token: Some(secret) })
}

/// Whose tokens the actor may see and revoke: `None` for everyone's.
fn manageable_owner(actor: &Actor) -> Option<&Name> {
    (!actor.rights.allow(Right::Administer, &Scope::SERVER)).then_some(&actor.name)
}

impl Engine {
    /// The actor's own or, for an admin of the server, everyone's. Newest first.
    pub async fn tokens(&self, actor: &Actor) -> Result<Vec<Token>> {
        let tokens = sql(concat!(
            "SELECT",
            token_columns!(),
            "FROM tokens WHERE $1 IS NULL OR user_name = $1 ORDER BY created_at DESC"
        ));
        tokens.bind(manageable_owner(actor)).all(&mut *self.0.database.connection().await?).await
    }

    pub async fn create_token(&self, actor: &Actor, new: &NewToken) -> Result<IssuedToken> {
        let mut token = None;
        let made = &mut token;
        let details = self.write(actor, None, ("create token", new), |mut write| async move {
            write.actor.require_unlimited("make tokens")?;
            if let Some(service) = &new.service {
                require_server_admin(&write.actor, "make tokens for service accounts")?;
                let account = load_user(&mut write.db, &write.actor, service).await?;
                if !account.service || account.disabled {
                    return Err(Error::new(Code::Forbidden, format!("{service} is a person, or is disabled."))
                        .remedy("People make their own tokens, so that nobody can act in their name."));
                }
            }
            if let Some(limit) = &new.limit {
                limit.project.iter().try_for_each(|project| crate::project::require_member(&write.actor, project))?;
                require_scope_exists(&mut write.db, limit).await?;
            }
            let (details, secret) = issue(&mut write, new.service.as_ref().unwrap_or(&actor.name), new).await?;
            *made = Some(secret);
            write.commit(details).await
        });
        Ok(IssuedToken { details: details.await?, token })
    }

    pub async fn revoke_token(&self, actor: &Actor, id: &str) -> Result<Token> {
        self.write(actor, None, ("revoke token", id), |mut write| async move {
            if actor.token_id.as_deref() != Some(id) {
                write.actor.require_unlimited("revoke other tokens")?;
            }
            let delete = sql(concat!(
                "DELETE FROM tokens WHERE id = $1 AND ($2 IS NULL OR user_name = $2) RETURNING",
                token_columns!()
            ));
            let token: Option<Token> =
                delete.bind(id).bind(manageable_owner(&write.actor)).optional(&mut write.db).await?;
            let token = token.ok_or_else(|| {
                Error::not_found("You have no token with that id.").remedy("See `pinion token list`.")
            })?;
            write.record("token.revoke", format!("Revoked token {} of {}", token.id, token.owner), &token);
            write.commit(token).await
        })
        .await
    }

    /// Trades a password for a token.
    pub async fn log_in(&self, login: &Login) -> Result<IssuedToken> {
        let write = self.begin_sign_in(login).await?;
        let owner = write.actor.name.clone();
        issue_and_commit(write, &owner, "pinion login", Some(LOGIN_DAYS)).await
    }

    /// Creates the first admin. Only for whoever holds the data folder.
    pub async fn create_first_admin(&self, name: &Name, password: Option<&str>) -> Result<IssuedToken> {
        let hash = self.hash_new_password(password).await?;
        let mut write = self.write_as(Actor::system(), None).await?;
        insert_first_admin(&mut write, name, hash).await?;
        issue_and_commit(write, name, "pinion admin init", None).await
    }

    /// A token for any account. Only for whoever holds the data folder.
    pub async fn recover_token(&self, name: &Name) -> Result<IssuedToken> {
        let mut write = self.write_as(Actor::system(), None).await?;
        if load_user(&mut write.db, &write.actor, name).await?.disabled {
            return Err(Error::invalid(format!("{name} is disabled."))
                .remedy("Get a token for an admin, who can enable the account."));
        }
        write.record("token.recover", format!("Someone who holds the data folder asked for a token of {name}"), ());
        issue_and_commit(write, name, "pinion admin token", None).await
    }
}
