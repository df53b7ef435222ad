//! Requests: plans that wait for approval, for a time or for their gates.

mod approvers;
mod assess;
mod file;
mod respond;
mod stored;

use std::collections::BTreeMap;

use pinion_model::{
    Code, Error, Name, Result,
    access::Right,
    page::{MAX_LIMIT, Page, Paging},
    plan::{Action, Place},
    request::{Inbox, Note, Request, RequestDetail, RequestFilter, Status},
};

use self::{approvers::Managers, assess::Verdict, stored::Stored};
pub(crate) use self::{file::file, stored::waiting};
use crate::{
    Actor, Engine,
    audit::{Selection, Tag},
    changes::visible_part,
    db::{Connection, sql},
    exceptions,
    project::ProjectView,
};

/// For each pin that waiting requests would move, the newest of them.
pub(crate) async fn awaited(db: &mut Connection, project: &ProjectView) -> Result<BTreeMap<Place, i64>> {
    let pins = sql(
        "SELECT environment, artifact, MAX(request) FROM awaited_pins WHERE project = $1 GROUP BY environment, artifact",
    );
    let pins = pins.bind(&project.name).all(db).await?.into_iter();
    let pins = pins.map(|(environment, artifact, request)| (Place { environment, artifact }, request));
    Ok(pins.filter(|(place, _)| project.allows(Right::Read, &place.environment)).collect())
}

/// Whoever sets a freeze that is there already must not think it safe while an approval could lift it.
pub(crate) async fn require_no_lift_waits(
    db: &mut Connection,
    project: &ProjectView,
    environment: &Name,
) -> Result<()> {
    for (Request { id, .. }, _) in
        waiting(db, project).await?.into_iter().filter(|(it, _)| it.environments.contains(environment))
    {
        if Stored::load(db, project, id).await?.plan.action == Action::Freeze {
            let detail = format!("{environment} has that freeze already, but request {id} asks to lift one.");
            return Err(Error::new(Code::Exists, detail).remedy(format!("Give a new reason, or reject request {id}.")));
        }
    }
    Ok(())
}

impl Engine {
    /// Newest first.
    pub async fn requests(
        &self,
        actor: &Actor,
        project: &Name,
        filter: &RequestFilter,
        paging: &Paging,
    ) -> Result<Page<Request>> {
        let (mut db, project) = self.read(actor, project).await?;
        let found = stored::before(&mut db, &project, filter.status, paging.below()?, paging.rows_to_fetch()).await?;
        Ok(paging.page(found.into_iter().map(|(request, _)| request).collect(), |it| it.id))
    }

    pub async fn request(&self, actor: &Actor, project: &Name, id: i64) -> Result<RequestDetail> {
        let (mut db, project) = self.read(actor, project).await?;
        let mut stored = Stored::load(&mut db, &project, id).await?;
        let (mut approvers, mut bar) = (Vec::new(), None);
        if stored.request.status == Status::Waiting {
            let managers = Managers::load(&mut db, &project.name).await?;
            match stored.assess(&mut db, &project, &managers, self.now()).await? {
                Verdict::Ends(status, error) => {
                    (stored.request.status, stored.request.outcome) = (status, Some(error.detail))
                }
                Verdict::Waits(plan) => stored.plan = *plan,
                Verdict::Ready(ready) => stored.plan = ready.evaluation.plan,
            }
            let lacking = stored.lacking_approval();
            if stored.request.status == Status::Waiting && !lacking.is_empty() {
                let readable: Vec<_> =
                    lacking.iter().copied().filter(|name| project.allows(Right::Read, name)).collect();
                approvers = managers.who_could_approve(&stored.request, &stored.involved, &readable);
                bar = managers.bar(actor, &stored.request, &stored.involved, &lacking);
            }
        }
        let events =
            Selection::all(Some(&project.name)).with([Tag::Request(id)]).newest(&mut db, MAX_LIMIT.into()).await?;
        let mut events: Vec<_> = events.into_iter().rev().filter(|it| it.revision.is_none()).collect();
        events.dedup_by(|later, earlier| later.action == "request.create" && later.action == earlier.action);
        let deed =
            |summary: &str| format!("{} it", summary.split(" request ").next().unwrap_or_default().to_lowercase());
        let notes = events
            .into_iter()
            .map(|it| Note { at: it.at, actor: it.actor, deed: deed(&it.summary), text: it.reason })
            .collect();
        let Stored { mut request, plan, .. } = stored;
        let visible = visible_part(&project, plan, request.revisions);
        request.revisions = visible.revisions;
        Ok(RequestDetail { request, plan: visible.plan, approvers, bar, notes })
    }

    /// Every page shows its size, so it goes by the requests' rows and evaluates no plan.
    pub async fn inbox(&self, actor: &Actor, project: &Name) -> Result<Inbox> {
        let (mut db, view) = self.read(actor, project).await?;
        let mut requests = Vec::new();
        let waiting = waiting(&mut db, &view).await?;
        if !waiting.is_empty() {
            let managers = Managers::load(&mut db, project).await?;
            for (request, involved) in waiting {
                let given = managers.approvals_that_count(&request, &involved);
                let lacks = |name: &&Name| {
                    view.find(name).is_some_and(|it| given[*name].len() < it.settings.gates.approvals.into())
                };
                let lacking: Vec<_> = request.environments.iter().filter(lacks).collect();
                if !lacking.is_empty() && managers.bar(actor, &request, &involved, &lacking).is_none() {
                    requests.push(request);
                }
            }
        }
        let open = exceptions::before(&mut db, &view, i64::MAX, true, MAX_LIMIT.into())
            .await?
            .into_iter()
            .map(|it| it.revision);
        Ok(Inbox {
            requests,
            exceptions: open.filter(|it| exceptions::require_reviewer(actor, project, it).is_ok()).collect(),
        })
    }
}
