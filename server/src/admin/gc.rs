//! `admin gc`.

use clap::Args;
use pinion_cli::Output;
use pinion_engine::{Garbage, Retention};
use pinion_model::{
    Error, Result,
    time::DAY,
    words::{count, list, size},
};

use super::with;
use crate::storage::Storage;

#[derive(Args)]
pub struct Gc {
    #[command(flatten)]
    storage: Storage,
    /// Also take the versions that have been neither pushed nor pinned for this many days. One that is pinned, is
    /// awaited by a request, or was ever pinned where there are or were gates always stays
    #[arg(long, value_name = "DAYS")]
    unused_for: Option<u16>,
    /// With --unused-for, how many of each artifact's newest versions stay in any case
    #[arg(long, value_name = "N", default_value = "10", requires = "unused_for")]
    keep: u32,
    /// Only show what it would free
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

fn in_words(verb: &str, Garbage { versions, files, bytes }: &Garbage) -> String {
    let of_projects = versions.iter().filter(|(_, versions)| !versions.is_empty()).map(|(project, versions)| {
        let named = list(versions.iter().map(|(artifact, digest)| format!("{artifact}@{}", digest.short())));
        format!("\n  {} of project {project}: {named}", count(versions.len(), "version"))
    });
    format!("{verb} {} in {}.{}", size(*bytes), count(files, "file"), of_projects.collect::<String>())
}

impl Gc {
    pub async fn run(self, output: Output) -> Result<()> {
        with(self.storage, async |engine| {
            let since = |days| engine.now().plus(-i64::from(days) * DAY);
            let retention = self.unused_for.map(|days| Retention { keep: self.keep.into(), unused_since: since(days) });
            let garbage = engine.garbage(retention).await?;
            if garbage.files == 0 && garbage.versions.is_empty() {
                return output.result(&garbage, |_| "There is nothing to free.".into());
            }
            if self.dry_run {
                return output.result(&garbage, |it| in_words("It would free", it));
            }
            output.note(&in_words("It will free", &garbage));
            if output.is_interactive() && !self.yes && !pinion_cli::confirm("Remove them?")? {
                return Err(Error::invalid("Nothing was removed."));
            }
            output.result(&engine.collect(&garbage, retention).await?, |it| in_words("Freed", it))
        })
        .await
    }
}
