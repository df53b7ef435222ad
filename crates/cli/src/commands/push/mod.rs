//! `push`: hash the sources, ask once what is missing, and send that as one stream.

mod provenance;
pub mod send;

use std::collections::HashSet;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pinion_model::{
    Code, Error, Name, Result,
    push::{Changing, Offer, OfferedArtifact, PushRequest, PushedArtifact, Wanted},
    words::{count, list},
};

use self::{
    provenance::{Checkouts, require_taggable},
    send::Outgoing,
};
use super::{
    change::{AcknowledgeArgs, TermsArgs, report},
    plan_text,
};
use crate::{
    Context,
    sources::{Source, Sources, Written},
};

#[derive(Args)]
pub struct Push {
    /// One for each artifact: a folder, an archive, git::URL//FOLDER?ref=REF, an archive's URL, a module of a
    /// registry, or oci://REGISTRY/IMAGE:TAG
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// The environment to pin them in
    #[arg(long, short, default_value = pinion_model::name::DEFAULT_ENVIRONMENT)]
    env: Name,
    /// The artifact's name, in place of the one in its metadata or its folder's
    #[arg(long)]
    name: Option<Name>,
    /// Why; it goes into the history and the audit log
    #[arg(long, short = 'm')]
    reason: Option<String>,
    /// Also push what they depend on, from the folders beside them
    #[arg(long)]
    with_deps: bool,
    /// Tag the commit pinion/NAME/DIGEST for each artifact
    #[arg(long)]
    git_tag: bool,
    /// Replace a pin even if it comes from a newer commit of the same branch
    #[arg(long)]
    allow_older: bool,
    #[command(flatten)]
    losses: AcknowledgeArgs,
    #[command(flatten)]
    terms: TermsArgs,
    /// Store the content of links that lead out of the artifact
    #[arg(long)]
    follow_links: bool,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
    /// A push never asks, so this changes nothing
    #[arg(long, short, hide = true)]
    yes: bool,
}

/// Drawn only on a terminal, and cleared when dropped.
fn progress(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are literals").progress_chars("=> ");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Push {
    pub fn run(self, context: &Context) -> Result<()> {
        match self.attempt(context) {
            // A file changed, or was collected, between the question and the sending.
            Err(error) if error.code == Code::MissingFiles => self.attempt(context),
            outcome => outcome,
        }
    }

    fn attempt(&self, context: &Context) -> Result<()> {
        let addresses = self.sources.iter().map(|text| Written::parse(text)).collect::<Result<Vec<_>>>()?;
        if self.name.is_some() && addresses.len() > 1 {
            return Err(
                Error::invalid("--name was given with several sources.").remedy("Push the one to be named by itself.")
            );
        }
        let client = context.client()?;
        let reader = Sources::new(client.kinds()?, self.follow_links);
        let (sources, mut artifacts) = self.read(&reader, &addresses)?;
        if let left_out @ 1.. = sources.iter().map(|source| source.folder.left_out.len()).sum::<usize>() {
            context.output.note(&format!(
                "Left out {}. `pinion files SOURCE` lists each with its rule.",
                count(left_out, "file")
            ));
        }

        for it in sources.iter().filter(|it| !it.metadata.entry.is_empty()) {
            let files = count(it.folder.manifest.entries().len(), "file");
            context.output.note(&format!(
                "{} uses a path outside itself, so the artifact is its whole package: {files}.",
                it.written.text
            ));
        }

        let offered = sources.iter().zip(&artifacts).map(|(source, it)| OfferedArtifact {
            name: it.name.clone(),
            manifest: source.folder.manifest.text().into(),
        });
        let Wanted { missing, mut changing } = client.post(
            &client.in_project("offers"),
            &Offer { environment: self.env.clone(), artifacts: offered.collect() },
        )?;
        if changing.is_empty() && !missing.is_empty() && !self.dry_run {
            context
                .output
                .note(&format!("Repairing {} that the server has found damaged.", count(missing.len(), "file")));
        }
        if self.git_tag {
            // Also of what changes no pin it must be known whether it is committed.
            let unasked = artifacts.iter().map(|it| Changing {
                name: it.name.clone(),
                previous_commit: None,
                previous_change: None,
                pinned_commit: None,
            });
            changing.splice(..0, unasked);
        }
        let checkouts = Checkouts::open(&reader.repositories, &sources)?;
        let lineages = checkouts.describe(&sources, &changing, &mut artifacts)?;
        self.git_tag.then(|| require_taggable(&sources, &artifacts)).transpose()?;

        let (acknowledge, terms) = (self.losses.artifacts(), self.terms.terms());
        let (environment, reason, &Self { allow_older, dry_run, .. }) = (self.env.clone(), self.reason.clone(), self);
        let request =
            PushRequest { environment, artifacts, lineages, reason, allow_older, acknowledge, terms, dry_run };
        // Only files of the sources are ever sent, whatever the server asks for.
        let (mut missing, mut files) = (HashSet::<_>::from_iter(missing), Vec::<Outgoing>::new());
        for Source { folder, .. } in &sources {
            let hashes = folder.manifest.hashes().filter(|hash| missing.remove(hash));
            files
                .extend(hashes.filter_map(|hash| Some((folder.size(hash)?, Box::new(move || folder.open(hash)) as _))));
        }
        let change = send::send(&client, &request, &files)?;
        if dry_run {
            return context.output.result(&change.plan, plan_text::plan);
        }
        report(context, &change, false)?;
        if self.git_tag
            && let tags @ [_, ..] = &checkouts.tag(&request.artifacts)?[..]
        {
            context.output.note(&format!("Tagged {}. `git push --tags` publishes that.", list(tags)));
        }
        Ok(())
    }

    fn read(&self, reader: &Sources, addresses: &[Written]) -> Result<(Vec<Source>, Vec<PushedArtifact>)> {
        let bar = progress(addresses.len() as u64, "Reading [{bar:30}] {pos}/{len}");
        let mut sources = reader.read_all(addresses, || bar.inc(1))?;
        if self.with_deps {
            let known = sources.iter().filter_map(|it| Some(it.name(None).ok()?.0)).collect();
            reader.add_siblings(&mut sources, known)?;
        }
        let artifact = |(place, it): (usize, &Source)| {
            let (name, named_after_folder) = it.name(self.name.as_ref().filter(|_| place == 0))?;
            let (digest, origin, source) = (it.folder.manifest.digest(), Some(it.origin()), it.fetched());
            Ok(PushedArtifact {
                name,
                digest,
                origin,
                named_after_folder,
                scm: None,
                source,
                imported: None,
                commits: Vec::new(),
            })
        };
        let artifacts = sources.iter().enumerate().map(artifact).collect::<Result<_>>()?;
        Ok((sources, artifacts))
    }
}
