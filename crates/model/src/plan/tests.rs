use serde_json::json;

use super::*;
use crate::{
    Time,
    environment::{DependencyPolicy, Environment, Pin},
};

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// Reads `web 1.0: tls ~> 2.0; base`.
fn pin(text: &str) -> (Name, Pin) {
    let (head, needs) = text.split_once(':').unwrap_or((text, ""));
    let (artifact, label) = head.split_once(' ').unwrap();
    let dependencies = needs.split(';').map(str::trim).filter(|it| !it.is_empty()).map(|it| {
        let (needed, constraint) = it.split_once(' ').unwrap_or((it, ""));
        let external = needed.starts_with("external");
        Dependency { external, ..Dependency::new(name(needed), constraint, Default::default()).unwrap() }
    });
    let push = Push {
        digest: Digest::of(text),
        label: label.parse().ok(),
        dependencies: dependencies.collect(),
        version_number: 1,
        push_number: 1,
        step: 1,
        pushed_at: Time::from_millis(0),
        creator: name("ci"),
        commit: None,
        subject: None,
    };
    (name(artifact), Pin { push, inherited: false, revision: 1 })
}

fn environment(called: &str, pins: &[&str]) -> Environment {
    let mut environment = Environment::unborn("server", &name("default"), name(called));
    environment.summary.revision = 1;
    environment.pins = pins.iter().map(|text| pin(text)).collect();
    environment
}

fn try_promote(request: serde_json::Value, staging: &[&str], production: Environment) -> crate::Result<Evaluation> {
    let mut request = request.as_object().unwrap().clone();
    request.extend([("from".into(), "staging".into()), ("to".into(), "production".into())]);
    let Subject::Intent(Intent::Promote(promotion)) = Submission::from_json(request)?.subject else { unreachable!() };
    let draft = draft_promotion(&promotion, &environment("staging", staging), &[&production])?;
    evaluate(&name("default"), draft, &[(name("production"), production.into())].into())
}

fn promote(request: serde_json::Value, staging: &[&str], production: &[&str]) -> Plan {
    try_promote(request, staging, environment("production", production)).unwrap().plan
}

fn moved(lines: &[Line]) -> Vec<&str> {
    lines.iter().map(|line| &*line.pin().unwrap().artifact).collect()
}

#[test]
fn a_cycle_moves_each_artifact_once() {
    let staging = ["a 1.0: b", "b 1.0: a", "c 1.0: a", "d 1.0"];
    let plan = promote(json!({"artifacts": ["c"], "mode": "with_dependencies"}), &staging, &[]);
    assert_eq!(moved(&plan.lines), ["c", "a", "b"]);
    assert_eq!(plan.lines[2].reason.to_string(), "a needs b");
    assert!(plan.allowed);
}

#[test]
fn a_missing_dependency_refuses_and_names_the_way_out() {
    let plan = promote(json!({"artifacts": ["web"]}), &["web 1.0: tls ~> 2.0; external-db", "tls 2.1"], &[]);
    let [conflict] = &plan.conflicts[..] else { panic!("{:?}", plan.conflicts) };
    assert_eq!(conflict.message, "web needs tls ~> 2.0, which is not pinned in production.");
    assert_eq!(conflict.add, Some(name("tls")));
    assert_eq!(plan.into_refusal().code, Code::Dependencies);
}

#[test]
fn a_conflict_names_the_chain_from_what_was_chosen() {
    let plan =
        promote(json!({"artifacts": ["web"], "mode": "with_dependencies"}), &["web 1.0: tls", "tls 1.0: base"], &[]);
    assert_eq!(plan.conflicts[0].chain, ["web", "tls", "base"].map(name));
    assert!(plan.conflicts[0].remedy.starts_with("staging has no base"));
}

#[test]
fn what_needs_the_moved_artifact_counts_too() {
    let (staging, production) = (["web 2.0: tls ~> 2.0", "tls 2.0"], ["web 1.0: tls ~> 1.0", "tls 1.0"]);
    let alone = promote(json!({"artifacts": ["tls"]}), &staging, &production);
    assert_eq!((alone.allowed, &alone.conflicts[0].add), (false, &Some(name("web"))));
    assert!(promote(json!({"artifacts": ["tls", "web"]}), &staging, &production).allowed);
}

