//! Secret links: to create the first admin, to choose a password, and to enter a demo.

use pinion_model::{Error, Name, Result, people::Invited, time::DAY};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    passwords::set_password,
    users::{has_users, insert_first_admin, load_user, require_server_admin},
};
use crate::{
    Actor, Engine,
    db::{Connection, Json, sql},
    secret,
    write::Write,
};

const VALID_FOR: i64 = 7 * DAY;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkPurpose {
    /// Creates the first admin, once.
    Setup,
    /// Lets this person choose a password, once.
    Invitation(Name),
    /// Signs in as this person of a throw-away installation, any number of times.
    Demo(Name),
}

pub fn link_path(secret: &str) -> String {
    format!("/welcome/{secret}")
}

pub(super) async fn delete_links(db: &mut Connection, purpose: &LinkPurpose) -> Result<()> {
    sql("DELETE FROM links WHERE purpose = $1").bind(Json(purpose)).execute(db).await.map(drop)
}

/// Answers its secret. Earlier links for the same purpose stop working.
pub(super) async fn create_link(write: &mut Write, purpose: &LinkPurpose) -> Result<String> {
    delete_links(&mut write.db, purpose).await?;
    let secret = secret::random_hex::<24>()?;
    let insert = sql("INSERT INTO links (hash, purpose, expires_at) VALUES ($1, $2, $3)");
    insert
        .bind(secret::hash(&secret))
        .bind(Json(purpose))
        .bind(write.now.plus(VALID_FOR))
        .execute(&mut write.db)
        .await?;
    Ok(secret)
}

impl Engine {
    /// The path of a fresh link for creating the first admin, unless there is one.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        let mut write = self.write_as(Actor::system(), None).await?;
        if has_users(&mut write.db).await? {
            return Ok(None);
        }
        let secret = create_link(&mut write, &LinkPurpose::Setup).await?;
        write.commit(Some(link_path(&secret))).await
    }

    /// The path of a link that signs in as `name`. Only for whoever has just made a demo.
    pub async fn demo_link(&self, name: &Name) -> Result<String> {
        let mut write = self.write_as(Actor::system(), None).await?;
        let secret = create_link(&mut write, &LinkPurpose::Demo(name.clone())).await?;
        write.commit(link_path(&secret)).await
    }

    /// A link at which a person chooses a new password. The old one works until then.
    pub async fn invite(&self, actor: &Actor, name: &Name) -> Result<Invited> {
        let mut invitation = None;
        let made = &mut invitation;
        let user = self.write(actor, None, ("invite", name), |mut write| async move {
            require_server_admin(&write.actor, "invite people")?;
            let user = load_user(&mut write.db, &write.actor, name).await?;
            user.require_can_sign_in()?;
            *made = Some(link_path(&create_link(&mut write, &LinkPurpose::Invitation(name.clone())).await?));
            write.record(
                "user.invite",
                format!("Made a link for {name} to choose a password"),
                json!({ "user": name }),
            );
            write.commit(user).await
        });
        Ok(Invited { user: user.await?, invitation })
    }

    pub async fn link_purpose(&self, secret: &str) -> Result<LinkPurpose> {
        self.purpose_of(&mut *self.0.database.connection().await?, secret).await
    }

    async fn purpose_of(&self, db: &mut Connection, secret: &str) -> Result<LinkPurpose> {
        let link = sql("SELECT purpose FROM links WHERE hash = $1 AND expires_at > $2")
            .bind(secret::hash(secret))
            .bind(self.now());
        link.optional(db).await?.map(|Json(purpose)| purpose).ok_or_else(|| {
            Error::not_found("This link has been used, has been replaced by a newer one, or has expired.")
                .remedy("Sign in, or ask an admin for a new link.")
        })
    }

    /// Uses up a link, and answers the name for the session to hold. Only the setup link takes a `name`.
    pub async fn redeem_link(&self, secret: &str, name: &str, password: &str) -> Result<Name> {
        let purpose = self.link_purpose(secret).await?;
        let name = match &purpose {
            LinkPurpose::Setup => name.trim().parse()?,
            LinkPurpose::Invitation(name) => name.clone(),
            LinkPurpose::Demo(name) => return Ok(name.clone()),
        };
        let hash = self.hash_new_password(Some(password)).await?;
        let mut write = self.write_as(Actor::named(name.clone()), None).await?;
        // Again under the lock, so that of two who use it at once only one succeeds.
        self.purpose_of(&mut write.db, secret).await?;
        match purpose {
            LinkPurpose::Setup => insert_first_admin(&mut write, &name, hash).await?,
            _ => set_password(&mut write, &name, hash).await?,
        }
        write.commit(name).await
    }
}
