//! The review: the one confirmation for every promotion, pin and unpin.

mod query;
mod terms;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Code, Error, Name, Result,
    environment::EnvironmentSummary,
    json,
    plan::{Acknowledged, Line, Loss, Plan, Reason, Reviewed, ReviewedEdit, Submission},
    words::{count, list},
};
use serde::Deserialize;

use self::query::ReviewQuery;
pub use self::terms::TermsFields;
use super::Page;
use crate::{
    actions::ApplyPlan,
    islands::LiveForm,
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

pub async fn page(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(mut query): Query<ReviewQuery>,
    Query(terms): Query<TermsFields>,
) -> Page {
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    query.settle(&environments);
    let Some(intent) = query.intent() else {
        return visitor
            .page(Some(&project), Section::Overview, "Promote", || choose_source(&query, &environments))
            .await;
    };
    let (mut plan, fault) = plan_on(&visitor, &project, intent.into(), &terms).await?;
    if !plan.losses.is_empty() {
        // A line that would lose something starts unticked. To tick it is to acknowledge the loss.
        let losing: BTreeSet<Name> = plan.losses.iter().map(|loss| loss.place.artifact.clone()).collect();
        let mut reviewed = Reviewed { acknowledge: Acknowledged::Artifacts(losing.clone()), ..Reviewed::from(&plan) };
        reviewed.except.extend(losing);
        let without = visitor.engine.plan(&visitor.actor, &project, &Submission::from(reviewed).on(plan.terms)).await?;
        plan = Plan { unchanged: plan.unchanged, kept: plan.kept, ..without };
    }
    visitor
        .page(Some(&project), Section::Overview, &query.title(), || {
            review(&plan, &query, &environments, Typed { reason: visitor.typed(), terms, fault })
        })
        .await
}

/// What the reviewer has filled in.
struct Typed {
    reason: Option<String>,
    terms: TermsFields,
    /// What is wrong with the schedule.
    fault: Option<Error>,
}

/// A schedule that cannot be kept is left out, and its fault shown beside the plan.
async fn plan_on(
    visitor: &Visitor,
    project: &Name,
    submission: Submission,
    fields: &TermsFields,
) -> Result<(Plan, Option<Error>)> {
    let plan = async |terms| visitor.engine.plan(&visitor.actor, project, &submission.clone().on(terms)).await;
    match async { plan(fields.terms()?).await }.await {
        Err(fault) if fault.code == Code::Invalid => Ok((plan(fields.unscheduled()).await?, Some(fault))),
        plan => Ok((plan?, None)),
    }
}

#[derive(Deserialize)]
struct Ticked {
    plan: String,
    #[serde(default, rename = "ticked[]")]
    ticked: Vec<Name>,
    reason: String,
}

/// The plan that a review showed, less the lines that were unticked.
pub fn ticked_part(plan: &str, ticked: &[Name], reason: &str) -> Result<Reviewed> {
    let (reviewed, ticked): (Reviewed, BTreeSet<_>) = (json::parse(plan.as_bytes())?, ticked.iter().collect());
    let artifacts =
        reviewed.lines.iter().filter(|line| line.reason != Reason::Inheritance).filter_map(|line| match &line.edit {
            ReviewedEdit::Pin { artifact, .. } => Some(artifact),
            _ => None,
        });
    let except = artifacts.filter(|artifact| !ticked.contains(artifact)).cloned().collect();
    Ok(Reviewed { except, reason: Some(reason.into()), ..reviewed })
}

/// Evaluates exactly what is ticked, so the digests under review never change beneath the reviewer. Changes nothing.
pub async fn check_again(
    visitor: Visitor,
    Path(project): Path<Name>,
    Query(mut query): Query<ReviewQuery>,
    fields: String,
) -> Page {
    let unreadable = |_| Error::invalid("The form could not be read.").remedy("Reload its page.");
    let (form, terms): (Ticked, TermsFields) = (
        serde_html_form::from_str(&fields).map_err(unreadable)?,
        serde_html_form::from_str(&fields).map_err(unreadable)?,
    );
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    query.settle(&environments);
    let reviewed = ticked_part(&form.plan, &form.ticked, &form.reason)?;
    let plan = match plan_on(&visitor, &project, reviewed.into(), &terms).await {
        Err(error) if error.code != Code::StalePlan => return Err(error.into()),
        plan => plan,
    };
    let body = || match plan {
        Ok((plan, fault)) => review(&plan, &query, &environments, Typed { reason: Some(form.reason), terms, fault }),
        Err(stale) => view! {
            <div class="heading">
                <h1>{query.title()}</h1>
            </div>
            <div class="card">{verdict::stale(&stale)}</div>
        }
        .into_any(),
    };
    visitor.page(Some(&project), Section::Overview, &query.title(), body).await
}

fn source_links(query: &ReviewQuery, environments: &[EnvironmentSummary]) -> Vec<AnyView> {
    let others = query.sources(environments).filter(|name| Some(*name) != query.from.as_ref().map(|from| &from.name));
    others.map(|name| link(paths::with_parameter(&viewing().url, "from", Some(name)), name)).collect()
}

fn choose_source(query: &ReviewQuery, environments: &[EnvironmentSummary]) -> AnyView {
    view! {
        <div class="heading">
            <h1>{format!("Promote to {}", query.to)}</h1>
        </div>
        <div class="card padded stack">
            <p>"From which environment? " {with_commas(source_links(query, environments))}</p>
            <small>{format!("Give {} an upstream in its settings, and this step goes away.", query.to)}</small>
        </div>
    }
    .into_any()
}

fn review(
    plan: &Plan,
    query: &ReviewQuery,
    environments: &[EnvironmentSummary],
    Typed { reason, terms, fault }: Typed,
) -> AnyView {
    let url = viewing().url.clone();
    let is_reason_gated = plan.gates.iter().any(|it| it.gate == pinion_model::gate::GateKind::Reason)
        || viewing().may(pinion_model::access::Right::Override, &query.to);
    let losses: BTreeMap<&Name, &Loss> = plan.losses.iter().map(|loss| (&loss.place.artifact, loss)).collect();
    let loss_of =
        |it: &Line| losses.get(&it.pin()?.artifact).copied().filter(|loss| loss.place.environment == it.environment);
    let mut lines: Vec<_> =
        plan.lines.iter().map(|it| (it, true)).chain(plan.excepted.iter().map(|it| (it, false))).collect();
    // What needs a decision comes first, however long the plan.
    lines.sort_by_key(|(it, _)| loss_of(it).is_none());
    let opens_first = lines.len() <= OPEN_FIRST_DIFF_UP_TO;
    let lines = lines
        .into_iter()
        .enumerate()
        .map(|(place, (it, is_ticked))| plan_line(it, is_ticked, loss_of(it), place == 0 && opens_first));
    let has_lines = !plan.lines.is_empty() || !plan.excepted.is_empty();
    let current =
        (!plan.unchanged.is_empty()).then(|| format!(" · {} already current", count(plan.unchanged.len(), "artifact")));
    view! {
        <div class="heading">
            <h1>{query.title()}</h1>
            {query
                .is_promotion()
                .then(|| {
                    view! {
                        <div class="tools">
                            {menu("Other source", source_links(query, environments))}
                            {tabs("What moves", query.modes(&url))}
                        </div>
                    }
                })}
        </div>
        <form id="review" class="split" method="post" action=ApplyPlan::url()>
            {hidden("plan", serde_json::to_string(&Reviewed::from(plan)).unwrap_or_default())}
            {hidden("review", &url)}
            <div class="stack">
                <section class="card">
                    <header>
                        <h2 id="count" data-live>
                            {count(plan.lines.len(), "change")}
                        </h2>
                        <small>
                            {if has_lines { "applied together or not at all" } else { "nothing differs" }} {current}
                        </small>
                    </header>
                    <ul>{lines.collect_view()}</ul>
                </section>
                {only_in_target(plan, query, &url)}
                {moved_since(plan, query)}
                <div id="command" class="card padded" data-live>
                    <small>"The same from a terminal"</small>
                    <code>{query.command(plan)}</code>
                </div>
            </div>
            <aside class="card verdict" aria-label="Verdict">
                <header>
                    <h2>{format!("Before it reaches {}", query.to)}</h2>
                </header>
                {verdict::checks(plan, query, environments, fault.as_ref())}
                <div class="padded stack">
                    <label class="field">
                        <span>"Reason"</span>
                        {text_area("reason", reason.unwrap_or_default(), 2)
                            .attr("placeholder", "Why, and the ticket")
                            .attr("data-gated", is_reason_gated)}
                    </label>
                    {has_lines.then(|| terms.view(plan, &query.to))}
                    {verdict::confirm(plan, query, fault.is_some())}
                    {has_lines
                        .then(|| {
                            view! {
                                <LiveForm
                                    form="review".into()
                                    label="Check the ticked lines".into()
                                    post_to=url.clone()
                                />
                            }
                        })}
                </div>
            </aside>
        </form>
        {follow_changes(false)}
    }
    .into_any()
}

fn plan_line(it: &Line, is_ticked: bool, loss: Option<&Loss>, is_open: bool) -> AnyView {
    let follows = it.reason == Reason::Inheritance;
    let lead = it.pin().filter(|_| !follows).map(|pin| {
        let (artifact, label) = (pin.artifact.to_string(), format!("Include {}", pin.artifact));
        view! { <input type="checkbox" name="ticked[]" value=artifact checked=is_ticked aria-label=label /> }.into_any()
    });
    let note =
        Some(if follows { format!("In {}, which follows _default", it.environment) } else { it.reason.to_string() });
    let warning = loss.map(loss_warning);
    line(&it.edit, CHANGE_WORDS, LineExtras { lead, note, warning, is_open })
}

/// What an undo leaves alone.
fn moved_since(plan: &Plan, query: &ReviewQuery) -> Option<AnyView> {
    let items = plan.moved_since.iter().map(|it| {
        let revision = link(viewing().paths.revision(&query.to, it.revision), format!("revision {}", it.revision));
        view! { <li>{it.subject.clone()} ", last changed in " {revision}</li> }
    });
    let card = || {
        view! {
            <div class="card padded">
                <h2>"Kept, because it has changed since"</h2>
                <ul>{items.collect_view()}</ul>
            </div>
        }
    };
    (!plan.moved_since.is_empty()).then(card).map(IntoAny::into_any)
}

/// The pins that a promotion of the whole environment does not bring, and the choice of what becomes of them.
fn only_in_target(plan: &Plan, query: &ReviewQuery, url: &str) -> Option<AnyView> {
    let (text, choice, prune) = match (query.prunes(), plan.kept.is_empty()) {
        (true, _) => (format!("What only {} has is unpinned.", query.to), "Keep it instead", None),
        (false, true) => return None,
        (false, false) => (
            format!("Only {} has {}. That stays.", query.to, list(plan.kept.iter().map(|it| &it.artifact))),
            "Unpin it instead",
            Some("true"),
        ),
    };
    Some(
        view! { <p class="card padded">{text} " " {link(paths::with_parameter(url, "prune", prune), choice)}</p> }
            .into_any(),
    )
}
