//! The public keys with which knife and chef-client sign their requests.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time, access::Scope};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ChefKey {
    pub owner: Name,
    /// The first 16 hex digits of a hash of the key.
    pub id: String,
    pub created_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChefKeys {
    /// Each an account and an RSA public key in PEM.
    pub keys: Vec<(Name, String)>,
    /// An environment. Each account that does not exist is made a service account that reads only that.
    pub nodes_of: Option<Scope>,
}
