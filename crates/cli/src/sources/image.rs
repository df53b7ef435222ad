//! Container images. Only the manifest is fetched, for its digest: the layers stay in their registry.

use docker_credential::DockerCredential;
use pinion_model::{Code, Error, Result, address::Image, label::Label};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    Opened, Sources,
    http::{basic, get, header, json, registry_url, success},
    unfetchable,
};
use crate::client::is_loopback;

const FILE: &str = "pinion-image.json";
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";
/// Docker's own registry goes by other names in its API and in `docker login`.
const HUB: [&str; 3] = ["docker.io", "registry-1.docker.io", "https://index.docker.io/v1/"];

/// Answers a registry's challenge with what `docker login` saved or, failing that, as nobody.
fn authorization(registry: &str, asked: &Url, challenge: &str) -> Result<Option<String>> {
    let login = match docker_credential::get_credential(if registry == HUB[0] { HUB[2] } else { registry }) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Some(basic(&user, &password)),
        _ => None,
    };
    let challenges = http_auth::parse_challenges(challenge).unwrap_or_default();
    let Some(bearer) = challenges.iter().find(|it| it.scheme.eq_ignore_ascii_case("bearer")) else { return Ok(login) };
    let parameter = |name: &'static str| {
        bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| (name, it.to_unescaped()))
    };
    let realm = parameter("realm").unwrap_or_default().1;
    let realm =
        Url::parse_with_params(&realm, ["service", "scope"].into_iter().filter_map(parameter)).map_err(unfetchable)?;
    if realm.scheme() != "https" && !is_loopback(asked) {
        return Err(unfetchable("the registry asks for a sign-in over plain HTTP"));
    }
    let answer: Value = json(get(&realm, "application/json", login.as_deref())?)?;
    Ok(answer["token"].as_str().or(answer["access_token"].as_str()).map(|token| format!("Bearer {token}")))
}

fn digest_of(Image { registry, repository, tag, digest }: &Image) -> Result<String> {
    let (host, library) = if registry == HUB[0] { (HUB[1], !repository.contains('/')) } else { (&**registry, false) };
    let path = format!(
        "{}{repository}/manifests/{}",
        if library { "library/" } else { "" },
        digest.as_ref().or(tag.as_ref()).map_or("", |it| it)
    );
    let url = registry_url(host, "/v2/")?.join(&path).map_err(unfetchable)?;
    let mut response = get(&url, MANIFESTS, None)?;
    if let Some(challenge) = header(&response, "www-authenticate").filter(|_| response.status() == 401) {
        response = get(&url, MANIFESTS, authorization(registry, &url, challenge)?.as_deref())?;
    }
    let manifest = success(response)?.body_mut().read_to_vec().map_err(unfetchable)?;
    if serde_json::from_slice::<Value>(&manifest).unwrap_or_default()["schemaVersion"] != 2 {
        return Err(unfetchable("the server's answer is not an image's manifest"));
    }
    match format!("sha256:{}", hex::encode(Sha256::digest(&manifest))) {
        found if digest.as_ref().is_none_or(|wanted| *wanted == found) => Ok(found),
        found => Err(Error::new(Code::Unverified, format!("The registry answers with another image, {found}."))
            .remedy("Nothing was pushed.")),
    }
}

impl Sources {
    pub(super) fn open_image(&self, image: &Image) -> Result<Opened> {
        let (repository, digest) = (format!("{}/{}", image.registry, image.repository), digest_of(image)?);
        let mut file = json!({"digest": digest, "repository": repository});
        // A tag such as `latest` says nothing of the content, and would only make one image two versions.
        if let Some(version) = image.tag.as_ref().filter(|tag| tag.contains('.') && tag.parse::<Label>().is_ok()) {
            file["version"] = json!(version);
        }
        self.one_file(FILE, format!("{file:#}\n").as_bytes(), image.repository.rsplit('/').next(), repository, digest)
    }
}
