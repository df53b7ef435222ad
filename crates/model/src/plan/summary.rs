//! One sentence on what a plan does.

use super::{Action, Edit, Line, Plan, Reason};
use crate::{
    Name,
    gate::{Freeze, Window},
    words::{count, list},
};

/// What it did to one environment, such as "Promoted web from staging to production".
pub fn summarize(plan: &Plan, environment: &Name) -> String {
    let lines: Vec<&Line> = plan.lines.iter().filter(|line| line.environment == *environment).collect();
    if lines.iter().all(|line| line.reason == Reason::Inheritance) {
        return format!("{environment} followed _default for {}", artifacts(&lines));
    }
    let ([_, done], object) = sentence(plan, &lines, environment);
    format!("{done} {object}")
}

/// What it is to do, such as "Promote web from staging to production".
pub fn summarize_wish(plan: &Plan) -> String {
    let lines: Vec<&Line> = plan.lines.iter().filter(|line| line.reason != Reason::Inheritance).collect();
    let targets: std::collections::BTreeSet<_> = lines.iter().map(|line| &line.environment).collect();
    let ([to_do, _], object) = sentence(plan, &lines, &list(targets));
    format!("{to_do} {object}")
}

fn artifacts(lines: &[&Line]) -> String {
    let mut seen = std::collections::BTreeSet::new();
    let names: Vec<_> =
        lines.iter().filter_map(|line| line.pin()).map(|edit| &edit.artifact).filter(|it| seen.insert(*it)).collect();
    if names.len() <= 3 { list(names) } else { count(names.len(), "artifact") }
}

/// The verb, as an order and in the past, and the rest.
fn sentence(plan: &Plan, lines: &[&Line], target: &str) -> ([&'static str; 2], String) {
    let artifacts = artifacts(lines);
    let (source, revision) = plan.source.as_ref().map_or(("", 0), |it| (&it.environment, it.revision));
    let differences = || lines.iter().flat_map(|line| line.edit.differences()).collect::<Vec<_>>().join(", ");
    match plan.action {
        Action::Create => (["Create", "Created"], target.into()),
        Action::Push => (["Push", "Pushed"], format!("{artifacts} to {target}")),
        Action::Promote => (["Promote", "Promoted"], format!("{artifacts} from {source} to {target}")),
        Action::Undo => (["Undo", "Undid"], format!("revision {} of {target}", revision + 1)),
        Action::Restore => (["Restore", "Restored"], format!("{target} to revision {revision}")),
        Action::Pin => (["Pin", "Pinned"], format!("{artifacts} in {target}")),
        Action::Unpin => (["Unpin", "Unpinned"], format!("{artifacts} in {target}")),
        Action::Apply => {
            let has = |part: fn(&Edit) -> bool| lines.iter().any(|line| part(&line.edit));
            let parts = [
                (has(|it| matches!(it, Edit::Settings { .. })), "the settings"),
                (has(|it| matches!(it, Edit::Attributes { .. })), "the attributes"),
                (has(|it| matches!(it, Edit::Pin(_))), &artifacts),
            ];
            (
                ["Set", "Set"],
                format!("{} in {target} from a file", list(parts.into_iter().filter(|it| it.0).map(|it| it.1))),
            )
        }
        Action::Attributes => (["Edit", "Edited"], format!("the attributes of {target}")),
        Action::Freeze if let Some(sentence) = lines.first().and_then(|line| of_freeze(&line.edit, target)) => sentence,
        Action::Settings | Action::Freeze => (["Edit", "Edited"], format!("{target} ({})", differences())),
    }
}

/// `None` unless the edit sets or lifts exactly one freeze.
fn of_freeze(edit: &Edit, target: &str) -> Option<([&'static str; 2], String)> {
    let Edit::Settings { from, to } = edit else { return None };
    let only_in = |one: &[Freeze], other: &[Freeze]| -> Vec<Window> {
        one.iter().filter(|it| !other.contains(it)).map(|it| it.window.clone()).collect()
    };
    let (from, to) = (&from.gates.freezes, &to.gates.freezes);
    Some(match (&only_in(to, from)[..], &only_in(from, to)[..]) {
        ([Window::UntilLifted], []) => (["Stop", "Stopped"], target.into()),
        ([window], []) => (["Freeze", "Froze"], format!("{target} for {window}")),
        ([], [Window::UntilLifted]) => (["Lift", "Lifted"], format!("the stop of {target}")),
        ([], [window]) => (["Lift", "Lifted"], format!("the freeze of {target} for {window}")),
        _ => return None,
    })
}
