//! `promote`, `pin`, `unpin` and `apply`, and the way that every plan is shown, confirmed and applied.

use std::path::PathBuf;

use clap::Args;
use pinion_model::{
    Error, Name, Result,
    plan::{Change, Mode, Plan, Promotion, Request, Reviewed, Submission},
    reference::{EnvironmentAt, Reference},
};

use super::plan_text;
use crate::{Context, client::Client, prompt};

#[derive(Args)]
pub struct PlanArgs {
    /// Why; it goes into the history and the audit log
    #[arg(long, short = 'm')]
    pub reason: Option<String>,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl PlanArgs {
    pub fn submit(&self, context: &Context, client: &Client, submission: impl Into<Submission>) -> Result<()> {
        let (output, submission) = (context.output, submission.into());
        let (plans, changes) = (client.in_project("plans"), client.in_project("changes"));
        if self.dry_run {
            return output.result(&client.post(&plans, &submission)?, plan_text::plan);
        }
        if self.yes || !output.is_interactive() {
            return report(context, &client.post(&changes, &submission)?, false);
        }
        let plan: Plan = client.post(&plans, &submission)?;
        if !plan.allowed {
            return Err(plan.into_refusal());
        }
        output.note(&plan_text::plan(&plan));
        if !plan.lines.is_empty() && !prompt::confirm("Apply this plan?")? {
            return Err(Error::invalid("Nothing was changed."));
        }
        // The plan that was shown, and not the request, so that nothing unseen can land.
        report(context, &client.post(&changes, &Reviewed::from(&plan))?, true)
    }
}

pub fn report(context: &Context, change: &Change, plan_was_shown: bool) -> Result<()> {
    context.output.result(change, |change| plan_text::change(change, plan_was_shown))?;
    plan_text::warnings(&change.plan).iter().for_each(|warnings| context.output.note(warnings));
    Ok(())
}

#[derive(Args)]
pub struct Promote {
    /// The artifacts to promote
    #[arg(value_name = "NAME", required_unless_present = "all", conflicts_with = "all")]
    artifacts: Vec<Name>,
    /// The source, as it is now or as it was
    #[arg(long, value_name = "ENV[@REVISION]")]
    from: EnvironmentAt,
    /// The targets, which change together or not at all
    #[arg(long, value_name = "ENV[,ENV]", value_delimiter = ',', required = true)]
    to: Vec<Name>,
    /// Also promote everything that they depend on
    #[arg(long, conflicts_with = "all")]
    with_deps: bool,
    /// Promote every pin of the source
    #[arg(long)]
    all: bool,
    /// Leave these artifacts out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<Name>,
    /// With --all, unpin what the source does not pin
    #[arg(long, conflicts_with = "artifacts")]
    prune: bool,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Promote {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { artifacts, from, to, with_deps, all, except, prune, plan } = self;
        let mode = match (all, with_deps) {
            (true, _) => Mode::All,
            (_, true) => Mode::WithDependencies,
            _ => Mode::Single,
        };
        let promotion = Promotion { from, to, mode, artifacts, except, prune, reason: plan.reason.clone() };
        plan.submit(context, &context.client()?, Request::Promote(promotion))
    }
}

#[derive(Args)]
pub struct Pin {
    /// NAME, NAME@ENV, NAME@LABEL or NAME@DIGEST
    #[arg(value_name = "REF", required = true)]
    references: Vec<Reference>,
    /// The environment to pin them in
    #[arg(long, short)]
    env: Name,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Pin {
    pub fn run(self, context: &Context) -> Result<()> {
        let request =
            Request::Pin { environment: self.env, references: self.references, reason: self.plan.reason.clone() };
        self.plan.submit(context, &context.client()?, request)
    }
}

#[derive(Args)]
pub struct Unpin {
    /// The artifacts to unpin. In an overlay they fall back to _default
    #[arg(value_name = "NAME", required = true)]
    artifacts: Vec<Name>,
    /// The environment to unpin them in
    #[arg(long, short)]
    env: Name,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Unpin {
    pub fn run(self, context: &Context) -> Result<()> {
        let request =
            Request::Unpin { environment: self.env, artifacts: self.artifacts, reason: self.plan.reason.clone() };
        self.plan.submit(context, &context.client()?, request)
    }
}

#[derive(Args)]
pub struct Apply {
    /// The plan, or - for standard input
    #[arg(value_name = "PLAN.json")]
    file: PathBuf,
    /// Leave these artifacts out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<Name>,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Apply {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut reviewed: Reviewed = prompt::json_file(&self.file)?;
        reviewed.except.extend(self.except);
        reviewed.reason = self.plan.reason.clone().or(reviewed.reason);
        self.plan.submit(context, &context.client()?, Submission::Reviewed(reviewed))
    }
}
