//! What only history can tell of a plan: what it would lose, and what it would pair for the first time.

mod losses;
mod untried;

use pinion_model::{
    Result,
    plan::{Action, Evaluation},
};

use crate::{db::Connection, project::ProjectView};

/// Undo and restore go back on purpose, to what has run before, so there is nothing to foresee in them.
pub(crate) async fn foresee(db: &mut Connection, project: &ProjectView, evaluation: &mut Evaluation) -> Result<()> {
    if matches!(evaluation.plan.action, Action::Promote | Action::Pin | Action::Apply) {
        evaluation.plan.untried = untried::find(db, project, evaluation).await?;
    }
    let plan = &mut evaluation.plan;
    if matches!(plan.action, Action::Promote | Action::Pin | Action::Apply | Action::Push) {
        plan.losses = losses::find(db, project, plan).await?;
        plan.allowed = plan.allowed && plan.open_losses().count() == 0;
    }
    Ok(())
}
