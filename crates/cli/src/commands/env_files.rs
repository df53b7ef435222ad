//! `env export` and `env apply`.

use std::{collections::HashSet, path::PathBuf};

use clap::Args;
use pinion_model::{
    Error, Name, Result,
    environment::{Environment, EnvironmentSummary, NewEnvironment},
    page::Page,
    plan::{Declaration, Intent, Plan, Submission},
    reference::{Meaning, Reference},
};

use super::{
    artifacts::resolve,
    change::{AcknowledgeArgs, PlanArgs},
    env::get,
};
use crate::{
    Context,
    client::Client,
    env_file::{self, Part},
    output::save,
};

fn environments(client: &Client) -> Result<Vec<EnvironmentSummary>> {
    client.get(&client.in_project("environments")).map(|page: Page<_>| page.items)
}

#[derive(Args)]
pub struct Export {
    /// The environments [default: all that are not archived]
    #[arg(value_name = "ENV")]
    names: Vec<Name>,
    /// Only these parts
    #[arg(long, value_name = "PART", value_delimiter = ',', default_value = "settings,gates,attributes,pins")]
    only: Vec<Part>,
    /// The file to write, which must not exist [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub fn run(mut self, context: &Context, client: &Client) -> Result<()> {
        if self.names.is_empty() {
            self.names =
                environments(client)?.into_iter().filter(|it| !it.settings.archived).map(|it| it.name).collect();
        }
        self.names.sort();
        self.names.dedup();
        let text = self
            .names
            .iter()
            .map(|name| env_file::write(&get(client, name, None)?, &self.only))
            .collect::<Result<Vec<_>>>()?
            .join("\n");
        self.output.map_or_else(|| context.output.content(&text, String::clone), |file| save(text.as_bytes(), &file))
    }
}

#[derive(Args)]
pub struct ApplyArgs {
    /// Where a file lists an environment's pins, unpin what it does not list
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    losses: AcknowledgeArgs,
    #[command(flatten)]
    plan: PlanArgs,
}

#[derive(Args)]
pub struct Apply {
    /// As `pinion env export` writes them; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    how: ApplyArgs,
}

impl Apply {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        self.how.apply(
            context,
            client,
            self.files.iter().map(|it| env_file::read(it)).collect::<Result<Vec<_>>>()?.concat(),
        )
    }
}

fn floats_on(reference: &Reference) -> impl Iterator<Item = Name> {
    reference
        .meanings()
        .into_iter()
        .filter_map(|it| if let Meaning::Environment(name, _) = it { Some(name) } else { None })
}

fn in_settings(it: &Declaration) -> impl Iterator<Item = &Name> {
    it.settings.iter().flat_map(|it| {
        it.upstream.iter().flatten().chain(it.gates.checks.iter().flatten().map(|check| &check.environment))
    })
}

/// The other environments that it names.
fn relies_on(it: &Declaration) -> Vec<Name> {
    in_settings(it)
        .cloned()
        .chain(it.references.iter().flatten().flat_map(floats_on))
        .filter(|name| *name != it.environment)
        .collect()
}

impl ApplyArgs {
    /// Each environment is one plan, after those that it names.
    pub fn apply(&self, context: &Context, client: &Client, mut waiting: Vec<Declaration>) -> Result<()> {
        let mut seen = HashSet::new();
        if let Some(twice) = waiting.iter().find(|it| !seen.insert(it.environment.to_lowercase())) {
            return Err(Error::invalid(format!("The environment {} is named twice.", twice.environment))
                .remedy("Nothing was changed. Keep one of the two."));
        }
        let (named, mut ordered): (HashSet<_>, _) =
            (waiting.iter().map(|it| it.environment.clone()).collect(), Vec::new());
        while !waiting.is_empty() {
            let is_ready = |it: &Declaration| {
                relies_on(it).iter().all(|name| waiting.iter().all(|other| other.environment != *name))
            };
            let next = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
            ordered.push(Declaration {
                prune: self.prune,
                acknowledge: self.losses.artifacts(),
                reason: self.plan.reason.clone(),
                ..next
            });
        }

        // Whatever can be told wrong beforehand is, so that a slip in the last environment does not leave the first applied.
        let existing: HashSet<_> = environments(client)?.into_iter().map(|it| it.name).collect();
        for it in &ordered {
            if let Some(stray) = in_settings(it).find(|&name| !existing.contains(name) && !named.contains(name)) {
                return Err(Error::not_found(format!(
                    "{} names the environment {stray}, and there is none.",
                    it.environment
                ))
                .remedy("Nothing was changed. Check its spelling."));
            }
            if let Some(settings) = it.settings.as_ref().filter(|_| !existing.contains(&it.environment)) {
                settings.applied_to(&Default::default()).validate(&it.environment)?;
            }
            let own: Vec<_> = it
                .references
                .iter()
                .flatten()
                .filter(|it| floats_on(it).all(|name| !named.contains(&name)))
                .cloned()
                .collect();
            let tried = match relies_on(it)
                .iter()
                .chain([&it.environment])
                .all(|name| existing.contains(name) || !named.contains(name))
            {
                true if ordered.len() == 1 => Ok(()),
                true => client
                    .post::<Plan>(
                        &client.in_project("plans"),
                        &Submission::from(Intent::Apply(Declaration { references: Some(own), ..it.clone() })),
                    )
                    .map(drop),
                false => own.iter().try_for_each(|reference| resolve(client, reference).map(drop)),
            };
            tried.map_err(|error| error.within(&it.environment))?;
        }

        let is_new = |name: &Name| named.contains(name) && !existing.contains(name);
        for it in ordered {
            let name = it.environment.clone();
            if self.plan.dry_run && (is_new(&name) || relies_on(&it).iter().any(is_new)) {
                context.output.note(&format!(
                    "{name} {}, so there is no plan for it yet.",
                    if is_new(&name) { "would be created" } else { "names an environment that would be created" }
                ));
                continue;
            }
            // With its gates from the start, so that its first pins meet them.
            if is_new(&name) {
                client.post::<Environment>(
                    &client.in_project("environments"),
                    &NewEnvironment { name: name.clone(), settings: it.settings.clone().unwrap_or_default() },
                )?;
            }
            context.output.note(&if is_new(&name) { format!("Created {name}.") } else { format!("{name}:") });
            self.plan.submit(context, client, Intent::Apply(it))?;
        }
        Ok(())
    }
}
