//! `digest` and `files`, which look at a folder as a push would.

use clap::Args;
use pinion_artifact::folder::Folder;
use pinion_model::{Result, words::count};
use serde_json::json;

use crate::{
    Context,
    output::table,
    sources::{Sources, Written},
};

#[derive(Args)]
pub struct FolderArgs {
    /// The artifact's folder, or any other source address
    #[arg(value_name = "SOURCE", default_value = ".")]
    source: String,
    /// Take the content of links that lead out of the artifact
    #[arg(long)]
    follow_links: bool,
}

impl FolderArgs {
    fn scan(&self, context: &Context) -> Result<Folder> {
        Sources::new(context.kinds_at_hand(), self.follow_links).files(&Written::parse(&self.source)?)
    }
}

#[derive(Args)]
pub struct Digest {
    #[command(flatten)]
    folder: FolderArgs,
    /// Print the manifest, of which the digest is the BLAKE3 hash
    #[arg(long)]
    manifest: bool,
}

impl Digest {
    pub fn run(self, context: &Context) -> Result<()> {
        let manifest = self.folder.scan(context)?.manifest;
        match self.manifest {
            true => context
                .output
                .result(&json!({"digest": manifest.digest(), "manifest": manifest.text()}), |_| manifest.text().into()),
            false => context.output.result(&json!({"digest": manifest.digest()}), |_| manifest.digest().to_string()),
        }
    }
}

#[derive(Args)]
pub struct Files {
    #[command(flatten)]
    folder: FolderArgs,
}

impl Files {
    pub fn run(self, context: &Context) -> Result<()> {
        let Folder { manifest, left_out, .. } = self.folder.scan(context)?;
        let files: Vec<_> = manifest
            .entries()
            .iter()
            .map(|it| json!({"path": it.path, "type": it.file_type, "hash": it.hash}))
            .collect();
        context.output.result(&json!({"digest": manifest.digest(), "files": files, "left_out": left_out}), |_| {
            let kept =
                table(manifest.entries().iter().map(|entry| [format!("  {}", entry.file_type), entry.path.clone()]));
            let rules = table(left_out.iter().map(|it| [format!("  {}", it.path), it.rule.clone()]));
            format!("{}\n{kept}{} left out\n{rules}", count(files.len(), "file"), left_out.len())
        })
    }
}
