//! `copy`: to another project or server, directly or through a bundle. What arrives is an ordinary push.

mod bundle;

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
};

use clap::{ArgGroup, Args};
use pinion_artifact::spool::Spool;
use pinion_model::{
    Error, Name, Result,
    page::Page,
    provenance::Imported,
    push::{Offer, OfferedArtifact, PushRequest, PushedArtifact, Wanted},
    reference::{EnvironmentAt, Reference},
    version::{Origin, OriginsRequest},
    words::{count, size},
};
use serde_json::json;

use self::bundle::{Cargo, Listing, NothingMore};
use super::{
    artifacts::resolve,
    change::{AcknowledgeArgs, TermsArgs, report},
    env::get,
    plan_text,
    push::send::{Outgoing, send},
};
use crate::{
    Context,
    client::{Client, base_url},
    contents::Store,
    variable,
};

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Copy {
    /// The versions to copy, of the current project
    #[arg(value_name = "REF", group = "what")]
    references: Vec<Reference>,
    /// Copy all that this environment pins
    #[arg(long, value_name = "ENV[@REVISION]", group = "what")]
    from: Option<EnvironmentAt>,
    /// Copy what this bundle holds
    #[arg(long, value_name = "FILE", group = "what")]
    bundle: Option<PathBuf>,
    /// The server to copy to, whose token is in PINION_TO_TOKEN [default: the current one]
    #[arg(long, value_name = "URL")]
    to_server: Option<String>,
    /// The project to copy to [default: the one of the current name]
    #[arg(long, value_name = "PROJECT")]
    to_project: Option<Name>,
    /// The environment to pin them in there
    #[arg(long, short, default_value = pinion_model::name::DEFAULT_ENVIRONMENT)]
    env: Name,
    /// Write a bundle instead; the file must not exist
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["bundle", "to_server", "to_project", "env", "dry_run"])]
    output: Option<PathBuf>,
    /// Leave out of it the files of this bundle, which the other side has taken in already
    #[arg(long, value_name = "FILE", requires = "output")]
    without: Option<PathBuf>,
    /// Why; it goes into the history and the audit log
    #[arg(long, short = 'm')]
    reason: Option<String>,
    /// Replace a pin even if it comes from a newer commit of the same branch
    #[arg(long)]
    allow_older: bool,
    #[command(flatten)]
    losses: AcknowledgeArgs,
    #[command(flatten)]
    terms: TermsArgs,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
}

impl Copy {
    fn listing(&self, source: &Client) -> Result<Listing> {
        let mut pushes = Vec::new();
        if let Some(EnvironmentAt { name, at }) = &self.from {
            pushes.extend(
                get(source, name, *at)?.pins.into_iter().map(|(artifact, pin)| (artifact, pin.push.push_number)),
            );
        }
        for reference in &self.references {
            let it = resolve(source, reference)?;
            if it.project != source.project {
                return Err(Error::invalid(format!("{reference} is of another project."))
                    .remedy(format!("Add --project {}, and name the target with --to-project.", it.project)));
            }
            pushes.push((it.artifact, it.push.push_number));
        }
        let (origins, all_kinds): (Page<Origin>, _) =
            (source.post(&source.in_project("origins"), &OriginsRequest { pushes })?, source.kinds()?);
        let kinds = origins
            .items
            .iter()
            .map(|it| all_kinds.named(&it.kind).map(|kind| (kind.name.clone(), kind.secret)))
            .collect::<Result<BTreeSet<_>>>()?;
        let artifact = |Origin { artifact: name, digest, push, .. }| {
            let here = Imported {
                server: source.url.clone(),
                project: source.project.clone(),
                creator: push.creator,
                pushed_at: push.pushed_at,
            };
            let origin = push.scm.as_ref().and_then(|it| it.origin());
            PushedArtifact {
                name,
                digest,
                origin,
                named_after_folder: false,
                scm: push.scm,
                source: push.source,
                imported: push.imported.or(Some(here)),
                commits: push.commits,
            }
        };
        Ok(Listing {
            pinion_bundle: bundle::FORMAT,
            artifacts: origins.items.into_iter().map(artifact).collect(),
            kinds,
        })
    }

