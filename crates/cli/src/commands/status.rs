//! `status`: the matrix.

use clap::Args;
use pinion_model::{
    Result, Time,
    matrix::{Cell, Matrix},
};

use super::{PageArgs, note_next_page};
use crate::{Context, output::table};

#[derive(Args)]
pub struct Status {
    /// Only artifacts whose name holds this
    text: Option<String>,
    /// Only artifacts of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only artifacts that differ from an upstream, have a conflict or are blocked
    #[arg(long, short)]
    differences: bool,
    #[command(flatten)]
    page: PageArgs,
}

fn cell(cell: &Cell) -> String {
    let inherited = cell.pin.as_ref().is_some_and(|pin| pin.inherited).then(|| "inherited".into());
    let conflict = (!cell.violations.is_empty()).then(|| "conflict".into());
    let words = [
        cell.pin.as_ref().map(|pin| pin.push.digest.short()),
        cell.block.as_ref().map(|_| "blocked".into()),
        cell.hotfix.then(|| "hotfix".into()),
        cell.standing_in_words(),
        inherited,
        conflict,
        cell.held.then(|| "held".into()),
        cell.request.map(|id| format!("request {id}")),
    ];
    let words: Vec<String> = words.into_iter().flatten().collect();
    if words.is_empty() { "-".into() } else { words.join(" ") }
}

impl Status {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let query = self.page.query([
            ("q", self.text),
            ("kind", self.kind),
            ("differences", Some(self.differences.to_string())),
        ]);
        let matrix: Matrix = client.get(&client.in_project(format!("matrix{query}")))?;
        context.output.result(&matrix, |matrix| {
            let columns = matrix.columns.iter().map(|it| {
                let frozen = it
                    .environment
                    .settings
                    .gates
                    .frozen(Time::now())
                    .ok()
                    .flatten()
                    .map(|frozen| format!(", {}", frozen.word()));
                format!("{} (revision {}{})", it.environment.name, it.environment.revision, frozen.unwrap_or_default())
            });
            let rows = matrix
                .rows
                .iter()
                .map(|row| [row.artifact.to_string()].into_iter().chain(row.cells.iter().map(cell)).collect());
            table([["ARTIFACT".into()].into_iter().chain(columns).collect::<Vec<_>>()].into_iter().chain(rows))
        })?;
        note_next_page(context, &matrix.next);
        Ok(())
    }
}
