//! People and service accounts: who they are, how they prove it, and what they have been granted.

mod actor;
mod grants;
mod links;
mod passwords;
mod sessions;
mod tokens;
mod users;

pub use self::{
    actor::Actor,
    links::{LinkPurpose, link_path},
};
