//! `sync`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use clap::Args;
use pinion_model::{
    Code, Digest, Error, Name, Result,
    delivery::{MAX_EDITED, Node, NodeReport},
    dependency::Violation,
    environment::{Environment, state_of},
    event::EventEntry,
    words::{count, list},
};
use serde::Serialize;
use ureq::http::Method;

use super::env::get;
use crate::{
    Context,
    client::Client,
    sync::{Run, Survey, Wanted},
};

/// A watcher looks this often even if it hears nothing, which also keeps it from counting as silent.
const LOOK_EVERY: Duration = Duration::from_secs(600);
const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Sync {
    env: Name,
    /// Each artifact goes into a folder of its name in here
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only these artifacts, and what they depend on
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<Name>,
    /// Remove the artifacts that are pinned no more
    #[arg(long)]
    prune: bool,
    /// Replace or remove synced files even if they were edited
    #[arg(long)]
    force: bool,
    /// Only show what it would do
    #[arg(long, conflicts_with_all = ["check", "watch"])]
    dry_run: bool,
    /// Write nothing, and fail unless the folder is as pinned
    #[arg(long, conflicts_with = "watch")]
    check: bool,
    /// Keep running, and follow each change
    #[arg(long)]
    watch: bool,
    /// Run this shell command in the folder after files have changed
    #[arg(long, value_name = "COMMAND")]
    exec: Option<String>,
    /// The name to report this machine under [default: its host name]
    #[arg(long, env = "PINION_NODE", value_name = "NAME")]
    node: Option<Name>,
    /// Do not report this machine
    #[arg(long)]
    no_report: bool,
}

#[derive(Serialize)]
struct Outcome<'a> {
    environment: &'a Name,
    revision: i64,
    changed: BTreeSet<Name>,
    #[serde(flatten)]
    files: &'a Survey,
    violations: Vec<Violation>,
}

impl Outcome<'_> {
    fn in_words(&self, folder: &Path, is_done: bool) -> String {
        let (Survey { write, remove, edited, .. }, at) =
            (self.files, format!("revision {} of {}", self.revision, self.environment));
        let files =
            format!("{} written, {} removed, in {}", count(write.len(), "file"), remove.len(), list(&self.changed));
        let line = |verb: &'static str| {
            move |path: &String| {
                format!("\n  {verb} {path}{}", if edited.contains(path) { " (edited here)" } else { "" })
            }
        };
        match (self.changed.is_empty(), is_done) {
            (true, _) => format!("{} is at {at}.", folder.display()),
            (false, true) => format!("Synced {at}: {files}."),
            (false, false) => format!(
                "For {at} it would:{}",
                remove.iter().map(line("remove")).chain(write.iter().map(line("write "))).collect::<String>()
            ),
        }
    }
}

