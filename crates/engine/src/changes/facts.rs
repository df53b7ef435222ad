//! Looks up what a plan's gates ask about. An environment with no gates costs one look-up, for blocks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pinion_model::{
    Digest, Error, Name, Result, Time,
    access::Right,
    gate::{self, Approval, Exception, Facts, Past, PastStay, Schedule},
    plan::{Action, Plan},
    time::DAY,
};

use crate::{
    blocks, checks,
    db::{Connection, Rows, sql},
    environments::latest_change,
    project::ProjectView,
};

const FURTHEST_SCHEDULE: i64 = 366 * DAY;

pub(super) fn check_terms(project: &ProjectView, plan: &Plan, now: Time) -> Result<()> {
    let terms = plan.terms;
    let asked = [
        (terms.r#override, Right::Override, "override the gates of"),
        (terms.hotfix, Right::Release, "make a hotfix plan for"),
    ];
    for (_, right, doing) in asked.into_iter().filter(|(is_asked, ..)| *is_asked) {
        plan.environments().into_iter().try_for_each(|name| project.environment(name, right, doing).map(drop))?;
    }
    match terms.schedule {
        Some(_) if terms.r#override => Err(Error::invalid("An override is for an emergency, and cannot be scheduled.")
            .remedy("Ask for one or the other.")),
        Some(Schedule::At(time)) if time <= now || time > now.plus(FURTHEST_SCHEDULE) => {
            Err(Error::invalid(format!("{} is past, or over a year away.", time.in_words()))
                .remedy("Schedule it within the next year."))
        }
        _ => Ok(()),
    }
}

/// `approvals` are those of the request that the plan has been waiting as, if it has.
pub(crate) async fn judge(
    db: &mut Connection,
    project: &ProjectView,
    plan: &mut Plan,
    approvals: Option<BTreeMap<Name, Vec<Approval>>>,
    now: Time,
) -> Result<()> {
    // A quick undo happens at once, or is none.
    let may_be_quick = plan.action == Action::Undo && approvals.is_none() && plan.terms.schedule.is_none();
    let latest_change = match plan.source.as_ref().filter(|_| may_be_quick) {
        Some(source) => Some(latest_change(db, &project.name, &source.environment).await?),
        None => None,
    };
    let facts =
        Facts { now, pasts: pasts(db, project, plan).await?, approvals: approvals.unwrap_or_default(), latest_change };
    gate::judge(plan, &project.environments, &facts)
}

async fn pasts(db: &mut Connection, project: &ProjectView, plan: &Plan) -> Result<HashMap<(Name, Digest), Past>> {
    let versions: BTreeSet<_> = plan.pins().filter_map(|(_, pin)| Some((&pin.artifact, pin.to?))).collect();
    let mut pasts = HashMap::<_, Past>::new();
    if versions.is_empty() {
        return Ok(pasts);
    }
    for (version, block) in blocks::of(db, &project.name, &versions).await? {
        pasts.entry(version).or_default().block = Some(block);
    }
    let targets = plan.environments().into_iter().filter_map(|name| project.find(name));
    let choosy = targets.filter(|it| it.settings.gates.needs_upstream() || !it.settings.gates.checks.is_empty());
    let places = choosy.flat_map(|it| {
        it.settings.gates.checks.iter().map(|check| &check.environment).chain(&it.settings.upstream).chain([&it.name])
    });
    let places: BTreeSet<&Name> = places.collect();
    if places.is_empty() {
        return Ok(pasts);
    }
    for result in checks::of(db, &project.name, &versions).await? {
        pasts.entry((result.artifact.clone(), result.digest)).or_default().checks.push(result);
    }
    type Row = ((Name, Digest), Name, bool, Option<Exception>, (i64, Time), Option<(i64, Time, Action)>);
    let stays = sql("SELECT h.artifact, h.digest, h.environment, h.inherited, began.exception, began.event, began.at,
            ended.event, ended.at, ended.action
        FROM jsonb_each($2) AS wanted CROSS JOIN pin_history AS h CROSS JOIN revisions AS began
        LEFT JOIN revisions AS ended ON ended.project = $1 AND ended.environment = h.environment
            AND ended.revision = (SELECT MIN(n.revision) FROM pin_history AS n WHERE n.project = $1
                AND n.environment = h.environment AND n.artifact = h.artifact AND n.revision > h.revision)
        WHERE h.project = $1 AND h.artifact = wanted.value ->> 0 AND h.digest = wanted.value ->> 1
            AND h.environment = wanted.value ->> 2
            AND began.project = $1 AND began.environment = h.environment AND began.revision = h.revision");
    let wanted =
        versions.iter().flat_map(|(artifact, digest)| places.iter().map(move |place| (artifact, digest, place)));
    let stays: Vec<Row> = stays.bind(&project.name).bind(Rows::of(wanted)).all(db).await?;
    for (version, environment, inherited, exception, began, ended) in stays {
        pasts.entry(version).or_default().stays.push(PastStay { environment, inherited, exception, began, ended });
    }
    Ok(pasts)
}
