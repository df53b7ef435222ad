//! What a plan would do that its author may not have meant.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{PinEdit, Place};
use crate::{Digest, Name, provenance::Commit, version::Push};

word_enum! {
    LossKind, "a kind of loss" {
        /// A version that went straight into the target would give way to one that is not known to include it.
        Hotfix = "hotfix",
        /// A promotion would replace a version with one that was pushed before it.
        Older = "older",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Loss {
    #[serde(flatten)]
    pub place: Place,
    pub kind: LossKind,
    pub message: String,
    /// The commits that would be lost, as far as pushes have told.
    pub commits: Vec<Commit>,
}

impl Loss {
    pub fn new(environment: &Name, edit: &PinEdit, kind: LossKind, commits: Vec<Commit>) -> Self {
        let artifact = &edit.artifact;
        let [from, to] = [edit.from, edit.to].map(|digest| digest.map(|it| it.short()).unwrap_or_default());
        let message = match kind {
            LossKind::Hotfix => {
                format!("{artifact} {from} is a hotfix in {environment}, and {to} is not known to include it.")
            }
            LossKind::Older => {
                format!("{artifact} would go back in time in {environment}: {to} was pushed before {from}.")
            }
        };
        Self { place: Place { environment: environment.clone(), artifact: artifact.clone() }, kind, message, commits }
    }
}

/// A version and a dependency that no environment has ever pinned together.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Untried {
    #[serde(flatten)]
    pub place: Place,
    pub needs: Name,
    /// The digest of `needs` that it would meet.
    pub meets: Digest,
    /// The digest of `needs` that it did run with: the source's, or the last that it shared an environment with.
    pub ran_with: Option<Digest>,
    pub message: String,
}

impl Untried {
    pub fn new(
        environment: &Name,
        artifact: &Name,
        push: &Push,
        needs: &Name,
        meets: Digest,
        ran_with: Option<Digest>,
    ) -> Self {
        let instead = ran_with.map(|digest| format!(" It ran with {}.", digest.short())).unwrap_or_default();
        let message =
            format!("{artifact} {} has never run with {needs} {}.{instead}", push.digest.short(), meets.short());
        let place = Place { environment: environment.clone(), artifact: artifact.clone() };
        Self { place, needs: needs.clone(), meets, ran_with, message }
    }
}