impl Sync {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        if !self.watch {
            return self.once(context, &client);
        }
        loop {
            let error = match self.follow(context, &client) {
                Err(error) if matches!(error.code, Code::Unauthenticated | Code::Forbidden) => return Err(error),
                Err(error) => error,
                Ok(()) => continue,
            };
            context.output.note(&format!("error: {error}"));
            std::thread::sleep(RETRY_AFTER);
        }
    }

    /// Listens before it syncs, so that no change falls between the two. Returns when there is reason to sync again.
    fn follow(&self, context: &Context, client: &Client) -> Result<()> {
        let events = client.within(LOOK_EVERY).download(&client.in_project("events"))?;
        self.once(context, client)?;
        let events = BufReader::new(events).lines().map_while(std::io::Result::ok);
        let mut events =
            events.filter_map(|line| serde_json::from_str::<EventEntry>(line.strip_prefix("data: ")?).ok());
        if !events.any(|it| it.revision.is_some() && it.environment.as_ref() == Some(&self.env)) {
            std::thread::sleep(Duration::from_secs(1));
        }
        Ok(())
    }

    fn selected<'a>(&'a self, it: &'a Environment) -> Result<BTreeMap<&'a Name, Digest>> {
        if let Some(stray) = self.only.iter().find(|name| !it.pins.contains_key(*name)) {
            return Err(Error::not_found(format!("{} does not pin {stray}.", self.env))
                .remedy(format!("See `pinion env show {}`.", self.env)));
        }
        let (mut selected, mut ahead) = (
            BTreeMap::new(),
            if self.only.is_empty() { Vec::from_iter(it.pins.keys()) } else { self.only.iter().collect() },
        );
        while let Some(name) = ahead.pop() {
            if let Some(pin) = it.pins.get(name).filter(|pin| selected.insert(name, pin.push.digest).is_none()) {
                ahead.extend(pin.push.enforced().map(|it| &it.name));
            }
        }
        Ok(selected)
    }

    fn once(&self, context: &Context, client: &Client) -> Result<()> {
        let (root, is_writing) = (
            &std::path::absolute(&self.folder).map_err(|cause| Error::io(&self.folder, cause))?,
            !self.dry_run && !self.check,
        );
        if is_writing && !root.exists() {
            get(client, &self.env, None)?;
            fs::create_dir_all(root).map_err(|cause| Error::io(root, cause))?;
        }
        // Taken before the pins are read, so that of two runs the later has the newer ones.
        let lock = root
            .exists()
            .then(|| File::open(root).and_then(|it| it.lock().map(|()| it)))
            .transpose()
            .map_err(|cause| Error::io(root, cause))?;
        let environment = get(client, &self.env, None)?;
        let (summary, versions) = (&environment.summary, self.selected(&environment)?);
        if state_of(environment.pins.iter().map(|(name, pin)| (name, pin.push.digest))) != summary.state
            || !summary.id.bytes().all(|it| it.is_ascii_hexdigit())
        {
            return Err(client.unreachable("its pins do not add up to its state"));
        }
        let mut violations = environment.violations();
        violations.retain(|it| versions.contains_key(&it.artifact));
        violations.iter().for_each(|it| context.output.note(&format!("warning: {it}.")));

        let owner = format!("{} of project {} at {} (id {})", self.env, client.project, client.url, summary.id);
        let is_pruned = |name: &Name| self.prune && !environment.pins.contains_key(name);
        let mut run = Run::survey(
            root,
            Wanted {
                id: &summary.id,
                owner,
                revision: summary.revision,
                versions: versions.clone(),
                is_pruned: &is_pruned,
            },
            client,
        )?;
        let changed = run.changing();
        let synced =
            if is_writing { run.apply(client, self.force, &mut || Ok(())) } else { run.require_clear(self.force) };
        let announced = if is_writing && synced.is_ok() { self.announce(&mut run, summary.revision) } else { Ok(()) };
        if is_writing && !self.no_report {
            self.report(client, &run, &versions, synced.is_ok()).unwrap_or_else(|error| {
                context.output.note(&format!("warning: This machine was not reported. {error}"))
            });
        }
        synced?;
        let outcome =
            Outcome { environment: &self.env, revision: summary.revision, changed, files: &run.survey, violations };
        if !self.watch || !outcome.changed.is_empty() {
            context.output.result(&outcome, |it| it.in_words(&self.folder, is_writing))?;
        }
        if self.check && !outcome.changed.is_empty() {
            context.fail();
        }
        drop(lock);
        announced
    }

    fn announce(&self, run: &mut Run, revision: i64) -> Result<()> {
        let Some(command) = self.exec.as_ref().filter(|_| !run.record.unannounced.is_empty()) else { return Ok(()) };
        let changed = Vec::from_iter(run.record.unannounced.iter().map(|it| &**it)).join(" ");
        let variables = [
            ("PINION_ENVIRONMENT", self.env.to_string()),
            ("PINION_REVISION", revision.to_string()),
            ("PINION_CHANGED", changed),
        ];
        let status = Command::new("sh")
            .args(["-c", command])
            .current_dir(&self.folder)
            .envs(variables)
            .stdout(std::io::stderr())
            .status()
            .map_err(Error::internal)?;
        if !status.success() {
            return Err(Error::invalid(format!("The files are synced, but the command failed ({status})."))
                .remedy("The next sync runs it again."));
        }
        run.record.unannounced.clear();
        run.save()
    }

    fn report(&self, client: &Client, run: &Run, selected: &BTreeMap<&Name, Digest>, is_done: bool) -> Result<()> {
        let name =
            self.node.clone().map_or_else(|| rustix::system::uname().nodename().to_string_lossy().parse(), Ok)?;
        // What its command has not put to use yet does not count as held.
        let held = selected.keys().filter(|name| self.exec.is_none() || !run.record.unannounced.contains(**name));
        let report = NodeReport {
            revision: run.record.revision,
            state: state_of(held.filter_map(|name| Some((*name, (*run.record.artifacts.get(*name)?)?)))),
            artifacts: (!self.only.is_empty()).then(|| selected.keys().copied().cloned().collect()),
            edited: run.survey.edited.iter().filter(|_| !is_done).take(MAX_EDITED).cloned().collect(),
        };
        client
            .send::<Node>(Method::PUT, &client.in_project(format!("environments/{}/nodes/{name}", self.env)), &report)
            .map(drop)
    }
}
