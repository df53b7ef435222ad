//! Approving, rejecting, withdrawing and commenting.

use pinion_model::{
    Code, Error, Name, Result,
    access::{Right, Scope},
    gate::Approval,
    request::{Remark, RequestDetail, Response, Status},
    words::prose,
};

use super::{approvers::Managers, assess::Verdict, stored::Stored};
use crate::{Actor, Engine, changes, project::ProjectView, write::Write};

impl Engine {
    /// The approval that meets the last gate applies the request, in the same transaction.
    pub async fn respond(
        &self,
        actor: &Actor,
        project: &Name,
        id: i64,
        response: Response,
        remark: &Remark,
    ) -> Result<RequestDetail> {
        self.write(actor, Some(project), (response, id, remark), |mut write| async move {
            let project = write.project(project).await?;
            let (stored, text) =
                (Stored::load(&mut write.db, &project, id).await?, prose("comment", remark.text.as_deref())?);
            stored.require_right(&write.actor, response)?;
            match response {
                Response::Comment => {
                    let text =
                        text.ok_or_else(|| Error::invalid("The comment is empty.").remedy("Write something."))?;
                    stored.record(&mut write, "comment", "Commented on", Some(text));
                }
                _ if stored.request.status != Status::Waiting => return Err(stored.request.ended()),
                Response::Approve => stored.approve(&mut write, &project, text).await?,
                Response::Reject => stored.end(&mut write, Status::Rejected, "reject", "Rejected", text).await?,
                Response::Withdraw => stored.end(&mut write, Status::Withdrawn, "withdraw", "Withdrew", text).await?,
            }
            write.commit(()).await
        })
        .await?;
        self.request(actor, project, id).await
    }
}

impl Stored {
    fn refusal(&self, detail: String, remedy: &str) -> Error {
        Error {
            environment: self.request.environments.first().cloned(),
            ..Error::new(Code::Forbidden, detail).remedy(remedy)
        }
    }

    fn require_right(&self, actor: &Actor, response: Response) -> Result<()> {
        let is_own = actor.name == self.request.requester;
        let (rights, who): (&[Right], _) = match response {
            Response::Approve | Response::Reject => (&[Right::Release], "a manager of its environment"),
            Response::Withdraw => {
                (if is_own { &[Right::PushOpen] } else { &[Right::Administer] }, "its requester or an admin")
            }
            Response::Comment => (&[Right::PushOpen, Right::Audit], "a developer, a manager or an auditor"),
        };
        let is_allowed = |name| actor.rights.allow_any(rights, &Scope::environment(&self.plan.project, name));
        match self.request.environments.iter().any(is_allowed) {
            true => Ok(()),
            false => Err(self.refusal(
                format!("You may not {} request {}.", response.verb(), self.request.id),
                &format!("That takes {who}."),
            )),
        }
    }

    async fn approve(mut self, write: &mut Write, project: &ProjectView, text: Option<String>) -> Result<()> {
        let managers = Managers::load(&mut write.db, &project.name).await?;
        match self.assess(&mut write.db, project, &managers, write.now).await? {
            Verdict::Ends(status, error) => {
                (self.request.status, self.request.outcome) = (status, Some(error.detail));
                return Err(self.request.ended());
            }
            Verdict::Waits(plan) => self.plan = *plan,
            Verdict::Ready(ready) => self.plan = ready.evaluation.plan,
        }
        if self.request.is_approved_by(&write.actor.name) {
            return Ok(());
        }
        let lacking = self.lacking_approval();
        if lacking.is_empty() {
            return Err(Error::invalid(format!("Request {} lacks no approval.", self.request.id))
                .remedy("It applies by itself when it is due."));
        }
        if let Some(bar) = managers.bar(&write.actor, &self.request, &self.involved, &lacking) {
            return Err(self.refusal(bar, "Ask a manager who had no hand in it."));
        }
        self.request.approvals.push(Approval { approver: write.actor.name.clone(), at: write.now });
        self.record(write, "approve", "Approved", text);
        let verdict = self.assess(&mut write.db, project, &managers, write.now).await?;
        self.settle(write, project, verdict).await
    }

    async fn end(
        mut self,
        write: &mut Write,
        status: Status,
        action: &str,
        done: &str,
        text: Option<String>,
    ) -> Result<()> {
        let why = text.as_ref().map_or(".".into(), |text| format!(": {text}"));
        (self.request.status, self.request.outcome) =
            (status, Some(format!("{} {} it{why}", write.actor.name, done.to_lowercase())));
        self.record(write, action, done, text);
        // Otherwise the environment would ask again at once.
        if self.request.requester == Actor::system().name {
            changes::hold(&mut write.db, &self.plan.project, self.plan.pins()).await?;
        }
        self.save(&mut write.db).await
    }
}
