//! The commands that change pins, and the way that every plan is shown, confirmed and applied.

use std::path::PathBuf;

use clap::Args;
use pinion_model::{
    Error, Name, Result,
    gate::{Schedule, Terms},
    json,
    plan::{Acknowledged, Change, Intent, Mode, Plan, Promotion, Reviewed, Submission},
    reference::{EnvironmentAt, Reference},
    time::Moment,
};

use super::plan_text;
use crate::{Context, client::Client, prompt};

#[derive(Args)]
pub struct PlanArgs {
    /// Why; it goes into the history and the audit log
    #[arg(long, short = 'm')]
    pub reason: Option<String>,
    #[command(flatten)]
    terms: TermsArgs,
    /// Only show the plan
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl PlanArgs {
    pub fn submit(&self, context: &Context, client: &Client, submission: impl Into<Submission>) -> Result<()> {
        let (output, submission) = (context.output, submission.into().on(self.terms.terms()));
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
        if !plan.lines.is_empty()
            && !prompt::confirm(if plan.waits { "Make this request?" } else { "Apply this plan?" })?
        {
            return Err(Error::invalid("Nothing was changed."));
        }
        // The plan that was shown, and not the intent, so that nothing unseen can land.
        report(context, &client.post(&changes, &Submission::from(Reviewed::from(&plan)).on(plan.terms))?, true)
    }
}

#[derive(Args)]
pub struct TermsArgs {
    /// Apply it at this time (such as "2027-01-31 22:00 Europe/Berlin") or, with `ready`, once its gates are met
    #[arg(long, value_name = "TIME|ready")]
    schedule: Option<Schedule>,
    /// Skip order and soak; it is marked as an exception
    #[arg(long)]
    hotfix: bool,
    /// In an emergency, skip every gate but a block; it takes the role override and a reason
    #[arg(long)]
    r#override: bool,
}

impl TermsArgs {
    pub fn terms(&self) -> Terms {
        Terms { hotfix: self.hotfix, r#override: self.r#override, schedule: self.schedule }
    }
}

#[derive(Args)]
pub struct AcknowledgeArgs {
    /// Let these artifacts lose a hotfix or go back in time
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    acknowledge: Vec<Name>,
    /// Let any artifact do so
    #[arg(long)]
    acknowledge_all: bool,
}

impl AcknowledgeArgs {
    /// Adds to what a saved plan acknowledges.
    pub fn added_to(&self, before: Acknowledged) -> Acknowledged {
        let named = self.acknowledge.iter().cloned();
        match before {
            _ if self.acknowledge_all => Acknowledged::All(true),
            Acknowledged::All(true) => before,
            Acknowledged::All(false) => Acknowledged::Artifacts(named.collect()),
            Acknowledged::Artifacts(before) => Acknowledged::Artifacts(before.into_iter().chain(named).collect()),
        }
    }

    pub fn artifacts(&self) -> Acknowledged {
        self.added_to(Acknowledged::default())
    }
}

pub fn report(context: &Context, change: &Change, plan_was_shown: bool) -> Result<()> {
    context.output.result(change, |change| plan_text::change(change, plan_was_shown))?;
    plan_text::warnings(&change.plan).iter().for_each(|warnings| context.output.note(warnings));
    context.is_waiting.set(context.is_waiting.get() || change.id.is_some());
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
    /// Also promote what in the target would not accept them
    #[arg(long, conflicts_with = "all")]
    with_dependants: bool,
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
    losses: AcknowledgeArgs,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Promote {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { artifacts, from, to, with_deps, with_dependants, all, except, prune, losses, plan } = self;
        let mode = match (all, with_deps) {
            (true, _) => Mode::All,
            (_, true) => Mode::WithDependencies,
            _ => Mode::Single,
        };
        let promotion = Promotion {
            from,
            to,
            mode,
            artifacts,
            with_dependants,
            acknowledge: losses.artifacts(),
            except,
            prune,
            reason: plan.reason.clone(),
        };
        plan.submit(context, &context.client()?, Intent::Promote(promotion))
    }
}

#[derive(Args)]
pub struct Pin {
    /// Such as web, web@staging, web@staging~1, web@1.4.2, a digest, a commit or a version's URL
    #[arg(value_name = "REF", required = true)]
    references: Vec<Reference>,
    /// The environment to pin them in
    #[arg(long, short)]
    env: Name,
    #[command(flatten)]
    losses: AcknowledgeArgs,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Pin {
    pub fn run(self, context: &Context) -> Result<()> {
        let intent = Intent::Pin {
            environment: self.env,
            references: self.references,
            acknowledge: self.losses.artifacts(),
            reason: self.plan.reason.clone(),
        };
        self.plan.submit(context, &context.client()?, intent)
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
        let intent =
            Intent::Unpin { environment: self.env, artifacts: self.artifacts, reason: self.plan.reason.clone() };
        self.plan.submit(context, &context.client()?, intent)
    }
}

#[derive(Args)]
pub struct Undo {
    /// The revision to undo [default: the latest that is not a freeze]
    revision: Option<u32>,
    /// The environment
    #[arg(long, short)]
    env: Name,
    /// Leave these artifacts as they are
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<Name>,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { revision, env, except, plan } = self;
        plan.submit(
            context,
            &context.client()?,
            Intent::Undo { environment: env, revision, except, reason: plan.reason.clone() },
        )
    }
}

#[derive(Args)]
pub struct Restore {
    env: Name,
    /// The revision, or the time (such as 2027-01-31T14:30Z), to go back to
    #[arg(long, value_name = "REVISION|TIME")]
    at: Moment,
    /// Keep the attributes as they are now
    #[arg(long)]
    pins_only: bool,
    /// Leave these artifacts as they are
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<Name>,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { env, at, pins_only, except, plan } = self;
        plan.submit(
            context,
            &context.client()?,
            Intent::Restore { environment: env, at, pins_only, except, reason: plan.reason.clone() },
        )
    }
}

#[derive(Args)]
pub struct Apply {
    /// The plan, or - for standard input
    #[arg(value_name = "PLAN.json")]
    file: PathBuf,
    #[command(flatten)]
    losses: AcknowledgeArgs,
    /// Leave these artifacts out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<Name>,
    #[command(flatten)]
    plan: PlanArgs,
}

impl Apply {
    pub fn run(self, context: &Context) -> Result<()> {
        let saved: serde_json::Value = prompt::json_file(&self.file)?;
        let read = json::convert::<Reviewed>(saved.clone()).and_then(|plan| Ok((plan, json::convert(saved)?)));
        let (mut reviewed, terms) = read.map_err(|error| error.within(self.file.display()))?;
        reviewed.except.extend(self.except);
        reviewed.acknowledge = self.losses.added_to(reviewed.acknowledge);
        reviewed.reason = self.plan.reason.clone().or(reviewed.reason);
        self.plan.submit(context, &context.client()?, Submission::from(reviewed).on(terms))
    }
}
