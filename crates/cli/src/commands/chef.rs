//! `chef key`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Subcommand;
use pinion_model::{
    Error, Name, Result, Time,
    access::Scope,
    chef::{ChefKey, NewChefKeys},
    page::Page,
    words,
};

use crate::{Context, output::list};

#[derive(Subcommand)]
pub enum Chef {
    /// Manage the public keys that knife and chef-client sign with
    #[command(subcommand)]
    Key(Key),
}

#[derive(Subcommand)]
pub enum Key {
    /// Register the key of one account, or a folder of keys
    Add {
        /// The account, which is Chef's node_name
        #[arg(requires = "public_key", required_unless_present = "folder")]
        name: Option<Name>,
        #[arg(long, value_name = "FILE", requires = "name")]
        public_key: Option<PathBuf>,
        /// Take each NAME.pem and NAME.pub in this folder
        #[arg(long, value_name = "DIR", conflicts_with = "name")]
        folder: Option<PathBuf>,
        /// They are nodes: make each that has no account one that reads only this environment
        #[arg(long, short)]
        env: Option<Name>,
    },
    /// List your keys or, as an admin, everyone's
    List,
    /// Remove a key
    Remove { name: Name, id: Name },
}

/// A private key never leaves the machine.
fn read(file: &Path) -> Result<String> {
    let text = pinion_artifact::text(&fs::read(file).map_err(|cause| Error::io(file, cause))?).into_owned();
    if text.contains("PRIVATE KEY") {
        return Err(Error::invalid(format!("{} is a private key.", file.display()))
            .remedy("Give what `openssl rsa -in FILE -pubout` prints of it."));
    }
    Ok(text)
}

fn read_folder(folder: &Path) -> Result<Vec<(Name, String)>> {
    let mut files =
        Vec::from_iter(fs::read_dir(folder).map_err(|cause| Error::io(folder, cause))?.flatten().map(|it| it.path()));
    files.retain(|it| it.extension().is_some_and(|it| it == "pem" || it == "pub"));
    files.sort();
    files
        .iter()
        .map(|file| Ok((file.file_stem().unwrap_or_default().to_string_lossy().parse()?, read(file)?)))
        .collect()
}

impl Chef {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output, Self::Key(command)) = (context.client()?, context.output, self);
        match command {
            Key::Add { name, public_key, folder, env } => {
                let keys = name.zip(public_key).map_or_else(
                    || read_folder(&folder.unwrap_or_default()),
                    |(name, file)| Ok(vec![(name, read(&file)?)]),
                )?;
                let added = client.post(
                    "/chef-keys",
                    &NewChefKeys { keys, nodes_of: env.map(|it| Scope::environment(&client.project, &it)) },
                )?;
                output.result(&added, |it: &Page<ChefKey>| {
                    format!(
                        "Registered {}, of {}.",
                        words::count(it.items.len(), "key"),
                        words::list(it.items.iter().map(|it| &it.owner))
                    )
                })
            }
            Key::List => {
                let row = |it: &ChefKey| [it.owner.to_string(), it.id.clone(), it.created_at.relative_to(Time::now())];
                output.result(&client.get("/chef-keys")?, |it: &Page<ChefKey>| {
                    list(["ACCOUNT", "ID", "REGISTERED"], it.items.iter().map(row), "No keys.")
                })
            }
            Key::Remove { name, id } => output
                .result(&client.delete(&format!("/chef-keys/{name}/{id}"))?, |it: &ChefKey| {
                    format!("Removed the key {} of {}.", it.id, it.owner)
                }),
        }
    }
}
