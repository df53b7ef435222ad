//! Archives over HTTP, and URLs that answer with another address.

use std::{
    fs::File,
    io::{self, Read, Seek},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use pinion_artifact::limits::{self, MAX_PUSH_BYTES};
use pinion_model::{
    Code, Error, Result,
    address::{Address, Checksum, Http, Package, less_secrets},
};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256, Sha512};
use ureq::{Body, http::Response};
use url::Url;

use super::{Opened, Sources, unfetchable};
use crate::client::{agent_config, is_loopback};

const MAX_REDIRECTS: usize = 5;

pub(super) fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}

/// From the URL, else from netrc.
fn own_credentials(url: &Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return netrc::Netrc::new().ok()?.hosts.get(url.host_str()?).map(|it| basic(&it.login, &it.password));
    }
    let [user, password] =
        [url.username(), url.password().unwrap_or_default()].map(|it| percent_decode_str(it).decode_utf8_lossy());
    Some(basic(&user, &password))
}

/// With any status. Redirects are followed, without the credentials, and never from HTTPS to HTTP.
pub(super) fn get(url: &Url, accept: &str, authorization: Option<&str>) -> Result<Response<Body>> {
    let config = agent_config(is_loopback(url))
        .https_only(url.scheme() == "https")
        .timeout_recv_response(Some(Duration::from_secs(120)));
    let bare = format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterQuery]);
    let mut request = config.build().new_agent().get(&bare).header("accept", accept);
    if let Some(authorization) = authorization {
        request = request.header("authorization", authorization);
    }
    request
        .call()
        .map_err(|cause| unfetchable(cause.to_string().split(' ').map(less_secrets).collect::<Vec<_>>().join(" ")))
}

pub(super) fn success(response: Response<Body>) -> Result<Response<Body>> {
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(unfetchable(format!("the server answered {}", response.status())))
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn json<T: DeserializeOwned>(response: Response<Body>) -> Result<T> {
    let bytes = success(response)?.body_mut().read_to_vec().map_err(unfetchable)?;
    serde_json::from_slice(&bytes).map_err(|_| unfetchable("the server's answer is not a registry's"))
}

/// A registry's address names no scheme. It is HTTPS, except for one on this machine that speaks plain HTTP.
pub(super) fn registry_url(host: &str, path: &str) -> Result<Url> {
    let url = |scheme| Url::parse(&format!("{scheme}://{host}{path}")).map_err(unfetchable);
    let plain = url("http")?;
    if is_loopback(&plain) && get(&plain, "*/*", None).is_ok_and(|it| it.status() != 400) {
        Ok(plain)
    } else {
        url("https")
    }
}

pub(super) fn checksum<D: Digest>(file: &mut File) -> Result<String> {
    let (mut hasher, mut buffer) = (D::new(), vec![0; 128 << 10]);
    file.rewind().map_err(Error::internal)?;
    while let length @ 1.. = file.read(&mut buffer).map_err(Error::internal)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex::encode(hasher.finalize()))
}

impl Sources {
    pub(super) fn open_http(
        &self,
        Http { url, checksum: wanted, is_archive }: &Http,
        redirects: usize,
    ) -> Result<Opened> {
        let mut asked = url.clone();
        if !is_archive {
            asked.query_pairs_mut().append_pair("terraform-get", "1");
        }
        let response = success(get(&asked, "*/*", own_credentials(url).as_deref())?)?;
        if !is_archive {
            let next = header(&response, "x-terraform-get").ok_or_else(|| {
                Error::invalid("It is not named like an archive, and does not answer with X-Terraform-Get.").remedy(
                    "If it is an archive, add ?archive=tar.gz or ?archive=zip; if a repository, start it with git::.",
                )
            })?;
            return self.follow(url, next, redirects);
        }
        let mut file = tempfile::tempfile().map_err(Error::internal)?;
        let size = io::copy(&mut response.into_body().into_reader().take(MAX_PUSH_BYTES + 1), &mut file)
            .map_err(unfetchable)?;
        limits::check(size, MAX_PUSH_BYTES, "bytes in one archive")?;
        if let Some(wanted) = wanted {
            let found = match wanted {
                Checksum::Sha256(_) => Checksum::Sha256(checksum::<Sha256>(&mut file)?),
                Checksum::Sha512(_) => Checksum::Sha512(checksum::<Sha512>(&mut file)?),
            };
            if found != *wanted {
                return Err(Error::new(Code::Unverified, format!("What it sends has the checksum {found}."))
                    .remedy("Nothing was pushed. Find out why it differs before you change the address."));
            }
        }
        self.open_archive(file, url.path())
    }

    /// Goes on at the address that `from` has answered with.
    pub(super) fn follow(&self, from: &Url, next: &str, redirects: usize) -> Result<Opened> {
        let is_relative = ["/", "./", "../"].iter().any(|start| next.starts_with(start));
        let next = if is_relative { from.join(next).map_err(unfetchable)?.into() } else { next.to_owned() };
        let Address { package, folder } = next.parse().map_err(|error: Error| error.within("Its answer"))?;
        // A server elsewhere must not be able to have this machine's own files pushed.
        let is_own = matches!(&package, Package::Git(git) if !is_loopback(from) && (git.remote.starts_with('/') || git.remote.to_lowercase().starts_with("file:")));
        if is_own || matches!(package, Package::Local(_)) || redirects >= MAX_REDIRECTS {
            return Err(unfetchable(format!(
                "it leads to {}, which is on this machine or too many steps away",
                less_secrets(&next)
            )));
        }
        let opened = self.open(&package, redirects + 1).map_err(|error| error.within(less_secrets(&next)))?;
        Ok(Opened { folder: opened.folder.join(&folder).unwrap_or_default(), ..opened })
    }
}
