//! Two environments side by side, or one at two moments.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    comparison::{Comparison, ComparisonRequest},
    environment::EnvironmentSummary,
    reference::EnvironmentAt,
    words::count,
};
use serde::Deserialize;

use super::Page;
use crate::{
    actions::optional,
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

/// A moment comes in its own field from the form, and after an `@` from a link.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sides {
    from: Option<EnvironmentAt>,
    from_at: String,
    to: Option<EnvironmentAt>,
    to_at: String,
}

impl Sides {
    /// Unless told, it compares the end of the pipeline with its upstream.
    fn request(self, environments: &[EnvironmentSummary]) -> Result<ComparisonRequest> {
        let last = environments.iter().rfind(|it| !it.settings.archived).map(|it| it.name.clone());
        let from = self.from.unwrap_or_else(|| last.unwrap_or_else(Name::default_environment).into());
        let upstream = environments.iter().find(|it| it.name == from.name).and_then(|it| it.settings.upstream.clone());
        let to = self.to.unwrap_or_else(|| upstream.unwrap_or_else(|| from.name.clone()).into());
        let at =
            |side: EnvironmentAt, typed: &str| optional(typed).map(|at| EnvironmentAt { at: at.or(side.at), ..side });
        Ok(ComparisonRequest { from: at(from, &self.from_at)?, to: at(to, &self.to_at)? })
    }
}

pub async fn page(visitor: Visitor, Path(project): Path<Name>, Query(sides): Query<Sides>) -> Page {
    let environments = visitor.engine.environments(&visitor.actor, &project).await?;
    let request = sides.request(&environments)?;
    let comparison = visitor.engine.compare(&visitor.actor, &project, &request).await;
    let side = |label: &'static str, name: &'static str, it: &EnvironmentAt| {
        view! {
            <select name=name aria-label=label>
                {options(environments.iter().map(|it| (&it.name, &it.name)), &it.name)}
            </select>
            {moment_field(format!("{name}_at"), format!("{label}: revision or time"), it.at)}
        }
    };
    let body = || {
        view! {
            <div class="heading">
                <h1>"Compare"</h1>
                <form class="filters" action=viewing().paths.comparison(None)>
                    {side("From", "from", &request.from)}
                    <span aria-hidden="true">"→"</span>
                    {side("To", "to", &request.to)}
                    <button>"Compare"</button>
                </form>
            </div>
            {match &comparison {
                Ok(comparison) => differences(comparison),
                Err(error) => {
                    view! { <p class="card empty">{pinion_engine::for_outsiders(error.clone()).to_string()}</p> }
                        .into_any()
                }
            }}
        }
    };
    let status =
        axum::http::StatusCode::from_u16(comparison.as_ref().map_or_else(|error| error.code.http_status(), |_| 200));
    let mut page = visitor.page(Some(&project), Section::Environments, "Compare", body).await?;
    *page.status_mut() = status.unwrap_or_default();
    Ok(page)
}

fn differences(Comparison { from, to, lines, same }: &Comparison) -> AnyView {
    let side = |it: &EnvironmentSummary| {
        link(viewing().paths.environment_at(&it.name, it.revision), format!("{} at revision {}", it.name, it.revision))
    };
    view! {
        <section class="card">
            <header>
                <h2>{count(lines.len(), "difference")}</h2>
                <small>
                    "from " {side(from)} " to " {side(to)} {format!(" · {} the same", count(same, "artifact"))}
                </small>
            </header>
            <ul>{lines.iter().map(|edit| line(edit, ["not pinned"; 2], LineExtras::default())).collect_view()}</ul>
        </section>
    }
    .into_any()
}
