//! `kind`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Subcommand;
use pinion_artifact::{
    exact_text,
    kind::{self, Kinds},
};
use pinion_model::{
    Error, Name, Result,
    kind::{KindFile, NewKind},
    page::Page,
};
use serde_json::json;

use crate::{
    Context,
    output::{list, or_blank, table},
    sources::{Sources, Written},
};

#[derive(Subcommand)]
pub enum Kind {
    /// List the kinds
    List,
    /// Print a kind's file
    Show { name: Name },
    /// Add a kind to the server, or replace one that was added
    Add { file: PathBuf },
    /// Remove a kind that no artifact has
    Remove { name: Name },
    /// Show what a push would read of a folder, were this kind added; needs no server
    Test {
        file: PathBuf,
        /// A folder, or any other source address
        #[arg(value_name = "DIR")]
        source: String,
    },
}

fn read(file: &Path) -> Result<kind::Kind> {
    let bytes = fs::read(file).map_err(|cause| Error::io(file, cause))?;
    exact_text(&bytes).and_then(|text| kind::Kind::check(&text)).map_err(|error| error.within(file.display()))
}

fn test(context: &Context, file: &Path, source: &str) -> Result<()> {
    let (kind, written) = (read(file)?, Written::parse(source)?);
    let wanted = kind.name.clone();
    let source = Sources::new(context.kinds_at_hand().replacing(kind), false).read(&written)?;
    let (it, folder, (name, _)) = (&source.metadata, &source.folder, source.name(None)?);
    if it.kind.name != wanted {
        return Err(Error::invalid(format!(
            "{} would be of the kind {}, and not {wanted}.",
            written.text, it.kind.name
        ))
        .remedy(format!("Check `recognize`. If both kinds fit, put kind = \"{wanted}\" in its pinion.toml.")));
    }
    let (digest, files) =
        (folder.manifest.digest(), folder.manifest.entries().iter().map(|it| &it.path).collect::<Vec<_>>());
    let read = json!({"kind": wanted, "read_from": it.read_from, "name": name, "label": it.label, "dependencies": it.dependencies, "digest": digest, "files": files, "left_out": folder.left_out});
    context.output.result(&read, |_| {
        let facts = [
            ("kind", wanted.to_string()),
            ("read", pinion_model::words::list(&it.read_from)),
            ("name", name.to_string()),
            ("label", or_blank(it.label.as_ref())),
        ];
        let needs = it.dependencies.iter().map(|it| ("needs", it.in_full()));
        let content = [
            ("files", format!("{} taken, {} left out", files.len(), folder.left_out.len())),
            ("digest", digest.to_string()),
        ];
        table(facts.into_iter().chain(needs).chain(content).map(|(name, value)| [name.into(), value]))
    })
}

impl Kind {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output;
        match self {
            Self::List => {
                let row = |it: &KindFile| {
                    [it.name.to_string(), if it.built_in { "built in" } else { "added" }.into(), it.description.clone()]
                };
                let kinds = Page::from(context.kinds_at_hand().files());
                output.result(&kinds, |page| list(["NAME", "FROM", "WHAT IT IS"], page.items.iter().map(row), ""))
            }
            Self::Show { name } => {
                let kinds: Kinds = context.kinds_at_hand();
                let name = &kinds.named(&name)?.name;
                output.content(&kinds.files().into_iter().find(|it| it.name == *name), |it| {
                    or_blank(it.as_ref().map(|it| &it.text))
                })
            }
            Self::Add { file } => {
                let added = context.client()?.post("/kinds", &NewKind { text: read(&file)?.text })?;
                output.result(&added, |it: &KindFile| format!("Pushes now know the kind {}.", it.name))
            }
            Self::Remove { name } => output
                .result(&context.client()?.delete(&format!("/kinds/{name}"))?, |it: &KindFile| {
                    format!("Removed the kind {}.", it.name)
                }),
            Self::Test { file, source } => test(context, &file, &source),
        }
    }
}
