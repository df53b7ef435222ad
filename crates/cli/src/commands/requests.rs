//! `requests`, `inbox`, `wait`, and the responses to a request.

use std::time::Duration;

use clap::Args;
use pinion_model::{
    Code, Error, Result, Time,
    page::Page,
    request::{Inbox, Remark, Request, RequestDetail, Response, Status},
    time::Span,
    words,
};

use super::{PageArgs, exceptions, note_next_page, plan_text};
use crate::{
    Context,
    client::Client,
    output::{list, or_blank},
    prompt,
};

const ASK_EVERY: Duration = Duration::from_millis(500);

fn get(client: &Client, id: u64) -> Result<RequestDetail> {
    client.get(&client.in_project(format!("requests/{id}")))
}

fn rows(requests: &[Request], empty: &str) -> String {
    let row = |it: &Request| {
        [
            it.id.to_string(),
            it.status.to_string(),
            it.summary.clone(),
            it.requester.to_string(),
            it.created_at.relative_to(Time::now()),
            or_blank(it.reason.as_ref()),
        ]
    };
    list(["REQUEST", "STATUS", "WHAT", "REQUESTER", "MADE", "REASON"], requests.iter().map(row), empty)
}

fn standing(RequestDetail { request: it, plan, approvers, .. }: &RequestDetail) -> String {
    match it.status {
        Status::Applied => it
            .revisions
            .iter()
            .map(|revision| format!("{} (revision {})\n", revision.summary, revision.revision))
            .collect(),
        Status::Waiting => {
            let gates = plan.gates.iter().filter(|it| it.holds_back()).map(|it| format!(" {}", it.detail));
            let time =
                plan.terms.not_before(Time::now()).map(|time| format!(" It is scheduled for {}.", time.in_words()));
            let who = (!approvers.is_empty()).then(|| format!(" It can be approved by {}.", words::list(approvers)));
            format!("Request {} is waiting.{}\n", it.id, gates.chain(time).chain(who).collect::<String>())
        }
        _ => it.ended().detail + "\n",
    }
}

fn in_full(detail: &RequestDetail) -> String {
    let notes = detail.notes.iter().map(|it| {
        format!(
            "{}  {} {}{}\n",
            it.at.in_words(),
            it.actor,
            it.deed,
            or_blank(it.text.as_ref().map(|text| format!(": {}", text.replace('\n', "\n    "))))
        )
    });
    let (it, warnings) = (&detail.request, plan_text::warnings(&detail.plan).unwrap_or_default());
    format!(
        "Request {}: {}\n{}{warnings}\n{}\n{}",
        it.id,
        it.summary,
        plan_text::bound(&detail.plan),
        notes.collect::<String>(),
        standing(detail)
    )
}

#[derive(Args)]
pub struct Requests {
    /// The request to show
    id: Option<u64>,
    /// Also list those that have been applied or have ended
    #[arg(long, conflicts_with = "id")]
    all: bool,
    #[command(flatten)]
    page: PageArgs,
}

impl Requests {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        if let Some(id) = self.id {
            return context.output.result(&get(&client, id)?, in_full);
        }
        let query = self.page.query([("status", (!self.all).then(|| Status::Waiting.to_string()))]);
        let page: Page<Request> = client.get(&client.in_project(format!("requests{query}")))?;
        context
            .output
            .result(&page, |page| rows(&page.items, "No requests."))
            .map(|()| note_next_page(context, &page.next))
    }
}

pub fn inbox(context: &Context) -> Result<()> {
    let client = context.client()?;
    context.output.result(&client.get(&client.in_project("inbox"))?, |it: &Inbox| {
        let exceptions = exceptions::rows(
            it.exceptions.iter().map(|revision| (revision, None)),
            "No exception waits for your review.",
        );
        format!("{}\n\n{exceptions}", rows(&it.requests, "No request waits for your approval.").trim_end())
    })
}

#[derive(Args)]
pub struct Respond {
    id: u64,
    /// What to say; it goes into the audit log
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
}

impl Respond {
    pub fn run(self, context: &Context, response: Response) -> Result<()> {
        let client = context.client()?;
        let path = client.in_project(format!("requests/{}/{response}", self.id));
        context.output.result(&client.post(&path, &Remark { text: self.message })?, standing)
    }
}

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    respond: Respond,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Approve {
    pub fn run(self, context: &Context) -> Result<()> {
        if !self.yes && context.output.is_interactive() {
            let detail = get(&context.client()?, self.respond.id)?;
            context.output.note(&in_full(&detail));
            if detail.bar.is_none() && !detail.approvers.is_empty() && !prompt::confirm("Approve it?")? {
                return Err(Error::invalid("It was not approved."));
            }
        }
        self.respond.run(context, Response::Approve)
    }
}

#[derive(Args)]
pub struct Wait {
    id: u64,
    /// Give up after this long, such as 30m, with exit status 4
    #[arg(long, value_name = "LENGTH")]
    timeout: Option<Span>,
}

impl Wait {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, deadline) = (context.client()?, self.timeout.map(|span| Time::now().plus(span.0)));
        let (mut detail, mut told) = (get(&client, self.id)?, None);
        while detail.request.status == Status::Waiting && deadline.is_none_or(|deadline| Time::now() < deadline) {
            let progress =
                Some((detail.request.approvals.len(), Vec::from_iter(detail.plan.gates.iter().map(|it| it.state))));
            if told != progress {
                context.output.note(&standing(&detail));
                told = progress;
            }
            std::thread::sleep(ASK_EVERY);
            // A request outlasts a restart of the server, and so does this.
            detail = get(&client, self.id)
                .or_else(|error| if error.code == Code::Unavailable { Ok(detail) } else { Err(error) })?;
        }
        if !matches!(detail.request.status, Status::Waiting | Status::Applied) {
            return Err(detail.request.ended());
        }
        context.is_waiting.set(detail.request.status == Status::Waiting);
        context.output.result(&detail, standing)
    }
}
