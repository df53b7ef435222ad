//! Passwords: hashing, signing in, and the throttle on guessing.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use pinion_model::{
    Code, Error, Name, Result, Time,
    people::{Login, MIN_PASSWORD_LENGTH, PasswordChange},
    time::{HOUR, MINUTE, SECOND},
};
use serde_json::json;

use super::sessions::end_sessions_and_invitations;
use crate::{
    Actor, Engine, blocking,
    db::{self, sql},
    secret,
    write::Write,
};

const MAX_PASSWORD_LENGTH: usize = 1024;
/// Each attempt past these doubles the wait before the next.
const FREE_ATTEMPTS: i64 = 5;
const FIRST_WAIT: i64 = 5 * SECOND;
const LONGEST_WAIT: i64 = 5 * MINUTE;
const ATTEMPTS_FORGOTTEN_AFTER: i64 = HOUR;

fn attempts_key(name: &str) -> pinion_model::FileHash {
    secret::hash(&name.trim().to_lowercase())
}

impl Engine {
    async fn run_argon2<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _turn = self.0.password_hashing.acquire().await.map_err(Error::internal)?;
        blocking(|| work(Argon2::default())).await
    }

    async fn hash_password(&self, password: &str) -> Result<String> {
        let password = password.to_owned();
        self.run_argon2(move |argon2| {
            Ok(argon2.hash_password(password.as_bytes()).map_err(Error::internal)?.to_string())
        })
        .await
    }

    pub(super) async fn hash_new_password(&self, password: Option<&str>) -> Result<Option<String>> {
        let Some(password) = password else { return Ok(None) };
        if !(MIN_PASSWORD_LENGTH..=MAX_PASSWORD_LENGTH).contains(&password.chars().count()) {
            return Err(Error::invalid(format!(
                "A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters."
            ))
            .remedy("A few unrelated words make a good one."));
        }
        self.hash_password(password).await.map(Some)
    }

    /// Counts an attempt before the password is looked at, so that guesses in parallel gain nothing.
    async fn count_attempt(&self, name: &str) -> Result<()> {
        let (mut db, now) = (self.0.database.transaction().await?, self.now());
        sql("DELETE FROM sign_in_attempts WHERE last_at < $1")
            .bind(now.plus(-ATTEMPTS_FORGOTTEN_AFTER))
            .execute(&mut db)
            .await?;
        let (attempts, last_at): (i64, Time) =
            sql("INSERT INTO sign_in_attempts (name_hash, attempts, last_at) VALUES ($1, 0, $2)
             ON CONFLICT (name_hash) DO UPDATE SET attempts = sign_in_attempts.attempts RETURNING attempts, last_at")
            .bind(attempts_key(name))
            .bind(now)
            .one(&mut db)
            .await?;
        if attempts >= FREE_ATTEMPTS {
            let next = last_at.plus((FIRST_WAIT << (attempts - FREE_ATTEMPTS).min(16)).min(LONGEST_WAIT));
            if now < next {
                let seconds = (next.millis() - now.millis()) / SECOND + 1;
                return Err(Error::new(Code::Throttled, "There were too many attempts to sign in with this name.")
                    .remedy(format!("Try again in {seconds} s.")));
            }
        }
        let count = sql("UPDATE sign_in_attempts SET attempts = attempts + 1, last_at = $2 WHERE name_hash = $1");
        count.bind(attempts_key(name)).bind(now).execute(&mut db).await?;
        db::commit(db).await
    }

    /// The user's name as it is stored. An unknown name takes as long as a wrong password, and reads the same.
    async fn check_password(&self, Login { name, password }: &Login) -> Result<Name> {
        self.count_attempt(name).await?;
        let user = sql(
            "SELECT name, password_hash FROM users WHERE lower(name) = lower($1) AND disabled = 0 AND password_hash IS NOT NULL",
        );
        let user: Option<(Name, String)> =
            user.bind(name.trim()).optional(&mut *self.0.database.connection().await?).await?;
        let wrong = Error::new(Code::Unauthenticated, "The name or the password is wrong.")
            .remedy("Try again, or ask an admin for a link to choose a new password.");
        let Some((name, hash)) = user else { return self.hash_password(password).await.and(Err(wrong)) };

        let password = password.clone();
        let matches = self.run_argon2(move |argon2| {
            Ok(argon2.verify_password(password.as_bytes(), &PasswordHash::new(&hash).map_err(Error::internal)?).is_ok())
        });
        if matches.await? {
            return Ok(name);
        }
        let mut write = self.write_as(Actor::system(), None).await?;
        write.record("sign_in.refuse", format!("Refused a wrong password for {name}"), json!({ "user": name }));
        write.commit(()).await.and(Err(wrong))
    }

    /// The write in which someone has just signed in.
    pub(super) async fn begin_sign_in(&self, login: &Login) -> Result<Write> {
        let name = self.check_password(login).await?;
        let mut write = self.write_as(Actor::named(name.clone()), None).await?;
        forget_attempts(&mut write, &name).await?;
        write.record("sign_in", format!("{name} signed in"), ());
        Ok(write)
    }

    /// Answers the name for the session to hold.
    pub async fn sign_in(&self, login: &Login) -> Result<Name> {
        let write = self.begin_sign_in(login).await?;
        let name = write.actor.name.clone();
        write.commit(name).await
    }

    /// Only for whoever holds the data folder. It ends the person's sessions.
    pub async fn recover_password(&self, name: &Name, password: &str) -> Result<()> {
        let hash = self.hash_new_password(Some(password)).await?;
        let mut write = self.write_as(Actor::system(), None).await?;
        super::users::load_user(&mut write.db, &write.actor, name).await?.require_can_sign_in()?;
        set_password(&mut write, name, hash).await?;
        write.commit(()).await
    }

    /// Sets the actor's own password, and ends all their sessions.
    pub async fn change_password(&self, actor: &Actor, change: &PasswordChange) -> Result<()> {
        actor.require_unlimited("set a password")?;
        let user = super::users::load_user(&mut *self.0.database.connection().await?, actor, &actor.name).await?;
        if user.service {
            return Err(
                Error::new(Code::Forbidden, "A service account has no password.").remedy("It acts through tokens.")
            );
        }
        // It would go on working after the provider had shut them out.
        if user.single_sign_on && !user.has_password {
            return Err(Error::new(
                Code::Forbidden,
                "You sign in at the identity provider, and have no password here.",
            )
            .remedy("An admin can send you a link for one."));
        }
        let hash = self.hash_new_password(Some(&change.new)).await?;
        if user.has_password {
            let login = Login { name: user.name.to_string(), password: change.current.clone().unwrap_or_default() };
            self.check_password(&login).await.map_err(|error| match error.code {
                Code::Unauthenticated => {
                    Error::new(Code::Forbidden, "The current password is wrong.").remedy("Try again.")
                }
                _ => error,
            })?;
        }
        self.write(actor, None, "change password", |mut write| async move {
            set_password(&mut write, &actor.name, hash).await?;
            write.commit(()).await
        })
        .await
    }
}

async fn forget_attempts(write: &mut Write, name: &Name) -> Result<()> {
    sql("DELETE FROM sign_in_attempts WHERE name_hash = $1")
        .bind(attempts_key(name))
        .execute(&mut write.db)
        .await
        .map(drop)
}

pub(super) async fn set_password(write: &mut Write, name: &Name, hash: Option<String>) -> Result<()> {
    sql("UPDATE users SET password_hash = $2 WHERE name = $1").bind(name).bind(hash).execute(&mut write.db).await?;
    end_sessions_and_invitations(&mut write.db, name).await?;
    forget_attempts(write, name).await?;
    let summary = match write.actor.is_system() {
        true => format!("Someone who holds the data folder set the password of {name}"),
        false => format!("{name} set a password"),
    };
    write.record("user.password", summary, ());
    Ok(())
}