    /// The current token goes only to the current server.
    fn target(&self, current: &Client) -> Result<Client> {
        let project = self.to_project.clone().unwrap_or(current.project.clone());
        match (self.to_server.as_deref().map(base_url).transpose()?, variable("PINION_TO_TOKEN")) {
            (Some(url), token @ Some(_)) => Ok(Client::new(url, token, project)),
            (Some(url), None) if url != current.url => {
                Err(Error::invalid(format!("There is no token for {url}.")).remedy("Put one in PINION_TO_TOKEN."))
            }
            _ => Ok(current.in_other(project)),
        }
    }

    pub fn run(self, context: &Context) -> Result<()> {
        let current = context.client()?;
        let (mut cargo, store): (_, &dyn Store) = match &self.bundle {
            Some(file) => (Cargo::read(file)?, &NothingMore),
            None => (Cargo::new(self.listing(&current)?, Spool::new(&std::env::temp_dir()), &current)?, &current),
        };
        let Some(file) = &self.output else { return self.push(context, &self.target(&current)?, cargo, store) };
        let earlier = self.without.as_deref().map(Cargo::read).transpose()?;
        let there: HashSet<_> =
            earlier.iter().flat_map(|it| &it.manifests).flat_map(|it| it.entries()).map(|it| it.hash).collect();
        // Files of a secret kind are never taken to be there already.
        let has_secrets = cargo.listing.kinds.iter().any(|(_, is_secret)| *is_secret);
        let files = cargo.load(store, |hash| has_secrets || !there.contains(hash))?;
        cargo.write(&files, file)?;
        let (versions, bytes) = (cargo.manifests.len(), files.iter().map(|(_, size)| size).sum());
        context.output.result(&json!({"versions": versions, "bytes": bytes}), |_| {
            format!("Wrote {} to {} ({}).", count(versions, "version"), file.display(), size(bytes))
        })
    }

    fn push(&self, context: &Context, target: &Client, mut cargo: Cargo, store: &dyn Store) -> Result<()> {
        let theirs = target.kinds().map_err(|error| error.within(&target.url))?;
        if let Some((kind, _)) = cargo
            .listing
            .kinds
            .iter()
            .find(|(kind, is_secret)| !theirs.named(kind).is_ok_and(|it| it.secret || !is_secret))
        {
            return Err(Error::invalid(format!("{} lacks the kind {kind}, or does not keep it secret.", target.url))
                .remedy(format!("Have an admin add there what `pinion kind show {kind}` prints here.")));
        }
        let offered = cargo
            .listing
            .artifacts
            .iter()
            .zip(&cargo.manifests)
            .map(|(it, manifest)| OfferedArtifact { name: it.name.clone(), manifest: manifest.text().into() });
        let wanted: Wanted = target.post(
            &target.in_project("offers"),
            &Offer { environment: self.env.clone(), artifacts: offered.collect() },
        )?;
        let missing = HashSet::<_>::from_iter(wanted.missing);
        let files = cargo.load(store, |hash| missing.contains(hash))?;
        context
            .output
            .note(&format!("Sending {} that the other side lacks.", size(files.iter().map(|(_, size)| size).sum())));
        let spool = &cargo.spool;
        let files: Vec<Outgoing> = files
            .into_iter()
            .map(|(hash, size)| {
                (size, Box::new(move || Result::Ok(Box::new(spool.reader(hash)) as Box<dyn std::io::Read>)) as _)
            })
            .collect();
        let request = PushRequest {
            environment: self.env.clone(),
            artifacts: cargo.listing.artifacts,
            lineages: Vec::new(),
            reason: self.reason.clone(),
            allow_older: self.allow_older,
            acknowledge: self.losses.artifacts(),
            terms: self.terms.terms(),
            dry_run: self.dry_run,
        };
        let change = send(target, &request, &files)?;
        if self.dry_run {
            context.output.result(&change.plan, plan_text::plan)
        } else {
            report(context, &change, false)
        }
    }
}
