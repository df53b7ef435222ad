//! Pinion's operations. Each takes the [`Actor`] and authorizes beside its queries, so no front door can forget to.
//! The engine knows no terminal, environment variable or HTTP request.

#[macro_use]
mod db;
#[macro_use]
mod project;
#[macro_use]
mod audit;

mod artifacts;

mod automation;

mod blocks;
mod changes;
mod checks;
mod chef;
mod delivery;
mod environments;
mod exceptions;
mod installation;
mod kinds;
mod nodes;
mod people;
mod projects;
mod push;
mod recent;
mod requests;
mod search;
mod secret;
mod signing_key;
mod storage;
mod trends;
mod vitals;
mod watch;
mod webhooks;
mod write;

use std::{path::PathBuf, sync::Arc};

use pinion_model::{Error, Result, Time};

pub use crate::{
    artifacts::{Content, Download},
    audit::Export,
    chef::{ChefEnvironment, Cookbook, CookbookFile, KnifeRun, Signed, Upload},
    delivery::{Layout, Module, ModuleLink},
    environments::Current,
    installation::{Clock, Config},
    people::{Actor, GroupGrant, LinkPurpose, PendingSignIn, Provider, link_path},
    push::ArchivePush,
    storage::{Checked, Copied, Garbage, Retention},
    vitals::Vitals,
};

/// One installation. Clones share its connections.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

struct Parts {
    database: db::Database,
    large_files: storage::LargeFiles,
    /// Where uploads wait.
    scratch: PathBuf,
    server_id: String,
    identity: String,
    keys: signing_key::Keys,
    refusals: audit::Refusals,
    /// Where people reach the server, for links in notifications.
    origin: Option<String>,
    private_webhook_hosts: Vec<String>,
    clock: Clock,
    environments: environments::Cache,
    kinds: kinds::Cache,
    charts: delivery::ChartCache,
    cookbooks: chef::CookbookCache,
    heads: watch::Heads,
    /// Counts this process's writes.
    writes: std::sync::atomic::AtomicU64,
    /// By the token's hash.
    actors: recent::Recent<pinion_model::FileHash, Actor>,
    /// By project and name.
    current: recent::Recent<(pinion_model::Name, pinion_model::Name), Arc<environments::Current>>,
    /// Each password hash takes 19 MB, so only a few run at once.
    password_hashing: tokio::sync::Semaphore,
}

impl Engine {
    pub fn now(&self) -> Time {
        (self.0.clock)()
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Engine({})", self.0.server_id)
    }
}

/// Runs work that would hold up other requests on a thread of its own.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// The error as a client may see it. The cause of a breakdown goes only to the log.
pub fn for_outsiders(error: Error) -> Error {
    if error.code != pinion_model::Code::Internal {
        return error;
    }
    tracing::error!("{error}");
    Error::internal("Something went wrong in the server.").remedy("Try again. The server's log has the cause.")
}

/// For calls to other servers. A redirect is never followed, as it could lead anywhere.
fn http_client() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("pinion/", env!("CARGO_PKG_VERSION")))
}

/// Libraries for HTTP keep what someone can act on, such as "connection refused", at the bottom of their errors.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
