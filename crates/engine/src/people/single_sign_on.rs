//! From what an identity provider vouches for to an account and its roles.

use std::str::FromStr;

use pinion_model::{Code, Error, Name, Result, access::Grant};
use serde_json::json;

use super::{
    grants::{GrantSource, add_grant, grant_columns, remove_grant},
    provider::{Claims, PendingSignIn, Provider},
    users::{insert_user, load_user, set_emails},
};
use crate::{
    Actor, Engine,
    db::{Json, sql},
    write::Write,
};

/// The members of a group at the provider have this grant. As text it is `GROUP=ROLE[:PROJECT[/ENVIRONMENT]]`.
#[derive(Clone, Debug)]
pub struct GroupGrant {
    group: String,
    grant: Grant,
}

impl FromStr for GroupGrant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (group, grant) = text.rsplit_once('=').filter(|(group, _)| !group.trim().is_empty()).ok_or_else(|| {
            Error::invalid(format!("{text:?} does not name a group and a role."))
                .remedy("Write it like ops=manager:default/production.")
        })?;
        let (role, scope) = grant.split_once(':').unwrap_or((grant, ""));
        Ok(Self { group: group.trim().into(), grant: Grant::new(role.parse()?, scope.parse()?) })
    }
}

impl Claims {
    fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str().filter(|it| !it.is_empty())
    }

    /// Only a name for a new account. People can often choose theirs, so it never decides which account is whose.
    fn name(&self) -> Result<Name> {
        let wished =
            ["preferred_username", "email", "sub"].into_iter().find_map(|name| self.text(name)).unwrap_or_default();
        let name = wished
            .split('@')
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c), "-");
        name.trim_start_matches(['.', '-']).parse()
    }

    fn grants(&self, provider: &Provider) -> Vec<Grant> {
        let groups = &self.0[&provider.groups_claim];
        let groups = groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice);
        provider
            .groups
            .iter()
            .filter(|it| groups.iter().any(|group| *group == it.group))
            .map(|it| it.grant.clone())
            .collect()
    }
}

fn refusal(detail: String, remedy: &str) -> Error {
    Error::new(Code::Forbidden, detail).remedy(remedy)
}

impl Engine {
    /// Answers the name for the session to hold. With `linking`, the identity becomes a way into that account.
    pub async fn sign_in_with(
        &self,
        provider: &Provider,
        pending: PendingSignIn,
        state: &str,
        code: &str,
        linking: Option<&Actor>,
    ) -> Result<Name> {
        let claims = provider.finish(pending, state, code, self.now()).await?;
        let attempt = async {
            let (mut write, grants) = (self.write_as(Actor::system(), None).await?, claims.grants(provider));
            let name =
                account(&mut write, provider, &claims, linking, !grants.is_empty() || provider.groups.is_empty())
                    .await?;
            let user = load_user(&mut write.db, &write.actor, &name).await?;
            if user.disabled {
                return Err(refusal(format!("The account {name} is disabled."), "Ask an admin."));
            }
            // An address only ever bars its owner from approving, so it need not be verified.
            let emails: Vec<String> =
                user.emails.iter().cloned().chain(claims.text("email").map(String::from)).collect();
            set_emails(&mut write, &user, &emails)
                .await
                .or_else(|error| if error.code == Code::Invalid { Ok(()) } else { Err(error) })?;
            write.actor = Actor::named(name.clone());
            write.record(
                "sign_in",
                format!("{name} signed in at the identity provider"),
                json!({ "issuer": provider.issuer }),
            );
            write.actor = Actor::system();
            follow_groups(&mut write, &name, grants).await?;
            write.commit(name).await
        };
        let outcome = attempt.await;
        self.noting_refusal(&Actor::system(), None, outcome).await
    }
}

async fn account(
    write: &mut Write,
    provider: &Provider,
    claims: &Claims,
    linking: Option<&Actor>,
    is_welcome: bool,
) -> Result<Name> {
    let identity = [Some(&*provider.issuer), claims.text("sub")];
    let known: Option<Name> =
        sql("SELECT name FROM users WHERE identity = $1").bind(Json(identity)).optional(&mut write.db).await?;
    let name = match (known, linking) {
        (Some(name), Some(actor)) if name != actor.name => {
            return Err(refusal(
                format!("That identity belongs to the account {name}."),
                "Sign in at the provider as someone else.",
            ));
        }
        (Some(name), _) => return Ok(name),
        (None, Some(actor)) => actor.name.clone(),
        (None, None) if !is_welcome => {
            return Err(refusal(
                format!("{} is in no group that has a role here.", claims.name()?),
                "Ask to be added to one.",
            ));
        }
        (None, None) => {
            let name = claims.name()?;
            insert_user(write, &name, false, None).await.map_err(|error| match error.code {
                Code::Exists => {
                    refusal(error.detail, "If it is yours, sign in with its password, and link it under Settings.")
                }
                _ => error,
            })?;
            name
        }
    };
    sql("UPDATE users SET identity = $2 WHERE name = $1")
        .bind(&name)
        .bind(Json(identity))
        .execute(&mut write.db)
        .await?;
    write.record(
        "user.link",
        format!("Linked {name} to the identity provider"),
        json!({ "user": name, "identity": identity }),
    );
    Ok(name)
}

/// Grants that an admin made by hand stay as they are.
async fn follow_groups(write: &mut Write, name: &Name, wanted: Vec<Grant>) -> Result<()> {
    let held = sql(concat!("SELECT", grant_columns!(), "FROM grants AS g WHERE user_name = $1 AND from_group = 1"));
    let held: Vec<Grant> = held.bind(name).all(&mut write.db).await?;
    let (lost, gained) = (held.iter().filter(|it| !wanted.contains(it)), wanted.iter().filter(|it| !held.contains(it)));
    let mut changes: Vec<_> = lost.map(|it| (it, false)).chain(gained.map(|it| (it, true))).collect();
    // In the order in which chains are locked.
    changes.sort_by_key(|(grant, _)| grant.project.clone());
    let mut chain = None;
    for (grant, is_gained) in changes {
        // A mapping may name an environment that is still to be made.
        if is_gained
            && super::grants::require_scope_exists(&mut write.db, grant)
                .await
                .is_err_and(|it| it.code == Code::NotFound)
        {
            continue;
        }
        if let Some(project) = grant.project.as_ref().filter(|it| chain.replace(*it) != Some(*it)) {
            write.continue_in(project).await?;
        }
        match is_gained {
            true => add_grant(write, name, grant, GrantSource::Group).await?,
            false => drop(remove_grant(write, name, grant).await?),
        }
    }
    Ok(())
}
