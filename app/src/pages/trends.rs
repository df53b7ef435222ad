//! An environment's figures, as one chart each.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{
    Name,
    trends::{MEASURES, Measure, Trends, TrendsRequest},
};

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

const WIDTH: f64 = 600.0;
const TALLEST: f64 = 110.0;
/// Above the tallest bar there is room for its figure.
const BASELINE: f64 = TALLEST + 18.0;
/// With more bars than this, figures over them would run into each other.
const LABELLED_UP_TO: usize = 12;

pub async fn page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(request): Query<TrendsRequest>,
) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let trends = visitor.engine.trends(&visitor.actor, &project, &name, &request).await?;
    let body = || {
        let period = |weeks: usize| {
            (
                format!("{weeks} weeks"),
                paths::with_query(&viewing().paths.trends(&name), [("weeks", weeks)]),
                weeks == trends.weeks.len(),
            )
        };
        view! {
            {heading(&environment.summary, Tab::Trends)}
            <div class="heading">
                <small>{format!("Week by week since Monday {}, in UTC", trends.overall.since.date())}</small>
                <div class="tools">{tabs("Period", [12, 26, 52].map(period))}</div>
            </div>
            <div id="charts" class="charts" data-live>
                {MEASURES.iter().map(|it| chart(it, &trends)).collect_view()}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("Trends of {name}"), body).await
}

fn chart(measure: &Measure, Trends { weeks, overall, .. }: &Trends) -> AnyView {
    let figures: Vec<_> = weeks.iter().map(|week| (week.since.date(), (measure.of)(week))).collect();
    let most = figures
        .iter()
        .filter_map(|(_, figure)| figure.as_ref())
        .fold(f64::MIN_POSITIVE, |most, (value, _)| value.max(most));
    let (step, dated_every) = (WIDTH / weeks.len() as f64, weeks.len().div_ceil(6));
    let bars = figures.iter().enumerate().map(|(place, (date, figure))| {
        let middle = (place as f64 + 0.5) * step;
        let bar = figure.clone().map(|(value, words)| {
            let height = (value / most * TALLEST).max(1.0);
            let shown =
                (weeks.len() <= LABELLED_UP_TO || value == most).then(|| words.split(' ').take(4).collect::<String>());
            view! {
                <rect x=middle - step * 0.35 y=BASELINE - height width=step * 0.7 height=height rx="2" />
                <text x=middle y=BASELINE - height - 5.0>
                    {shown}
                </text>
            }
        });
        let date = (weeks.len() - 1 - place).is_multiple_of(dated_every).then(|| {
            view! {
                <text class="axis" x=middle y=BASELINE + 16.0>
                    {date[5..].to_owned()}
                </text>
            }
        });
        (bar, date)
    });
    let in_words: Vec<_> =
        figures.iter().filter_map(|(date, figure)| Some(format!("week of {date}: {}", figure.as_ref()?.1))).collect();
    view! {
        <section class="card padded">
            <h2>{measure.name}</h2>
            <p class="figure">{(measure.of)(overall).map_or("none".into(), |(_, words)| words)}</p>
            <small>{measure.meaning}</small>
            <svg
                viewBox=format!("-20 0 {} {}", WIDTH + 40.0, BASELINE + 20.0)
                role="img"
                aria-label=format!("{}. {}", measure.name, in_words.join("; "))
            >
                <path d=format!("M0 {BASELINE}h{WIDTH}") />
                {bars.collect_view()}
            </svg>
        </section>
    }
    .into_any()
}
