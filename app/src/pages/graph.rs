//! An environment's dependencies as a drawing. Arrows go from left to right, towards what is needed.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Name,
    graph::{Graph, Group},
    reference::EnvironmentAt,
    words::{count, shorten},
};
use serde::Deserialize;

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
const COLUMN_WIDTH: f32 = 152.0;
const ROW_HEIGHT: f32 = 22.0;
const GAP: f32 = 7.0;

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
            0 => view! { <p class="empty">"Nothing is pinned here."</p> }.into_any(),
            1..=MAX_GROUPS => drawing(&graph, focus.as_ref()),
            _ => view! { <p class="empty">"That is too much to draw. Choose an artifact, or use `pinion env graph`."</p> }.into_any(),
        };
        view! {
            {heading(&environment.summary, Tab::Graph)}
            <div class="heading">
                <small>"Arrows lead to what is needed. One that others imply is left out. Choose a name to see only what concerns it."</small>
                <Filters><select name="focus" aria-label="Artifact">{artifacts}</select></Filters>
            </div>
            <div id="graph" class="card graph" role="region" aria-label="Dependency graph" tabindex="0" data-live>{drawn}</div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("Dependencies in {name}"), body).await
}

fn height(group: &Group) -> f32 {
    ROW_HEIGHT * (group.artifacts.len() + usize::from(group.artifacts.len() > 1)) as f32
}

/// The top of each group's box. In sweeps to and fro, each box moves level with its neighbours, so that arrows stay short.
fn arrange(groups: &[Group]) -> Vec<f32> {
    let mut columns = vec![Vec::new(); groups.iter().map(|it| it.layer + 1).max().unwrap_or(0)];
    let mut neighbours = vec![Vec::new(); groups.len()];
    for (place, group) in groups.iter().enumerate() {
        columns[group.layer].push(place);
        neighbours[place].extend(&group.needs);
        group.needs.iter().for_each(|other| neighbours[*other].push(place));
    }
    let mut middles = vec![0.0; groups.len()];
    for column in (0..6).flat_map(|_| (0..columns.len()).chain((0..columns.len()).rev())) {
        let wish = |place: usize| match neighbours[place].len() {
            0 => middles[place],
            count => neighbours[place].iter().map(|other: &usize| middles[*other]).sum::<f32>() / count as f32,
        };
        let mut wishes: Vec<(f32, usize)> = columns[column].iter().map(|place| (wish(*place), *place)).collect();
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| groups[a.1].artifacts.cmp(&groups[b.1].artifacts)));
        let (mut free, mut drift) = (f32::MIN, 0.0);
        for &(wish, place) in &wishes {
            middles[place] = wish.max(free + height(&groups[place]) / 2.0);
            (free, drift) = (middles[place] + height(&groups[place]) / 2.0 + GAP, drift + middles[place] - wish);
        }
        wishes.iter().for_each(|(_, place)| middles[*place] -= drift / wishes.len() as f32);
    }
    let tops: Vec<f32> = middles.iter().zip(groups).map(|(middle, group)| middle - height(group) / 2.0).collect();
    let highest = tops.iter().copied().fold(f32::MAX, f32::min);
    tops.iter().map(|top| (top - highest + 1.0).round()).collect()
}

fn drawing(Graph { groups, missing }: &Graph, focus: Option<&Name>) -> AnyView {
    let (tops, last_layer) = (arrange(groups), groups.iter().map(|it| it.layer).max().unwrap_or(0));
    let left = |place: usize| 1.0 + (last_layer - groups[place].layer) as f32 * COLUMN_WIDTH;
    let middle = |place: usize| tops[place] + height(&groups[place]) / 2.0;
    let arrow = |from: usize, to: usize| {
        let (x1, y1, x2, y2) = (left(from) + BOX_WIDTH, middle(from), left(to) - 1.0, middle(to));
        view! { <path d=format!("M{x1} {y1}C{0} {y1} {0} {y2} {1} {y2}H{x2}l-5 -3m5 3l-5 3", (x1 + x2) / 2.0, x2 - 6.0) /> }
    };
    let arrows = groups.iter().enumerate().flat_map(|(from, group)| group.needs.iter().map(move |to| (from, *to)));
    let boxes = groups.iter().enumerate().map(|(place, group)| {
        let (is_cycle, is_missing) = (group.artifacts.len() > 1, missing.contains(&group.artifacts[0]));
        let baseline = |row: usize| ROW_HEIGHT * (row as f32 + 0.68);
        let needs = pinion_model::words::list(group.needs.iter().flat_map(|other| &groups[*other].artifacts));
        let names = group.artifacts.iter().enumerate().map(|(row, name)| {
            let label = if is_missing { format!("{name} is not pinned") } else { format!("{name} needs {needs}") };
            let shown = if is_missing { format!("no {name}") } else { name.to_string() };
            view! {
                <a href=paths::with_parameter(&viewing().url, "focus", Some(name)) aria-label=label aria-current=(focus == Some(name)).then_some("true")>
                    <text x="8" y=baseline(row + usize::from(is_cycle))>{shorten(&shown, NAME_LENGTH)}</text>
                </a>
            }
        });
        view! {
            <g transform=format!("translate({} {})", left(place), tops[place]) class:cycle=is_cycle class:missing=is_missing>
                <rect width=BOX_WIDTH height=height(group) rx="5" />
                {is_cycle.then(|| view! { <text class="caption" x="8" y=baseline(0)>{format!("Cycle of {}", group.artifacts.len())}</text> })}
                {names.collect_view()}
            </g>
        }
    });
    let bottom = groups.iter().zip(&tops).map(|(group, top)| top + height(group)).fold(0.0, f32::max);
    view! {
        <svg width=last_layer as f32 * COLUMN_WIDTH + BOX_WIDTH + 2.0 height=bottom + 1.0 role="group" aria-label=count(groups.len(), "group")>
            {arrows.map(|(from, to)| arrow(from, to)).collect_view()}
            {boxes.collect_view()}
        </svg>
    }
    .into_any()
}
