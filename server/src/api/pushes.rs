//! Pushes: of a tar archive, or of the stream that `pinion push` sends.

use std::io::BufRead;

use axum::{
    Json,
    extract::{Request, State},
    http::header,
};
use futures_util::TryStreamExt;
use pinion_engine::{ArchivePush, Engine};
use pinion_model::{
    Name,
    gate::{Schedule, Terms},
    plan::{Acknowledged, Change},
    provenance::Scm,
    push::{Offer, STREAM_TYPE, Wanted},
};
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Answer, Routes,
    changes::{Changed, changed},
    extract::{Body, Caller, InProject, Path, Query},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(make_offer)).routes(routes!(push))
}

/// These describe an archive. A push stream holds its own request.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ArchiveParameters {
    /// `_default` unless given.
    environment: Option<Name>,
    /// The artifact's name, in place of the one in its metadata.
    name: Option<Name>,
    reason: Option<String>,
    /// The commit that the files are from. `branch`, `subject`, `remote` and `path` count only with it.
    commit: Option<String>,
    branch: Option<String>,
    subject: Option<String>,
    remote: Option<String>,
    path: Option<String>,
    allow_older: Option<bool>,
    /// Accepts the loss of a hotfix.
    acknowledge: Option<bool>,
    /// Skips order and soak.
    hotfix: Option<bool>,
    /// Skips every gate but a block.
    r#override: Option<bool>,
    schedule: Option<Schedule>,
    dry_run: Option<bool>,
}

impl From<ArchiveParameters> for ArchivePush {
    fn from(it: ArchiveParameters) -> Self {
        let ArchiveParameters {
            environment,
            name,
            reason,
            commit,
            branch,
            subject,
            remote,
            path,
            allow_older,
            acknowledge,
            hotfix,
            r#override,
            schedule,
            dry_run,
        } = it;
        Self {
            environment: environment.unwrap_or_else(Name::default_environment),
            scm: commit.map(|commit| Scm { commit, branch, subject, remote, path, ..Scm::default() }),
            allow_older: allow_older.unwrap_or(false),
            acknowledge: Acknowledged::All(acknowledge.unwrap_or(false)),
            dry_run: dry_run.unwrap_or(false),
            terms: Terms { hotfix: hotfix.unwrap_or(false), r#override: r#override.unwrap_or(false), schedule },
            name,
            reason,
        }
    }
}

/// Ask which files a push must send
#[utoipa::path(
    post, path = "/projects/{project}/offers", params(InProject), request_body = Offer,
    responses((status = OK, body = Wanted))
)]
async fn make_offer(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Body(offer): Body<Offer>,
) -> Answer<Wanted> {
    Ok(Json(engine.offer(&actor, &at.project, &offer).await?))
}

fn blocking_reader(request: Request) -> impl BufRead + Send + 'static {
    SyncIoBridge::new(StreamReader::new(request.into_body().into_data_stream().map_err(std::io::Error::other)))
}

/// Push a tar archive, gzipped or not, or a push stream
#[utoipa::path(
    post, path = "/projects/{project}/pushes", params(InProject, ArchiveParameters),
    request_body(content(("application/x-tar"), ("application/vnd.pinion.push"))),
    responses((status = OK, body = Change), (status = ACCEPTED, description = "It waits as the request `id`", body = Change))
)]
async fn push(
    Caller(actor): Caller,
    engine: State<Engine>,
    Path(at): Path<InProject>,
    Query(parameters): Query<ArchiveParameters>,
    request: Request,
) -> Changed {
    Ok(changed(match request.headers().get(header::CONTENT_TYPE).is_some_and(|value| value == STREAM_TYPE) {
        true => engine.push(&actor, &at.project, blocking_reader(request)).await?,
        false => engine.push_archive(&actor, &at.project, parameters.into(), blocking_reader(request)).await?,
    }))
}
