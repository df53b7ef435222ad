//! People, service accounts and their tokens.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Name, Time,
    access::{Grant, Rights},
};

pub const MIN_PASSWORD_LENGTH: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub name: Name,
    /// A service account has no password, and acts only through tokens.
    pub service: bool,
    pub disabled: bool,
    pub has_password: bool,
    /// Signs in at the identity provider.
    pub single_sign_on: bool,
    /// The addresses that they commit under. Nobody approves their own commits.
    pub emails: Vec<String>,
    pub created_at: Time,
    pub grants: Vec<Grant>,
}

impl User {
    pub fn require_can_sign_in(&self) -> crate::Result<()> {
        if !self.service && !self.disabled {
            return Ok(());
        }
        Err(crate::Error::invalid(format!("{} is disabled or a service account, and cannot sign in.", self.name))
            .remedy("See `pinion user list`."))
    }
}

impl User {
    /// What sort of account it is, in a word or two.
    pub fn standing(&self) -> &'static str {
        match self {
            Self { disabled: true, .. } => "disabled",
            Self { service: true, .. } => "service account",
            Self { single_sign_on: true, .. } => "single sign-on",
            Self { has_password: false, .. } => "no password yet",
            _ => "person",
        }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: Name,
    #[serde(default)]
    pub service: bool,
    pub grant: Option<Grant>,
    /// Without one, a person gets an invitation and chooses their own.
    pub password: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Invited {
    #[serde(flatten)]
    pub user: User,
    /// A path on this server at which the person chooses a password. It works once, and is shown once.
    pub invitation: Option<String>,
}

/// What is left out stays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserEdit {
    /// Disabling ends the user's sessions and revokes their tokens.
    pub disabled: Option<bool>,
    pub emails: Option<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    /// Needed unless there is no password yet.
    pub current: Option<String>,
    pub new: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    pub name: String,
    pub password: String,
}

/// Who is asking, and what they may do.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub name: Name,
    pub service: bool,
    #[serde(flatten)]
    pub rights: Rights,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    /// Public: it names the token in lists and in the audit log.
    pub id: String,
    pub owner: Name,
    pub description: Option<String>,
    /// The most that the token may do, whatever its owner may.
    pub limit: Option<Grant>,
    pub created_at: Time,
    pub expires_at: Option<Time>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewToken {
    /// The service account to make it for. Absent for a token of one's own.
    pub service: Option<Name>,
    pub description: Option<String>,
    pub limit: Option<Grant>,
    pub expires_in_days: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    #[serde(flatten)]
    pub details: Token,
    /// The secret. It is never stored, so the answer to a repeated idempotency key lacks it.
    pub token: Option<String>,
}
