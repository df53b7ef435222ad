//! Plans and changes as text.

use pinion_model::{
    Digest,
    gate::{GateResult, Schedule},
    plan::{Change, Conflict, Edit, Line, Plan, Reason},
    provenance::{Commit, short_commit},
    words::{count, list},
};

use crate::output::{or_blank, table};

/// Each row ends in `reason` or, without one, in the subject of what arrives.
pub fn edit_rows(edit: &Edit, reason: Option<String>) -> Vec<Vec<String>> {
    let Edit::Pin(pin) = edit else {
        return edit.differences().into_iter().map(|difference| vec![format!("  {difference}")]).collect();
    };
    let side = |digest: Option<Digest>, absent: &str| digest.map_or(absent.into(), |digest| digest.short());
    let moved = format!("{:12} → {}", side(pin.from, "new"), side(pin.to, "unpinned"));
    let label = or_blank(pin.to_push.as_ref().and_then(|push| push.label.as_ref()));
    let note = or_blank(reason.or_else(|| pin.to_push.as_ref()?.subject.clone()));
    vec![vec![format!("  {}", pin.artifact), moved, if pin.inherited { label + " inherited" } else { label }, note]]
}

fn line_rows(line: &Line) -> Vec<Vec<String>> {
    let goes_without_saying =
        matches!(line.reason, Reason::Chosen | Reason::AsAt { .. } | Reason::Pushed | Reason::WholeEnvironment);
    edit_rows(&line.edit, (!goes_without_saying).then(|| line.reason.to_string()))
}

fn conflict(conflict: &Conflict) -> String {
    let severity = if conflict.blocking { "conflict" } else { "warning" };
    format!("{severity}: {}\n  {}\n", conflict.message, conflict.remedy)
}

/// The lines, environment by environment under the heading that `heading` gives each, and then what stays.
fn lines(plan: &Plan, heading: impl Fn(&[Line]) -> String) -> String {
    let mut text = String::new();
    for lines in plan.lines.chunk_by(|a, b| a.environment == b.environment) {
        text += &format!("{}\n{}", heading(lines), table(lines.iter().flat_map(line_rows)));
    }
    if plan.lines.is_empty() {
        text += "Nothing to change.\n";
    }
    if !plan.unchanged.is_empty() {
        text += &format!("Already as asked: {}.\n", count(plan.unchanged.len(), "artifact"));
    }
    if !plan.excepted.is_empty() {
        text += &format!("Left out: {}.\n", list(plan.excepted_artifacts()));
    }
    for moved in &plan.moved_since {
        text += &format!("Kept, because revision {} changed it since: {}.\n", moved.revision, moved.subject);
    }
    for kept in plan.kept.chunk_by(|a, b| a.environment == b.environment) {
        let artifacts = crate::output::joined(kept.iter().map(|place| &place.artifact));
        text += &format!("Kept, though only {} has them (--prune unpins them): {artifacts}.\n", kept[0].environment);
    }
    text
}

/// Its lines and gates.
pub fn bound(plan: &Plan) -> String {
    lines(plan, |lines| format!("{} in {}", count(lines.len(), "change"), lines[0].environment)) + &gates(&plan.gates)
}

pub fn plan(plan: &Plan) -> String {
    let waits = if plan.allowed && plan.waits {
        format!("It would wait as a request{}.\n", schedule(plan))
    } else {
        String::new()
    };
    bound(plan) + &waits + &warnings(plan).unwrap_or_default()
}

fn schedule(plan: &Plan) -> String {
    match plan.terms.schedule {
        Some(Schedule::At(time)) => format!(", until {} at the earliest", time.in_words()),
        _ => String::new(),
    }
}

pub fn gates(gates: &[GateResult]) -> String {
    let rows = |it: &GateResult| {
        let remedy = it.remedy.as_ref().map(|remedy| [String::new(), String::new(), remedy.clone()]);
        [[format!("  {}", it.title), it.state.in_words().into(), it.detail.clone()]].into_iter().chain(remedy)
    };
    let of_one =
        |gates: &[GateResult]| format!("Gates of {}\n{}", gates[0].environment, table(gates.iter().flat_map(rows)));
    gates.chunk_by(|a, b| a.environment == b.environment).map(of_one).collect()
}

pub fn refusal(refused: &Plan) -> String {
    let (cause, hint) = match refused.refusing_gates().next() {
        _ if refused.has_blocking_conflict() => ("would leave dependencies unmet", ""),
        Some(_) if refused.lacks_only_time() => {
            ("does not meet the gates yet", "\nWith --schedule ready it waits, and applies once it does.")
        }
        Some(_) => ("does not meet the gates", ""),
        None => ("would lose something", ""),
    };
    format!("{}error: The plan {cause}, so nothing was changed.{hint}", plan(refused))
}

/// With `brief`, only what was done, for someone who has just read the plan.
pub fn change(change: &Change, brief: bool) -> String {
    if let Some(id) = change.id {
        let plan = &change.plan;
        let shown = if brief { String::new() } else { bound(plan) };
        return format!(
            "{shown}Nothing has changed yet. It waits as request {id}{}. `pinion wait {id}` follows it.",
            schedule(plan)
        );
    }
    let done = |environment| {
        let revision = change.revisions.iter().find(|revision| revision.environment == environment);
        or_blank(revision.map(|it| format!("{} (revision {})", it.summary, it.revision)))
    };
    let text = match brief {
        true => change.revisions.iter().map(|revision| done(revision.environment.clone()) + "\n").collect(),
        false => lines(&change.plan, |lines| done(lines[0].environment.clone())),
    };
    text + &or_blank(
        change
            .plan
            .exception
            .map(|it| format!("It is marked as an exception ({}), for someone else to review.", it.in_words())),
    )
}

pub fn warnings(plan: &Plan) -> Option<String> {
    let losses = plan.open_losses().map(|loss| {
        let (artifact, commits) = (&loss.place.artifact, commits("  would lose", &loss.commits));
        format!(
            "loss: {}\n{commits}  Leave it out (--except {artifact}), or accept that (--acknowledge {artifact}).\n",
            loss.message
        )
    });
    let untried = plan.untried.iter().map(|it| format!("warning: {}\n", it.message));
    let unbuilt = plan.pins().filter_map(|(_, pin)| pin.to_push.as_ref()?.unbuilt(&pin.artifact));
    let unbuilt = unbuilt.map(|why| format!("warning: {why} Its tool cannot use it until they are.\n"));
    Some(plan.conflicts.iter().map(conflict).chain(losses).chain(unbuilt).chain(untried).collect::<String>())
        .filter(|text| !text.is_empty())
}

/// One line each, after `lead`.
pub fn commits(lead: &str, commits: &[Commit]) -> String {
    commits.iter().map(|it| format!("{lead} {} {}\n", short_commit(&it.id), it.subject)).collect()
}
