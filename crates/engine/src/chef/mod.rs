//! The operations that Chef's own clients need. Their paths, signatures and documents are the server's to translate.

mod cookbooks;
mod environments;
mod items;
mod keys;
mod nodes;
mod runs;
mod uploads;

pub(crate) use self::cookbooks::CookbookCache;
pub use self::{
    cookbooks::{Cookbook, CookbookFile},
    environments::ChefEnvironment,
    keys::Signed,
    runs::KnifeRun,
    uploads::Upload,
};
