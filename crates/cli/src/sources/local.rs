//! Folders and archives on this machine.

use std::{
    fs::File,
    io::{BufReader, Seek},
    path::Path,
    sync::Arc,
};

use pinion_artifact::{archive::Archive, disk::repository_root, spool::Spool, tree::TOP};
use pinion_model::{Error, Result, address::Subfolder, version::FileType};
use sha2::Sha256;

use super::{Opened, Place, Sources, http::checksum};

/// Ignore files count from the top of the repository down. Outside one, only the package's own do.
pub(super) fn place(package: &Path, folder: &Subfolder) -> Result<Place> {
    let root = package.join(&**folder).canonicalize().map_err(|cause| Error::io(folder.as_ref(), cause))?;
    let package = Some(package).filter(|it| !folder.is_empty() && root.starts_with(it));
    let rules_from = repository_root(package.unwrap_or(&root)).or(package).unwrap_or(&root).to_owned();
    Ok(Place { rules_from, package: package.map(Path::to_owned), root })
}

/// Such as `web` of `web-1.2.0.tar.gz`.
fn name_of_archive(file: &str) -> &str {
    let stem = [".tar.gz", ".tgz", ".tar", ".zip"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file);
    let is_version =
        |at: &usize| stem[at + 1..].contains('.') && stem[at + 1..].parse::<pinion_model::label::Label>().is_ok();
    &stem[..stem.match_indices(['-', '_']).map(|(at, _)| at).find(is_version).unwrap_or(stem.len())]
}

impl Sources {
    pub(super) fn open_local(&self, path: &Path) -> Result<Opened> {
        let top = path.canonicalize().map_err(|cause| Error::invalid(format!("{cause}.")).remedy("Check the path."))?;
        if top.is_dir() {
            return Ok(Opened {
                scanner: self.disk.clone(),
                top,
                folder: Subfolder::default(),
                name: None,
                identity: None,
                resolved: None,
                commit: None,
            });
        }
        let file = File::open(&top).map_err(|cause| Error::io(path, cause))?;
        if let Some(name) = top.file_name().and_then(|it| it.to_str()).filter(|it| it.ends_with(".json")) {
            // Such as a Chef role, which has no folder of its own.
            let text = std::fs::read(&top).map_err(|cause| Error::io(path, cause))?;
            let resolved = format!("sha256:{}", hex::encode(<Sha256 as sha2::Digest>::digest(&text)));
            return self.one_file(name, &text, name.strip_suffix(".json"), format!("file {name}"), resolved);
        }
        self.open_archive(file, &top.to_string_lossy()).map_err(|error| match error.code {
            pinion_model::Code::Invalid => error.remedy("Name folders, or tar or zip archives. A shell pattern that ends in a slash, such as cookbooks/*/, gives only folders."),
            _ => error,
        })
    }

    pub(super) fn one_file(
        &self,
        file: &str,
        content: &[u8],
        name: Option<&str>,
        identity: String,
        resolved: String,
    ) -> Result<Opened> {
        let mut files = Archive::empty(Spool::new(&std::env::temp_dir()));
        files.add_file(Path::new(TOP).join(file), FileType::Plain, content, content.len() as u64)?;
        Ok(self.opened(Arc::new(files), TOP.into(), name, identity, resolved))
    }

    /// `place` is its path or its URL.
    pub(super) fn open_archive(&self, mut file: File, place: &str) -> Result<Opened> {
        let resolved = format!("sha256:{}", checksum::<Sha256>(&mut file)?);
        file.rewind().map_err(Error::internal)?;
        let archive = Archive::from_file(BufReader::new(file), Spool::new(&std::env::temp_dir()))?;
        let top = archive.top(&self.kinds);
        let name = top
            .file_name()
            .and_then(|it| it.to_str())
            .or(place.rsplit('/').next())
            .map(name_of_archive)
            .map(String::from);
        // Each release has a file, and often a folder, of its own, so only what is left of its name says which it is.
        let identity = format!("archive {}", name.as_deref().unwrap_or_default());
        Ok(self.opened(Arc::new(archive), top, name.as_deref(), identity, resolved))
    }
}
