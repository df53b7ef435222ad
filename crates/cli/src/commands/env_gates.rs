//! `env gates`, `freeze` and `unfreeze`.

use clap::Args;
use pinion_model::{
    Error, Name, Result, Time,
    environment::SettingsEdit,
    gate::{CheckGate, Gates, GatesEdit, Ticket, Window},
    plan::Intent,
    time::Span,
};

use super::{change::PlanArgs, env::get};
use crate::{
    Context,
    client::Client,
    output::{or_blank, table},
};

#[derive(Args)]
pub struct GatesArgs {
    env: Name,
    /// How many managers must approve who had no hand in a plan
    #[arg(long, value_name = "N")]
    approvals: Option<u8>,
    /// Take only versions that the upstream has pinned
    #[arg(long)]
    order: bool,
    /// Drop order and soak
    #[arg(long, conflicts_with_all = ["order", "soak"])]
    no_order: bool,
    /// How long they must have been pinned there, such as 2h; 0 for no soak
    #[arg(long, value_name = "LENGTH")]
    soak: Option<Span>,
    /// Require a check to have passed in an environment, as reported by one of these accounts
    #[arg(long, value_name = "CHECK@ENV=ACCOUNT[,ACCOUNT]")]
    check: Vec<CheckGate>,
    /// Drop a check
    #[arg(long, value_name = "CHECK[@ENV]")]
    no_check: Vec<String>,
    /// Require a reason
    #[arg(long)]
    require_reason: bool,
    /// Require neither a reason nor a ticket
    #[arg(long, conflicts_with_all = ["require_reason", "ticket"])]
    no_require_reason: bool,
    /// Require a reason that holds this regular expression, such as 'OPS-\d+'
    #[arg(long, value_name = "PATTERN")]
    ticket: Option<String>,
    /// Link tickets to this address, in which {} stands for the ticket
    #[arg(long, value_name = "URL", conflicts_with_all = ["no_ticket", "no_require_reason"])]
    ticket_url: Option<String>,
    /// Require no ticket
    #[arg(long, conflicts_with = "ticket")]
    no_ticket: bool,
    /// Let a manager undo the latest change within a day, through freezes and approvals; this is the default
    #[arg(long)]
    quick_undo: bool,
    /// Put an undo through the gates like any plan
    #[arg(long, conflicts_with = "quick_undo")]
    no_quick_undo: bool,
    #[command(flatten)]
    plan: PlanArgs,
}

fn switch(on: bool, off: bool) -> Option<bool> {
    (on || off).then_some(on)
}

fn in_words(gates: &Gates) -> String {
    let others = gates.in_words().into_iter().filter(|(name, _)| *name != "freezes" || gates.freezes.is_empty());
    let freezes = gates
        .freezes
        .iter()
        .map(|it| ("freeze", format!("{}{}", it.window, or_blank(it.reason.as_ref().map(|why| format!(": {why}"))))));
    let now = gates.frozen(Time::now()).ok().flatten().map(|it| ("now", it.in_words()));
    table(others.chain(freezes).chain(now).map(|(name, value)| [name.into(), value]))
}

impl GatesArgs {
    fn checks(&self, now: &Gates) -> Result<Option<Vec<CheckGate>>> {
        let is_named =
            |it: &CheckGate, text: &String| *text == *it.name || *text == format!("{}@{}", it.name, it.environment);
        if let Some(stray) = self.no_check.iter().find(|text| !now.checks.iter().any(|it| is_named(it, text))) {
            return Err(Error::not_found(format!("{} has no check {stray}.", self.env))
                .remedy(format!("See `pinion env gates {}`.", self.env)));
        }
        let goes = |it: &CheckGate| {
            self.no_check.iter().any(|text| is_named(it, text))
                || self.check.iter().any(|new| new != it && new.is_of(&it.name, &it.environment))
        };
        let checks =
            now.checks.iter().filter(|it| !goes(it)).chain(self.check.iter().filter(|new| !now.checks.contains(new)));
        Ok((!self.check.is_empty() || !self.no_check.is_empty()).then(|| checks.cloned().collect()))
    }

    pub fn run(self, context: &Context, client: &Client) -> Result<()> {
        let now = get(client, &self.env, None)?.summary;
        let kept = now.settings.gates.ticket.clone().filter(|_| self.ticket_url.is_some()).map(|it| it.pattern);
        let ticket = self.ticket.clone().or(kept).map(|pattern| Ticket { pattern, url: self.ticket_url.clone() });
        if ticket.is_none() && self.ticket_url.is_some() {
            return Err(
                Error::invalid(format!("{} asks for no ticket to link.", self.env)).remedy("Give --ticket too.")
            );
        }
        let gates = GatesEdit {
            approvals: self.approvals,
            order: switch(self.order, self.no_order),
            soak: self.soak.or(self.no_order.then_some(Span(0))),
            checks: self.checks(&now.settings.gates)?,
            freezes: None,
            reason: switch(self.require_reason, self.no_require_reason),
            ticket: (ticket.is_some() || self.no_ticket || self.no_require_reason).then_some(ticket),
            quick_undo: switch(self.quick_undo, self.no_quick_undo),
        };
        if gates == GatesEdit::default() {
            return context.output.result(&now.settings.gates, in_words);
        }
        let (settings, reason) = (SettingsEdit { gates, ..SettingsEdit::default() }, self.plan.reason.clone());
        self.plan.submit(
            context,
            client,
            Intent::Settings { environment: self.env, settings, since: Some(now.revision), reason },
        )
    }
}

#[derive(Args)]
pub struct Freeze {
    env: Name,
    /// Such as "Fri 16:00 to Mon 08:00 Europe/Berlin" or "2027-12-20 to 2028-01-02 UTC"
    #[arg(default_value_t)]
    window: Window,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Freeze {
    pub fn set(self, context: &Context) -> Result<()> {
        let Self { env: environment, window, plan } = self;
        plan.submit(context, &context.client()?, Intent::Freeze { environment, window, reason: plan.reason.clone() })
    }

    pub fn lift(self, context: &Context) -> Result<()> {
        let Self { env: environment, window, plan } = self;
        plan.submit(context, &context.client()?, Intent::Unfreeze { environment, window, reason: plan.reason.clone() })
    }
}
