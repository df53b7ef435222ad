//! From source addresses to artifacts. All fetching is here, in the client, with the user's own credentials.

mod git;
mod http;
mod image;
mod local;
mod module;
mod siblings;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use pinion_artifact::{
    disk::Disk,
    folder::{Folder, Scanner},
    kind::Kinds,
    metadata::Metadata,
    tree::{Node, Tree},
};
use pinion_model::{
    Error, Name, Result,
    address::{Address, Package, Subfolder, less_secrets},
    provenance::Fetched,
};
use rayon::prelude::*;

pub use self::git::has_moved;
use crate::git::{CommitTree, Repositories};

/// An address, with the text that it was read from, less secrets.
#[derive(Clone)]
pub struct Written {
    pub address: Address,
    pub text: String,
}

impl Written {
    /// `a/b/c` is a path if there is a folder `a`, and otherwise a module of the public registry.
    pub fn parse(text: &str) -> Result<Self> {
        let first =
            text.split('/').next().filter(|first| !first.starts_with('.') && std::path::Path::new(first).exists());
        let address: Address = if first.is_some() { format!("./{text}").parse()? } else { text.parse()? };
        let is_local = matches!(&address.package, Package::Local(path) if path.exists());
        Ok(Self { address, text: if is_local { text.into() } else { less_secrets(text.trim()) } })
    }
}

/// A package, fetched and ready to be read.
#[derive(Clone)]
struct Opened {
    scanner: Arc<Scanner>,
    /// Where the tree has the package's top.
    top: PathBuf,
    /// The folder that the address led to, before its own is added: a registry can answer with one.
    folder: Subfolder,
    /// What an artifact that is all of it is called, if its files do not say.
    name: Option<String>,
    /// The same for each of its versions. Absent for a folder on this machine, as is `resolved`.
    identity: Option<String>,
    resolved: Option<String>,
    commit: Option<Arc<CommitTree>>,
}

pub struct Source {
    pub written: Written,
    pub folder: Folder,
    pub metadata: Metadata,
    package: Opened,
}

type Opening = Arc<OnceLock<Result<Opened>>>;

pub struct Sources {
    pub repositories: Arc<Repositories>,
    kinds: Kinds,
    disk: Arc<Scanner>,
    /// So that a package that is named twice is fetched once.
    packages: Mutex<Vec<(Package, Opening)>>,
}

fn unfetchable(cause: impl std::fmt::Display) -> Error {
    Error::new(pinion_model::Code::Unavailable, format!("It cannot be fetched: {cause}."))
        .remedy("Check the address, and your credentials for it.")
}

fn has_folder(tree: &dyn Tree, folder: &std::path::Path) -> bool {
    tree.list(folder).is_ok_and(|listing| !listing.is_empty())
}

impl Sources {
    pub fn new(kinds: Kinds, follow_links: bool) -> Self {
        let repositories = Arc::new(Repositories::default());
        let disk = Scanner::new(Arc::new(Disk { git: repositories.clone(), follow_links }), kinds.clone()).into();
        Self { repositories, kinds, disk, packages: Mutex::default() }
    }

    /// Of several faults, the first is always the one reported.
    pub fn read_all(&self, addresses: &[Written], done: impl Fn() + Sync) -> Result<Vec<Source>> {
        let read: Vec<_> = addresses.par_iter().map(|it| self.read(it).inspect(|_| done())).collect();
        read.into_iter().collect()
    }

    pub fn read(&self, written: &Written) -> Result<Source> {
        let read = |(package, place): (Opened, Place)| {
            let (folder, metadata) =
                package.scanner.artifact(&place.rules_from, place.package.as_deref(), &place.root)?;
            let above = place.root.parent().and_then(|it| it.file_name()?.to_str());
            if let Some(kind) = self
                .kinds
                .iter()
                .find(|it| it.inside.is_some() && it.inside.as_deref() == above && it.name != metadata.kind.name)
            {
                return Err(Error::invalid(format!(
                    "It lies where the kind {} is expected, and is of the kind {}.",
                    kind.name, metadata.kind.name
                ))
                .remedy(format!(
                    "Take out what does not belong, or put kind = \"{}\" in its pinion.toml.",
                    kind.name
                )));
            }
            Ok(Source { written: written.clone(), folder, metadata, package })
        };
        self.locate(&written.address).and_then(read).map_err(|error: Error| error.within(&written.text))
    }

    /// What a push would take or, if its metadata cannot be read, the folder's own files.
    pub fn files(&self, written: &Written) -> Result<Folder> {
        let alone = |(package, place): (Opened, Place)| package.scanner.scan(&place.rules_from, &place.root, None);
        self.read(written)
            .map(|it| it.folder)
            .or_else(|error| self.locate(&written.address).and_then(alone).map_err(|_| error))
    }

