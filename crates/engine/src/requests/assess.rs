//! A waiting request meets the one plan path again, with its requester's rights of the moment.

use pinion_model::{
    Code, Error, Name, Result, Time,
    gate::{GateKind, GateState},
    plan::{Action, Draft, Evaluation, Plan, Wish},
    request::Status,
};

use super::{approvers::Managers, stored::Stored};
use crate::{
    Actor, Engine, changes,
    db::{Connection, Rows, sql},
    project::ProjectView,
    push,
    write::Write,
};

pub(super) enum Verdict {
    Waits(Box<Plan>),
    Ready(Box<Ready>),
    Ends(Status, Error),
}

pub(super) struct Ready {
    pub evaluation: Evaluation,
    requester: Actor,
}

async fn requester(db: &mut Connection, project: &ProjectView, stored: &Stored) -> Result<Actor> {
    let (name, automation) = (&stored.request.requester, Actor::automation());
    if *name != automation.name {
        return Actor::of_user(db, name).await;
    }
    let source = stored.plan.source.as_ref().map(|it| &it.environment);
    let follows = |name: &Name| {
        project.find(name).is_some_and(|it| it.settings.follow && it.settings.upstream.as_ref() == source)
    };
    match stored.request.environments.iter().find(|name| !follows(name)) {
        Some(name) => Err(Error::invalid(format!("{name} no longer follows that upstream."))),
        None => require_not_taken_back(db, &stored.plan).await.map(|()| automation),
    }
}

