//! The Chef Server API, below `/organizations/PROJECT`. `docs/chef.md` lists what is served.

mod documents;
mod signature;

use std::collections::BTreeMap;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::any,
};
use pinion_engine::{ChefEnvironment, Engine, KnifeRun};
use pinion_model::{
    Code, Error, Name, Result, json,
    kind::Protocol,
    plan::Change,
    reference::{LATEST, Reference},
};
use serde_json::{Value, json};

use super::Tools;
use crate::api::read_body;

const API_VERSIONS: (&str, &str) = ("x-ops-server-api-version", r#"{"min_version":"0","max_version":"2"}"#);
const MAX_DOCUMENT: usize = 16 << 20;
const MAX_FILE: usize = 128 << 20;
const ROLE: (Protocol, &str) = (Protocol::ChefRole, "name");
const DATA_BAG: (Protocol, &str) = (Protocol::ChefDataBag, "id");

pub fn routes() -> Router<Tools> {
    Router::new().route("/organizations/{*path}", any(answer))
}

async fn answer(State(tools): State<Tools>, request: Request) -> Response {
    let is_solving = request.uri().path().ends_with("/cookbook_versions");
    let refuse = |error: Error| {
        let error = pinion_engine::for_outsiders(error);
        let status = match error.code {
            Code::Dependencies if is_solving => 412,
            // knife shows any other conflict as a frozen cookbook, and may then still exit with 0.
            code if code.http_status() == 409 && code != Code::Exists => 400,
            code => code.http_status(),
        };
        (StatusCode::from_u16(status).unwrap_or_default(), Json(json!({"error": [error.to_string()]}))).into_response()
    };
    ([API_VERSIONS], authenticated(&tools, request).await.unwrap_or_else(refuse)).into_response()
}

async fn authenticated(tools: &Tools, request: Request) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let path = Vec::from_iter(parts.uri.path().split('/').filter(|it| !it.is_empty()));
    let [_, project, path @ ..] = &path[..] else { return Err(Error::not_found("No project is named.")) };
    // chef-client does without these if they are missing, and would run whatever `required_recipe` answered.
    if matches!(path, ["required_recipe" | "data-collector" | "reports", ..]) {
        return Err(Error::not_found("Pinion does not serve this."));
    }
    let claim = signature::claim(&parts)?;
    let actor = tools.engine.actor_of_signature(&claim).await?;
    let limit = if matches!(path, ["sandboxes", "files", _]) { MAX_FILE } else { MAX_DOCUMENT };
    let body = read_body(&parts.headers, body, limit).await.map_err(|error| match error.code {
        Code::TooLarge => error.remedy("`pinion push` takes larger files."),
        _ => error,
    })?;
    signature::check_body(&parts, &claim, &body)?;

    let run = KnifeRun {
        actor,
        project: project.parse()?,
        id: signature::header(&parts, "x-remote-request-id").map(String::from),
    };
    let base = format!("{}/organizations/{project}", pinion_app::origin(&tools.site, &parts.headers));
    let how_many =
        parts.uri.query().into_iter().flat_map(|it| it.split('&')).find_map(|it| it.strip_prefix("num_versions="));
    let call = Call {
        engine: &tools.engine,
        run,
        base,
        how_many: how_many.map(|it| it.parse().unwrap_or(usize::MAX)),
        body: &body,
    };
    call.answer(parts.method.as_str(), path).await
}

struct Call<'a> {
    engine: &'a Engine,
    run: KnifeRun,
    /// The project's URL.
    base: String,
    how_many: Option<usize>,
    body: &'a [u8],
}

/// Never 404, which a recipe could take for an empty result, and never 5xx, which is retried.
fn not_served(path: &[&str]) -> Error {
    let (what, remedy) = match path.first().copied().unwrap_or_default() {
        "search" => ("Chef's search".into(), "Keep such data in attributes or a data bag."),
        "policies" | "policy_groups" | "cookbook_artifacts" => {
            ("Policyfile mode".into(), "Use an environment; `pinion import` takes the lock file.")
        }
        "data" => ("changing data bags with knife".into(), "Push the bag's folder with `pinion push`."),
        "clients" | "users" => ("registering clients".into(), "Use `pinion chef key add`."),
        other => (format!("this call to /{other}"), "Its guide for Chef lists what it serves."),
    };
    Error::invalid(format!("Pinion does not serve {what}.")).remedy(remedy)
}

/// knife knows only done and failed, so a change that waits must look like a failure.
fn require_applied(change: Change) -> Result<()> {
    let Some(id) = change.id else { return Ok(()) };
    let why = Vec::from_iter(change.plan.gates.iter().filter(|it| it.holds_back()).map(|it| &*it.detail)).join(" ");
    Err(Error::new(Code::Gate, format!("Nothing has changed yet: it waits as request {id}. {why}"))
        .remedy(format!("`pinion wait {id}` follows it.")))
}