    fn opened(
        &self,
        tree: Arc<dyn Tree>,
        top: PathBuf,
        name: Option<&str>,
        identity: String,
        resolved: String,
    ) -> Opened {
        let scanner = Scanner::new(tree, self.kinds.clone()).into();
        Opened {
            scanner,
            top,
            folder: Subfolder::default(),
            name: name.map(String::from),
            identity: Some(identity),
            resolved: Some(resolved),
            commit: None,
        }
    }

    /// `redirects` counts the addresses that have answered with another one on the way here.
    fn open(&self, package: &Package, redirects: usize) -> Result<Opened> {
        let fetch = || match package {
            Package::Local(path) => self.open_local(path),
            Package::Git(git) => self.open_git(git),
            Package::Http(http) => self.open_http(http, redirects),
            Package::Module(module) => self.open_module(module, redirects),
            Package::Image(image) => self.open_image(image),
        };
        // Those that lead on can lead in a circle, and must not wait for themselves.
        let leads_on =
            matches!(package, Package::Module(_)) || matches!(package, Package::Http(http) if !http.is_archive);
        if matches!(package, Package::Local(path) if path.is_dir()) || (leads_on && redirects > 0) {
            return fetch();
        }
        let mut packages = self.packages.lock().unwrap_or_else(PoisonError::into_inner);
        let opening =
            packages.iter().find(|(other, _)| other == package).map(|(_, it)| it.clone()).unwrap_or_else(|| {
                let opening = Opening::default();
                packages.push((package.clone(), opening.clone()));
                opening
            });
        drop(packages);
        opening.get_or_init(fetch).clone()
    }

    fn locate(&self, address: &Address) -> Result<(Opened, Place)> {
        let mut package = self.open(&address.package, 0)?;
        let (tree, mut folder) = (&*package.scanner.tree, package.folder.join(&address.folder).unwrap_or_default());
        if package.identity.is_none() {
            return local::place(&package.top, &folder).map(|place| (package, place));
        }
        // An archive of one folder is that folder, but an address may also name it, or stand in for it with a star.
        let (first, rest) = folder.split_once('/').unwrap_or((&folder, ""));
        let only = tree
            .list(pinion_artifact::tree::TOP.as_ref())?
            .into_iter()
            .filter(|(_, node)| *node == Node::Folder)
            .map(|(name, _)| name)
            .collect::<Vec<_>>();
        if let [only] = &only[..]
            && (first == "*" || package.top.file_name().is_some_and(|name| name == first))
        {
            package.top = PathBuf::from(pinion_artifact::tree::TOP).join(only);
            folder = Subfolder::default().join(rest).unwrap_or_default();
        }
        let root: PathBuf = package.top.join(&*folder).components().collect();
        if !has_folder(&*package.scanner.tree, &root) {
            return Err(Error::not_found(format!("Its package has no folder {:?}.", &*folder))
                .remedy("Check what follows the //."));
        }
        let place = Place { rules_from: package.top.clone(), package: None, root };
        Ok((package, place))
    }
}

/// Where a tree has an artifact, in the terms of [`Scanner::artifact`].
struct Place {
    rules_from: PathBuf,
    package: Option<PathBuf>,
    root: PathBuf,
}

impl Source {
    /// Also says whether it is only the name of its folder.
    pub fn name(&self, chosen: Option<&Name>) -> Result<(Name, bool)> {
        let is_all = self.folder.root == self.package.top && self.package.identity.is_some();
        let folder =
            if is_all { self.package.name.as_deref() } else { self.folder.root.file_name().and_then(|it| it.to_str()) };
        self.metadata.name_or(chosen, folder).map_err(|error| error.within(&self.written.text))
    }

    /// The folder that was meant, where its tree has it.
    pub fn entry(&self) -> PathBuf {
        self.folder.root.join(&*self.metadata.entry).components().collect()
    }

    pub fn is_on_disk(&self) -> bool {
        self.package.identity.is_none()
    }

    pub fn commit(&self) -> Option<&Arc<CommitTree>> {
        self.package.commit.as_ref()
    }

    pub fn fetched(&self) -> Option<Fetched> {
        Some(Fetched { address: self.written.text.clone(), resolved: self.package.resolved.clone()? })
    }

    /// What it is known by, if no repository tells.
    pub fn origin(&self) -> String {
        let entry = self.entry();
        match &self.package.identity {
            Some(identity) => {
                format!("{identity}//{}", entry.strip_prefix(&self.package.top).unwrap_or(&entry).display())
            }
            None => entry.display().to_string(),
        }
    }
}
