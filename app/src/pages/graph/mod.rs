//! An environment's dependencies as a drawing. Arrows go from left to right, towards what is needed.

mod layout;

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Name,
    graph::Graph,
    reference::EnvironmentAt,
    words::{list, shorten},
};
use serde::Deserialize;

use self::layout::{Layout, ROW_HEIGHT, height};
use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

/// More boxes than this cannot be read, so the page asks for an artifact to start from.
const MAX_GROUPS: usize = 400;
const NAME_LENGTH: usize = 15;
const BOX_WIDTH: f32 = 116.0;
/// Columns spread to fill about a laptop's window.
const FULL_WIDTH: f32 = 1130.0;

#[derive(Deserialize)]
pub struct Focus {
    focus: Option<Name>,
}

pub async fn page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(Focus { focus }): Query<Focus>,
) -> Page {
    let which = EnvironmentAt::from(name.clone());
    let environment = visitor.engine.environment(&visitor.actor, &project, &which).await?;
    let graph = visitor.engine.graph(&visitor.actor, &project, &which, focus.as_ref()).await?;
    let body = || {
        let artifacts = [("", "All artifacts")].into_iter().chain(environment.pins.keys().map(|it| (&**it, &**it)));
        let artifacts = options(artifacts, focus.as_deref().unwrap_or_default());
        let drawn = match graph.groups.len() {
            0 => nothing_to_show("Nothing is pinned here."),
            1..=MAX_GROUPS => drawing(&graph, focus.as_ref()),
            _ => nothing_to_show("That is too much to draw. Choose an artifact, or use `pinion env graph`."),
        };
        view! {
            {heading(&environment.summary, Tab::Graph)}
            <div class="heading">
                <small>
                    "Arrows lead to what is needed. One that others imply is left out. Choose a name to see only what concerns it."
                </small>
                <Filters>
                    <select name="focus" aria-label="Artifact">
                        {artifacts}
                    </select>
                </Filters>
            </div>
            <div id="graph" class="card graph" role="region" aria-label="Dependency graph" tabindex="0" data-live>
                {drawn}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("Dependencies in {name}"), body).await
}

fn drawing(Graph { groups, missing }: &Graph, focus: Option<&Name>) -> AnyView {
    let (layout, last_layer) = (Layout::new(groups), groups.iter().map(|it| it.layer).max().unwrap_or(0));
    let column_width = (FULL_WIDTH / last_layer as f32).clamp(BOX_WIDTH + 36.0, BOX_WIDTH + 110.0).round();
    let left = |layer: usize| 1.0 + (last_layer - layer) as f32 * column_width;
    let arrow = |from: usize, to: usize| {
        let points = layout.arrow(from, to);
        let mut path = format!("M{} {}", left(points[0].0) + BOX_WIDTH, points[0].1);
        for pair in points.windows(2) {
            let ((layer, start), (next, end)) = (pair[0], pair[1]);
            let (edge, halfway) = (left(layer) + BOX_WIDTH, (left(layer) + BOX_WIDTH + left(next)) / 2.0);
            path += &format!("H{edge}C{halfway} {start} {halfway} {end} {} {end}h6", left(next) - 7.0);
        }
        view! { <path d=path + "l-5 -3m5 3l-5 3" /> }
    };
    let boxes = groups.iter().enumerate().map(|(place, group)| {
        let (is_cycle, is_missing) = (group.artifacts.len() > 1, missing.contains(&group.artifacts[0]));
        let (x, top) = (left(group.layer), layout.middle(place) - height(group) / 2.0);
        let baseline = |row: usize| top + ROW_HEIGHT * row as f32 + 15.0;
        let needs = list(group.needs.iter().flat_map(|other| &groups[*other].artifacts));
        let names = group.artifacts.iter().enumerate().map(|(row, name)| {
            let label = if is_missing { format!("{name} is not pinned") } else { format!("{name} leads to {needs}") };
            let shown = if is_missing { format!("no {name}") } else { name.to_string() };
            let href = paths::with_parameter(&viewing().url, "focus", Some(name));
            view! {
                <a href=href aria-label=label aria-current=(focus == Some(name)).then_some("true")>
                    <text x=x + 8.0 y=baseline(row + usize::from(is_cycle))>
                        {shorten(&shown, NAME_LENGTH)}
                    </text>
                </a>
            }
        });
        let caption = is_cycle.then(|| format!("Cycle of {}", group.artifacts.len()));
        view! {
            <g class:cycle=is_cycle class:missing=is_missing>
                {group.needs.iter().map(|to| arrow(place, *to)).collect_view()}
                <rect x=x y=top width=BOX_WIDTH height=height(group) rx="5" />
                {caption
                    .map(|caption| {
                        view! {
                            <text class="caption" x=x + 8.0 y=baseline(0)>
                                {caption}
                            </text>
                        }
                    })}
                {names.collect_view()}
            </g>
        }
    });
    view! {
        <svg width=left(0) + BOX_WIDTH + 1.0 height=layout.bottom()>
            {boxes.collect_view()}
        </svg>
    }
    .into_any()
}
