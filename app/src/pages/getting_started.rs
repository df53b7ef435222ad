//! What a project with nothing in it shows.

use leptos::prelude::*;
use pinion_model::{Name, matrix::Column};

use crate::{paths, shell::viewing};

/// The commands that fill it, for this server and with this project's environments.
pub fn getting_started(origin: &str, columns: &[Column]) -> AnyView {
    let project = viewing().paths.0.clone();
    let flag = if project == Name::default_project() { String::new() } else { format!(" --project {project}") };
    let first = columns.iter().map(|it| &it.environment.name).find(|name| !name.is_default_environment());
    let create = "pinion env create staging\npinion env create production --after staging";
    let steps = [
        Some(("Sign in from a terminal", format!("pinion login {origin}{flag}"))),
        first.is_none().then(|| ("Create the environments that a release passes through", create.into())),
        Some((
            "Push cookbooks, or any folders",
            format!("pinion push -e {} cookbooks/*/", first.map_or("staging", |name| name)),
        )),
    ];
    let steps =
        steps.into_iter().flatten().map(|(what, commands)| view! { <li>{what}<pre tabindex="0">{commands}</pre></li> });
    view! {
        <section class="card padded start">
            <h2>"Nothing is pinned yet"</h2>
            <ol>{steps.collect_view()}<li>"Come back here, and promote."</li></ol>
            <p class="muted">
                "For a pipeline, make a " <a href=paths::TOKENS>"token"</a> " and set PINION_URL and PINION_TOKEN."
            </p>
        </section>
    }
    .into_any()
}
