//! `project`.

use clap::Subcommand;
use pinion_model::{
    Name, Result,
    page::Page,
    version::{self, NewProject},
};

use crate::Context;

#[derive(Subcommand)]
pub enum Project {
    /// Create a project, with its _default environment
    Create { name: Name },
    /// List the projects in which you have a role
    List,
}

impl Project {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output) = (context.client()?, context.output);
        match self {
            Self::Create { name } => {
                output.result(&client.post("/projects", &NewProject { name })?, |it: &version::Project| {
                    format!("Created {0}. Work in it with --project {0}, or PINION_PROJECT={0}.", it.name)
                })
            }
            Self::List => output.result(&client.get("/projects")?, |page: &Page<version::Project>| {
                page.items.iter().map(|project| format!("{}\n", project.name)).collect()
            }),
        }
    }
}
