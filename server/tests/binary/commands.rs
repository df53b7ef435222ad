use crate::harness::*;

#[test]
fn a_release_from_push_to_production() {
    let server = Server::start().with_cookbooks();
    server.write("cookbooks/web/recipes/default.rb", "package 'nginx'\n");
    server.write("cookbooks/web/.DS_Store", "");
    server.write("notes/pinion.toml", "label = '0.1'\n");
    let transcript = [
        "files cookbooks/web",
        "push -e staging cookbooks/*",
        "push -e production notes",
        "promote web --from staging --to production",
        "promote web --from staging --to production --with-deps --dry-run",
        "promote web --from staging --to production --with-deps -m 'For the launch'",
        "promote --all --from staging --to production",
        "unpin tls -e production",
        "pin web@1.0.0 -e production",
        "status",
        "versions web",
        "env attributes production --set version=1.10 --set workers:=4",
        "env edit production --dependencies warn --open",
        "env list",
        "env show production --at 2",
        "env show nowhere",
        "undo -e production",
        "undo -e production 2 --dry-run",
        "compare production@1 production",
        "restore production --at 1",
        "diff web@2c4e18b1f7b8 web@staging",
        "env graph staging",
        "search 8a37",
    ];
    let transcript =
        transcript.map(|command| format!("pinion {command}")).map(|command| server.sh(&command).transcript(&command));
    insta::assert_snapshot!(transcript.join("\n"));
    assert_eq!(server.sh("pinion env show production --json").json(), server.get("/environments/production"));
}

#[test]
fn a_saved_plan_applies_once() {
    let server = Server::start().with_cookbooks();
    server.sh("pinion promote --all --from staging --to production --dry-run --json > plan.json").ok();
    assert_eq!(server.get("/environments/production")["revision"], 0);
    assert!(server.sh("pinion apply plan.json --except tsl").fails(1).contains("no line for it"));
    server.sh("pinion apply plan.json").ok();
    let again = server.sh("pinion apply - --json < plan.json");
    assert!(again.out.contains("\"stale_plan\"") && again.fails(3).contains("admin changed the pin of tls"));
}

#[test]
fn on_a_terminal_a_promotion_asks_and_a_push_shows_progress() {
    let server = Server::start().with_cookbooks();
    let on_terminal = |keys: &str, command: &str| {
        server.sh(&format!("(sleep 1; printf '{keys}') | TERM=xterm script -qec 'pinion {command}' /dev/null"))
    };
    let declined = on_terminal(r"n\r", "promote --all --from staging --to production");
    assert!(declined.status == 1 && declined.out.contains("2 changes in production"), "{declined:?}");
    assert!(on_terminal(r"y\r", "promote --all --from staging --to production").ok().contains("(revision 1)"));
    assert!(on_terminal("", "push cookbooks/web").ok().contains("Sending ["));
}

#[test]
fn exit_statuses_tell_usage_refusal_and_failure_apart() {
    let server = Server::start().with_cookbooks();
    server.sh("pinion promote --from staging --to production").fails(2);
    server.sh("pinion push missing-folder").fails(1);
    let as_ci =
        "pinion user add ci --role developer --service; export PINION_TOKEN=$(pinion token create --service ci)";
    assert!(
        server
            .sh(&format!("{as_ci}; pinion push cookbooks/tls; pinion push -e production cookbooks/tls"))
            .fails(3)
            .contains("role manager")
    );
}

#[test]
fn login_saves_a_private_token_for_one_server_and_logout_revokes_it() {
    let server = Server::start();
    let saved = |script: &str| server.sh(&format!("url=$PINION_URL; unset PINION_URL PINION_TOKEN; {script}"));
    assert!(saved("pinion whoami").fails(3).contains("pinion login"));
    saved(&format!("echo {PASSWORD} | pinion login $url --user admin --password-stdin")).ok();
    assert_eq!(saved("pinion whoami --json").json()["name"], "admin");
    assert_eq!(saved("stat -c %a .config/pinion/login.toml").ok(), "600\n");
    assert!(saved("PINION_URL=${url/127.0.0.1/localhost} pinion whoami").fails(3).contains("not signed in"));

    saved("pinion logout").ok();
    assert!(!server.sh("pinion token list").ok().contains("pinion login"));
}

#[test]
fn project_and_env_flags_narrow_a_grant() {
    let server = Server::start();
    server.sh("pinion project create shop; pinion user add ci --service --role viewer --project shop").ok();
    let granted = server.sh("pinion user grant ci --role manager -e staging").ok();
    assert_eq!(granted, "ci is manager on environment staging of default, viewer on project shop.\n");
}

#[test]
fn other_peoples_text_cannot_repaint_the_terminal() {
    let server = Server::start();
    server.sh(r#"pinion env attributes staging --set $'a\e[2J=1'"#).ok();
    assert!(!server.sh("pinion env history staging 1").ok().contains('\u{1b}'));
}

#[test]
fn the_demo_is_ready_to_promote_and_makes_no_lasting_data_folder() {
    let server = Server::serve(tempfile::tempdir().unwrap(), &["--demo"]);
    let change = server.sh("pinion promote web --with-deps --from staging --to production --json").json();
    assert_eq!(change["lines"].as_array().unwrap().len(), 3);
    assert!(!server.path("pinion-data").exists());
}

#[test]
fn completions_load() {
    let server = Server::start();
    let offered = server.sh("source <(pinion completions bash); COMP_WORDS=(pinion promo); COMP_CWORD=1; _pinion pinion promo pinion; echo $COMPREPLY");
    assert_eq!(offered.ok(), "promote\n");
}

#[test]
fn events_resume_from_a_sequence_number_and_go_on_live() {
    let server = Server::start().with_cookbooks();
    let script = "exec 3< <(pinion events --after 3 --json); watcher=$!; read -r line <&3; echo $line
        pinion undo -e staging >&2; read -r line <&3; echo $line; kill $watcher";
    let events: Vec<Value> = server.sh(script).ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        events.iter().map(|it| format!("{} {}", it["sequence"], it["action"])).collect::<Vec<_>>(),
        ["4 \"push\"", "5 \"undo\""]
    );
}
