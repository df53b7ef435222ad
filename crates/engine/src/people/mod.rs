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

pub use self::{
    actor::Actor,
    links::{LinkPurpose, link_path},
    provider::{PendingSignIn, Provider},
    single_sign_on::GroupGrant,
};
pub(crate) use self::{
    grants::{GrantSource, add_grant},
    users::{add_node_account, managers, require_server_admin},
};
