//! `report`, `block`, `unblock` and `blocks`.

use clap::Args;
use pinion_model::{
    Name, Result, Time,
    check::{self, CheckResult, NewBlock, Outcome},
    page::Page,
    reference::Reference,
    words,
};

use super::one_of;
use crate::{Context, client::query, output::list};

#[derive(Args)]
pub struct Report {
    /// The check's name
    check: Name,
    #[arg(value_parser = one_of(Outcome::ALL, Outcome::as_str))]
    result: Outcome,
    /// The versions that it ran on, best as NAME@DIGEST; a bare NAME is what the environment pins now
    #[arg(value_name = "REF", required_unless_present = "revision")]
    references: Vec<Reference>,
    /// The environment that it ran in
    #[arg(long, short)]
    env: Name,
    /// It ran on all that the environment pinned at this revision
    #[arg(long)]
    revision: Option<u32>,
    /// The page of the run
    #[arg(long)]
    url: Option<String>,
}

impl Report {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, Self { check, result, references, env, revision, url }) = (context.client()?, self);
        let report = check::Report { check, environment: env, result, references, revision, url };
        context.output.result(&client.post(&client.in_project("checks"), &report)?, |page: &Page<CheckResult>| {
            let versions = words::list(page.items.iter().map(|it| format!("{} {}", it.artifact, it.digest.short())));
            format!("Reported that {} {result} in {} for {versions}.", report.check, report.environment)
        })
    }
}

#[derive(Args)]
pub struct Block {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF")]
    reference: Reference,
    /// What is wrong with it
    #[arg(long, short = 'm')]
    reason: String,
}

impl Block {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let block =
            client.post(&client.in_project("blocks"), &NewBlock { reference: self.reference, reason: self.reason })?;
        context.output.result(&block, |it: &check::Block| {
            format!(
                "{} {} is blocked. `pinion status {0}` shows where it is still pinned.",
                it.artifact,
                it.digest.short()
            )
        })
    }
}

#[derive(Args)]
pub struct Unblock {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF")]
    reference: Reference,
    /// Why; it goes into the audit log
    #[arg(long, short = 'm')]
    reason: Option<String>,
}

impl Unblock {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let block = client.delete(&client.in_project(format!(
            "blocks/{}{}",
            self.reference.for_path(),
            query([("reason", self.reason)])
        )))?;
        context.output.result(&block, |it: &check::Block| format!("Unblocked {} {}.", it.artifact, it.digest.short()))
    }
}

pub fn blocks(context: &Context) -> Result<()> {
    let client = context.client()?;
    let row = |it: &check::Block| {
        [
            it.artifact.to_string(),
            it.digest.short(),
            it.actor.to_string(),
            it.at.relative_to(Time::now()),
            it.reason.clone(),
        ]
    };
    context.output.result(&client.get(&client.in_project("blocks"))?, |page: &Page<check::Block>| {
        list(["ARTIFACT", "DIGEST", "BY", "WHEN", "REASON"], page.items.iter().map(row), "No version is blocked.")
    })
}
