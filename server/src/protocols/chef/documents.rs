//! The JSON of Chef's server.

use std::collections::BTreeMap;

use pinion_engine::{Cookbook, CookbookFile, Upload};
use pinion_model::{Name, Result, json, label::Label};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Each name with its URL.
pub fn index(names: impl IntoIterator<Item = impl std::fmt::Display>, below: &str) -> Value {
    names.into_iter().map(|name| (name.to_string(), format!("{below}/{name}"))).collect()
}

pub fn versions(all: BTreeMap<Name, Vec<String>>, how_many: usize, base: &str) -> Value {
    let one = |(name, versions): (Name, Vec<String>)| {
        let url = format!("{base}/cookbooks/{name}");
        let versions = Vec::from_iter(
            versions.iter().take(how_many).map(|it| json!({"version": it, "url": format!("{url}/{it}")})),
        );
        (name.to_string(), json!({"url": url, "versions": versions}))
    };
    all.into_iter().map(one).collect()
}

/// Every run of every node gets many of these, so they are written straight out, and not built as values first.
#[derive(Serialize)]
pub struct CookbookVersion<'a> {
    name: String,
    cookbook_name: &'a Name,
    version: &'a str,
    metadata: &'a Value,
    all_files: Vec<ListedFile<'a>>,
    #[serde(rename = "frozen?")]
    is_frozen: bool,
    chef_type: &'static str,
}

#[derive(Serialize)]
struct ListedFile<'a> {
    name: String,
    path: &'a str,
    checksum: &'a str,
    specificity: &'a str,
    url: String,
}

pub fn cookbook<'a>(it: &'a Cookbook, base: &str) -> CookbookVersion<'a> {
    let below = format!("{base}/files/{}/{}", it.name, it.digest.manifest_hash());
    let file = |CookbookFile { path, hash, md5 }: &'a CookbookFile| {
        let parts = Vec::from_iter(path.split('/'));
        let (segment, specificity) = match parts[..] {
            [_] => ("root_files", "default"),
            [segment @ ("files" | "templates"), _] => (segment, "root_default"),
            [segment @ ("files" | "templates"), specificity, ..] => (segment, specificity),
            _ => (parts[0], "default"),
        };
        let (name, url) = (format!("{segment}/{}", parts[parts.len() - 1]), format!("{below}/{hash}"));
        ListedFile { name, path, checksum: md5, specificity, url }
    };
    CookbookVersion {
        name: format!("{}-{}", it.name, it.version),
        cookbook_name: &it.name,
        version: &it.version,
        metadata: &it.metadata,
        all_files: it.files.iter().map(file).collect(),
        is_frozen: false,
        chef_type: "cookbook_version",
    }
}

pub fn upload(name: &str, body: &[u8]) -> Result<Upload> {
    #[derive(Deserialize)]
    struct File {
        path: String,
        checksum: String,
    }
    #[derive(Deserialize)]
    struct Manifest {
        all_files: Vec<File>,
        metadata: Value,
    }
    let Manifest { all_files, metadata } = json::parse(body).map_err(|error| error.remedy("Use knife 13 or later."))?;
    Ok(Upload {
        name: name.parse()?,
        files: all_files.into_iter().map(|it| (it.path, it.checksum)).collect(),
        metadata,
    })
}

/// From entries such as `web`, `web::default` and `web::default@1.2.0`.
pub fn run_list(body: &[u8]) -> Result<Vec<(Name, Option<Label>)>> {
    #[derive(Deserialize)]
    struct Request {
        run_list: Vec<String>,
    }
    let entry = |text: &String| {
        let text = text.trim_start_matches("recipe[").trim_end_matches(']');
        let (recipe, version) = text.split_once('@').map_or((text, None), |(recipe, version)| (recipe, Some(version)));
        Ok((recipe.split("::").next().unwrap_or(recipe).parse()?, version.map(str::parse).transpose()?))
    };
    json::parse::<Request>(body)?.run_list.iter().map(entry).collect()
}

/// A role's file may leave out what Chef's server would fill in.
pub fn role(mut document: Value) -> Value {
    let usual = [
        ("description", json!("")),
        ("run_list", json!([])),
        ("env_run_lists", json!({})),
        ("default_attributes", json!({})),
        ("override_attributes", json!({})),
        ("chef_type", json!("role")),
        ("json_class", json!("Chef::Role")),
    ];
    for (key, value) in usual {
        document.as_object_mut().map(|it| it.entry(key).or_insert(value));
    }
    document
}
