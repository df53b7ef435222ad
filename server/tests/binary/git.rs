//! Provenance and order, against real git repositories.

use crate::harness::*;

const HELPERS: &str = r#"
    commit() { mkdir -p "$1"; echo "$2" >> "$1/${3:-file}"; git add -A; git commit -qm "$2"; }
    cd repo
"#;

/// `a` and `b` have two commits each, and `b` has the last.
fn monorepo() -> Server {
    let server = Server::start();
    server.sh("git init -q -b main repo").ok();
    git(&server, "git remote add origin https://ci:hunter2@git.example/o/r.git; commit a a1; commit b b1; commit a a2; commit b b2").ok();
    server
}

fn git(server: &Server, script: &str) -> Ran {
    server.sh(&format!("{HELPERS}{script}"))
}

fn scm(server: &Server, artifact: &str) -> Value {
    server.get(&format!("/artifacts/{artifact}/versions/latest"))["pushes"][0]["scm"].take()
}

fn commits(server: &Server, artifact: &str) -> Vec<String> {
    let commits = server.get(&format!("/artifacts/{artifact}/versions/latest"))["pushes"][0]["commits"].take();
    commits.as_array().unwrap().iter().map(|commit| commit["subject"].as_str().unwrap().into()).collect()
}

#[test]
fn provenance_needs_no_flag_and_holds_no_credentials() {
    let server = monorepo();
    let ids = git(&server, "pinion push a b >&2; git rev-parse HEAD HEAD~").ok();
    let mut a = scm(&server, "a");
    assert!(a["time"].take().is_string());
    let ids: Vec<_> = ids.lines().collect();
    assert_eq!(
        a,
        json!({"commit": ids[0], "changed_in": ids[1], "subject": "a2", "author": "dev <dev@example.test>", "time": null,
               "branch": "main", "path": "a", "remote": "https://git.example/o/r.git", "uncommitted": false})
    );
    assert_eq!(server.sh("grep -rl hunter2 pinion-data").out, "");
}

#[test]
fn a_push_brings_the_commits_since_the_one_before_through_merges() {
    let server = monorepo();
    git(
        &server,
        "git checkout -qb side; commit a early-on-side other; git checkout -q main; commit a a3; pinion push a b",
    )
    .ok();
    git(&server, "commit a a4; commit b b3; git merge -q --no-edit side; commit a a5; pinion push a b").ok();
    let (mut listed, by_git) =
        (commits(&server, "a"), git(&server, "git log --format=%s HEAD~4..HEAD -- a | sort").ok());
    assert_eq!(listed[0], "a5");
    listed.sort();
    assert_eq!(listed, by_git.lines().collect::<Vec<_>>());
    assert_eq!(commits(&server, "b"), ["b3"]);
}

#[test]
fn uncommitted_changes_are_those_in_what_is_pushed() {
    let server = monorepo();
    git(&server, "commit a notes notes.md; commit a '*.md' .pinionignore").ok();
    for (edit, uncommitted) in [
        ("echo x >> a/file", true),
        ("echo y >> a/file; git add a", true),
        ("echo x > a/new", true),
        ("rm a/file", true),
        ("echo x >> b/file; echo x >> a/notes.md", false),
    ] {
        git(&server, &format!("git reset -q --hard; git clean -qf; {edit}; pinion push a")).ok();
        let scm = scm(&server, "a");
        assert_eq!((&scm["uncommitted"], &scm["subject"]), (&json!(uncommitted), &json!("*.md")), "{edit}");
    }
}

#[test]
fn a_slow_job_is_refused_whichever_clone_knows_the_order() {
    let server = monorepo();
    git(
        &server,
        "git clone -q . ../slow; git -C ../slow remote set-url origin git@git.example:o/r; commit a a3; pinion push a",
    )
    .ok();
    assert!(server.sh("pinion push slow/a").fails(3).contains("--allow-older"));

    git(&server, "commit a a4; git clone -q --depth 1 file://$PWD ../shallow; pinion push --name a ../shallow/a").ok();
    assert!(scm(&server, "a")["subject"].is_null(), "a shallow clone cannot know what touched a");
    git(&server, "git checkout -q HEAD~4; pinion push --name a a").fails(3);
    git(&server, "pinion push --name a a --allow-older").ok();
}

#[test]
fn on_a_detached_head_the_branch_comes_from_ci() {
    let server = monorepo();
    git(&server, "git checkout -q --detach").ok();
    for (variables, branch) in [
        ("", json!(null)),
        ("GITHUB_HEAD_REF= GITHUB_REF=refs/heads/team/x", json!("team/x")),
        ("GITHUB_REF=refs/tags/v1 GITHUB_REF_NAME=v1", json!(null)),
        ("CI_COMMIT_REF_NAME=trunk", json!("trunk")),
        ("GIT_BRANCH=origin/main", json!("main")),
    ] {
        git(&server, &format!("commit a more; {variables} pinion push a")).ok();
        assert_eq!(scm(&server, "a")["branch"], branch, "{variables}");
    }
}

