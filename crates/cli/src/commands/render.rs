//! `render`.

use clap::Args;
use pinion_artifact::kubernetes;
use pinion_model::{Result, page::Page, reference::EnvironmentAt};

use crate::{Context, client::query};

#[derive(Args)]
pub struct Render {
    #[arg(value_name = "ENV[@REVISION|TIME]")]
    env: EnvironmentAt,
}

impl Render {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, query) = (context.client()?, query([("at", self.env.at.map(|at| at.to_string()))]));
        let objects: Page<serde_json::Value> =
            client.get(&client.in_project(format!("environments/{}/objects{query}", self.env.name)))?;
        objects.items.is_empty().then(|| context.output.note(&format!("{} pins no Kubernetes objects.", self.env)));
        context.output.content(&objects, |it| kubernetes::as_yaml(&it.items))
    }
}
