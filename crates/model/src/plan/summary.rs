//! One sentence on what a plan does to one environment.

use super::{Action, Line, Plan, Reason};
use crate::{
    Name,
    words::{count, list},
};

pub fn summarize(plan: &Plan, environment: &Name) -> String {
    let lines: Vec<&Line> = plan.lines.iter().filter(|line| line.environment == *environment).collect();
    let names: Vec<_> = lines.iter().filter_map(|line| line.pin()).map(|edit| &edit.artifact).collect();
    let artifacts = if names.len() <= 3 { list(names) } else { count(names.len(), "artifact") };
    if lines.iter().all(|line| line.reason == Reason::Inheritance) {
        return format!("{environment} followed _default for {artifacts}");
    }
    match plan.action {
        Action::Create => format!("Created {environment}"),
        Action::Push => format!("Pushed {artifacts} to {environment}"),
        Action::Promote => {
            let source = plan.source.as_ref().map_or("", |source| &source.environment);
            format!("Promoted {artifacts} from {source} to {environment}")
        }
        Action::Undo => {
            format!("Undid revision {} of {environment}", plan.source.as_ref().map_or(0, |source| source.revision + 1))
        }
        Action::Restore => {
            format!("Restored {environment} to revision {}", plan.source.as_ref().map_or(0, |source| source.revision))
        }
        Action::Pin => format!("Pinned {artifacts} in {environment}"),
        Action::Unpin => format!("Unpinned {artifacts} in {environment}"),
        Action::Attributes => format!("Edited the attributes of {environment}"),
        Action::Settings => {
            let differences = lines.iter().flat_map(|line| line.edit.differences());
            format!("Edited {environment} ({})", differences.collect::<Vec<_>>().join(", "))
        }
    }
}
