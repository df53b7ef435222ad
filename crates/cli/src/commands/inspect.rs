//! `diff`, `compare`, `search` and `events`.

use std::io::{BufRead, BufReader};

use clap::Args;
use pinion_model::{
    Result, Time,
    comparison::Comparison,
    diff,
    event::EventEntry,
    json,
    reference::{EnvironmentAt, Reference},
    search::Found,
    words::count,
};

use super::plan_text;
use crate::{
    Context,
    client::query,
    output::{or_blank, table},
};

#[derive(Args)]
pub struct Diff {
    /// The old version, such as web@production
    #[arg(value_name = "REF")]
    from: Reference,
    /// The new version, such as web@staging
    #[arg(value_name = "REF")]
    to: Reference,
    /// Only this file
    #[arg(long)]
    path: Option<String>,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let query =
            query([("from", Some(self.from.to_string())), ("to", Some(self.to.to_string())), ("path", self.path)]);
        let diff: diff::Diff = client.get(&client.in_project(format!("diff{query}")))?;
        context.output.note(
            &(plan_text::commits("gains", &diff.commits)
                + &plan_text::commits("loses", &diff.commits_lost)
                + &diff.summary()),
        );
        context.output.content(&diff, diff::Diff::unified)
    }
}

#[derive(Args)]
pub struct Compare {
    #[arg(value_name = "ENV[@REVISION|TIME]")]
    from: EnvironmentAt,
    #[arg(value_name = "ENV[@REVISION|TIME]")]
    to: EnvironmentAt,
}

impl Compare {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let query = query([("from", Some(self.from.to_string())), ("to", Some(self.to.to_string()))]);
        context.output.result(
            &client.get(&client.in_project(format!("comparison{query}")))?,
            |Comparison { from, to, lines, same }| {
                let heading = format!(
                    "{}@{} → {}@{}: {}",
                    from.name,
                    from.revision,
                    to.name,
                    to.revision,
                    count(lines.len(), "difference")
                );
                format!(
                    "{heading}, {same} the same\n{}",
                    table(lines.iter().flat_map(|edit| plan_text::edit_rows(edit, None)))
                )
            },
        )
    }
}

#[derive(Args)]
pub struct Search {
    /// A reference, part of a name or of a commit's subject, or the start of a digest or a commit
    text: String,
}

impl Search {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        context.output.result(
            &client.get(&client.in_project(format!("search{}", query([("q", Some(self.text))]))))?,
            |found: &Found| {
                let environments = found.environments.iter().map(|name| vec!["environment".into(), name.to_string()]);
                let artifacts = found.artifacts.iter().map(|it| vec![it.kind.clone(), it.name.to_string()]);
                let versions = found.versions.iter().map(|it| {
                    let subject = it.matched.as_ref().map(|commit| &commit.subject).or(it.push.subject.as_ref());
                    vec![
                        "version".into(),
                        format!("{}@{}", it.artifact, it.push.digest.short()),
                        it.push.byline(Time::now()),
                        or_blank(subject),
                    ]
                });
                let meant = found.reference.iter().map(|it| {
                    vec![
                        "version".into(),
                        format!("{}@{}", it.artifact, it.push.digest.short()),
                        it.push.byline(Time::now()),
                        or_blank(it.push.subject.as_ref()),
                    ]
                });
                found.unresolved.iter().for_each(|why| context.output.note(why));
                table(meant.chain(environments).chain(artifacts).chain(versions))
            },
        )
    }
}

#[derive(Args)]
pub struct Events {
    /// Start after this sequence number, and not from now
    #[arg(long, value_name = "SEQUENCE")]
    after: Option<u64>,
}

impl Events {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let stream = client.download(
            &client.in_project(format!("events{}", query([("after", self.after.map(|it| it.to_string()))]))),
        )?;
        let mut last = self.after;
        for line in BufReader::new(stream).lines().map_while(std::io::Result::ok) {
            let Some(data) = line.strip_prefix("data: ") else { continue };
            let event: EventEntry = json::parse(data.as_bytes())?;
            let text = if context.output.json {
                data.into()
            } else {
                format!("{}  {}  {}: {}", event.sequence, event.at, event.actor, event.summary)
            };
            if !context.output.line(&text)? {
                return Ok(());
            }
            last = Some(event.sequence as u64);
        }
        let resume = last.map(|last| format!(" with --after {last}")).unwrap_or_default();
        Err(client.unreachable("the stream ended").remedy(format!("Run this again{resume}.")))
    }
}
