//! Fills a new data folder through the engine, for `scripts/time-at-scale`. Usage: `generate FOLDER PERCENT`.
//!
//! There are always 2,000 artifacts in 30 environments, with 500 pins of `e0` newer than the others'.
//! At 100 percent their history has 200,000 versions and 1,000,000 events.

#[allow(dead_code, unused_imports)]
#[path = "../tests/engine/story.rs"]
mod story;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use story::*;

const ARTIFACTS: usize = 2000;
const ENVIRONMENTS: usize = 30;
const NEWER: usize = 500;
const VERSIONS: usize = 200_000;
const EVENTS: usize = 1_000_000;
const PER_PUSH: usize = 10;
/// So that the whole history fits into the past year.
const BETWEEN_EVENTS: i64 = 30_000;

fn version(artifact: usize, change: usize) -> Source {
    let needs = std::collections::BTreeSet::from([artifact / 2 + 1, artifact / 3 + 1]);
    let needs = Vec::from_iter(needs.into_iter().filter(|it| *it != artifact).map(|it| format!("a{it}")));
    let commit = &FileHash::of(format!("{artifact} {change}").as_bytes()).to_string()[..40];
    let scm = json!({"commit": commit, "changed_in": commit, "subject": format!("Change {change} of a{artifact}"), "uncommitted": false});
    let source = source(&format!("a{artifact} 1.0.{change}: {}", needs.join(";"))).with(json!({"scm": scm}));
    let line = |line| format!("key{line}: {}\n", if line % 50 == 0 { change } else { 0 });
    match artifact {
        1 => source.file("large.yaml", String::from_iter((0..23_000).map(line))),
        _ => source,
    }
    .file("file", format!("a{artifact} after change {change}\n"))
}

async fn install(folder: &str, events: usize) -> Result<Story> {
    let clock = Arc::new(AtomicI64::new(Time::now().millis() - DAY - events as i64 * BETWEEN_EVENTS));
    let now = clock.clone();
    let config =
        Config { clock: Arc::new(move || Time::from_millis(now.load(Ordering::Relaxed))), ..Config::new(folder) };
    let engine = Engine::open(config.clone()).await?;
    let issued = engine.create_first_admin(&name("admin"), Some("a-throw-away-password")).await?;
    let actor = engine.actor_of_token(&issued.token.unwrap_or_default()).await?;
    let it = Story { engine, actor, project: Name::default_project(), config, clock, _data: None };
    for environment in 0..ENVIRONMENTS {
        let upstream = environment.checked_sub(1).map(|it| format!("e{}", it / 2));
        it.create(&format!("e{environment}"), json!({"upstream": upstream})).await?;
    }
    Ok(it)
}

async fn push(it: &Story, artifacts: impl Iterator<Item = usize>, change: usize) -> Result<()> {
    it.wait(BETWEEN_EVENTS);
    it.push_with("e0", &Vec::from_iter(artifacts.map(|it| version(it, change))), json!({})).await.map(drop)
}

async fn promote_to(it: &Story, environment: usize) -> Result<()> {
    it.wait(BETWEEN_EVENTS);
    let (from, to) = (format!("e{}", (environment - 1) / 2), format!("e{environment}"));
    it.change(json!({"from": from, "to": to, "mode": "all"})).await.map(drop)
}

/// Most events are reports of checks, as where CI tests each pin.
async fn report_up_to(it: &Story, events: usize, random: &mut fastrand::Rng) -> Result<()> {
    for _ in it.engine.vitals(&it.actor).await?.events..events as i64 {
        it.wait(BETWEEN_EVENTS);
        let reference = format!("a{}@e0", random.usize(1..=ARTIFACTS));
        let report = json!({"check": "tests", "environment": "e0", "result": "passed", "references": [reference]});
        it.engine.report(&it.actor, &it.project, &from_json(report)).await?;
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, percent] = &Vec::from_iter(std::env::args())[..] else { Err("Usage: generate FOLDER PERCENT")? };
    let percent: usize = percent.parse()?;
    let (events, pushes) =
        (EVENTS * percent / 100, (VERSIONS * percent / 100).saturating_sub(ARTIFACTS + NEWER) / PER_PUSH);
    let (it, mut random) = (install(folder, events).await?, fastrand::Rng::with_seed(1));
    push(&it, 1..=ARTIFACTS, 0).await?;
    for change in 1..=pushes {
        // One artifact is in every push, so that there is a long list of versions.
        push(&it, random.choose_multiple(3..=ARTIFACTS, PER_PUSH - 1).into_iter().chain([2]), change).await?;
        promote_to(&it, if change % 2 == 0 { 1 } else { random.usize(2..ENVIRONMENTS) }).await?;
        report_up_to(&it, events * change / pushes, &mut random).await?;
    }
    for environment in 1..ENVIRONMENTS {
        promote_to(&it, environment).await?;
    }
    push(&it, 1..=NEWER, pushes + 1).await?;
    report_up_to(&it, events, &mut random).await?;
    it.engine.close().await;
    Ok(())
}
