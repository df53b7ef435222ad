//! `node`.

use clap::Subcommand;
use pinion_model::{
    Name, Result, Time,
    delivery::{self, NodeStatus, Nodes},
};

use super::{PageArgs, note_next_page, one_of};
use crate::{
    Context,
    output::{joined, list, or_blank},
};

#[derive(Subcommand)]
pub enum Node {
    /// List the machines that sync an environment
    List {
        env: Name,
        #[arg(long, value_parser = one_of(NodeStatus::ALL, NodeStatus::as_str))]
        status: Option<NodeStatus>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Forget a machine, until it reports again
    Remove { env: Name, name: Name },
}

impl Node {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List { env, status, page } => {
                let nodes: Nodes = client.get(&client.in_project(format!(
                    "environments/{env}/nodes{}",
                    page.query([("status", status.map(|it| it.to_string()))])
                )))?;
                let row = |it: &delivery::Node| {
                    [
                        it.name.to_string(),
                        it.status.to_string(),
                        or_blank(it.report.revision),
                        it.reported_at.relative_to(Time::now()),
                        joined(&it.report.edited),
                    ]
                };
                let rows = list(
                    ["NODE", "STATUS", "REVISION", "REPORTED", "EDITED"],
                    nodes.items.iter().map(row),
                    "No nodes.",
                );
                context
                    .output
                    .result(&nodes, |it| or_blank(it.counts.in_words().map(|words| words + "\n")) + &rows)
                    .map(|()| note_next_page(context, &nodes.next))
            }
            Self::Remove { env, name } => context.output.result(
                &client.delete(&client.in_project(format!("environments/{env}/nodes/{name}")))?,
                |it: &delivery::Node| format!("Removed {}.", it.name),
            ),
        }
    }
}
