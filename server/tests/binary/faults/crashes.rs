//! `kill -9` at random moments, while pushes, promotions, collection and backups run.

use std::{
    collections::BTreeSet,
    fs,
    process::{Child, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use super::*;

/// Each push gives both the same label, so a change that was half applied shows as two labels.
const PAIR: [&str; 2] = ["left", "right"];
const CHECK_ALL_EVERY: u64 = 50;

/// Pushes until the server is gone. Answers the changes that were acknowledged.
fn push(server: &Server, count: &mut u64) -> Vec<Value> {
    let mut acknowledged = Vec::new();
    loop {
        *count += 1;
        for artifact in PAIR {
            server.write(&format!("{artifact}/pinion.toml"), format!("name = '{artifact}'\nlabel = '1.0.{count}'"));
        }
        server.write("left/large", noise(*count / 3, 1_100_000));
        let ran = run(server.command("pinion").args(["push", "--json", "-e", "staging"]).args(PAIR), "");
        if ran.status != 0 {
            assert!(ran.err.contains("The call to") || ran.out.contains("The call to"), "{ran:?}");
            return acknowledged;
        }
        acknowledged.push(ran.json());
    }
}

/// Promotes until the server is gone. Answers each key with its answer, which the last has not had.
fn promote(server: &Server, round: u64) -> Vec<(String, Option<Value>)> {
    let mut sent = Vec::new();
    loop {
        let key = format!("{round}.{}", sent.len());
        let Ok(answer) = server.post_once(&key, "/changes", &promote_all(&key)) else {
            sent.push((key, None));
            return sent;
        };
        assert_eq!(answer.status, 200, "{answer:?}");
        sent.push((key, Some(answer.json())));
        thread::sleep(Duration::from_millis(5));
    }
}

/// Runs `pinion admin …` over and over, and kills the run that is under way at the end.
fn maintain(server: &Server, is_over: &AtomicBool, arguments: impl Fn(u32) -> String) {
    for run in 0.. {
        let mut command = server.command("pinion");
        command.arg("admin").args(arguments(run).split(' ')).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child: Child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none() && !is_over.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        let ended = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        match ended.status.code() {
            None => return,
            Some(status) => assert!(status == 0 || said.contains("collected while they were being copied"), "{said}"),
        }
    }
}

fn assert_is_there(server: &Server, change: &Value) {
    for it in change["revisions"].as_array().unwrap() {
        let (environment, revision) = (it["environment"].as_str().unwrap(), &it["revision"]);
        let pins = &server.get(&format!("/environments/{environment}?at={revision}"))["pins"];
        for line in change["lines"].as_array().unwrap() {
            assert_eq!(pins[line["artifact"].as_str().unwrap()]["digest"], line["to"], "{change}");
        }
    }
}

/// A backup has its name only once it is whole.
fn check_and_remove_backups(server: &Server) -> usize {
    let all = fs::read_dir(server.path("backups")).into_iter().flatten().map(|it| it.unwrap().path());
    let whole = Vec::from_iter(all.filter(|it| it.extension().is_none_or(|it| it != "partial")));
    for backup in &whole {
        server.sh(&format!("pinion admin fsck --data {}", backup.display())).ok();
    }
    server.sh("rm -rf backups").ok();
    whole.len()
}

#[test]
fn whatever_was_acknowledged_survives_and_nothing_is_half_applied() {
    let (mut server, mut random, kills) = (Server::start(), seeded(), setting("PINION_TEST_KILLS", 12));
    let (mut pushes, mut changes, mut backups) = (0, Vec::new(), 0);
    for round in 1..=kills {
        let (is_over, running) = (AtomicBool::new(false), &server);
        let (pushed, promoted) = thread::scope(|scope| {
            let pushing = scope.spawn(|| push(running, &mut pushes));
            let promoting = scope.spawn(|| promote(running, round));
            scope.spawn(|| maintain(running, &is_over, |_| "gc --unused-for 0 --keep 2".into()));
            scope.spawn(|| maintain(running, &is_over, |run| format!("backup --output backups/{round}-{run}")));
            thread::sleep(Duration::from_millis(random.u64(0..setting("PINION_TEST_KILL_WITHIN_MS", 900))));
            running.signal(Signal::KILL);
            is_over.store(true, Ordering::SeqCst);
            (pushing.join().unwrap(), promoting.join().unwrap())
        });
        server.restart();

        let before = changes.len();
        changes.extend(pushed);
        // The one that was cut off is sent again, and so is the one before, as if its answer had been lost.
        for (key, answer) in promoted.iter().rev().take(2) {
            let again = server.post_once(key, "/changes", &promote_all(key)).unwrap();
            assert_eq!((again.status, &again.json()), (200, answer.as_ref().unwrap_or(&again.json())));
            changes.extend(answer.is_none().then(|| again.json()));
        }
        changes.extend(promoted.into_iter().filter_map(|(_, answer)| answer));
        changes.retain(|it| it["revisions"] != json!([]));
        changes[before..].iter().for_each(|change| assert_is_there(&server, change));
        for environment in ["staging", "production"] {
            let pins = &server.get(&format!("/environments/{environment}"))["pins"];
            assert_eq!(pins["left"]["label"], pins["right"]["label"]);
        }
        backups += check_and_remove_backups(&server);
        if round % CHECK_ALL_EVERY == 0 {
            assert_sound(&server, "");
        }
    }

    assert_sound(&server, "");
    server.sh("pinion sync production synced").ok();
    changes.iter().for_each(|change| assert_is_there(&server, change));
    let keys =
        Vec::from_iter(server.list("/environments/production/revisions").iter().map(|it| it["reason"].to_string()));
    assert_eq!(keys.len(), BTreeSet::from_iter(&keys).len(), "a promotion was applied twice");
    assert!(keys.len() > 1, "nothing was promoted");
    println!("{kills} kills; {} acknowledged changes and {backups} backups were checked", changes.len());
}
