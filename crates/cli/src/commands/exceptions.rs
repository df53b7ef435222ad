//! `exceptions`.

use clap::{Args, Subcommand};
use pinion_model::{
    Result, Time,
    environment::Revision,
    gate::{ExceptionRecord, ExceptionReview},
    page::Page,
    request::Remark,
};

use super::{PageArgs, note_next_page};
use crate::{
    Context,
    output::{list, or_blank},
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Exceptions {
    /// Also those that have been reviewed
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    page: PageArgs,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Record that you have looked into someone else's exception
    Review {
        /// Its number, as `pinion exceptions` shows it
        event: u64,
        /// What you found
        #[arg(long, short, value_name = "TEXT")]
        message: Option<String>,
    },
}

pub fn reviewed(review: Option<&ExceptionReview>) -> String {
    review.map_or("not reviewed".into(), |it| format!("reviewed by {}", it.reviewer))
}

pub fn rows<'a>(exceptions: impl Iterator<Item = (&'a Revision, Option<&'a ExceptionReview>)>, empty: &str) -> String {
    let row = |(it, review): (&Revision, _)| {
        let (kind, when) = (or_blank(it.exception.map(|it| it.in_words())), it.at.relative_to(Time::now()));
        [
            it.event.to_string(),
            kind,
            it.summary.clone(),
            it.actor.to_string(),
            when,
            reviewed(review),
            or_blank(it.reason.as_ref()),
        ]
    };
    list(["EXCEPTION", "KIND", "CHANGE", "BY", "WHEN", "REVIEW", "REASON"], exceptions.map(row), empty)
}

impl Exceptions {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        if let Some(Command::Review { event, message }) = self.command {
            let record =
                client.post(&client.in_project(format!("exceptions/{event}/review")), &Remark { text: message })?;
            return context
                .output
                .result(&record, |it: &ExceptionRecord| format!("Reviewed: {}.", it.revision.summary));
        }
        let query = self.page.query([("all", Some(self.all.to_string()))]);
        let page: Page<ExceptionRecord> = client.get(&client.in_project(format!("exceptions{query}")))?;
        let text = |page: &Page<ExceptionRecord>| {
            rows(page.items.iter().map(|it| (&it.revision, it.review.as_ref())), "No exceptions.")
        };
        context.output.result(&page, text).map(|()| note_next_page(context, &page.next))
    }
}
