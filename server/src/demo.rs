//! A throw-away installation, filled by living through a few weeks of ordinary operations.

use std::{
    collections::BTreeMap,
    io::Cursor,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use pinion_artifact::tarball;
use pinion_engine::{Actor, ArchivePush, Config, Engine};
use pinion_model::{
    Error, FileHash, Name, Result, Time,
    check::{NewBlock, Report},
    json,
    plan::Submission,
    provenance::Scm,
    request::{Remark, Response},
    time::MINUTE,
    version::{File, FileType},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

const STORIES: [(&str, &str); 2] =
    [("default", include_str!("../demo/default.toml")), ("payments", include_str!("../demo/payments.toml"))];
const HOST: &str = "release";

#[derive(Deserialize)]
struct Story {
    step: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    minutes_ago: i64,
    by: Name,
    #[serde(flatten)]
    deed: Deed,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Deed {
    Create(pinion_model::environment::NewEnvironment),
    Push(Push),
    Change(Map<String, Value>),
    Report(Report),
    Block(NewBlock),
    Respond { id: i64, response: Response, text: Option<String> },
}

/// The files replace those of the artifact's push before.
#[derive(Deserialize)]
struct Push {
    artifact: Name,
    to: Name,
    subject: String,
    branch: Option<String>,
    files: BTreeMap<String, String>,
}

pub struct Demo {
    pub engine: Engine,
    pub link: String,
    pub token: String,
    _data: tempfile::TempDir,
}

impl Demo {
    /// Where `config` would keep data does not count.
    pub async fn create(config: Config) -> Result<Self> {
        let mut steps = Vec::new();
        for (project, story) in STORIES {
            let (project, story): (Name, Story) = (project.parse()?, toml::from_str(story).map_err(Error::internal)?);
            steps.extend(story.step.into_iter().map(|step| (project.clone(), step)));
        }
        steps.sort_by_key(|(_, step)| -step.minutes_ago);
        let data = tempfile::Builder::new().prefix("pinion-demo-").tempdir().map_err(Error::internal)?;
        let minutes_ago = Arc::new(AtomicI64::new(steps.first().map_or(0, |(_, step)| step.minutes_ago)));
        let lag = minutes_ago.clone();
        let clock = Arc::new(move || Time::now().plus(-lag.load(Ordering::Relaxed) * MINUTE));
        let engine =
            Engine::open(Config { clock, data: data.path().into(), database: None, blobs: None, ..config }).await?;

        let host = HOST.parse()?;
        let token = engine.create_first_admin(&host, None).await?.token.unwrap_or_default();
        let admin = engine.actor_of_token(&token).await?;
        for (name, role, service) in
            [("ci", "developer", true), ("oncall", "manager", false), ("audit", "auditor", false)]
        {
            let user = json!({"name": name, "service": service, "grant": {"role": role}});
            engine.add_user(&admin, &json::convert(user)?).await?;
        }

        let mut folders = BTreeMap::<Name, BTreeMap<String, String>>::new();
        engine.create_project(&admin, &STORIES[1].0.parse()?).await?;
        for (project, step) in steps {
            minutes_ago.store(step.minutes_ago, Ordering::Relaxed);
            let actor = engine.actor_of_session(&step.by).await?;
            match step.deed {
                Deed::Create(new) => drop(engine.create_environment(&actor, &project, &new).await?),
                Deed::Change(request) => drop(engine.change(&actor, &project, &Submission::from_json(request)?).await?),
                Deed::Push(push) => push.run(&engine, &actor, &project, &mut folders).await?,
                Deed::Report(report) => drop(engine.report(&actor, &project, &report).await?),
                Deed::Block(block) => drop(engine.block(&actor, &project, &block).await?),
                Deed::Respond { id, response, text } => {
                    drop(engine.respond(&actor, &project, id, response, &Remark { text }).await?)
                }
            }
        }
        minutes_ago.store(0, Ordering::Relaxed);
        report_nodes(&engine).await?;
        Ok(Self { link: engine.demo_link(&host).await?, engine, token, _data: data })
    }
}

/// Production has five machines, of which one is behind.
async fn report_nodes(engine: &Engine) -> Result<()> {
    let (ci, project, name): (_, _, Name) =
        (engine.actor_of_session(&"ci".parse()?).await?, STORIES[1].0.parse()?, "production".parse()?);
    let now = engine.environment(&ci, &project, &name.clone().into()).await?.summary.revision;
    for number in 1..=5 {
        let then = engine
            .environment(&ci, &project, &format!("{name}@{}", if number == 4 { 1 } else { now }).parse()?)
            .await?;
        let report = json::convert(json!({"revision": then.summary.revision, "state": then.summary.state}))?;
        engine.report_node(&ci, &project, &name, &format!("pay{number}").parse()?, report).await?;
    }
    Ok(())
}

impl Push {
    async fn run(
        self,
        engine: &Engine,
        actor: &Actor,
        project: &Name,
        folders: &mut BTreeMap<Name, BTreeMap<String, String>>,
    ) -> Result<()> {
        let folder = folders.entry(self.artifact.clone()).or_default();
        let mut files = folder.clone();
        files.extend(self.files);
        let archive = tar(&files).map_err(Error::internal)?;
        // What happens on another branch does not reach the next push from main.
        if self.branch.is_none() {
            *folder = files;
        }
        let commit = FileHash::of(&archive).to_string()[..40].to_owned();
        let scm = Scm {
            branch: Some(self.branch.unwrap_or_else(|| "main".into())),
            path: Some(format!("artifacts/{}", self.artifact)),
            changed_in: Some(commit.clone()),
            subject: Some(self.subject),
            time: Some(engine.now()),
            commit,
            ..Scm::default()
        };
        let (environment, name, scm) = (self.to, Some(self.artifact), Some(scm));
        let push = ArchivePush {
            environment,
            name,
            scm,
            reason: None,
            allow_older: false,
            acknowledge: Default::default(),
            terms: Default::default(),
            dry_run: false,
        };
        engine.push_archive(actor, project, push, Cursor::new(archive)).await.map(drop)
    }
}

fn tar(files: &BTreeMap<String, String>) -> std::io::Result<Vec<u8>> {
    let mut archive = Vec::new();
    for (path, content) in files {
        let (hash, size) = (FileHash::of(content.as_bytes()), content.len() as u64);
        archive.extend(tarball::header(&File { path: path.clone(), file_type: FileType::Plain, hash, size }, &[])?);
        archive.extend([content.as_bytes(), tarball::padding(size)].concat());
    }
    Ok([archive, tarball::END.into()].concat())
}
