//! Lets a test read as a story. Versions are written `web 1.0: tls ~> 2.0; base`.

use std::{
    io::Cursor,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use pinion_artifact::{Manifest, manifest::Entry, stream::write_frame};
pub use pinion_engine::{Actor, Config, Engine};
pub use pinion_model::{
    Code, Digest, FileHash, Name, Result, Time,
    page::Paging,
    request::Status,
    time::{DAY, HOUR, MINUTE},
};
use pinion_model::{
    environment::Environment,
    json::convert,
    matrix::Cell,
    plan::{Change, Plan, Submission},
    request::RequestDetail,
    version::FileType,
};
pub use serde_json::{Value, json};
use sqlx::Connection;

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

pub fn from_json<T: serde::de::DeserializeOwned>(value: Value) -> T {
    convert(value).unwrap()
}

#[track_caller]
pub fn refused<T>(result: Result<T>, code: Code) -> String {
    let error = result.err().unwrap_or_else(|| panic!("expected {code}"));
    assert_eq!(error.code, code, "{error}");
    error.to_string()
}

pub struct Source {
    pub name: Name,
    pub files: Vec<(String, FileType, Vec<u8>)>,
    /// More fields of the pushed artifact, such as `scm`.
    pub extra: Value,
}

pub fn source(text: &str) -> Source {
    let (head, needs) = text.split_once(':').unwrap_or((text, ""));
    let (artifact, label) = head.split_once(' ').unwrap();
    let needs =
        needs.split(';').map(str::trim).filter(|it| !it.is_empty()).map(|it| it.split_once(' ').unwrap_or((it, "*")));
    let needs: String = needs.map(|(needed, constraint)| format!("{needed} = '{constraint}'\n")).collect();
    Source { name: name(artifact), files: Vec::new(), extra: json!({}) }
        .file("pinion.toml", format!("name = '{artifact}'\nlabel = '{label}'\n[dependencies]\n{needs}"))
}

impl Source {
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.retain(|(other, ..)| other != path);
        self.files.push((path.into(), FileType::Plain, content.into()));
        self
    }

    pub fn with(self, extra: Value) -> Self {
        Self { extra, ..self }
    }

    pub fn manifest(&self) -> Manifest {
        let entry = |(path, file_type, content): &(String, _, Vec<u8>)| Entry {
            path: path.clone(),
            file_type: *file_type,
            hash: FileHash::of(content),
        };
        Manifest::new(self.files.iter().map(entry).collect()).unwrap()
    }
}

pub fn digest(text: &str) -> Digest {
    source(text).manifest().digest()
}

/// An installation, as one actor uses it.
#[derive(Clone)]
pub struct Story {
    pub engine: Engine,
    pub actor: Actor,
    pub project: Name,
    pub config: Config,
    pub clock: Arc<AtomicI64>,
    pub _data: Option<Arc<tempfile::TempDir>>,
}

async fn new_postgres_database() -> Option<String> {
    let server = std::env::var("PINION_TEST_POSTGRES").ok()?;
    let database = format!("test_{}", fastrand::u64(..));
    let mut connection = sqlx::PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {database}"))).execute(&mut connection).await.unwrap();
    Some(format!("{}/{database}", server.rsplit_once('/').unwrap().0))
}

