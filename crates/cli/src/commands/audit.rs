//! `audit`.

use clap::Subcommand;
use pinion_model::{
    Name, Result,
    event::{EventEntry, SignedEvent},
    page::Page,
};

use super::{PageArgs, note_next_page};
use crate::{
    Context,
    output::{list, or_blank},
};

#[derive(Subcommand)]
pub enum Audit {
    /// List the project's events, newest first
    List {
        /// List the server's own events: people, tokens, sign-ins and projects
        #[arg(long)]
        server: bool,
        /// Only events of this environment
        #[arg(long, short)]
        env: Option<Name>,
        /// Only events of this actor
        #[arg(long)]
        actor: Option<Name>,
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
}

impl Audit {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        let events = |server| if server { "/audit".into() } else { client.in_project("audit") };
        match self {
            Self::List { server, env, actor, page } => {
                let query = page.query(
                    [("environment", env), ("actor", actor)].map(|(key, name)| (key, name.map(|it| it.to_string()))),
                );
                let page: Page<EventEntry> = client.get(&(events(server) + &query))?;
                let row = |it: &EventEntry| {
                    [
                        it.sequence.to_string(),
                        it.at.to_string(),
                        it.actor.to_string(),
                        it.summary.clone(),
                        or_blank(it.reason.as_ref()),
                    ]
                };
                let headings = ["EVENT", "TIME", "ACTOR", "WHAT", "REASON"];
                context.output.result(&page, |page| list(headings, page.items.iter().map(row), "No events."))?;
                note_next_page(context, &page.next);
                Ok(())
            }
            Self::Show { sequence, server } => {
                context.output.result(&client.get(&format!("{}/{sequence}", events(server)))?, |event| {
                    let SignedEvent { body, previous, hash, signature, key } = event;
                    format!(
                        "{body}\n\nprevious   {previous}\nhash       {hash}\nsignature  {signature}\nkey        {key}"
                    )
                })
            }
        }
    }
}
