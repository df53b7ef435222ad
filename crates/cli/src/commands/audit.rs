//! `audit`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use pinion_model::{
    Name, Result,
    audit::ExportFormat,
    event::{EventEntry, Limit, SignedEvent},
    page::Page,
};

use super::{PageArgs, note_next_page, one_of, verify::Verify};
use crate::{
    Context,
    client::{Client, query},
    output::{list, or_blank, save},
};

#[derive(Subcommand)]
pub enum Audit {
    /// List the project's events, newest first
    List {
        #[command(flatten)]
        filter: FilterArgs,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Show one event, with its hash and signature
    Show {
        sequence: u64,
        /// Take it from the server's own events
        #[arg(long)]
        server: bool,
    },
    /// Write the events to a file: JSON Lines that can be verified, or CSV
    Export {
        /// The file to write, which must not exist
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        /// [default: csv if the file's name ends so, else jsonl]
        #[arg(long, value_parser = one_of(ExportFormat::ALL, ExportFormat::as_str))]
        format: Option<ExportFormat>,
        #[command(flatten)]
        filter: FilterArgs,
    },
    /// Write an environment's evidence pack: a zip archive with its events and a printable report
    Evidence {
        env: Name,
        /// The file to write, which must not exist
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        period: PeriodArgs,
    },
    /// Check an export or an evidence pack; needs no server
    Verify(Verify),
}

#[derive(Args)]
pub struct PeriodArgs {
    /// From this day in UTC (such as 2027-01-01), or from this time
    #[arg(long, value_name = "DAY|TIME")]
    since: Option<Limit>,
    /// Up to and including this day, or up to this time
    #[arg(long, value_name = "DAY|TIME")]
    until: Option<Limit>,
}

impl PeriodArgs {
    fn pairs(&self) -> [(&'static str, Option<String>); 2] {
        [("since", self.since), ("until", self.until)].map(|(key, limit)| (key, limit.map(|it| it.to_string())))
    }
}

#[derive(Args)]
pub struct FilterArgs {
    /// The server's own events: people, tokens, sign-ins and projects
    #[arg(long)]
    server: bool,
    /// Only events of this environment
    #[arg(long, short)]
    env: Option<Name>,
    /// Only events of this artifact
    #[arg(long)]
    artifact: Option<Name>,
    /// Only events of this actor
    #[arg(long)]
    actor: Option<Name>,
    /// Only this action, such as promote, request.approve, request, gate, exception or refusal
    #[arg(long)]
    action: Option<Name>,
    #[command(flatten)]
    period: PeriodArgs,
}

impl FilterArgs {
    fn pairs(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let names = [
            ("environment", &self.env),
            ("artifact", &self.artifact),
            ("actor", &self.actor),
            ("action", &self.action),
        ];
        names.map(|(key, name)| (key, name.as_ref().map(Name::to_string))).into_iter().chain(self.period.pairs())
    }
}

fn log(client: &Client, of_server: bool) -> String {
    if of_server { "/audit".into() } else { client.in_project("audit") }
}

fn download(context: &Context, client: &Client, path: &str, file: &Path) -> Result<()> {
    save(client.download(path)?, file)?;
    context.output.result(&serde_json::json!({ "file": file }), |_| format!("Wrote {}.", file.display()))
}

fn events(page: &Page<EventEntry>) -> String {
    let row = |it: &EventEntry| {
        let exception = or_blank(it.exception.map(|exception| format!(" [{}]", exception.in_words())));
        [
            it.sequence.to_string(),
            it.at.to_string(),
            it.actor.to_string(),
            it.summary.clone() + &exception,
            or_blank(it.reason.as_ref()),
        ]
    };
    list(["EVENT", "TIME", "ACTOR", "WHAT", "REASON"], page.items.iter().map(row), "No events.")
}

impl Audit {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client();
        match self {
            Self::Verify(verify) => verify.run(context),
            Self::List { filter, page } => {
                let client = client?;
                let page: Page<EventEntry> =
                    client.get(&(log(&client, filter.server) + &page.query(filter.pairs())))?;
                context.output.result(&page, events).map(|()| note_next_page(context, &page.next))
            }
            Self::Show { sequence, server } => {
                let client = client?;
                context.output.result(&client.get(&format!("{}/{sequence}", log(&client, server)))?, |event| {
                    let SignedEvent { body, previous, hash, signature, key } = event;
                    format!(
                        "{body}\n\nprevious   {previous}\nhash       {hash}\nsignature  {signature}\nkey        {key}"
                    )
                })
            }
            Self::Export { output, format, filter } => {
                let (client, format) =
                    (client?, format.or_else(|| output.extension()?.to_str()?.parse().ok()).unwrap_or_default());
                let query = query(filter.pairs().chain([("format", Some(format.to_string()))]));
                download(context, &client, &format!("{}/export{query}", log(&client, filter.server)), &output)
            }
            Self::Evidence { env, output, period } => {
                let client = client?;
                download(
                    context,
                    &client,
                    &client.in_project(format!("environments/{env}/evidence{}", query(period.pairs()))),
                    &output,
                )
            }
        }
    }
}
