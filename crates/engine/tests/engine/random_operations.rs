//! Seeded runs of random operations, checked after each one.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pinion_model::{environment::Environment, plan::Plan};

use crate::{audit::verified_events, story::*};

const ARTIFACTS: [&str; 5] = ["a", "b", "c", "d", "e"];
const ENVIRONMENTS: [&str; 5] = ["_default", "staging", "production", "lab", "loose"];
const SEEDS: u64 = 6;
const STEPS: usize = 120;

fn pick(random: &mut Rng, from: [&'static str; 5]) -> &'static str {
    random.choice(from).unwrap()
}

fn random_version(random: &mut Rng, artifact: &str) -> String {
    let mut needs = Vec::new();
    for needed in ARTIFACTS {
        if needed != artifact && random.u8(..8) == 0 {
            needs.push(format!("{needed} >= {}.0", random.u8(1..4)));
        }
    }
    format!("{artifact} {}.0: {}", random.u8(1..4), needs.join("; "))
}

fn random_request(random: &mut Rng) -> Value {
    let (from, to, artifact) = (pick(random, ENVIRONMENTS), pick(random, ENVIRONMENTS), pick(random, ARTIFACTS));
    match random.u8(..12) {
        0 => json!({"from": from, "to": to, "artifacts": [artifact]}),
        1 | 2 => json!({"from": from, "to": to, "artifacts": [artifact], "mode": "with_dependencies"}),
        3 => json!({"from": from, "to": to, "mode": "all", "prune": random.bool()}),
        4 => {
            json!({"from": format!("{from}@{}", random.u8(..6)), "to": to, "mode": "all", "except": [artifact], "acknowledge": true})
        }
        5 => json!({"action": "pin", "environment": to, "references": [format!("{artifact}@{from}")]}),
        9 | 10 => json!({"action": "undo", "environment": to, "revision": random.u8(1..8)}),
        11 => json!({"action": "restore", "environment": to, "at": random.u8(..8).to_string()}),
        6 | 7 => json!({"action": "unpin", "environment": to, "artifacts": [artifact]}),
        _ => json!({"action": "settings", "environment": "lab", "settings": {"overlay": random.bool()}}),
    }
}

/// Worked out without the model's own check. Every constraint here is `>= N.0`, so text compares as numbers do.
fn unmet(environment: &Environment) -> BTreeSet<String> {
    let label =
        |needed: &Name| environment.pins.get(needed).map(|pin| format!(">= {}", pin.push.label.as_ref().unwrap()));
    let needs = environment
        .pins
        .iter()
        .flat_map(|(artifact, pin)| pin.push.dependencies.iter().map(move |needs| (artifact, needs)));
    let needs = needs.filter(|(_, needs)| label(&needs.name) < Some(needs.constraint.as_ref().unwrap().to_string()));
    needs.map(|(artifact, needs)| format!("{artifact} needs {needs}")).collect()
}

async fn snapshot(it: &Story) -> BTreeMap<&'static str, Environment> {
    let mut all = BTreeMap::new();
    for environment in ENVIRONMENTS {
        all.insert(environment, it.environment(environment).await.unwrap());
    }
    all
}

#[tokio::test]
async fn enforcing_environments_gain_no_violation_and_history_replays_to_the_pins() {
    let mut outcomes = BTreeMap::<String, usize>::new();
    for seed in 0..SEEDS {
        let (it, random) = (Story::new().await, &mut Rng::with_seed(seed));
        it.create("lab", json!({"overlay": true})).await.unwrap();
        it.create("loose", json!({"dependencies": "ignore"})).await.unwrap();
        let (mut waiting, mut past, mut before): (Vec<Plan>, _, _) = (Vec::new(), Vec::new(), snapshot(&it).await);

        for step in 0..STEPS {
            let outcome = match random.u8(..10) {
                0..4 => {
                    let artifacts = random.choose_multiple(ARTIFACTS, 2);
                    let versions = [random_version(random, artifacts[0]), random_version(random, artifacts[1])];
                    it.push(pick(random, ENVIRONMENTS), &[&versions[0], &versions[1]]).await
                }
                4 | 5 => {
                    waiting.extend(it.plan(random_request(random)).await.ok().filter(|plan| !plan.lines.is_empty()));
                    continue;
                }
                6 if !waiting.is_empty() => it.apply(&waiting[random.usize(..waiting.len())]).await,
                _ => it.change(random_request(random)).await,
            };
            *outcomes
                .entry(outcome.as_ref().map_or_else(|error| error.code.to_string(), |_| "applied".into()))
                .or_default() += 1;

            let after = snapshot(&it).await;
            assert!(outcome.is_ok() || after == before, "seed {seed}, step {step}: a refusal changed something");
            // An overlay takes what `_default` gets, and is only told of conflicts.
            let default_moved = after["_default"] != before["_default"];
            for enforcing in ["staging", "production", "lab"].into_iter().filter(|it| *it != "lab" || !default_moved) {
                assert!(
                    unmet(&after[enforcing]).is_subset(&unmet(&before[enforcing])),
                    "seed {seed}, step {step}: {enforcing}"
                );
            }
            for (artifact, pin) in after["_default"].pins.iter().filter(|_| after["lab"].summary.settings.overlay) {
                let held = &after["lab"].pins[artifact];
                assert!(!held.inherited || held.push.digest == pin.push.digest, "seed {seed}, step {step}: {artifact}");
            }
            past.extend(after.values().filter(|now| **now != before[&*now.summary.name]).cloned());
            before = after;
        }

        for then in past {
            assert_eq!(
                it.environment(&format!("{}@{}", then.summary.name, then.summary.revision)).await.unwrap(),
                then,
                "seed {seed}"
            );
        }
        let mut replayed = BTreeMap::new();
        for event in verified_events(&it, Some(&it.project)).await {
            for line in event.details["lines"].as_array().into_iter().flatten().filter(|line| line["type"] == "pin") {
                let place = (event.entry.environment.clone().unwrap(), name(line["artifact"].as_str().unwrap()));
                assert_eq!(replayed.insert(place, line["to"].clone()).unwrap_or_default(), line["from"], "seed {seed}");
            }
        }
        replayed.retain(|_, digest| !digest.is_null());
        let pins = before.values().flat_map(|it| {
            it.pins.iter().map(|(artifact, pin)| ((it.summary.name.clone(), artifact.clone()), json!(pin.push.digest)))
        });
        assert_eq!(replayed, pins.collect(), "seed {seed}");
    }
    assert!(!outcomes.contains_key("internal"), "{outcomes:?}");
    for outcome in ["applied", "dependencies", "stale_plan"] {
        assert!(outcomes[outcome] >= 10, "the run is too tame to prove much: {outcomes:?}");
    }
}
