//! `webhook`.

use clap::Subcommand;
use pinion_model::{
    Name, Result, Time,
    page::Page,
    webhook::{self, AddedWebhook, Delivery, NewWebhook, WebhookFormat},
};

use super::{PageArgs, note_next_page, one_of};
use crate::{
    Context,
    output::{list, or_blank},
    prompt,
};

#[derive(Subcommand)]
pub enum Webhook {
    /// Add a webhook, and print only the secret of its signatures
    Add {
        name: Name,
        /// Where to post; - reads it from standard input, for a URL that is itself a secret
        url: String,
        #[arg(long, default_value_t, value_parser = one_of(WebhookFormat::ALL, WebhookFormat::as_str))]
        format: WebhookFormat,
        /// Only events of these environments
        #[arg(long, short, value_delimiter = ',')]
        env: Vec<Name>,
        /// Only these actions, such as promote,request,exception
        #[arg(long, value_delimiter = ',')]
        action: Vec<Name>,
    },
    /// List the project's webhooks
    List,
    /// Remove a webhook, with its log
    Remove { name: Name },
    /// List a webhook's deliveries, newest first
    Log {
        name: Name,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Send an event again
    Resend { name: Name, event: u64 },
}

fn webhooks(page: &Page<webhook::Webhook>) -> String {
    let row = |it: &webhook::Webhook| {
        [
            it.name.to_string(),
            it.host.clone(),
            it.format.to_string(),
            if it.disabled { "nothing: disabled".into() } else { it.sends_in_words() },
        ]
    };
    list(["NAME", "HOST", "FORMAT", "SENDS"], page.items.iter().map(row), "No webhooks.")
}

fn deliveries(page: &Page<Delivery>) -> String {
    let when = |time: Option<Time>| or_blank(time.map(|it| it.relative_to(Time::now())));
    let row = |it: &Delivery| {
        [
            it.event.to_string(),
            it.status.to_string(),
            it.attempts.to_string(),
            when(it.last_attempt),
            when(it.next_attempt),
            or_blank(it.result.as_ref()),
            it.summary.clone(),
        ]
    };
    list(
        ["EVENT", "STATUS", "ATTEMPTS", "LAST", "NEXT", "RESULT", "WHAT"],
        page.items.iter().map(row),
        "No deliveries.",
    )
}

impl Webhook {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output) = (context.client()?, context.output);
        let all = client.in_project("webhooks");
        match self {
            Self::Add { name, url, format, env, action } => {
                let url = if url == "-" { prompt::secret_from_stdin()? } else { url };
                let added: AddedWebhook =
                    client.post(&all, &NewWebhook { name, url, format, environments: env, actions: action })?;
                output
                    .note(&format!("A first message is on its way. See `pinion webhook log {}`.", added.webhook.name));
                output.result(&added, |it| or_blank(it.secret.as_ref()))
            }
            Self::List => output.result(&client.get(&all)?, webhooks),
            Self::Remove { name } => output
                .result(&client.delete(&format!("{all}/{name}"))?, |it: &webhook::Webhook| {
                    format!("Removed {}.", it.name)
                }),
            Self::Log { name, page } => {
                let page: Page<Delivery> = client.get(&format!("{all}/{name}/deliveries{}", page.query([])))?;
                output.result(&page, deliveries).map(|()| note_next_page(context, &page.next))
            }
            Self::Resend { name, event } => output
                .result(&client.post(&format!("{all}/{name}/deliveries/{event}/resend"), &())?, |it: &Delivery| {
                    format!("Event {} is on its way.", it.event)
                }),
        }
    }
}
