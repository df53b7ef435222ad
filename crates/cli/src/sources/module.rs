//! Modules of a registry, by Terraform's protocol and with Terraform's own configuration.

use std::{fs, path::PathBuf};

use pinion_artifact::metadata::hcl;
use pinion_model::{Error, Result, address::Module, label::Label, words::list};
use serde_json::Value;
use url::Url;

use super::{
    Opened, Sources,
    http::{get, header, json, registry_url, success},
    unfetchable,
};
use crate::variable;

/// The files that `terraform login` and the user write, in one form.
fn configuration() -> Vec<Value> {
    let home = std::env::home_dir().unwrap_or_default();
    let own = variable("TF_CLI_CONFIG_FILE").map_or(home.join(".terraformrc"), PathBuf::from);
    let own = fs::read_to_string(own).ok().and_then(|text| hcl::read(&text).ok());
    let saved =
        fs::read(home.join(".terraform.d/credentials.tfrc.json")).ok().and_then(|it| serde_json::from_slice(&it).ok());
    own.into_iter().chain(saved).collect()
}

struct Registry {
    modules: Url,
    authorization: Option<String>,
}

impl Registry {
    fn discover(host: &str) -> Result<Self> {
        let configuration = configuration();
        let configured = |path: &str| configuration.iter().find_map(|it| it.pointer(path)?.as_str().map(String::from));
        let name = format!("TF_TOKEN_{}", host.replace('.', "_"));
        let token = variable(&name)
            .or_else(|| variable(&name.replace('-', "__")))
            .or_else(|| configured(&format!("/credentials/{host}/token")));
        let authorization = token.map(|token| format!("Bearer {token}"));
        let modules = match configured(&format!("/host/{host}/services/modules.v1")) {
            Some(url) => Url::parse(&url),
            None => {
                let url = registry_url(host, "/.well-known/terraform.json")?;
                let services: Value = json(get(&url, "application/json", authorization.as_deref())?)?;
                url.join(
                    services["modules.v1"]
                        .as_str()
                        .ok_or_else(|| unfetchable(format!("{host} has no module registry")))?,
                )
            }
        };
        Ok(Self { modules: modules.map_err(unfetchable)?, authorization })
    }

    fn ask(&self, path: &str) -> Result<(Url, ureq::http::Response<ureq::Body>)> {
        let url =
            Url::parse(&format!("{}/{path}", self.modules.as_str().trim_end_matches('/'))).map_err(unfetchable)?;
        get(&url, "application/json", self.authorization.as_deref()).and_then(success).map(|response| (url, response))
    }
}

impl Sources {
    pub(super) fn open_module(
        &self,
        Module { host, path: parts, version: wanted }: &Module,
        redirects: usize,
    ) -> Result<Opened> {
        let (registry, path) = (Registry::discover(host)?, parts.join("/"));
        let listed: Value = json(registry.ask(&format!("{path}/versions"))?.1)?;
        let listed = listed["modules"][0]["versions"].as_array().into_iter().flatten();
        let mut versions: Vec<Label> = listed.filter_map(|it| it["version"].as_str()?.parse().ok()).collect();
        versions.sort_by(|a, b| b.version().cmp(a.version()));
        let fits = |it: &&Label| wanted.as_ref().map_or(it.version().pre.is_empty(), |wanted| wanted.allows(it));
        let version = versions.iter().find(fits).ok_or_else(|| {
            Error::not_found("None of its versions fits.")
                .remedy(format!("The newest are {}.", list(versions.iter().take(5))))
        })?;

        let (url, response) = registry.ask(&format!("{path}/{version}/download"))?;
        let next = match header(&response, "x-terraform-get") {
            Some(next) => next.to_owned(),
            None => json::<Value>(response)?["location"].as_str().unwrap_or_default().to_owned(),
        };
        let opened = self.follow(&url, &next, redirects)?;
        let resolved = format!("{version} ({})", opened.resolved.unwrap_or_default());
        Ok(Opened {
            name: Some(parts[1].clone()),
            identity: Some(format!("{host}/{path}")),
            resolved: Some(resolved),
            ..opened
        })
    }
}