#[test]
fn a_violation_that_was_there_before_does_not_count() {
    let plan = promote(json!({"artifacts": ["web"]}), &["web 2.0: tls"], &["web 1.0: tls"]);
    assert!(plan.conflicts.is_empty());
}

#[test]
fn two_entries_for_one_artifact_are_both_checked() {
    let plan = promote(json!({"mode": "all"}), &["web 1.0: db 1.x; db 2.x", "db 1.5"], &[]);
    assert_eq!(plan.conflicts.iter().map(|it| it.violation.needs.to_string()).collect::<Vec<_>>(), ["db 2.x"]);
}

#[test]
fn the_policy_decides_what_a_conflict_does() {
    for (policy, conflicts) in [(DependencyPolicy::Warn, 1), (DependencyPolicy::Ignore, 0)] {
        let mut production = environment("production", &[]);
        production.summary.settings.dependencies = policy;
        let plan = try_promote(json!({"mode": "all"}), &["web 1.0: tls"], production).unwrap().plan;
        assert_eq!((plan.allowed, plan.conflicts.len()), (true, conflicts));
    }
}

#[test]
fn the_whole_environment_keeps_what_only_the_target_has_unless_pruned() {
    let plan = promote(json!({"mode": "all"}), &["A 2.0"], &["A 1.0", "B 1.0"]);
    assert_eq!((moved(&plan.lines), &*plan.kept[0].artifact), (vec!["A"], "B"));

    let pruned = promote(json!({"mode": "all", "prune": true}), &["A 2.0"], &["A 1.0", "B 1.0"]);
    assert_eq!((pruned.lines[1].pin().unwrap().to, pruned.kept.len()), (None, 0));
}

#[test]
fn an_exception_stays_behind_with_what_only_it_needs() {
    let request = json!({"artifacts": ["web"], "mode": "with_dependencies", "except": ["tls"]});
    let plan = promote(request, &["web 2.0: tls", "tls 2.0: base", "base 1.0"], &["tls 1.0"]);
    assert_eq!((moved(&plan.lines), moved(&plan.excepted), plan.allowed), (vec!["web"], vec!["tls"], true));
}

#[test]
fn requests_that_cannot_be_meant_are_refused() {
    for (request, cause) in [
        (json!({"mode": "all", "except": ["wbe"]}), "neither side pins it"),
        (json!({"mode": "all", "exept": ["web"]}), "unknown field `exept`"),
        (json!({"artifacts": ["wbe"]}), "staging does not pin wbe"),
        (json!({"artifacts": ["web"], "prune": true}), "can prune"),
        (json!({}), "names no artifact"),
    ] {
        let error = try_promote(request, &["web 1.0"], environment("production", &[])).err().unwrap();
        assert!(error.detail.contains(cause), "{error}");
    }
}

#[test]
fn dependants_that_would_break_come_along_as_far_as_it_takes() {
    let staging = ["app 2.0: web ~> 2.0", "mail 2.0: tls", "tls 2.0", "web 2.0: tls ~> 2.0"];
    let production = ["app 1.0: web ~> 1.0", "mail 1.0: tls", "tls 1.0", "web 1.0: tls ~> 1.0"];
    let plan = promote(json!({"artifacts": ["tls"], "with_dependants": true}), &staging, &production);
    assert_eq!((moved(&plan.lines), plan.allowed), (vec!["tls", "web", "app"], true));
}

#[test]
fn a_graph_draws_cycles_together_and_drops_implied_arrows() {
    let environment = environment("staging", &["a 1.0: b", "b 1.0: a; gone", "c 1.0: a", "d 1.0: c; b", "e 1.0"]);
    let drawn = |focus: Option<&Name>| {
        let groups = crate::graph::Graph::new(&environment, focus).unwrap().groups;
        let named = |group: &crate::graph::Group| group.artifacts.iter().map(|it| &**it).collect::<String>();
        let line = |it: &crate::graph::Group| {
            format!(
                "{} {} → {}",
                it.layer,
                named(it),
                it.needs.iter().map(|other: &usize| named(&groups[*other])).collect::<String>()
            )
        };
        let mut lines: Vec<_> = groups.iter().map(line).collect();
        lines.sort();
        lines
    };
    assert_eq!(drawn(Some(&name("c"))), ["0 gone → ", "1 ab → gone", "2 c → ab", "3 d → c"]);
    assert_eq!(drawn(None).len(), 5);
}
