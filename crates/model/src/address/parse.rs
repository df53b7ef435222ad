//! Reading an address. Its form decides its type first, so that an error speaks of the type that was meant.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use super::{Address, Checksum, DEFAULT_MODULE_REGISTRY, Git, Http, Image, Module, Package, Subfolder, less_secrets};
use crate::{Error, Result, words::shorten};

const FORGES: [&str; 3] = ["github.com/", "bitbucket.org/", "gitlab.com/"];
const ARCHIVES: [&str; 4] = ["tar.gz", "tgz", "zip", "tar"];

pub(super) fn is_archive_name(path: &str) -> bool {
    ARCHIVES.iter().any(|ending| path.strip_suffix(ending).is_some_and(|rest| rest.ends_with('.')))
}

/// What is wrong, as the end of "… is not a source address: ", and the right form.
struct Fault(String, String);

fn fault<T>(what: impl Into<String>, remedy: impl Into<String>) -> Result<T, Fault> {
    Err(Fault(what.into(), remedy.into()))
}

fn write_like(address: &str) -> String {
    format!("Write it like {}", less_secrets(address))
}

/// The parameters as they were written, less those that have been taken.
struct Query<'a>(Vec<&'a str>);

impl Query<'_> {
    fn take(&mut self, key: &str) -> Option<String> {
        let place = self.0.iter().position(|pair| pair.split('=').next() == Some(key))?;
        Some(percent_decode_str(self.0.remove(place).split_once('=')?.1).decode_utf8_lossy().into())
    }

    fn finish(&self, takes: &str) -> Result<(), Fault> {
        match self.0.first().and_then(|pair| pair.split('=').next()) {
            Some(key) => {
                fault(format!("{:?} is no parameter of it", shorten(key, 12)), format!("It takes {takes}, each once."))
            }
            None => Ok(()),
        }
    }
}

fn is_scp_style(place: &str) -> bool {
    place
        .split_once(':')
        .is_some_and(|(host, path)| host.contains('@') && !host.contains('/') && !path.starts_with("//"))
}

fn is_word(text: &str, more: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c))
}

fn git(remote: &str, mut query: Query) -> Result<Package, Fault> {
    let is_url = Url::parse(remote).is_ok_and(|url| {
        ["https", "http", "ssh", "git", "file"].contains(&url.scheme())
            && remote.contains("://")
            && !url.host_str().is_some_and(|it| it.starts_with('-'))
    });
    if let Some(rest) = remote.strip_prefix("ssh://").filter(|rest| !is_url && is_scp_style(rest)) {
        return fault(
            "in a URL, only a port can follow the host's colon",
            write_like(&format!("git::ssh://{}", rest.replacen(':', "/", 1))),
        );
    }
    if remote.starts_with('-') || !(is_url || is_scp_style(remote) || remote.starts_with('/')) {
        return fault(
            "git:: is not followed by a repository",
            "Write it like git::https://HOST/REPOSITORY.git//FOLDER?ref=main",
        );
    }
    let (reference, depth) =
        (query.take("ref"), query.take("depth").map(|depth| depth.parse().ok().filter(|depth| *depth > 0)));
    let is_unfit = |it: &String| {
        it.is_empty()
            || it.starts_with(['-', '+'])
            || it.contains(|c: char| c.is_whitespace() || ":*^~?[\\".contains(c))
    };
    if reference.as_ref().is_some_and(is_unfit) || depth == Some(None) {
        return fault("its ref or its depth cannot be one", "Give a branch, a tag or a commit, like ?ref=main&depth=1");
    }
    query.finish("ref and depth")?;
    Ok(Package::Git(Git { remote: remote.into(), reference, depth: depth.flatten() }))
}

fn checksum(text: &str) -> Result<Checksum, Fault> {
    let text = text.to_lowercase();
    let (kind, hex) = text.split_once(':').unwrap_or(("", &text));
    match (kind, hex.len(), hex.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        ("sha256" | "", 64, true) => Ok(Checksum::Sha256(hex.into())),
        ("sha512" | "", 128, true) => Ok(Checksum::Sha512(hex.into())),
        _ => fault("its checksum is neither SHA-256 nor SHA-512", "Write checksum=sha256: and 64 hex digits."),
    }
}

fn http(place: &str, mut query: Query) -> Result<Package, Fault> {
    let Some(mut url) = Url::parse(place).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        return fault("it is not a URL", "Write it like https://HOST/FILE.tar.gz, with % escapes in a password.");
    };
    if url.path().ends_with(".git") {
        return fault("it looks like a git repository", write_like(&format!("git::{place}?{}", query.0.join("&"))));
    }
    let (checksum, archive) = (query.take("checksum").as_deref().map(checksum).transpose()?, query.take("archive"));
    // Any other parameter goes to the server, and a misspelt checksum would then check nothing.
    if query.0.iter().any(|pair| pair.contains("=sha256:") || pair.contains("=sha512:")) {
        return fault("it has a checksum under another name", "Write checksum=sha256: and 64 hex digits.");
    }
    if archive.as_deref().is_some_and(|it| !ARCHIVES.contains(&it)) {
        return fault("Pinion cannot unpack that format", format!("Use one of {}.", ARCHIVES.join(", ")));
    }
    url.set_query(Some(query.0.join("&")).filter(|rest| !rest.is_empty()).as_deref());
    Ok(Package::Http(Http {
        is_archive: archive.is_some() || checksum.is_some() || is_archive_name(url.path()),
        url,
        checksum,
    }))
}

