//! Kinds, as the API has them. The file itself is read where files are.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Name;

word_enum! {
    /// A way in which artifacts reach the tools that use them.
    Protocol, "a protocol" {
        Chef = "chef",
        ChefRole = "chef-role",
        ChefDataBag = "chef-data-bag",
        Terraform = "terraform",
        Helm = "helm",
        Kubernetes = "kubernetes",
        Image = "image",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KindFile {
    pub name: Name,
    pub description: String,
    pub built_in: bool,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKind {
    /// The kind's file. It replaces an added kind of the same name.
    pub text: String,
}
