//! `import`: Chef's pins, matched to the versions that have been pushed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use pinion_artifact::exact_text;
use pinion_model::{
    Code, Error, Name, Result,
    delivery::CHEF_OVERRIDES,
    dependency::Dependency,
    environment::Attributes,
    json,
    plan::Declaration,
    reference::Reference,
    version::{Artifact, Version},
    words::{count, list},
};
use serde::Deserialize;
use serde_json::Value;

use super::env_files::ApplyArgs;
use crate::{
    Context,
    client::{Client, query},
};

#[derive(Args)]
pub struct Import {
    /// A Chef repository's environments/*.json, a Policyfile.lock.json or a Berksfile.lock
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The environment to import into; a lock file needs it [default: the one that the file names]
    #[arg(long, short)]
    env: Option<Name>,
    /// Import the rest even if some cookbooks cannot be matched
    #[arg(long, conflicts_with = "prune")]
    partial: bool,
    #[command(flatten)]
    how: ApplyArgs,
}

/// An environment's file, or a policy's lock.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Chef {
    name: Option<Name>,
    cookbook_versions: BTreeMap<Name, String>,
    cookbook_locks: Option<BTreeMap<Name, Value>>,
    default_attributes: Option<Attributes>,
    override_attributes: Option<Attributes>,
}

/// A cookbook, and the commit that it was locked at if the file tells.
type Needed = (Dependency, Option<String>);

/// The lines under GRAPH that are two spaces in. Those further in are what each asks for.
fn berksfile(text: &str) -> Result<Chef> {
    let graph = text
        .lines()
        .skip_while(|line| line.trim() != "GRAPH")
        .skip(1)
        .take_while(|line| line.starts_with(' ') || line.is_empty());
    let lock = |line: &str| {
        let (name, version) = line
            .trim()
            .strip_suffix(')')
            .and_then(|it| it.split_once(" ("))
            .ok_or_else(|| Error::invalid(format!("{line:?} is not like `  NAME (VERSION)`.")))?;
        Ok((name.parse()?, version.into()))
    };
    Ok(Chef {
        cookbook_versions: graph
            .filter(|line| !line.starts_with("   ") && !line.trim().is_empty())
            .map(lock)
            .collect::<Result<_>>()?,
        ..Chef::default()
    })
}

fn read(path: &Path) -> Result<Chef> {
    let bytes = fs::read(path).map_err(|cause| Error::invalid(format!("{cause}.")))?;
    let text = exact_text(&bytes)?;
    match text.trim_start().starts_with('{') {
        true => json::parse(text.as_bytes()),
        false if text.lines().any(|line| line.trim() == "GRAPH") => berksfile(&text),
        false => Err(Error::invalid("It is neither JSON nor a Berksfile.lock.")
            .remedy("For an environment in Ruby, use what `knife environment show NAME -F json` prints.")),
    }
}

/// The highest label that fits, as Chef would choose. Among digests that share it, only a commit can.
fn matching(client: &Client, (needed, commit): &Needed) -> Result<Result<Reference, String>> {
    let (mut versions, mut cursor) = (Vec::<Version>::new(), None);
    loop {
        let page: Artifact = match client.get(&client.in_project(format!(
            "artifacts/{}{}",
            needed.name,
            query([("limit", Some("1000".into())), ("cursor", cursor)])
        ))) {
            Err(error) if error.code == Code::NotFound => return Ok(Err("it has not been pushed".into())),
            page => page?,
        };
        versions.extend(page.versions);
        let Some(next) = page.next else { break };
        cursor = Some(next);
    }
    let labels = list(
        versions
            .iter()
            .filter_map(|it| Some(it.label.as_ref()?.to_string()))
            .collect::<std::collections::BTreeSet<_>>()
            .iter()
            .rev(),
    );
    versions.retain(|it| {
        needed.constraint.as_ref().is_none_or(|wanted| it.label.as_ref().is_some_and(|label| wanted.allows(label)))
    });
    let highest = versions.iter().map(|it| it.label.as_ref().map(|label| label.version().clone())).max();
    versions.retain(|it| Some(it.label.as_ref().map(|label| label.version().clone())) == highest);
    let is_locked = |it: &Version| {
        it.scm
            .as_ref()
            .is_some_and(|scm| commit.is_some() && (Some(&scm.commit) == commit.as_ref() || scm.changed_in == *commit))
    };
    if versions.iter().any(is_locked) {
        versions.retain(is_locked);
    }
    Ok(match &versions[..] {
        [one] => Ok(Reference::exact(needed.name.clone(), one.digest)),
        [] => Err(format!("what has been pushed is {labels}")),
        several => Err(format!("it fits {}", list(several.iter().map(|it| it.digest.short())))),
    })
}

impl Import {
    fn declaration(&self, client: &Client, chef: Chef, unmatched: &mut Vec<String>) -> Result<Declaration> {
        let environment = self.env.clone().or(chef.name.filter(|_| chef.cookbook_locks.is_none()));
        let environment =
            environment.ok_or_else(|| Error::invalid("It names no environment.").remedy("Give one with --env."))?;
        let text = |it: &Value| it.as_str().map(String::from);
        let locks = chef.cookbook_locks.into_iter().flatten().map(|(name, it)| {
            (
                name,
                text(&it["version"]).unwrap_or("none".into()),
                text(&it["scm_info"]["revision"]).or(text(&it["source_options"]["revision"])),
            )
        });
        let mut references = Vec::new();
        for (name, constraint, commit) in
            chef.cookbook_versions.into_iter().map(|(name, it)| (name, it, None)).chain(locks)
        {
            let needed = (
                Dependency::new(name.clone(), &constraint, Default::default()).map_err(|error| error.within(name))?,
                commit,
            );
            matching(client, &needed)?.map_or_else(
                |why| unmatched.push(format!("\n  {} in {environment}: {why}", needed.0)),
                |it| references.push(it),
            );
        }
        let overrides =
            chef.override_attributes.filter(|it| !it.is_empty()).map(|it| (CHEF_OVERRIDES.to_owned(), it.into()));
        let attributes = Some(Attributes::from_iter(chef.default_attributes.into_iter().flatten().chain(overrides)))
            .filter(|it| !it.is_empty());
        Ok(Declaration {
            environment,
            settings: None,
            attributes,
            references: Some(references),
            prune: false,
            acknowledge: Default::default(),
            reason: None,
        })
    }

    pub fn run(self, context: &Context) -> Result<()> {
        let (client, mut unmatched) = (context.client()?, Vec::new());
        let declare = |file: &PathBuf| {
            read(file)
                .and_then(|chef| self.declaration(&client, chef, &mut unmatched))
                .map_err(|error| error.within(file.display()))
        };
        let declarations = self.files.iter().map(declare).collect::<Result<_>>()?;
        if !unmatched.is_empty() {
            let detail = format!("{} cannot be matched:{}", count(unmatched.len(), "cookbook"), unmatched.concat());
            if !self.partial {
                return Err(Error::not_found(detail)
                    .remedy("Nothing was changed. Push those first, or add --partial and pin them by hand."));
            }
            context.output.note(&detail);
        }
        self.how.apply(context, &client, declarations)
    }
}