impl Call<'_> {
    async fn answer(&self, method: &str, path: &[&str]) -> Result<Response> {
        let Self { engine, run: KnifeRun { actor, project, .. }, base, body, .. } = self;
        Ok(match (method, path) {
            ("GET", ["files", artifact, digest, hash]) => {
                let file = engine.cookbook_file(
                    actor,
                    project,
                    artifact.parse()?,
                    format!("b3:{digest}").parse()?,
                    hash.parse()?,
                );
                pinion_app::attachment("application/octet-stream", None, file.await?)
            }
            ("GET", _) => Json(self.read(path).await?).into_response(),
            ("POST", ["environments", name, "cookbook_versions"]) => {
                let cookbooks =
                    engine.cookbooks_of_run(actor, project, &name.parse()?, documents::run_list(body)?).await?;
                Json(BTreeMap::from_iter(cookbooks.iter().map(|it| (&it.name, documents::cookbook(it, base)))))
                    .into_response()
            }
            ("POST", [_]) => (StatusCode::CREATED, Json(self.write(method, path).await?)).into_response(),
            _ => Json(self.write(method, path).await?).into_response(),
        })
    }

    async fn read(&self, path: &[&str]) -> Result<Value> {
        let Self { engine, run: run @ KnifeRun { actor, project, .. }, base, .. } = self;
        let (environment, path) = match path {
            ["environments", name, rest @ ..] if matches!(rest, ["cookbooks" | "roles", ..]) => {
                (Some(name.parse::<Name>()?), rest)
            }
            path => (None, path),
        };
        let no_such = |name: &str| Error::not_found(format!("There is no {name}."));
        Ok(match path {
            ["environments"] => documents::index(engine.chef_environments(run).await?, &format!("{base}/environments")),
            ["environments", name] => engine.chef_environment(run, &name.parse()?).await?.document(),
            ["cookbooks"] => documents::versions(
                engine.cookbook_versions(actor, project, environment.as_ref()).await?,
                self.how_many.unwrap_or(1),
                base,
            ),
            ["cookbooks", name] => {
                let one = engine.cookbook_versions(actor, project, environment.as_ref()).await?.remove_entry(*name);
                documents::versions(
                    [one.ok_or_else(|| no_such(&format!("cookbook {name}")))?].into(),
                    self.how_many.unwrap_or(usize::MAX),
                    base,
                )
            }
            ["cookbooks", name, version] => {
                let reference = Reference::of(&name.parse()?, if *version == "_latest" { LATEST } else { version })?;
                json!(documents::cookbook(&*engine.cookbook(actor, project, &reference).await?, base))
            }
            ["roles"] => documents::index(
                engine.chef_names(actor, project, environment, ROLE.0).await?,
                &format!("{base}/roles"),
            ),
            ["roles", name] => {
                let mut found = engine.chef_documents(actor, project, environment, ROLE, &name.parse()?).await?;
                documents::role(
                    found.remove(*name).ok_or_else(|| no_such(&format!("role {name} in the artifact of that name")))?,
                )
            }
            ["data"] => {
                documents::index(engine.chef_names(actor, project, None, DATA_BAG.0).await?, &format!("{base}/data"))
            }
            ["data", bag] => documents::index(
                engine.chef_documents(actor, project, None, DATA_BAG, &bag.parse()?).await?.keys(),
                &format!("{base}/data/{bag}"),
            ),
            ["data", bag, item] => engine
                .chef_documents(actor, project, None, DATA_BAG, &bag.parse()?)
                .await?
                .remove(*item)
                .ok_or_else(|| no_such(&format!("item {item} in {bag}")))?,
            ["nodes"] => documents::index(engine.chef_nodes(actor, project).await?, &format!("{base}/nodes")),
            ["nodes", name] => engine.chef_node(actor, project, &name.parse()?).await?,
            path => return Err(not_served(path)),
        })
    }

    async fn write(&self, method: &str, path: &[&str]) -> Result<Value> {
        let Self { engine, run: run @ KnifeRun { actor, project, .. }, base, body, .. } = self;
        let document = || json::parse::<Value>(body);
        // A POST names what it makes in its body, and a PUT must name the same there as in its path.
        let name = || {
            let name = document()?["name"]
                .as_str()
                .filter(|it| path.get(1).is_none_or(|named| named == it))
                .map(str::parse::<Name>);
            name.unwrap_or_else(|| Err(Error::invalid("The document lacks its name, or has another than the path.")))
        };
        match (method, path) {
            ("POST", ["sandboxes"]) => {
                let announced =
                    Vec::from_iter(document()?["checksums"].as_object().into_iter().flat_map(|it| it.keys().cloned()));
                let wanted = engine.files_to_upload(run, announced.clone()).await?;
                let one = |md5: String| {
                    (
                        md5.clone(),
                        json!({"needs_upload": wanted.contains(&md5), "url": format!("{base}/sandboxes/files/{md5}")}),
                    )
                };
                Ok(
                    json!({"uri": format!("{base}/sandboxes/run"), "sandbox_id": "run", "checksums": announced.into_iter().map(one).collect::<Value>()}),
                )
            }
            ("PUT", ["sandboxes", "files", md5]) => engine.upload_file(run, md5, body).await.map(|()| json!({})),
            // Each file was kept as it came, and the cookbook that lists it checks that it did.
            ("PUT", ["sandboxes", "run"]) => Ok(json!({"guid": "run", "is_completed": true})),
            ("PUT", ["cookbooks", name, _]) => engine
                .upload_cookbook(run, documents::upload(name, body)?)
                .await?
                .map_or(Ok(()), require_applied)
                .and_then(|()| document()),
            ("POST", ["environments"]) | ("PUT", ["environments", _]) => {
                let saved = ChefEnvironment { name: name()?, ..json::parse(body)? };
                require_applied(engine.save_chef_environment(run, &saved, method == "POST").await?)
                    .map(|()| saved.document())
            }

            ("POST", ["roles"]) | ("PUT", ["roles", _]) => {
                require_applied(engine.upload_role(run, &name()?, &document()?).await?).and_then(|()| document())
            }
            ("POST", ["nodes"]) | ("PUT", ["nodes", _]) => {
                engine.save_chef_node(actor, project, &name()?, document()?, method == "POST").await
            }
            (_, path) => Err(not_served(path)),
        }
    }
}