impl Story {
    /// As `admin`, with the environments `staging` and, after it, `production`.
    pub async fn new() -> Self {
        let (data, clock) = (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(1_800_000_000_000)));
        let now = clock.clone();
        let config = Config {
            database: new_postgres_database().await,
            clock: Arc::new(move || Time::from_millis(now.load(Ordering::Relaxed))),
            private_webhook_hosts: vec!["127.0.0.1".into()],
            origin: Some("https://pinion.example".into()),
            ..Config::new(data.path())
        };
        let engine = Engine::open(config.clone()).await.unwrap();
        let token = engine.create_first_admin(&name("admin"), None).await.unwrap().token.unwrap();
        let actor = engine.actor_of_token(&token).await.unwrap();
        let story = Self { engine, actor, project: Name::default_project(), config, clock, _data: Some(data.into()) };
        story.create("staging", json!({})).await.unwrap();
        story.create("production", json!({"upstream": "staging"})).await.unwrap();
        story
    }

    pub fn wait(&self, millis: i64) {
        self.clock.fetch_add(millis, Ordering::Relaxed);
    }

    /// The database, as someone with no regard for the engine would reach it.
    pub async fn raw_database(&self) -> sqlx::AnyConnection {
        let sqlite = format!("sqlite://{}/pinion.db", self.config.data.display());
        sqlx::AnyConnection::connect(self.config.database.as_ref().unwrap_or(&sqlite)).await.unwrap()
    }

    pub async fn tamper(&self, statement: &str) {
        sqlx::raw_sql(sqlx::AssertSqlSafe(statement)).execute(&mut self.raw_database().await).await.unwrap();
    }

    pub async fn with_token(&self, token: &str) -> Self {
        Self { actor: self.engine.actor_of_token(token).await.unwrap(), ..self.clone() }
    }

    /// Goes on as a new service account with this role on the project, or on one environment of it.
    pub async fn as_new(&self, user: &str, role: &str, environment: Option<&str>) -> Self {
        let grant = json!({"role": role, "project": self.project, "environment": environment});
        self.engine
            .add_user(&self.actor, &from_json(json!({"name": user, "service": true, "grant": grant})))
            .await
            .unwrap();
        let issued = self.engine.create_token(&self.actor, &from_json(json!({"service": user}))).await.unwrap();
        self.with_token(&issued.token.unwrap()).await
    }

    /// Goes on as a new person with these roles on the project.
    pub async fn as_person(&self, user: &str, roles: &[&str]) -> Self {
        self.engine.add_user(&self.actor, &from_json(json!({"name": user}))).await.unwrap();
        for role in roles {
            self.engine
                .grant(&self.actor, &name(user), &from_json(json!({"role": role, "project": self.project})))
                .await
                .unwrap();
        }
        Self { actor: self.engine.actor_of_session(&name(user)).await.unwrap(), ..self.clone() }
    }

    /// Another process on the same data.
    pub async fn replica(&self) -> Self {
        Self { engine: Engine::open(self.config.clone()).await.unwrap(), ..self.clone() }
    }

    pub async fn gate(&self, gates: Value) {
        assert!(self.edit("production", json!({"gates": gates})).await.unwrap().id.is_none());
    }

    /// Answers the id of the request that it waits as.
    pub async fn ask(&self, request: Value) -> i64 {
        self.change(request).await.unwrap().id.unwrap()
    }

    pub async fn respond(&self, id: i64, response: &str) -> Result<Status> {
        let remark = from_json(json!({"text": "noted"}));
        Ok(self.engine.respond(&self.actor, &self.project, id, response.parse()?, &remark).await?.request.status)
    }

    pub async fn request(&self, id: i64) -> RequestDetail {
        self.engine.request(&self.actor, &self.project, id).await.unwrap()
    }

    /// Of the check `smoke` in staging.
    pub async fn report(&self, reference: &str, result: &str) -> Result<()> {
        let report =
            from_json(json!({"check": "smoke", "environment": "staging", "result": result, "references": [reference]}));
        self.engine.report(&self.actor, &self.project, &report).await.map(drop)
    }

    pub async fn block(&self, reference: &str) {
        self.engine
            .block(&self.actor, &self.project, &from_json(json!({"reference": reference, "reason": "leaks"})))
            .await
            .unwrap();
    }

    pub async fn run_due(&self) -> Time {
        self.engine.run_due(&self.project).await.unwrap()
    }

    /// The cell of the first artifact in production.
    pub async fn cell(&self) -> Cell {
        self.engine
            .matrix(&self.actor, &self.project, &Default::default(), &Paging::default())
            .await
            .unwrap()
            .rows
            .remove(0)
            .cells
            .pop()
            .unwrap()
    }

    pub async fn create(&self, environment: &str, settings: Value) -> Result<Environment> {
        self.engine
            .create_environment(
                &self.actor,
                &self.project,
                &from_json(json!({"name": environment, "settings": settings})),
            )
            .await
    }

    pub async fn missing(&self, environment: &str, sources: &[Source]) -> Result<Vec<FileHash>> {
        let artifacts: Vec<_> =
            sources.iter().map(|it| json!({"name": it.name, "manifest": it.manifest().text()})).collect();
        let offer = from_json(json!({"environment": environment, "artifacts": artifacts}));
        Ok(self.engine.offer(&self.actor, &self.project, &offer).await?.missing)
    }

    /// Sends the files and manifests whose hashes are in `send`. `request` holds more fields of the request.
    pub async fn send(
        &self,
        environment: &str,
        sources: &[Source],
        mut request: Value,
        send: &[FileHash],
    ) -> Result<Change> {
        let artifact = |it: &Source| {
            let mut artifact = it.extra.clone();
            (artifact["name"], artifact["digest"]) = (json!(it.name), json!(it.manifest().digest()));
            artifact
        };
        (request["environment"], request["artifacts"]) = (environment.into(), sources.iter().map(artifact).collect());
        let manifests = sources.iter().map(|it| it.manifest().text().as_bytes().to_vec());
        let files = sources.iter().flat_map(|it| it.files.iter().map(|(.., content)| content.clone()));
        let mut stream = Vec::new();
        for frame in [request.to_string().into_bytes()]
            .into_iter()
            .chain(manifests.chain(files).filter(|it| send.contains(&FileHash::of(it))))
        {
            write_frame(&mut stream, &frame[..], frame.len() as u64).unwrap();
        }
        self.engine.push(&self.actor, &self.project, Cursor::new(stream)).await
    }

    pub async fn push_with(&self, environment: &str, sources: &[Source], request: Value) -> Result<Change> {
        self.send(environment, sources, request, &self.missing(environment, sources).await?).await
    }

    pub async fn push(&self, environment: &str, versions: &[&str]) -> Result<Change> {
        self.push_with(environment, &versions.iter().map(|text| source(text)).collect::<Vec<_>>(), json!({})).await
    }

    fn submission(request: Value) -> Result<Submission> {
        Submission::from_json(from_json(request))
    }

    pub async fn plan(&self, request: Value) -> Result<Plan> {
        self.engine.plan(&self.actor, &self.project, &Self::submission(request)?).await
    }

    pub async fn change(&self, request: Value) -> Result<Change> {
        self.engine.change(&self.actor, &self.project, &Self::submission(request)?).await
    }

    pub async fn apply(&self, plan: &Plan) -> Result<Change> {
        self.change(json!(plan)).await
    }

    pub async fn pin(&self, environment: &str, reference: &str) -> Result<Change> {
        self.change(json!({"action": "pin", "environment": environment, "references": [reference]})).await
    }

    pub async fn unpin(&self, environment: &str, artifact: &str) -> Result<Change> {
        self.change(json!({"action": "unpin", "environment": environment, "artifacts": [artifact]})).await
    }

    pub async fn edit(&self, environment: &str, settings: Value) -> Result<Change> {
        self.change(json!({"action": "settings", "environment": environment, "settings": settings})).await
    }

    pub async fn environment(&self, at: &str) -> Result<Environment> {
        self.engine.environment(&self.actor, &self.project, &at.parse()?).await.map(Arc::unwrap_or_clone)
    }

    /// Such as `tls 1.0, web 2.0 (inherited)`.
    pub async fn pins(&self, at: &str) -> String {
        let pins = self.environment(at).await.unwrap().pins.into_iter();
        let pins = pins.map(|(artifact, pin)| {
            format!("{artifact} {}{}", pin.push.label.unwrap(), if pin.inherited { " (inherited)" } else { "" })
        });
        pins.collect::<Vec<_>>().join(", ")
    }

    pub async fn file(&self, reference: &str, path: &str) -> Result<Vec<u8>> {
        use futures_util::TryStreamExt;
        let (_, download) = self.engine.download_file(&self.actor, &self.project, &reference.parse()?, path).await?;
        download.content.map_ok(Vec::from).try_concat().await
    }

    /// The summaries of the project's events, oldest first.
    pub async fn events(&self) -> Vec<String> {
        let events =
            self.engine.events(&self.actor, Some(&self.project), &Default::default(), &Paging::first(1000)).await;
        events.unwrap().items.into_iter().rev().map(|event| format!("{}: {}", event.actor, event.summary)).collect()
    }
}

pub fn promote_all() -> Value {
    json!({"from": "staging", "to": "production", "mode": "all"})
}

pub fn promote(artifact: &str) -> Value {
    json!({"from": "staging", "to": "production", "artifacts": [artifact]})
}

/// An intent such as `undo` or `freeze`, in production.
pub fn in_production(action: &str) -> Value {
    json!({"action": action, "environment": "production"})
}

pub fn with(mut request: Value, more: Value) -> Value {
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}
