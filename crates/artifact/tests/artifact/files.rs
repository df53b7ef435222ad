use super::*;

const REPOSITORY: (&str, &str) = (".git/HEAD", "");
const COOKBOOK: (&str, &str) = ("metadata.rb", "name 'web'");

#[test]
fn hidden_files_and_archives_are_kept() {
    assert_eq!(
        tree(&[COOKBOOK, ("files/a.zip", ""), ("files/.keep", "")]).paths(""),
        ["files/.keep", "files/a.zip", "metadata.rb"]
    );
}

#[test]
fn chefignore_matches_whole_paths() {
    let chefignore = ("chefignore", "\u{feff}tmp\r\n  test/*  \n# comment\nspec/\n*~\n{a,b}\nchefignore\n");
    let files =
        [("tmp/a", ""), ("test/a/b", ""), ("spec/a", ""), ("x/y~", ""), (".z~", ""), ("a", ""), (".kitchen/a", "")];
    assert_eq!(
        tree(&[&[COOKBOOK, chefignore], &files[..]].concat()).paths(""),
        [".z~", "a", "metadata.rb", "spec/a", "tmp/a"]
    );
}

#[test]
fn only_the_nearest_chefignore_within_the_repository_applies_and_only_to_cookbooks() {
    let files = tree(&[
        ("chefignore", "x"),
        ("repo/a/x", ""),
        ("repo/.git/HEAD", ""),
        ("repo/a/metadata.rb", ""),
        ("repo/all/chefignore", "x"),
        ("repo/all/b/metadata.rb", ""),
        ("repo/all/b/x", ""),
        ("repo/all/c/chefignore", "chefignore"),
        ("repo/all/c/metadata.rb", ""),
        ("repo/all/c/x", ""),
        ("repo/all/plain/x", ""),
    ]);
    assert_eq!(files.paths("repo/a"), ["metadata.rb", "x"]);
    assert_eq!(files.paths("repo/all/b"), ["metadata.rb"]);
    assert_eq!(files.paths("repo/all/c"), ["metadata.rb", "x"]);
    assert_eq!(files.paths("repo/all/plain"), ["x"]);
}

#[test]
fn gitignore_leaves_out_only_what_git_does_not_track() {
    let files = tree(&[
        REPOSITORY,
        (".gitignore", "*.log\n/web/tmp/\n.env\n"),
        ("web/.gitignore", "!keep.log\n"),
        ("web/.env", ""),
        ("web/a.log", ""),
        ("web/b.log", "tracked"),
        ("web/keep.log", ""),
        ("web/tmp/keep.log", ""),
        ("web/tmp/kept", "tracked"),
    ]);
    assert_eq!(files.paths("web"), [".gitignore", "b.log", "keep.log", "tmp/kept"]);
    let left_out = files.scan_with("web", false).unwrap().left_out;
    let rules: Vec<_> = left_out.iter().map(|it| format!("{} by {}", it.path, it.rule)).collect();
    assert_eq!(
        rules,
        [".env by .gitignore: .env", "a.log by .gitignore: *.log", "tmp/keep.log by .gitignore: /web/tmp/"]
    );
}

#[test]
fn gitignore_is_silent_in_build_output_and_outside_a_repository() {
    assert_eq!(tree(&[REPOSITORY, (".gitignore", "out/\n*.js"), ("out/site/a.js", "")]).paths("out/site"), ["a.js"]);
    assert_eq!(tree(&[(".gitignore", "*.js"), ("a.js", "")]).paths(""), [".gitignore", "a.js"]);
}

#[test]
fn pinionignore_has_the_last_word() {
    let files = tree(&[
        REPOSITORY,
        COOKBOOK,
        (".gitignore", "vendor/\nbuilt/\n"),
        ("chefignore", "*.md\n"),
        (".pinionignore", ".*ignore\r\nchefignore\r\ndocs/\r\n!README.md\r\n!vendor/keep\r\n!built/\r\n"),
        ("README.md", ""),
        ("built/.env", ""),
        ("built/a", ""),
        ("docs/a", "tracked"),
        ("vendor/keep", ""),
        ("vendor/other", ""),
    ]);
    assert_eq!(files.paths(""), ["README.md", "built/a", "metadata.rb", "vendor/keep"]);
}

#[test]
fn a_secret_is_refused_unless_someone_decided() {
    for secret in [".env", "conf/.env.production", "terraform.tfstate", "terraform.tfstate.backup", "keys/id_ed25519"] {
        assert!(tree(&[(secret, "")]).refusal().contains(&format!("{secret} looks like a secret")));
        assert_eq!(tree(&[(secret, "tracked")]).paths(""), [secret]);
        assert_eq!(tree(&[(secret, ""), (".pinionignore", &format!("!{secret}"))]).paths("").len(), 2);
    }
    assert_eq!(tree(&[(".env.example", ""), ("id_rsa.pub", "")]).paths("").len(), 2);
}

#[test]
fn links_may_not_lead_outside() {
    assert_eq!(tree(&[(".pinionignore", "gone"), ("gone", "-> /nowhere")]).paths(""), [".pinionignore"]);
    assert_eq!(tree(&[("loop", "-> ."), ("a/up", "-> ../loop/loop/a")]).paths(""), ["a/up", "loop"]);
    for (files, cause) in [
        (&[("out", "-> ../x")][..], "out leads outside"),
        (&[("out", "-> /etc")], "out leads outside"),
        (&[("a/top", "-> .."), ("out", "-> a/top/../x")], "out leads outside"),
        (&[("cafe\u{301}", ""), ("l", "-> cafe\u{301}")], "composed form"),
        (&[("a", "-> b"), ("b", "-> a")], "circle"),
    ] {
        assert!(tree(files).refusal().contains(cause), "{files:?}");
    }
}

#[test]
fn following_links_replaces_only_those_that_leave() {
    let linked = tree(&[("shared/a", "1"), ("shared/b", "-> a"), ("web/lib", "-> ../shared"), ("web/own", "-> lib/a")]);
    let copied = tree(&[("lib/a", "1"), ("lib/b", "1"), ("own", "1")]);
    assert_eq!(linked.scan_with("web", true).unwrap().manifest.digest(), copied.digest());

    let inside = tree(&[("a", "1"), ("b", "-> a"), ("loop", "-> .")]);
    assert_eq!(inside.scan_with("", true).unwrap().manifest.digest(), inside.digest());

    let endless = tree(&[("web/up", "-> ..")]).scan_with("web", true).err().unwrap();
    assert!(endless.detail.contains("has no end"), "{endless}");
}

#[test]
fn a_secret_comes_in_by_neither_a_wildcard_nor_a_followed_link() {
    for rules in ["*\n!conf/\n!conf/**\n", "!*", "!.*"] {
        assert!(
            tree(&[("conf/.env", ""), (".pinionignore", rules)]).refusal().contains("looks like a secret"),
            "{rules}"
        );
    }
    let linked = tree(&[(".env", ""), ("web/settings", "-> ../.env")]).scan_with("web", true);
    assert!(linked.err().unwrap().detail.contains("settings leads to what looks like a secret"));
}

#[test]
fn metadata_may_not_be_left_out() {
    assert!(tree(&[COOKBOOK, ("chefignore", "*.rb")]).refusal().contains("left out by chefignore: *.rb"));
    assert!(tree(&[("pinion.toml", ""), (".pinionignore", "a\r*.toml\r")]).refusal().contains("pinion.toml describes"));
    assert_eq!(
        tree(&[COOKBOOK, ("metadata.json", ""), ("chefignore", "*.json\rchefignore")]).paths(""),
        ["metadata.rb"]
    );
}
