//! `outdated`.

use clap::Args;
use pinion_model::{
    Digest, Name, Result, address::Package, label::Label, outdated, page::Page, provenance::Fetched, version::Push,
    words::count,
};
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Context,
    output::{list, or_blank},
    sources::{Sources, Written, has_moved},
};

#[derive(Args)]
pub struct Outdated {
    env: Name,
    /// Do not look at the addresses that pins were pushed from
    #[arg(long)]
    no_fetch: bool,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    known: outdated::Outdated,
    /// What its address gives now, if that is something else.
    at_source: Option<AtSource>,
    /// Why its address could not be looked at.
    unchecked: Option<String>,
}

#[derive(Serialize)]
struct AtSource {
    resolved: String,
    digest: Digest,
    label: Option<Label>,
}

/// Goes by the digest, so a commit that touched only other folders is nothing new.
fn look_again(sources: &Sources, then: &Fetched, pinned: Digest) -> Result<Option<AtSource>> {
    let mut written = Written { address: then.address.parse()?, text: then.address.clone() };
    if let Package::Git(git) = &mut written.address.package {
        if !has_moved(git, &then.resolved)? {
            return Ok(None);
        }
        git.depth = Some(1);
    }
    let source = sources.read(&written)?;
    let (digest, resolved) =
        (source.folder.manifest.digest(), source.fetched().map(|it| it.resolved).unwrap_or_default());
    Ok((digest != pinned).then_some(AtSource { resolved, digest, label: source.metadata.label }))
}

fn cells(Row { known, at_source, unchecked }: &Row) -> [String; 5] {
    let version = |it: &Push| format!("{} {}", it.digest.short(), or_blank(it.label.as_ref()));
    let at_source = at_source.as_ref().map(|it| {
        format!(
            "{} from {}, now {}",
            it.digest.short(),
            or_blank(known.source.as_ref().map(|it| &it.address)),
            pinion_model::words::shorten(&it.resolved, 19)
        )
    });
    let [upstream, latest] = [&known.upstream, &known.latest].map(|it| it.as_ref().map_or("-".into(), version));
    [
        known.artifact.to_string(),
        version(&known.pinned),
        upstream,
        latest,
        at_source.unwrap_or(if unchecked.is_some() { "unknown" } else { "-" }.into()),
    ]
}

impl Outdated {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let known: Page<outdated::Outdated> =
            client.get(&client.in_project(format!("environments/{}/outdated", self.env)))?;
        let sources = Sources::new(client.kinds()?, false);
        let row = |known: outdated::Outdated| {
            let looked = known
                .source
                .as_ref()
                .filter(|_| !self.no_fetch)
                .map_or(Ok(None), |it| look_again(&sources, it, known.pinned.digest));
            Row {
                known,
                unchecked: looked.as_ref().err().map(|error| error.detail.clone()),
                at_source: looked.unwrap_or_default(),
            }
        };
        let mut rows: Vec<_> = known.items.into_par_iter().map(row).collect();
        rows.retain(|it| {
            it.known.upstream.is_some() || it.known.latest.is_some() || it.at_source.is_some() || it.unchecked.is_some()
        });
        let page = Page::from(rows);
        let headings = ["ARTIFACT", "PINNED", "UPSTREAM", "LATEST PUSH", "AT ITS SOURCE"];
        context
            .output
            .result(&page, |page| list(headings, page.items.iter().map(cells), "No pin has anything newer."))?;
        let unchecked: Vec<_> = page
            .items
            .iter()
            .filter_map(|it| Some(format!("\n  {}: {}", it.known.artifact, it.unchecked.as_ref()?)))
            .collect();
        if !unchecked.is_empty() {
            context.output.note(&format!(
                "{} could not be looked at:{}",
                count(unchecked.len(), "source"),
                unchecked.concat()
            ));
        }
        Ok(())
    }
}
