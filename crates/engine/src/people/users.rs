//! Adding, listing and disabling people and service accounts.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Grant, Right, Role, Scope},
    people::{Invited, NewUser, User, UserEdit},
};
use serde_json::json;

use super::{
    actor::SYSTEM,
    grants::{GrantSource, add_grant, grant_columns},
    links::{LinkPurpose, create_link, delete_links, link_path},
};
use crate::{
    Actor, Engine,
    db::{Connection, Json, Query, sql},
    projects::name_taken,
    write::Write,
};

const MAX_EMAILS: usize = 20;

macro_rules! select_users {
    ($condition:literal) => {
        concat!(
            "SELECT u.name, u.service, u.disabled, u.password_hash, u.identity, u.emails, u.created_at,",
            grant_columns!(),
            "FROM users AS u LEFT JOIN grants AS g ON g.user_name = u.name WHERE ",
            $condition,
            " ORDER BY lower(u.name), g.project, g.environment, g.role"
        )
    };
}

async fn with_grants(db: &mut Connection, query: Query) -> Result<Vec<User>> {
    type Row =
        ((Name, bool, bool), (Option<String>, Option<String>), Json<Vec<String>>, pinion_model::Time, Option<Grant>);
    let user = |rows: &[Row]| {
        let ((name, service, disabled), (password_hash, identity), Json(emails), created_at, _) = &rows[0];
        User {
            name: name.clone(),
            service: *service,
            disabled: *disabled,
            has_password: password_hash.is_some(),
            single_sign_on: identity.is_some(),
            emails: emails.clone(),
            created_at: *created_at,
            grants: rows.iter().filter_map(|(.., grant)| grant.clone()).collect(),
        }
    };
    Ok(query.all::<Row>(db).await?.chunk_by(|a, b| a.0.0 == b.0.0).map(user).collect())
}

/// Everyone or one user, with the grants that the actor administers.
async fn load_users(db: &mut Connection, actor: &Actor, name: Option<&Name>) -> Result<Vec<User>> {
    let mut users = with_grants(db, sql(select_users!("$1 IS NULL OR u.name = $1")).bind(name)).await?;
    for user in users.iter_mut().filter(|user| user.name != actor.name) {
        user.grants.retain(|grant| actor.rights.allow(Right::Administer, &grant.scope()));
    }
    Ok(users)
}

/// The people who can approve anything in the project, with the grants that let them.
pub(crate) async fn managers(db: &mut Connection, project: &Name) -> Result<Vec<User>> {
    let managers =
        sql(select_users!("u.service = 0 AND u.disabled = 0 AND g.project IN ('', $1) AND g.role IN ($2, $3)"));
    with_grants(db, managers.bind(project).bind(Role::Manager).bind(Role::Admin)).await
}

pub(super) async fn load_user(db: &mut Connection, actor: &Actor, name: &Name) -> Result<User> {
    let user = load_users(db, actor, Some(name)).await?.pop();
    user.ok_or_else(|| Error::not_found(format!("There is no user {name}.")).remedy("See `pinion user list`."))
}

pub(super) async fn insert_user(
    write: &mut Write,
    name: &Name,
    service: bool,
    password_hash: Option<String>,
) -> Result<()> {
    let same_name =
        sql("SELECT name FROM users WHERE lower(name) = lower($1)").bind(name).optional(&mut write.db).await?;
    if let Some(existing) = same_name.or(name.eq_ignore_ascii_case(SYSTEM).then(|| Actor::system().name)) {
        return Err(name_taken("an account", &existing));
    }
    sql("INSERT INTO users (name, service, disabled, password_hash, emails, created_at) VALUES ($1, $2, 0, $3, '[]', $4)")
        .bind(name)
        .bind(service)
        .bind(password_hash)
        .bind(write.now)
        .execute(&mut write.db)
        .await?;
    let summary = format!("Added {}{name}", if service { "the service account " } else { "" });
    write.record("user.add", summary, json!({ "user": name, "service": service }));
    Ok(())
}

pub(super) async fn set_emails(write: &mut Write, user: &User, emails: &[String]) -> Result<()> {
    let emails: std::collections::BTreeSet<_> =
        emails.iter().map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()).collect();
    let is_address = |it: &String| {
        it.contains('@')
            && it.len() <= 254
            && !it.contains(|c: char| c.is_whitespace() || c.is_control() || "<>,".contains(c))
    };
    if emails.len() > MAX_EMAILS || !emails.iter().all(is_address) {
        return Err(Error::invalid(format!(
            "An account has up to {MAX_EMAILS} addresses, each like name@example.org."
        ))
        .remedy("Give only the addresses."));
    }
    if !emails.iter().eq(&user.emails) {
        sql("UPDATE users SET emails = $2 WHERE name = $1")
            .bind(&user.name)
            .bind(Json(&emails))
            .execute(&mut write.db)
            .await?;
        write.record(
            "user.emails",
            format!("Set the addresses of {}", user.name),
            json!({ "user": user.name, "from": user.emails, "to": emails }),
        );
    }
    Ok(())
}

