//! Lines that would lose a hotfix, or go back in time.

use std::collections::BTreeSet;

use pinion_model::{
    Name, Result,
    plan::{Action, Line, Loss, LossKind, PinEdit, Place, Plan, Reason},
    version::Push,
};

use crate::{artifacts::between, db::Connection, environments::hotfixes, project::ProjectView};

/// A line that puts one version in the place of another.
struct Replacement<'a> {
    environment: &'a Name,
    edit: &'a PinEdit,
    old: &'a Push,
    new: &'a Push,
}

impl<'a> Replacement<'a> {
    fn of(line: &'a Line) -> Option<Self> {
        let edit = line.pin().filter(|edit| edit.from != edit.to && line.reason != Reason::Inheritance)?;
        Some(Self { environment: &line.environment, edit, old: edit.from_push.as_ref()?, new: edit.to_push.as_ref()? })
    }

    fn place(&self) -> Place {
        Place { environment: self.environment.clone(), artifact: self.edit.artifact.clone() }
    }
}

/// Excepted lines are looked at too, so that a review can say why they are left out.
pub async fn find(db: &mut Connection, project: &ProjectView, plan: &Plan) -> Result<Vec<Loss>> {
    let mut suspects: Vec<_> = plan.lines.iter().chain(&plan.excepted).filter_map(Replacement::of).collect();
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let environments: BTreeSet<_> = suspects.iter().map(|it| it.environment).collect();
    let hotfixes = hotfixes(db, &project.name, environments).await?;
    let is_promotion = plan.action == Action::Promote;
    let goes_back = |it: &Replacement| is_promotion && it.edit.goes_back();
    suspects.retain(|it| goes_back(it) || hotfixes.contains(&it.place()));
    let stories = between(db, project, suspects.iter().map(|it| (&it.edit.artifact, it.old, it.new)).collect()).await?;

    let losses = suspects.iter().zip(stories).filter_map(|(it, story)| {
        // Who pushes or pins has chosen that very version, so only a loss that the branches show stops them.
        let may_lose = !story.includes_old && (is_promotion || story.crosses_branches);
        let kind = match may_lose && hotfixes.contains(&it.place()) {
            true => LossKind::Hotfix,
            false => goes_back(it).then_some(LossKind::Older)?,
        };
        Some(Loss::new(it.environment, it.edit, kind, story.lost))
    });
    Ok(losses.collect())
}
