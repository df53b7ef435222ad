//! `--with-deps`: what an artifact needs, from the folders beside it.

use std::{collections::HashSet, path::Path};

use pinion_artifact::tree::Node;
use pinion_model::{
    Name, Result,
    address::{Address, Package, less_secrets},
    dependency::Dependency,
};

use super::{Source, Sources, Written, has_folder};

impl Source {
    /// The address of the folder at `path` from this one, if there is such a folder in reach.
    fn beside(&self, path: &str) -> Option<Written> {
        let Address { package, folder } = &self.written.address;
        let address = match (folder.join(path), package) {
            (Some(folder), _) => Address { package: package.clone(), folder },
            (None, Package::Local(_)) if self.is_on_disk() => Address {
                package: Package::Local(self.entry().join(path).canonicalize().ok()?),
                folder: Default::default(),
            },
            (None, _) => return None,
        };
        let inside = self
            .entry()
            .strip_prefix("/")
            .ok()?
            .to_str()
            .and_then(|entry| pinion_model::address::Subfolder::default().join(&format!("{entry}/{path}")))?;
        has_folder(&*self.package.scanner.tree, &Path::new("/").join(&*inside))
            .then(|| Written { text: less_secrets(&address.to_string()), address })
    }
}

impl Sources {
    /// At the path that the dependency gives, in the sibling of its name, or in one whose name holds that, as `chef-web` does.
    fn sibling(&self, source: &Source, needed: &Dependency) -> Result<Option<Source>> {
        let name = needed.name.strip_prefix(&source.metadata.kind.prefix).unwrap_or(&needed.name);
        let is_it = |it: &Source| it.name(None).is_ok_and(|(name, _)| name == needed.name);
        for written in
            needed.source.iter().cloned().chain([format!("../{name}")]).filter_map(|path| source.beside(&path))
        {
            if let Some(found) = Some(self.read(&written)?).filter(is_it) {
                return Ok(Some(found));
            }
        }
        let mut siblings =
            source.entry().parent().and_then(|above| source.package.scanner.tree.list(above).ok()).unwrap_or_default();
        siblings.sort_by(|a, b| a.0.cmp(&b.0));
        let alike = siblings
            .iter()
            .filter(|(_, node)| *node == Node::Folder)
            .filter_map(|(it, _)| it.to_str().filter(|it| it.contains(name.rsplit('.').next().unwrap_or(name))));
        Ok(alike.filter_map(|folder| self.read(&source.beside(&format!("../{folder}"))?).ok()).find(is_it))
    }

    /// Adds all that they need, and what that needs. What no sibling holds is left to the environment's own check.
    pub fn add_siblings(&self, sources: &mut Vec<Source>, mut known: HashSet<Name>) -> Result<()> {
        let mut next = 0;
        while let Some(source) = sources.get(next) {
            let needed = source.metadata.dependencies.iter().filter(|it| !it.external && known.insert(it.name.clone()));
            let found: Vec<_> = needed.filter_map(|it| self.sibling(source, it).transpose()).collect::<Result<_>>()?;
            sources.extend(found);
            next += 1;
        }
        Ok(())
    }
}