#[test]
fn only_the_repositorys_own_ignore_files_count() {
    let server = monorepo();
    let script = "echo '*.tmp' > ~/ignore; git config --global core.excludesFile ~/ignore; echo '*.own' > .git/info/exclude
        echo '*.log' > .gitignore; touch a/x.tmp a/x.own a/x.log a/kept.log; git add -f a/kept.log; pinion files a --json";
    let listed = git(&server, script).json();
    let paths = |list: &Value| {
        list.as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(paths(&listed["files"]), ["file", "kept.log", "x.own", "x.tmp"]);
    assert_eq!(paths(&listed["left_out"]), ["x.log"]);
}

#[test]
fn build_output_takes_the_repositorys_commit_and_a_new_repository_has_none() {
    let server = monorepo();
    git(&server, "commit . dist/ .gitignore; mkdir dist; echo x > dist/app.js; pinion push dist").ok();
    assert_eq!(
        (&scm(&server, "dist")["subject"], &scm(&server, "dist")["uncommitted"]),
        (&json!("dist/"), &json!(false))
    );
    server.sh("git init -q fresh; echo x > fresh/file; pinion push fresh").ok();
    assert!(scm(&server, "fresh").is_null());
}

#[test]
fn a_worktree_is_the_same_repository_and_a_submodule_must_be_checked_out() {
    let server = monorepo();
    git(&server, "git remote remove origin; pinion push a; git worktree add -q ../tree; pinion push ../tree/a").ok();
    git(&server, "git -c protocol.file.allow=always submodule add -q $PWD b/lib; git commit -qm lib; pinion digest b; git clone -q . ../clone").ok();
    assert!(server.sh("pinion digest clone/b").fails(1).contains("lib is a submodule that is not checked out"));
}

/// `a` has a hotfix in production, made on a branch, and staging has moved on without it.
fn with_hotfix() -> Server {
    let server = monorepo();
    let script = "pinion push -e staging a; pinion promote --all --from staging --to production
        git checkout -qb fix; commit a urgent other; pinion push -e production a
        git checkout -q main; commit a a3; pinion push -e staging a";
    git(&server, script).ok();
    server
}

const PROMOTE: &str = "pinion promote a --from staging --to production";

#[test]
fn a_lost_hotfix_is_refused_with_the_commits_that_would_go() {
    let server = with_hotfix();
    for command in [PROMOTE, "pinion pin a@staging -e production", "pinion push -e production a"] {
        let refusal = git(&server, command).fails(3);
        assert_eq!(
            refusal.lines().filter(|line| line.contains("would lose ") && !line.starts_with("error")).count(),
            1,
            "{refusal}"
        );
        assert!(refusal.contains(" urgent\n") && refusal.contains("--acknowledge a"), "{refusal}");
    }
    let diff = git(&server, "pinion diff a@production a@staging --json").json();
    assert_eq!((&diff["commits"][0]["subject"], &diff["commits"][1]), (&json!("a3"), &json!(null)));
    git(&server, &format!("{PROMOTE} --acknowledge a")).ok();
}

#[test]
fn a_hotfix_that_was_merged_or_cherry_picked_is_not_lost() {
    for take_in in ["git merge -q --no-edit fix", "git cherry-pick fix"] {
        git(
            &with_hotfix(),
            &format!("{take_in}; pinion push -e staging a; commit a a4; pinion push -e staging a; {PROMOTE}"),
        )
        .ok();
    }
}

#[test]
fn a_commit_is_found_by_its_id_or_its_subject() {
    let server = monorepo();
    let id =
        git(&server, "pinion push a >&2; commit a 'Say \"when\"'; git rev-parse HEAD; commit a a4; pinion push a >&2")
            .ok();
    for text in [&id[..7].to_uppercase(), "say \"WHEN"] {
        let found = server.sh(&format!("pinion search '{text}' --json")).json();
        assert_eq!(found["versions"][0]["matched"]["id"], id.trim(), "{text}");
    }
    assert_eq!(server.sh("pinion search subject").ok(), "");
}

#[test]
fn a_hotfix_is_lost_if_any_of_its_commits_is() {
    let server = with_hotfix();
    let script = "git checkout -q fix; commit a second third; pinion push -e production a
        git checkout -q main; git cherry-pick fix; pinion push -e staging a";
    git(&server, script).ok();
    let refusal = git(&server, PROMOTE).fails(3);
    assert!(refusal.contains(" urgent\n") && !refusal.contains("would lose second"), "{refusal}");
    git(&server, &format!("git cherry-pick fix~; pinion push -e staging a; {PROMOTE}")).ok();
}

#[test]
fn a_branch_of_the_same_name_proves_nothing() {
    let server = monorepo();
    let script = "pinion push -e staging a; pinion promote --all --from staging --to production
        commit a urgent other; pinion push -e production a; git reset -q --hard HEAD~; commit a a3; pinion push -e staging a";
    git(&server, script).ok();
    assert!(git(&server, PROMOTE).fails(3).contains(" urgent\n"));
}

#[test]
fn pushes_link_up_across_more_commits_than_are_reported() {
    let server = with_hotfix();
    let script = "git merge -q --no-edit fix; pinion push -e staging a
        for n in $(seq 210); do git commit -q --allow-empty -m $n; done; commit a a4; pinion push -e staging a";
    git(&server, &format!("{script}; {PROMOTE}")).ok();
}
