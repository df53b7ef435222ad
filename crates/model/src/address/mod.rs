//! Source addresses, in Terraform's syntax: a package, and a folder inside it.

mod parse;
#[cfg(test)]
mod tests;

use std::{fmt, path::PathBuf};

use url::Url;

use crate::constraint::Constraint;

/// The parameters that Pinion reads. Any other may be a signature or a token.
const PARAMETERS: [&str; 5] = ["ref", "depth", "checksum", "archive", "version"];
pub const DEFAULT_MODULE_REGISTRY: &str = "registry.terraform.io";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub package: Package,
    pub folder: Subfolder,
}

/// A relative path with no empty, `.` or `..` part, so it cannot leave its package. It is empty for the package's top.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subfolder(String);

/// What is fetched as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Package {
    /// A folder or an archive on this machine.
    Local(PathBuf),
    Git(Git),
    Http(Http),
    Module(Module),
    Image(Image),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Git {
    /// As git takes it: a URL, or `USER@HOST:PATH`, in which a number after the colon is no port.
    pub remote: String,
    /// A branch, a tag or a commit. The default branch unless given.
    pub reference: Option<String>,
    pub depth: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Http {
    pub url: Url,
    pub checksum: Option<Checksum>,
    /// Otherwise the URL answers with another address, in `X-Terraform-Get`.
    pub is_archive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checksum {
    Sha256(String),
    Sha512(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub host: String,
    /// Its namespace, name and system.
    pub path: [String; 3],
    /// The newest release unless given.
    pub version: Option<Constraint>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub registry: String,
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl Subfolder {
    /// `path` taken from this folder, unless that leaves the package.
    pub fn join(&self, path: &str) -> Option<Self> {
        let mut parts = Vec::new();
        for part in self.0.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                part => parts.push(part),
            }
        }
        Some(Self(parts.join("/")))
    }

    pub fn name(&self) -> Option<&str> {
        self.0.rsplit('/').next().filter(|name| !name.is_empty())
    }

    /// The path of a file in it.
    pub fn file(&self, name: &str) -> String {
        if self.is_empty() { name.into() } else { format!("{}/{name}", self.0) }
    }
}

impl std::ops::Deref for Subfolder {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Package {
    /// Whether fetching it again could bring something else.
    pub fn can_move(&self) -> bool {
        match self {
            Self::Local(_) => false,
            Self::Git(git) => !git
                .reference
                .as_ref()
                .is_some_and(|it| it.len() >= 40 && it.bytes().all(|byte| byte.is_ascii_hexdigit())),
            Self::Http(http) => http.checksum.is_none(),
            Self::Module(_) => true,
            Self::Image(image) => image.digest.is_none(),
        }
    }
}

/// An address or a URL as it was written, without its password, its user unless that is `git`, and unknown parameters.
pub fn less_secrets(text: &str) -> String {
    let start = text.find("://").map(|at| at + 3).or(text.find("::").map(|at| at + 2)).unwrap_or(0);
    let (scheme, rest) = text.split_at(start);
    // People paste passwords that hold `/`, `?` or `@` unescaped, so unless a host plainly follows the user, that ends at the
    // last `@` that could be its end. A ref or an image may hold one too.
    let is_before_path = |user: &str| {
        !user.contains('/')
            || user
                .split('/')
                .next()
                .is_some_and(|first| first.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err()))
    };
    let is_user = |(user, _): &(&str, &str)| is_before_path(user) && (scheme.ends_with("://") || user.contains(':'));
    let at_signs = rest.rmatch_indices('@').map(|(at, _)| (&rest[..at], &rest[at + 1..]));
    let is_before_host = |(user, rest): &(&str, &str)| {
        !user.contains(['/', '?']) && rest.split(['/', '?']).next().is_some_and(|host| host.contains('.'))
    };
    let rest = at_signs
        .clone()
        .filter(is_before_host)
        .chain(at_signs)
        .find(is_user)
        .filter(|(user, _)| *user != "git")
        .map_or(rest, |(_, rest)| rest);
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let known: Vec<_> = query
        .split('&')
        .filter(|pair| pair.split_once('=').is_some_and(|(key, _)| PARAMETERS.contains(&key)))
        .collect();
    format!("{scheme}{place}{}{}", if known.is_empty() { "" } else { "?" }, known.join("&"))
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sha256(hex) => write!(f, "sha256:{hex}"),
            Self::Sha512(hex) => write!(f, "sha512:{hex}"),
        }
    }
}

/// In full, secrets included. Whatever is shown or stored goes through [`less_secrets`].
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pair = |key: &str, value: Option<String>| {
            value.map(|value| format!("{key}={}", value.replace('%', "%25").replace('&', "%26").replace("//", "/%2F")))
        };
        let (place, query) = match &self.package {
            Package::Local(path) => (
                format!(
                    "{}{}",
                    if path.is_absolute() || path.starts_with(".") || path.starts_with("..") { "" } else { "./" },
                    path.display()
                ),
                Vec::new(),
            ),
            Package::Git(Git { remote, reference, depth }) => (
                format!("git::{remote}"),
                vec![pair("ref", reference.clone()), pair("depth", depth.map(|it| it.to_string()))],
            ),
            Package::Http(Http { url, checksum, is_archive }) => {
                let archive = (*is_archive && !parse::is_archive_name(url.path())).then(|| "tar.gz".into());
                let query = vec![
                    url.query().map(String::from),
                    pair("checksum", checksum.as_ref().map(Checksum::to_string)),
                    pair("archive", archive),
                ];
                (url[..url::Position::AfterPath].into(), query)
            }
            Package::Module(Module { host, path, version }) => (
                format!("{host}/{}", path.join("/")),
                vec![pair("version", version.as_ref().map(Constraint::to_string))],
            ),
            Package::Image(Image { registry, repository, tag, digest }) => {
                let suffix: String = tag
                    .iter()
                    .map(|tag| format!(":{tag}"))
                    .chain(digest.iter().map(|digest| format!("@{digest}")))
                    .collect();
                (format!("oci://{registry}/{repository}{suffix}"), Vec::new())
            }
        };
        let (folder, query) =
            (if self.folder.is_empty() { "" } else { "//" }, query.into_iter().flatten().collect::<Vec<_>>().join("&"));
        write!(f, "{place}{folder}{}{}{query}", &*self.folder, if query.is_empty() { "" } else { "?" })
    }
}
