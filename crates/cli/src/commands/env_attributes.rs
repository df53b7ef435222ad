//! `env attributes`.

use std::path::PathBuf;

use clap::Args;
use pinion_model::{Error, Name, Result, plan::Intent};
use serde_json::Value;

use super::{change::PlanArgs, env::get};
use crate::{Context, client::Client, prompt};

#[derive(Args)]
pub struct AttributesArgs {
    env: Name,
    /// Replace them with this JSON object; - is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Set a top-level attribute to text (KEY=TEXT) or to JSON (KEY:=JSON)
    #[arg(long, value_name = "KEY=TEXT", value_parser = assignment)]
    set: Vec<(String, Value)>,
    /// Remove a top-level attribute
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    #[command(flatten)]
    plan: PlanArgs,
}

/// Nothing is guessed, so `version=1.10` stays that text.
fn assignment(text: &str) -> Result<(String, Value)> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !matches!(*key, "" | ":"))
        .ok_or_else(|| Error::invalid("It is not KEY=TEXT or KEY:=JSON."))?;
    Ok(match key.strip_suffix(':') {
        Some(key) => (key.into(), pinion_model::json::parse(value.as_bytes())?),
        None => (key.into(), value.into()),
    })
}

impl AttributesArgs {
    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let now = get(client, &self.env, None)?;
        if self.file.is_none() && self.set.is_empty() && self.unset.is_empty() {
            return crate::Output { json: true }.result(&now.attributes, |_| String::new());
        }
        let mut attributes = self.file.map_or(Ok(now.attributes), |file| prompt::json_file(&file))?;
        attributes.retain(|key, _| !self.unset.contains(key));
        attributes.extend(self.set);
        let (since, reason) = (Some(now.summary.revision), self.plan.reason.clone());
        self.plan.submit(context, client, Intent::Attributes { environment: self.env, attributes, since, reason })
    }
}
