//! The one way to change an environment: authorize, evaluate, then write lines, revision, history and event together.

mod declared;
mod draft;
mod facts;
mod foresight;
mod holds;
mod reviewed;
mod store;

use pinion_model::{
    Code, Error, Name, Result, Time,
    plan::{self, Action, Change, Draft, Environments, Evaluation, NewRevision, Plan, Stale, Subject, Submission},
};

pub(crate) use self::{
    draft::{attributes_wish, from_intent, load_affected, settings_wish, target},
    facts::judge,
    holds::{held, hold},
    store::store,
};
use crate::{
    Actor, Engine, artifacts::require_kept, db::Connection, environments::load_revision, project::ProjectView,
    requests, write::Write,
};

impl Engine {
    /// What [`Engine::change`] would do. Changes nothing.
    pub async fn plan(&self, actor: &Actor, project: &Name, submission: &Submission) -> Result<Plan> {
        let (mut db, project) = self.read(actor, project).await?;
        let (draft, before) = draft_of(&mut db, &project, submission).await?;
        let evaluation = examined(&mut db, &project, draft, &before, self.now()).await?;
        Ok(visible_part(&project, evaluation.plan, Vec::new()).plan)
    }

    /// Applies a reviewed plan, or plans and applies in one step. One that must wait becomes a request.
    pub async fn change(&self, actor: &Actor, project: &Name, submission: &Submission) -> Result<Change> {
        self.write(actor, Some(project), submission, |mut write| async move {
            let project = write.project(project).await?;
            let (draft, before) = draft_of(&mut write.db, &project, submission).await?;
            let evaluation = examined(&mut write.db, &project, draft, &before, write.now).await?;
            apply(write, &project, evaluation).await
        })
        .await
    }
}

/// Authorizes, resolves, and loads the environments that evaluation needs.
async fn draft_of(
    db: &mut Connection,
    project: &ProjectView,
    submission: &Submission,
) -> Result<(Draft, Environments)> {
    let (draft, before) = match &submission.subject {
        Subject::Intent(intent) => draft::from_intent(db, project, intent).await?,
        Subject::Reviewed(plan) => reviewed::from_reviewed(db, project, plan).await?,
    };
    Ok((Draft { terms: submission.terms, ..draft }, before))
}

/// All that there is to say of a draft.
pub(crate) async fn examined(
    db: &mut Connection,
    project: &ProjectView,
    draft: Draft,
    before: &Environments,
    now: Time,
) -> Result<Evaluation> {
    let mut evaluation = evaluate(db, project, draft, before).await?;
    examine(db, project, &mut evaluation, now).await.map(|()| evaluation)
}

/// The pure evaluation, with a stale plan turned into a refusal that says who moved what.
pub(crate) async fn evaluate(
    db: &mut Connection,
    project: &ProjectView,
    draft: Draft,
    before: &Environments,
) -> Result<Evaluation> {
    let evaluation = plan::evaluate(&project.name, draft, before)?;
    let Some((Stale { environment, subject, revision, now }, others)) = evaluation.stale.split_first() else {
        return Ok(evaluation);
    };
    let mover = load_revision(db, &project.name, environment, *revision).await?;
    let now = now.map(|digest| format!(", to {digest}")).unwrap_or_default();
    let others =
        if others.is_empty() { String::new() } else { format!(" {} more of its lines moved too.", others.len()) };
    let detail = format!(
        "The plan is stale: {} changed {subject} in {environment} in revision {revision} at {}{now}.{others}",
        mover.actor, mover.at
    );
    let stale = Error::new(Code::StalePlan, detail).remedy("Nothing was changed. Review a new plan.");
    Err(Error { environment: Some(environment.clone()), ..stale })
}

/// Adds to a new plan what only history can tell: its losses, its untried pairs and how it stands with the gates.
pub(crate) async fn examine(
    db: &mut Connection,
    project: &ProjectView,
    evaluation: &mut Evaluation,
    now: Time,
) -> Result<()> {
    facts::check_terms(project, &evaluation.plan, now)?;
    // A push brings its own files.
    if evaluation.plan.action != Action::Push {
        let versions = Vec::from_iter(evaluation.plan.pins().filter_map(|(_, pin)| Some((&pin.artifact, pin.to?))));
        require_kept(db, project, &versions).await?;
    }
    foresight::foresee(db, project, evaluation).await?;
    judge(db, project, &mut evaluation.plan, None, now).await
}

/// Stores and commits an examined plan, or files it as a request, unless something refuses it.
pub(crate) async fn apply(mut write: Write, project: &ProjectView, evaluation: Evaluation) -> Result<Change> {
    if !evaluation.plan.allowed {
        return Err(visible_part(project, evaluation.plan, Vec::new()).plan.into_refusal());
    }
    if evaluation.plan.waits {
        return requests::file(write, project, evaluation.plan).await;
    }
    let revisions = store(&mut write, project, &evaluation, None).await?;
    let change = write.commit(visible_part(project, evaluation.plan, revisions)).await?;
    project.engine.0.environments.keep(evaluation.after.values());
    Ok(change)
}

/// A change to `_default` reaches overlays that its author may have no right to see.
pub(crate) fn visible_part(project: &ProjectView, mut plan: Plan, mut revisions: Vec<NewRevision>) -> Change {
    plan.lines.retain(|line| project.sees_pins_of(&line.environment));
    plan.conflicts.retain(|conflict| project.sees_pins_of(&conflict.environment));
    plan.gates.retain(|gate| project.sees_pins_of(&gate.environment));
    revisions.retain(|revision| project.sees_pins_of(&revision.environment));
    Change { plan, revisions, id: None }
}
