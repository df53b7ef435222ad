//! `artifacts`, `versions`, `show`, `resolve` and `download`.

use std::{io::IsTerminal, path::PathBuf};

use clap::Args;
use pinion_model::{
    Error, Name, Result, Time,
    page::Page,
    provenance::{Scm, short_commit},
    reference::Reference,
    version::{Artifact, ArtifactSummary, Resolved, Version, VersionDetail},
};

use super::{PageArgs, note_next_page};
use crate::{
    Context,
    client::Client,
    output::{joined, list, or_blank, save, table},
};

#[derive(Args)]
pub struct Artifacts {
    /// Only those whose name holds this
    text: Option<String>,
    #[command(flatten)]
    page: PageArgs,
}

impl Artifacts {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let page: Page<ArtifactSummary> =
            client.get(&client.in_project(format!("artifacts{}", self.page.query([("q", self.text)]))))?;
        let row = |ArtifactSummary { name, kind, latest }: &ArtifactSummary| {
            [
                name.to_string(),
                kind.clone(),
                latest.digest.short(),
                latest.byline(Time::now()),
                or_blank(latest.subject.as_ref()),
            ]
        };
        let headings = ["NAME", "KIND", "LATEST", "PUSHED", "SUBJECT"];
        context.output.result(&page, |page| list(headings, page.items.iter().map(row), "No artifacts."))?;
        note_next_page(context, &page.next);
        Ok(())
    }
}

#[derive(Args)]
pub struct Versions {
    /// The artifact
    name: Name,
    /// Only those whose digest, label, creator, commit, branch or subject holds this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    page: PageArgs,
}

fn commit(scm: &Scm) -> String {
    let uncommitted = if scm.uncommitted { " (with uncommitted changes)" } else { "" };
    format!(
        "{} {}{uncommitted}",
        short_commit(scm.changed_in.as_ref().unwrap_or(&scm.commit)),
        or_blank(scm.subject.as_ref())
    )
}

impl Versions {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let artifact: Artifact = client.get(&client.in_project(format!(
            "artifacts/{}{}",
            self.name,
            self.page.query([("q", self.filter)])
        )))?;
        let row = |it: &Version| {
            let (pushed, commit) = (it.created_at.relative_to(Time::now()), or_blank(it.scm.as_ref().map(commit)));
            [
                it.digest.short(),
                or_blank(it.label.as_ref()) + if it.block.is_some() { " blocked" } else { "" },
                joined(&it.environments),
                pushed,
                it.creator.to_string(),
                commit,
            ]
        };
        let headings = ["DIGEST", "LABEL", "PINNED IN", "PUSHED", "CREATOR", "COMMIT"];
        context
            .output
            .result(&artifact, |artifact| list(headings, artifact.versions.iter().map(row), "No versions."))?;
        note_next_page(context, &artifact.next);
        Ok(())
    }
}

#[derive(Args)]
pub struct Show {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF")]
    reference: Reference,
}

fn version_path(it: &Resolved) -> String {
    format!("/projects/{}/artifacts/{}/versions/{}", it.project, it.artifact, it.push.digest)
}

impl Show {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        context.output.result(
            &client.get(&version_path(&resolve(&client, &self.reference)?))?,
            |detail: &VersionDetail| {
                let (version, scm) = (&detail.version, detail.version.scm.clone().unwrap_or_default());
                let facts = [
                    ("artifact", format!("{} ({})", detail.artifact, detail.kind)),
                    ("digest", version.digest.to_string()),
                    ("label", or_blank(version.label.as_ref())),
                    ("blocked", or_blank(version.block.as_ref().map(|it| format!("by {}: {}", it.actor, it.reason)))),
                    ("needs", joined(version.dependencies.iter().map(|it| it.in_full()))),
                    ("needed by", joined(&detail.needed_by)),
                    ("pinned in", joined(&version.environments)),
                    ("first pushed", format!("{} by {}", version.created_at, version.creator)),
                    ("imported from", or_blank(version.imported.as_ref())),
                    (
                        "fetched from",
                        or_blank(
                            version.source.as_ref().map(|it| format!("{}, which was {}", it.address, it.resolved)),
                        ),
                    ),
                    ("last change", or_blank(version.scm.as_ref().map(commit))),
                    ("author", or_blank(scm.author)),
                    ("checked out", scm.commit),
                    ("branch", or_blank(scm.branch)),
                    ("remote", or_blank(scm.remote)),
                    ("path", or_blank(scm.path)),
                ];
                let facts = table(
                    facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| [name.into(), value]),
                );
                let pushes = detail.pushes.iter().map(|push| {
                    let commits = super::plan_text::commits(" ", &push.commits);
                    format!("Push {} by {} at {}\n{commits}", push.push_number, push.creator, push.pushed_at)
                });
                let files = table(
                    detail
                        .files
                        .iter()
                        .map(|file| [file.file_type.to_string(), file.size.to_string(), file.path.clone()]),
                );
                let checks = detail.checks.iter().map(|it| {
                    format!(
                        "Check {} {} in {}, by {} at {} {}\n",
                        it.check,
                        it.result,
                        it.environment,
                        it.reporter,
                        it.at,
                        or_blank(it.url.as_ref())
                    )
                });
                let stays = detail.stays.iter().map(|it| {
                    let until = it
                        .until_revision
                        .map_or("and still is".into(), |revision| format!("until revision {revision}"));
                    format!("Pinned in {} at {} in revision {}, {until}\n", it.environment, it.from, it.from_revision)
                });
                format!("{facts}\n{}\n{files}", pushes.chain(stays).chain(checks).collect::<String>())
            },
        )
    }
}

#[derive(Args)]
pub struct Resolve {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF")]
    reference: Reference,
}

pub fn resolve(client: &Client, reference: &Reference) -> Result<Resolved> {
    client.get(&client.in_project(format!("references/{}", reference.for_path())))
}

impl Resolve {
    pub fn run(self, context: &Context) -> Result<()> {
        context
            .output
            .result(&resolve(&context.client()?, &self.reference)?, |resolved| resolved.push.digest.to_string())
    }
}

#[derive(Args)]
pub struct Download {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF")]
    reference: Reference,
    /// The file to write, which must not exist [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Download {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let resolved = resolve(&client, &self.reference)?;
        let exact = resolved.exact();
        let mut archive = client.download(&format!("{}/archive.tar", version_path(&resolved)))?;
        match self.output {
            Some(file) => {
                save(archive, &file)?;
                context.output.result(&resolved, |_| format!("Wrote {exact} to {}.", file.display()))
            }
            None if std::io::stdout().is_terminal() => Err(Error::invalid("An archive is not for a terminal.")
                .remedy("Give --output FILE, or pipe it into `tar -x`.")),
            None => {
                std::io::copy(&mut archive, &mut std::io::stdout()).map(drop).map_err(|cause| client.unreachable(cause))
            }
        }
    }
}