/// Makes a service account unless there is an account of that name. Answers whether it did.
pub(crate) async fn add_node_account(write: &mut Write, name: &Name) -> Result<bool> {
    let is_new = load_users(&mut write.db, &write.actor, Some(name)).await?.is_empty();
    if is_new {
        insert_user(write, name, true, None).await?;
    }
    Ok(is_new)
}

pub(super) async fn has_users(db: &mut Connection) -> Result<bool> {
    Ok(sql("SELECT name FROM users LIMIT 1").optional::<Name>(db).await?.is_some())
}

pub(super) async fn insert_first_admin(write: &mut Write, name: &Name, password_hash: Option<String>) -> Result<()> {
    if has_users(&mut write.db).await? {
        return Err(Error::new(Code::Exists, "This installation already has its first admin.")
            .remedy("Sign in, or get a token for an account with `pinion admin token`."));
    }
    delete_links(&mut write.db, &LinkPurpose::Setup).await?;
    insert_user(write, name, false, password_hash).await?;
    add_grant(write, name, &Grant::new(Role::Admin, Scope::SERVER), GrantSource::Admin).await
}

pub(super) async fn require_an_admin_remains(db: &mut Connection) -> Result<()> {
    let admin = sql("SELECT u.name FROM users AS u JOIN grants AS g ON g.user_name = u.name
                     WHERE g.role = $1 AND g.project = '' AND u.disabled = 0 AND u.service = 0 LIMIT 1");
    let admin: Option<Name> = admin.bind(Role::Admin).optional(db).await?;
    admin.map(drop).ok_or_else(|| {
        Error::invalid("That would leave the server with no admin.").remedy("Make another person admin first.")
    })
}

pub(crate) fn require_server_admin(actor: &Actor, doing: &str) -> Result<()> {
    actor.rights.require(Right::Administer, &Scope::SERVER, doing)
}

impl Engine {
    /// For admins of any scope, who need the names to grant roles to.
    pub async fn users(&self, actor: &Actor) -> Result<Vec<User>> {
        if !actor.rights.allow_anywhere(Right::Administer) {
            require_server_admin(actor, "list users")?;
        }
        load_users(&mut *self.0.database.connection().await?, actor, None).await
    }

    pub async fn add_user(&self, actor: &Actor, new: &NewUser) -> Result<Invited> {
        self.noting_refusal(actor, None, require_server_admin(actor, "add users")).await?;
        let password_hash = match &new.password {
            Some(_) if new.service => {
                return Err(Error::invalid("A service account has no password.").remedy("Make it a token."));
            }
            password => self.hash_new_password(password.as_deref()).await?,
        };
        let mut invitation = None;
        let made = &mut invitation;
        let request = ("add user", &new.name, new.service, &new.grant);
        let user = self.write(actor, None, request, |mut write| async move {
            require_server_admin(&write.actor, "add users")?;
            if !new.service && password_hash.is_none() {
                *made = Some(link_path(&create_link(&mut write, &LinkPurpose::Invitation(new.name.clone())).await?));
            }
            insert_user(&mut write, &new.name, new.service, password_hash).await?;
            if let Some(grant) = &new.grant {
                if let Some(project) = &grant.project {
                    write.continue_in(project).await?;
                }
                add_grant(&mut write, &new.name, grant, GrantSource::Admin).await?;
            }
            let user = load_user(&mut write.db, &write.actor, &new.name).await?;
            write.commit(user).await
        });
        Ok(Invited { user: user.await?, invitation })
    }

    pub async fn edit_user(&self, actor: &Actor, name: &Name, edit: &UserEdit) -> Result<User> {
        self.write(actor, None, ("edit user", name, edit), |mut write| async move {
            require_server_admin(&write.actor, "edit users")?;
            let user = load_user(&mut write.db, &write.actor, name).await?;
            if let Some(emails) = &edit.emails {
                set_emails(&mut write, &user, emails).await?;
            }
            if let Some(disabled) = edit.disabled.filter(|it| *it != user.disabled) {
                sql("UPDATE users SET disabled = $2 WHERE name = $1")
                    .bind(name)
                    .bind(disabled)
                    .execute(&mut write.db)
                    .await?;
                require_an_admin_remains(&mut write.db).await?;
                // Enabling an account again must not bring its old credentials back.
                sql("DELETE FROM tokens WHERE user_name = $1").bind(name).execute(&mut write.db).await?;
                sql("DELETE FROM chef_keys WHERE user_name = $1").bind(name).execute(&mut write.db).await?;
                super::sessions::end_sessions_and_invitations(&mut write.db, name).await?;
                let (action, done) = if disabled { ("user.disable", "Disabled") } else { ("user.enable", "Enabled") };
                write.record(action, format!("{done} {name}"), json!({ "user": name }));
            }
            let user = load_user(&mut write.db, &write.actor, name).await?;
            write.commit(user).await
        })
        .await
    }
}