fn image(place: &str) -> Result<Package, Fault> {
    let (name, digest) = place.split_once('@').map_or((place, None), |(name, digest)| (name, Some(digest)));
    let Some((registry, name)) =
        name.split_once('/').filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost")
    else {
        return fault(
            "it does not start with a registry",
            "Write it like oci://REGISTRY/IMAGE:TAG, with no user in it.",
        );
    };
    let (repository, tag) = name.split_once(':').map_or((name, None), |(repository, tag)| (repository, Some(tag)));
    let is_digest = |it: &str| matches!(checksum(it), Ok(sum @ Checksum::Sha256(_)) if sum.to_string() == it);
    let is_sound = is_word(registry, ".-:")
        && repository.split('/').all(|part| is_word(part, "._-"))
        && repository == repository.to_lowercase();
    if !is_sound || !tag.is_none_or(|tag| is_word(tag.trim_start_matches('_'), "._-")) || !digest.is_none_or(is_digest)
    {
        return fault(
            "its image, tag or digest cannot be one",
            "Write it like oci://REGISTRY/IMAGE:TAG or …@sha256:DIGEST, the image in lower case.",
        );
    }
    let tag = tag.or(digest.is_none().then_some("latest")).map(String::from);
    Ok(Package::Image(Image {
        registry: registry.into(),
        repository: repository.into(),
        tag,
        digest: digest.map(String::from),
    }))
}

/// `None` if it has not the form of one.
fn module(place: &str) -> Option<(String, [String; 3])> {
    let parts: Vec<&str> = place.split('/').collect();
    let (host, path) = match parts[..] {
        [host, _, _, _] if host.contains('.') && is_word(host, ".-:") => (host, &parts[1..]),
        _ => (DEFAULT_MODULE_REGISTRY, &parts[..]),
    };
    let path: [&str; 3] = path.try_into().ok()?;
    path.iter().all(|part| is_word(part, "_-")).then(|| (host.to_lowercase(), path.map(String::from)))
}

fn address(text: &str) -> Result<Address, Fault> {
    let is_path = text.starts_with(['.', '/']);
    let (getter, rest) = text.split_once("::").filter(|(getter, _)| is_word(getter, "")).unwrap_or(("", text));
    let (whole, query) = rest.split_once('?').filter(|_| !is_path).unwrap_or((rest, ""));
    let start = whole.find("://").map_or(0, |at| at + 3) + 1;
    let end = whole.get(start..).and_then(|rest| rest.find("//")).map(|at| start + at);
    let (mut place, mut folder) =
        end.map_or((whole, String::new()), |end| (&whole[..end], whole[end + 2..].to_owned()));
    let is_misplaced = |pair: &&str| {
        pair.split_once('=').is_some_and(|(key, value)| super::PARAMETERS.contains(&key) && value.contains("//"))
    };
    if let Some((_, late)) = query.split('&').find(is_misplaced).and_then(|pair| pair.split_once("//")) {
        let corrected = text.replacen(&format!("//{late}"), "", 1).replacen('?', &format!("//{late}?"), 1);
        return fault("its folder comes after its query", write_like(&corrected));
    }
    let mut query = Query(query.split('&').filter(|pair| !pair.is_empty()).collect());
    let scheme = place.split_once("://").map(|(scheme, _)| scheme);
    let package = match (getter, scheme) {
        _ if is_path => Package::Local(place.into()),
        ("" | "git", None) if FORGES.iter().any(|forge| place.starts_with(forge)) => {
            // Whatever follows the owner and the repository is a folder, also without the double slash.
            if let Some((end, _)) = place.match_indices('/').nth(2).filter(|_| !place.starts_with(FORGES[2])) {
                (place, folder) = (&place[..end], format!("{}/{folder}", &place[end..]));
            }
            git(&format!("https://{}.git", place.trim_end_matches('/').trim_end_matches(".git")), query)?
        }
        ("git", _) | ("", Some("ssh" | "git")) => git(place, query)?,
        ("", None) if is_scp_style(place) => git(place, query)?,
        ("" | "http" | "https", Some("http" | "https")) => http(place, query)?,
        ("", Some("oci")) if folder.is_empty() => {
            query.finish("none").and_then(|()| image(&place["oci://".len()..]))?
        }
        ("", None) => match module(place) {
            Some((host, path)) => {
                let version = query.take("version").map(|it| it.parse()).transpose().or_else(|error: Error| {
                    fault(error.detail.trim_end_matches('.'), error.remedy.unwrap_or_default())
                })?;
                query.finish("version").map(|()| Package::Module(Module { host, path, version }))?
            }
            None if query.0.is_empty() => Package::Local(place.into()),
            None => {
                return fault(
                    "it names neither a repository nor a module",
                    "Start it with git::https://, or write HOST/NAMESPACE/NAME/SYSTEM?version=1.2.3",
                );
            }
        },
        _ => {
            return fault(
                "Pinion cannot fetch from there",
                "Give a folder, an archive, git::URL, https://URL, a module of a registry, or oci://REGISTRY/IMAGE.",
            );
        }
    };
    match Subfolder::default().join(&folder) {
        Some(folder) => Ok(Address { package, folder }),
        None => fault("its folder leaves its package", "Name a package that holds the folder."),
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = if text.trim().is_empty() {
            fault("it is empty", "Write . for this folder.")
        } else {
            address(text.trim())
        };
        read.map_err(|Fault(what, remedy)| {
            Error::invalid(format!("{:?} is not a source address: {what}.", shorten(&less_secrets(text), 200)))
                .remedy(remedy)
        })
    }
}