/// An upstream that has only moved on leaves a follower's request as it is, or a busy one would never see it approved.
async fn require_not_taken_back(db: &mut Connection, plan: &Plan) -> Result<()> {
    let Some(source) = &plan.source else { return Ok(()) };
    let undone = sql("SELECT h.artifact FROM jsonb_each($4) CROSS JOIN pin_history AS h CROSS JOIN revisions AS r
        WHERE h.project = $1 AND h.environment = $2 AND h.artifact = value ->> 0 AND h.revision > $3
        AND h.replaced_push = CAST(value ->> 1 AS BIGINT)
        AND r.project = $1 AND r.environment = $2 AND r.revision = h.revision AND r.action IN ($5, $6) LIMIT 1");
    let pushes = plan.pins().filter_map(|(_, pin)| Some((&pin.artifact, pin.to_push.as_ref()?.push_number)));
    let undone =
        undone.bind(&plan.project).bind(&source.environment).bind(i64::from(source.revision)).bind(Rows::of(pushes));
    match undone.bind(Action::Undo).bind(Action::Restore).optional::<Name>(db).await? {
        Some(artifact) => Err(Error::new(
            Code::StalePlan,
            format!("{} has taken that version of {artifact} back.", source.environment),
        )),
        None => Ok(()),
    }
}

impl Stored {
    pub async fn assess(
        &self,
        db: &mut Connection,
        project: &ProjectView,
        managers: &Managers,
        now: Time,
    ) -> Result<Verdict> {
        let ready = match self.evaluate(db, project, managers, now).await {
            Ok(ready) => ready,
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => return Err(error),
            Err(error) if error.code == Code::StalePlan => return Ok(Verdict::Ends(Status::Stale, error)),
            Err(error) if matches!(error.code, Code::Forbidden | Code::Unauthenticated) => {
                let detail = format!("{} no longer has the right to make this change.", self.request.requester);
                return Ok(Verdict::Ends(Status::Refused, Error::new(Code::Forbidden, detail)));
            }
            Err(error) => return Ok(Verdict::Ends(Status::Refused, error)),
        };
        let plan = &ready.evaluation.plan;
        // A failed check can pass on another run, and a version can go through the upstream again.
        let is_hopeless = plan
            .gates
            .iter()
            .any(|it| it.state == GateState::Unmet && matches!(it.gate, GateKind::Block | GateKind::Reason));
        Ok(if is_hopeless || plan.has_blocking_conflict() {
            Verdict::Ends(Status::Refused, Plan { waits: true, ..ready.evaluation.plan }.into_refusal())
        } else if plan.waits || !plan.allowed {
            Verdict::Waits(Box::new(Plan { waits: true, ..ready.evaluation.plan }))
        } else {
            Verdict::Ready(Box::new(ready))
        })
    }

    async fn evaluate(
        &self,
        db: &mut Connection,
        project: &ProjectView,
        managers: &Managers,
        now: Time,
    ) -> Result<Ready> {
        let requester = requester(db, project, self).await?;
        let project = ProjectView { rights: requester.rights.clone(), ..project.unrestricted() };
        let draft = Draft::again(&self.plan);
        let before = changes::load_affected(db, &project, &draft.proposals).await?;
        let mut evaluation = changes::evaluate(db, &project, draft.clone(), &before).await?;
        for name in draft.proposals.iter().map(|it| &it.environment).collect::<std::collections::BTreeSet<_>>() {
            match draft.action {
                Action::Push => push::target(&project, name)?,
                action => changes::target(&project, name, action)?,
            };
        }
        for proposal in &draft.proposals {
            if let Wish::Settings(settings) = &proposal.wish {
                changes::settings_wish(&project, &proposal.environment, settings)?;
            }
        }
        let plan = &mut evaluation.plan;
        // What foresight found holds for as long as the lines are not stale. The source's pins are not at hand for a remedy.
        (plan.losses, plan.untried) = (self.plan.losses.clone(), self.plan.untried.clone());
        plan.losses.retain(|loss| self.plan.pins().any(|(_, pin)| pin.artifact == loss.place.artifact));
        plan.conflicts.iter_mut().for_each(|it| (it.remedy, it.add) = ("A new plan shows the way out.".into(), None));
        changes::judge(db, &project, plan, Some(managers.approvals_that_count(&self.request, &self.involved)), now)
            .await?;
        Ok(Ready { evaluation, requester })
    }

    /// Applies or ends the request if the verdict says so, and saves it.
    pub async fn settle(mut self, write: &mut Write, project: &ProjectView, verdict: Verdict) -> Result<()> {
        match verdict {
            Verdict::Waits(plan) => self.plan = *plan,
            Verdict::Ends(status, error) => {
                write.actor = Actor::system();
                (self.request.status, self.request.outcome) = (status, Some(error.detail.clone()));
                let (action, done) = if status == Status::Stale { ("stale", "Closed") } else { ("refuse", "Refused") };
                self.record(write, action, done, Some(error.detail));
            }
            Verdict::Ready(ready) => {
                let caller = std::mem::replace(&mut write.actor, ready.requester);
                self.request.revisions =
                    changes::store(write, project, &ready.evaluation, Some(self.request.id)).await?;
                (self.request.status, self.plan, write.actor) = (Status::Applied, ready.evaluation.plan, caller);
            }
        }
        self.save(&mut write.db).await
    }
}

async fn look_at(db: &mut Connection, project: &ProjectView, id: i64, now: Time) -> Result<Option<(Stored, Verdict)>> {
    let stored = Stored::load(db, project, id).await?;
    if stored.request.status != Status::Waiting {
        return Ok(None);
    }
    let managers = Managers::load(db, &project.name).await?;
    let verdict = stored.assess(db, project, &managers, now).await?;
    Ok(Some((stored, verdict)))
}

impl Engine {
    /// Applies or ends a request if it is due. Otherwise answers when time alone may next change that.
    pub(crate) async fn advance(&self, project: &Name, id: i64) -> Result<Option<Time>> {
        // Most looks find nothing to do, and need not hold up writers.
        let (mut db, view) = self.read(&Actor::automation(), project).await?;
        match look_at(&mut db, &view, id, self.now()).await? {
            None => return Ok(None),
            Some((_, Verdict::Waits(plan))) => return Ok(plan.next_turn(self.now())),
            Some(_) => drop(db),
        }
        // Again under the lock, so that of several replicas only one acts.
        let mut write = self.write_as(Actor::automation(), Some(project)).await?;
        let view = write.project(project).await?;
        if let Some((stored, verdict)) = look_at(&mut write.db, &view, id, write.now).await? {
            stored.settle(&mut write, &view, verdict).await?;
        }
        write.commit(None).await
    }
}
