//! `push`: hash the folders, ask once what is missing, and send that as one stream.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pinion_artifact::{
    folder::{Folder, Scanner, repository_root},
    stream::{FRAME_OVERHEAD, write_frame},
};
use pinion_model::{
    Error, FileHash, Name, Result,
    plan::Change,
    push::{Offer, OfferedArtifact, PushRequest, PushedArtifact, STREAM_TYPE, Wanted},
    words::count,
};
use rayon::prelude::*;

use super::{
    change::{AcknowledgeArgs, TermsArgs, report},
    plan_text,
};
use crate::{
    Context,
    client::Client,
    git::{Checkout, Located, Repositories},
};

#[derive(Args)]
pub struct Push {
    /// The folders to push, one artifact each
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The environment to pin them in
    #[arg(long, short, default_value = pinion_model::name::DEFAULT_ENVIRONMENT)]
    env: Name,
    /// The artifact's name, in place of the one in its metadata or its folder's
    #[arg(long)]
    name: Option<Name>,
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

struct Source {
    folder: Folder,
    name: Name,
    named_after_folder: bool,
}

/// Drawn only on a terminal, and cleared when dropped.
fn progress(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are literals").progress_chars("=> ");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Push {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, repositories) = (context.client()?, Repositories::default());
        let sources = self.read_sources(&repositories)?;
        if let left_out @ 1.. = sources.iter().map(|source| source.folder.left_out.len()).sum::<usize>() {
            context
                .output
                .note(&format!("Left out {}. `pinion files DIR` lists each with its rule.", count(left_out, "file")));
        }
        let offered = sources
            .iter()
            .map(|it| OfferedArtifact { name: it.name.clone(), manifest: it.folder.manifest.text().into() });
        let wanted: Wanted = client.post(
            &client.in_project("offers"),
            &Offer { environment: self.env.clone(), artifacts: offered.collect() },
        )?;

        let request = self.request(&sources, &wanted, &repositories)?;
        let change = send(&client, &request, &sources, wanted.missing.into_iter().collect())?;
        if self.dry_run {
            context.output.result(&change.plan, plan_text::plan)
        } else {
            report(context, &change, false)
        }
    }

    fn read_sources(&self, repositories: &Repositories) -> Result<Vec<Source>> {
        if self.name.is_some() && self.sources.len() > 1 {
            return Err(
                Error::invalid("--name was given with several sources.").remedy("Push the one to be named by itself.")
            );
        }
        let scanner = Scanner::new(repositories, self.follow_links);
        let bar = progress(self.sources.len() as u64, "Reading [{bar:30}] {pos}/{len}");
        let read = |path: &PathBuf| {
            let folder = scanner.scan(path)?;
            let folder_name = folder.root.file_name().and_then(|name| name.to_str());
            let named = folder.metadata().and_then(|metadata| metadata.name_or(self.name.as_ref(), folder_name));
            let (name, named_after_folder) = named.map_err(|error| error.within(path.display()))?;
            bar.inc(1);
            Ok(Source { folder, name, named_after_folder })
        };
        // Collected in two steps, so that of several faults the first is always the one reported.
        self.sources.par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }

    fn request(&self, sources: &[Source], wanted: &Wanted, repositories: &Repositories) -> Result<PushRequest> {
        let changing: HashMap<_, _> = wanted.changing.iter().map(|it| (&it.name, it)).collect();
        let mut by_repository = BTreeMap::<&Path, Vec<usize>>::new();
        for (place, source) in sources.iter().enumerate() {
            repository_root(&source.folder.root)
                .iter()
                .for_each(|root| by_repository.entry(root).or_default().push(place));
        }
        let (mut provenance, mut origins, mut lineages) = (HashMap::new(), HashMap::new(), Vec::new());
        for (root, places) in by_repository {
            let Some(checkout) = Checkout::open(repositories, root)? else { continue };
            let locate = |&place: &usize| Located {
                folder: &sources[place].folder,
                changing: changing.get(&sources[place].name).copied(),
            };
            let (described, lineage) = checkout.describe(&places.iter().map(locate).collect::<Vec<_>>())?;
            for (place, (scm, commits)) in places.into_iter().zip(described) {
                origins.insert(place, scm.origin().unwrap_or_else(|| checkout.local_origin(&sources[place].folder)));
                provenance.insert(place, (scm, commits));
            }
            lineages.push(lineage);
        }

        let artifacts = sources.iter().enumerate().map(|(place, Source { folder, name, named_after_folder })| {
            let (scm, commits) = provenance.remove(&place).unzip();
            PushedArtifact {
                name: name.clone(),
                digest: folder.manifest.digest(),
                origin: Some(origins.remove(&place).unwrap_or_else(|| folder.root.display().to_string())),
                named_after_folder: *named_after_folder,
                commits: commits.unwrap_or_default(),
                scm,
            }
        });
        let (environment, reason) = (self.env.clone(), self.reason.clone());
        Ok(PushRequest {
            environment,
            artifacts: artifacts.collect(),
            lineages,
            reason,
            allow_older: self.allow_older,
            acknowledge: self.losses.artifacts(),
            terms: self.terms.terms(),
            dry_run: self.dry_run,
        })
    }
}

/// Only files of the sources are ever sent, whatever the server asks for.
fn send(client: &Client, request: &PushRequest, sources: &[Source], mut missing: BTreeSet<FileHash>) -> Result<Change> {
    let mut files = Vec::new();
    for Source { folder, .. } in sources {
        let hashes = folder.manifest.hashes().filter(|hash| missing.remove(hash));
        files.extend(hashes.filter_map(|hash| Some((folder, hash, folder.size(hash)?))));
    }
    let header = serde_json::to_vec(request).map_err(Error::internal)?;
    let length =
        files.iter().map(|(.., size)| *size).chain([header.len() as u64]).map(|size| size + FRAME_OVERHEAD).sum();
    let bar = progress(length, "Sending [{bar:30}] {bytes}/{total_bytes} {bytes_per_sec}");

    let write_stream = |pipe| {
        let mut stream = BufWriter::with_capacity(64 << 10, pipe);
        write_frame(&mut stream, &header[..], header.len() as u64)?;
        for (folder, hash, size) in &files {
            write_frame(&mut stream, folder.open(*hash).map_err(std::io::Error::other)?, *size)?;
        }
        stream.flush()
    };
    let (reader, writer) = std::io::pipe().map_err(Error::internal)?;
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| write_stream(writer));
        let answer = client.post_stream(&client.in_project("pushes"), STREAM_TYPE, &mut bar.wrap_read(reader));
        match writing.join().expect("writing the stream does not panic") {
            // A broken pipe only means that the call has ended, and the call tells why.
            Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Error::invalid(format!("A file could not be sent: {cause}"))
                    .remedy("Nothing was stored. Push again."))
            }
            _ => answer,
        }
    })
}
