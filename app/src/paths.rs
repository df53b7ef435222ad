//! Every URL of the app is built here.

use std::fmt::Display;

use pinion_model::{Digest, Name};

pub const HOME: &str = "/";
pub const SIGN_IN: &str = "/sign-in";
pub const TO_PROVIDER: &str = "/sign-in/provider";
pub const FROM_PROVIDER: &str = "/sign-in/return";
pub const ACCOUNT: &str = "/settings";
pub const TOKENS: &str = "/settings/tokens";
pub const PEOPLE: &str = "/settings/people";
pub const INVITATIONS: &str = "/settings/invitations";
pub const PROJECTS: &str = "/settings/projects";
pub const CHEF_KEYS: &str = "/settings/chef-keys";
pub const KINDS: &str = "/settings/kinds";

pub fn kind(name: &Name) -> String {
    format!("{KINDS}/{name}")
}

pub fn with_query<K: AsRef<str>>(path: &str, pairs: impl IntoIterator<Item = (K, impl Display)>) -> String {
    let pairs = pairs.into_iter().map(|(key, value)| (key, value.to_string()));
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' }),
    }
}

/// `url` with `key` set to `value`, or with none.
pub fn with_parameter(url: &str, key: &str, value: Option<&str>) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let others = url::form_urlencoded::parse(query.as_bytes()).filter(|(other, _)| other != key);
    with_query(path, others.chain(value.map(|value| (key.into(), value.into()))))
}

/// `target` if it is a path of this site, so that no link or form can send someone elsewhere.
pub fn local(target: &str) -> &str {
    let is_local = target.starts_with('/')
        && !target.starts_with("//")
        && target.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    if is_local { target } else { HOME }
}

/// The audit log of a project or, with `None`, of the server.
pub fn audit(project: Option<&Name>) -> String {
    project.map_or("/audit".into(), |project| format!("/projects/{project}/audit"))
}

pub fn event(project: Option<&Name>, sequence: i64) -> String {
    format!("{}/{sequence}", audit(project))
}

#[derive(Clone, Debug)]
pub struct ProjectPaths(pub Name);

impl ProjectPaths {
    pub fn overview(&self) -> String {
        format!("/projects/{}", self.0)
    }

    pub fn artifacts(&self) -> String {
        format!("/projects/{}/artifacts", self.0)
    }

    pub fn artifact(&self, artifact: &Name) -> String {
        format!("/projects/{}/artifacts/{artifact}", self.0)
    }

    pub fn version(&self, artifact: &Name, digest: Digest) -> String {
        format!("/projects/{}/artifacts/{artifact}/versions/{digest}", self.0)
    }

    pub fn file(&self, artifact: &Name, digest: Digest, path: &str) -> String {
        format!(
            "{}/files/{}",
            self.version(artifact, digest),
            path.split('/').map(pinion_model::words::url_part).collect::<Vec<_>>().join("/")
        )
    }

    pub fn archive(&self, artifact: &Name, digest: Digest) -> String {
        format!("{}/archive.tar", self.version(artifact, digest))
    }

    pub fn diff(&self, artifact: &Name, from: Option<Digest>, to: Option<Digest>) -> String {
        let sides = [("from", from), ("to", to)]
            .into_iter()
            .filter_map(|(side, digest)| Some(format!("{side}={artifact}@{}", digest?)));
        format!("/projects/{}/diff?{}", self.0, sides.collect::<Vec<_>>().join("&"))
    }

    pub fn comparison(&self, sides: Option<(&dyn Display, &dyn Display)>) -> String {
        with_query(
            &format!("/projects/{}/comparison", self.0),
            sides.into_iter().flat_map(|(from, to)| [("from", from), ("to", to)]),
        )
    }

    pub fn search(&self) -> String {
        format!("/projects/{}/search", self.0)
    }

    pub fn events(&self) -> String {
        format!("/projects/{}/events", self.0)
    }

    pub fn environment_at(&self, environment: &Name, revision: i64) -> String {
        format!("{}?at={revision}", self.environment(environment))
    }

    pub fn graph(&self, environment: &Name) -> String {
        format!("{}/graph", self.environment(environment))
    }

    pub fn undo(&self, environment: &Name, revision: i64) -> String {
        format!("{}?to={environment}&undo={revision}", self.review())
    }

    pub fn restore(&self, environment: &Name, revision: i64) -> String {
        format!("{}?to={environment}&restore={revision}", self.review())
    }

    pub fn environments(&self) -> String {
        format!("/projects/{}/environments", self.0)
    }

    pub fn environment(&self, environment: &Name) -> String {
        format!("/projects/{}/environments/{environment}", self.0)
    }

    pub fn environment_settings(&self, environment: &Name) -> String {
        format!("{}/settings", self.environment(environment))
    }

    pub fn history(&self, environment: &Name) -> String {
        format!("{}/revisions", self.environment(environment))
    }

    pub fn revision(&self, environment: &Name, revision: i64) -> String {
        format!("{}/{revision}", self.history(environment))
    }

    pub fn gates(&self, environment: &Name) -> String {
        format!("{}/gates", self.environment(environment))
    }

    pub fn nodes(&self, environment: &Name) -> String {
        format!("{}/nodes", self.environment(environment))
    }

    pub fn delivery(&self, environment: &Name) -> String {
        format!("{}/delivery", self.environment(environment))
    }

    pub fn trends(&self, environment: &Name) -> String {
        format!("{}/trends", self.environment(environment))
    }

    pub fn approvals(&self) -> String {
        format!("/projects/{}/approvals", self.0)
    }

    pub fn requests(&self) -> String {
        format!("/projects/{}/requests", self.0)
    }

    pub fn request(&self, id: i64) -> String {
        format!("{}/{id}", self.requests())
    }

    pub fn exceptions(&self) -> String {
        format!("/projects/{}/exceptions", self.0)
    }

    pub fn blocks(&self) -> String {
        format!("/projects/{}/blocks", self.0)
    }

    pub fn evidence(&self) -> String {
        format!("/projects/{}/evidence", self.0)
    }

    pub fn webhooks(&self) -> String {
        format!("/projects/{}/webhooks", self.0)
    }

    pub fn webhook(&self, name: &Name) -> String {
        format!("{}/{name}", self.webhooks())
    }

    pub fn review(&self) -> String {
        format!("/projects/{}/review", self.0)
    }

    /// Of one artifact with its dependencies or, with `None`, of the whole environment.
    pub fn promote(&self, artifact: Option<&Name>, to: &Name) -> String {
        match artifact {
            Some(artifact) => format!("{}?to={to}&artifact={artifact}", self.review()),
            None => format!("{}?to={to}&mode=all", self.review()),
        }
    }

    pub fn pin(&self, artifact: &Name, digest: Digest, to: &Name) -> String {
        format!("{}?to={to}&pin={artifact}@{digest}", self.review())
    }

    pub fn unpin(&self, artifact: &Name, to: &Name) -> String {
        format!("{}?to={to}&unpin={artifact}", self.review())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_paths_of_this_site_are_followed() {
        assert_eq!(super::local("/projects/a?q=b"), "/projects/a?q=b");
        for elsewhere in ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example", ""] {
            assert_eq!(super::local(elsewhere), "/");
        }
    }
}
