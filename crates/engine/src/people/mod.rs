//! People and service accounts: who they are, how they prove it, and what they have been granted.

mod actor;
mod grants;
mod links;
mod passwords;
mod provider;
mod sessions;
mod single_sign_on;
mod tokens;
mod users;

pub(crate) use self::users::managers;
pub use self::{
    actor::Actor,
    links::{LinkPurpose, link_path},
    provider::{PendingSignIn, Provider},
    single_sign_on::GroupGrant,
};
