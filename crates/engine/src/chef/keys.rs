//! Public keys, and the requests that they sign.

use pinion_model::{
    Code, Error, FileHash, Name, Result, Time,
    access::{Grant, Right, Role, Scope},
    chef::{ChefKey, NewChefKeys},
    time::MINUTE,
};
use rsa::{
    Pkcs1v15Sign, PublicKey,
    pkcs1::DecodeRsaPublicKey,
    pkcs8::{DecodePublicKey, EncodePublicKey, LineEnding},
    traits::PublicKeyParts,
};

use crate::{
    Actor, Engine,
    db::sql,
    people::{GrantSource, add_grant, add_node_account, require_server_admin},
};

const MAX_SKEW: i64 = 15 * MINUTE;
const MAX_KEYS_OF_ONE: i64 = 20;
const MIN_KEY_BYTES: usize = 256;

from_columns!(ChefKey { owner, id, created_at });

pub struct Signed {
    pub signer: Name,
    pub at: Time,
    pub text: String,
    pub signature: Vec<u8>,
    /// Otherwise the text itself was padded and signed.
    pub is_of_sha256: bool,
}

fn read_key(text: &str) -> Result<PublicKey> {
    let pem = text
        .trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join("\n");
    let key = PublicKey::from_public_key_pem(&pem).ok().or_else(|| PublicKey::from_pkcs1_pem(&pem).ok());
    key.filter(|it| it.size() >= MIN_KEY_BYTES).ok_or_else(|| {
        Error::invalid("It is no public RSA key in PEM, of 2048 bits or more.")
            .remedy("`openssl rsa -in KEY.pem -pubout` prints that of a private key.")
    })
}

fn require_own_or_admin(actor: &Actor, owner: &Name, doing: &str) -> Result<()> {
    actor.require_unlimited(doing)?;
    // A key does not expire, so a token that does must not be a way to one for a script.
    if actor.name == *owner && !(actor.service && actor.token_expires_at.is_some()) {
        Ok(())
    } else {
        require_server_admin(actor, doing)
    }
}

impl Engine {
    pub async fn actor_of_signature(&self, it: &Signed) -> Result<Actor> {
        let refusal = |detail: String, remedy| Error::new(Code::Unauthenticated, detail).remedy(remedy);
        if (it.at.millis() - self.now().millis()).abs() > MAX_SKEW {
            return Err(refusal(
                format!("The request is dated {}, and the server's time is {}.", it.at, self.now()),
                "Synchronize the clock on your host.",
            ));
        }
        let mut db = self.0.database.connection().await?;
        let keys: Vec<String> =
            sql("SELECT pem FROM chef_keys WHERE user_name = $1").bind(&it.signer).all(&mut db).await?;
        let holds = |key: PublicKey| match it.is_of_sha256 {
            true => key.pkcs1v15_verify::<rsa::sha2::Sha256>(it.text.as_bytes(), &it.signature).is_ok(),
            false => key.verify(Pkcs1v15Sign::new_unprefixed(), it.text.as_bytes(), &it.signature).is_ok(),
        };
        if !keys.iter().filter_map(|pem| read_key(pem).ok()).any(holds) {
            return Err(refusal(
                format!("The signature is not from a key of {}.", it.signer),
                "Register its public key with `pinion chef key add`.",
            ));
        }
        Actor::of_user(&mut db, &it.signer).await
    }

    /// The actor's own or, for an admin of the server, everyone's.
    pub async fn chef_keys(&self, actor: &Actor) -> Result<Vec<ChefKey>> {
        let owner = (!actor.rights.allow(Right::Administer, &Scope::SERVER)).then_some(&actor.name);
        let keys = sql(
            "SELECT user_name, id, created_at FROM chef_keys WHERE $1 IS NULL OR user_name = $1 ORDER BY user_name, created_at",
        );
        keys.bind(owner).all(&mut *self.0.database.connection().await?).await
    }

    /// All or none. One that is there already stays as it is.
    pub async fn add_chef_keys(&self, actor: &Actor, new: &NewChefKeys) -> Result<Vec<ChefKey>> {
        self.write(actor, None, ("add chef keys", new), |mut write| async move {
            let (mut added, mut nodes) = (Vec::new(), Vec::new());
            for (owner, text) in &new.keys {
                require_own_or_admin(&write.actor, owner, "register keys for that account")?;
                let pem = read_key(text).map_err(|error| error.within(owner))?.to_public_key_pem(LineEnding::LF).map_err(Error::internal)?;
                if new.nodes_of.is_some() && add_node_account(&mut write, owner).await? {
                    nodes.push(owner);
                }
                let held = sql("SELECT (SELECT COUNT(*) FROM chef_keys WHERE user_name = $1) FROM users WHERE name = $1 AND disabled = 0");
                if held.bind(owner).optional::<i64>(&mut write.db).await?.is_none_or(|held| held >= MAX_KEYS_OF_ONE) {
                    return Err(Error::invalid(format!("{owner} is no enabled account, or has {MAX_KEYS_OF_ONE} keys.")).remedy("For a node, name its environment. For a person, see `pinion user add`."));
                }
                let key = ChefKey { owner: owner.clone(), id: FileHash::of(pem.as_bytes()).to_string()[..16].into(), created_at: write.now };
                let insert = sql("INSERT INTO chef_keys (user_name, id, created_at, pem) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING");
                if insert.bind(owner).bind(&key.id).bind(write.now).bind(pem).execute(&mut write.db).await? > 0 {
                    write.record("chef_key.add", format!("Registered the Chef key {} for {owner}", key.id), &key);
                }
                added.push(key);
            }
            if let Some(scope) = new.nodes_of.as_ref().filter(|_| !nodes.is_empty()) {
                let project = scope.project.as_ref().filter(|_| scope.environment.is_some());
                write.continue_in(project.ok_or_else(|| Error::invalid("A node belongs to one environment.").remedy("Name it, with its project."))?).await?;
                for node in nodes {
                    add_grant(&mut write, node, &Grant::new(Role::Viewer, scope.clone()), GrantSource::Admin).await?;
                }
            }
            write.commit(added).await
        })
        .await
    }

    pub async fn remove_chef_key(&self, actor: &Actor, owner: &Name, id: &str) -> Result<ChefKey> {
        self.write(actor, None, ("remove chef key", owner, id), |mut write| async move {
            require_own_or_admin(&write.actor, owner, "remove keys of that account")?;
            let delete =
                sql("DELETE FROM chef_keys WHERE user_name = $1 AND id = $2 RETURNING user_name, id, created_at");
            let key: Option<ChefKey> = delete.bind(owner).bind(id).optional(&mut write.db).await?;
            let key = key.ok_or_else(|| {
                Error::not_found(format!("{owner} has no key with that id.")).remedy("See `pinion chef key list`.")
            })?;
            write.record("chef_key.remove", format!("Removed the Chef key {} of {owner}", key.id), &key);
            write.commit(key).await
        })
        .await
    }
}
