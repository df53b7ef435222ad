//! Which settings an environment may have, given the others of its project.

use pinion_model::{Error, Name, Result, access::Right, environment::Settings, words::list};

use crate::project::ProjectView;

pub fn check_settings(project: &ProjectView, name: &Name, from: &Settings, to: &Settings) -> Result<()> {
    let refuse = |detail: String, remedy: &str| Err(Error::invalid(detail).remedy(remedy));
    if name.is_default_environment() && *to != Settings::of_default_environment() {
        return refuse(
            "The settings of _default are fixed.".into(),
            "Create another environment with the settings that you want.",
        );
    }
    to.validate(name)?;
    for check in
        to.gates.checks.iter().filter(|it| !from.gates.checks.contains(it) && project.source(&it.environment).is_err())
    {
        project.environment(&check.environment, Right::Read, "rely on checks in")?;
    }
    // An upstream or a fallback shows its pins here, so choosing one takes the right to read it.
    if to.overlay && !from.overlay {
        project.environment(&Name::default_environment(), Right::Read, "make an overlay on")?;
    }
    if let Some(upstream) = to.upstream.as_ref().filter(|_| to.upstream != from.upstream) {
        project.environment(upstream, Right::Read, "take promotions from")?;
        let upwards = std::iter::successors(Some(upstream), |it| project.find(it)?.settings.upstream.as_ref());
        if upwards.take(project.environments.len()).any(|it| it == name) {
            return refuse(
                format!("With {upstream} as its upstream, {name} would come after itself."),
                "Choose another upstream.",
            );
        }
    }
    if let Some(upstream) =
        to.upstream.as_ref().and_then(|it| project.find(it)).filter(|it| it.settings.archived && !to.archived)
    {
        return refuse(
            format!("The upstream {} is archived.", upstream.name),
            "Bring it back, or choose another upstream.",
        );
    }
    let followers =
        project.environments.iter().filter(|it| !it.settings.archived && it.settings.upstream.as_ref() == Some(name));
    if to.archived && followers.clone().next().is_some() {
        let followers = list(followers.map(|it| &it.name));
        return refuse(
            format!("{name} is the upstream of {followers}."),
            "Give those another upstream first, or archive them.",
        );
    }
    Ok(())
}
