//! Source addresses, against real repositories, an HTTP server and a container registry.

use crate::{
    harness::*,
    remote::{Registry, Site},
};

const BASIC: &str = "Basic Y2k6aHVudGVyMg==";

fn latest(server: &Server, artifact: &str) -> Value {
    server.get(&format!("/artifacts/{artifact}/versions/latest"))
}

fn paths(version: &Value) -> Vec<&str> {
    version["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

/// `modules/a` calls `../b`. The tag `v1` and the branch `team/x` are at the one commit.
fn with_modules() -> Server {
    let server = Server::start();
    server.write("infra/modules/a/main.tf", "module \"b\" {\n  source = \"../b\"\n}\n");
    server.write("infra/modules/b/main.tf", "# $Id$\n");
    server.write("infra/.gitattributes", "* text=auto ident\n*.tf export-ignore\n");
    server
        .sh("cd infra; git init -q -b main; git add -A; git commit -qm first; git tag -am v1 v1; git branch team/x")
        .ok();
    server
}

#[test]
fn a_commit_gives_one_digest_however_it_is_named_and_git_is_set_up() {
    let server = with_modules();
    let script = r#"pinion digest infra/modules/b; id=$(git -C infra rev-parse HEAD)
        git config --global core.autocrlf true; git config --global url.$PWD/infra.insteadOf https://github.com/o/r.git
        for ref in main v1 tags/v1 team/x $id ${id:0:8} 'main&depth=1'; do pinion digest "github.com/o/r//modules/b?ref=$ref"; done"#;
    let digests = server.sh(script).ok();
    assert_eq!(digests, format!("{}\n", digests.lines().next().unwrap()).repeat(8));
    assert!(server.sh("pinion push 'github.com/o/r?ref=v2'").fails(1).contains("no branch, tag or commit v2"));
    assert!(server.sh("pinion push github.com/o/r//modules/c").fails(1).contains("no folder \"modules/c\""));
}

#[test]
fn a_module_that_calls_a_sibling_brings_its_package_which_is_fetched_once() {
    let server = with_modules();
    server.sh("GIT_TRACE=$PWD/trace pinion push git::file://$PWD/infra//modules/{a,b}?ref=team/x").ok();
    assert_eq!(server.sh("grep -c 'built-in: git fetch' trace").ok(), "1\n");
    let (a, commit) = (latest(&server, "a"), server.sh("git -C infra rev-parse HEAD").ok());
    assert_eq!(paths(&a), [".gitattributes", ".pinion-entry", "modules/a/main.tf", "modules/b/main.tf"]);
    assert_eq!(paths(&latest(&server, "b")), ["main.tf"]);
    let (scm, source) = (&a["scm"], &a["source"]);
    assert_eq!(
        json!([scm["branch"], scm["path"], scm["subject"], source["resolved"]]),
        json!(["team/x", "modules/a", "first", commit.trim()])
    );
    assert!(source["address"].as_str().unwrap().ends_with("/infra//modules/a?ref=team/x"));
    let again = server
        .sh("pinion digest infra/modules/a; mkdir out; pinion download a | tar -x -C out; pinion digest out")
        .ok();
    assert_eq!(again, format!("{}\n", a["digest"].as_str().unwrap()).repeat(2));
}

#[test]
fn outdated_looks_at_the_branch_that_a_pin_came_from() {
    let server = with_modules();
    server.sh("pinion push -e staging git::file://$PWD/infra//modules/b?ref=main").ok();
    let after = |file: &str| {
        server
            .sh(&format!(
                "cd infra; echo '#' >> {file}; git add -A; git commit -qm next; pinion outdated staging --json"
            ))
            .json()["items"]
            .take()
    };
    assert_eq!(after("README"), json!([]));
    assert_eq!(
        after("modules/b/main.tf")[0]["at_source"]["digest"],
        server.sh("pinion digest infra/modules/b").ok().trim()
    );
    let gone = server.sh("rm -rf infra; pinion outdated staging");
    assert!(gone.out.contains("unknown") && gone.err.contains("could not be looked at"), "{gone:?}");
}

#[test]
fn what_a_commit_does_not_hold_is_refused_by_name() {
    let server = with_modules();
    server.write(
        "infra/large/a.bin",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n", "0".repeat(64)),
    );
    server.sh("cd infra; git add -A; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),modules/b/lib; git commit -qm more").ok();
    assert!(server.sh("pinion push git::$PWD/infra//large").fails(1).contains("a.bin is in Git LFS"));
    assert!(server.sh("pinion push git::$PWD/infra//modules/b").fails(1).contains("lib is a submodule"));
}

#[test]
fn an_archive_over_http_is_checked_and_its_password_kept_nowhere() {
    let server = with_modules();
    let site = Site::serve(server.path("site"));
    server.write("site/infra-1.0.tar.gz.needs", BASIC);
    let sum = server
        .sh("tar -czf site/infra-1.0.tar.gz --exclude .git infra; sha256sum < site/infra-1.0.tar.gz | cut -c-64")
        .ok();
    let (sum, url) = (sum.trim(), format!("http://ci:hunter2@{}/infra-1.0.tar.gz", site.host));
    let refusals = [
        (format!("'{url}' 'git::{url}?ref=v1//m'"), "its folder comes after its query"),
        (format!("'{url}?checksum=sha256:{}'", "0".repeat(64)), sum),
        (format!("'{}'", url.replace("ci:", "other:")), "401"),
        (format!("'git::{url}'"), "cannot be fetched"),
        (format!("'{url}//modules/c'"), "no folder"),
    ];
    for (place, (arguments, shown)) in refusals.iter().enumerate() {
        let refusal = server.sh(&format!("GIT_TERMINAL_PROMPT=0 pinion push {arguments}")).fails(1);
        assert!(refusal.contains(shown) && !refusal.contains("hunter2"), "{refusal}");
        assert_eq!(site.asked.lock().unwrap().is_empty(), place == 0, "all are parsed before any is fetched");
    }
    site.asked.lock().unwrap().clear();
    server.sh(&format!("pinion push '{url}//'{{modules/a,'*/modules/b',}}'?checksum=sha256:{sum}&token=hunter2'")).ok();
    assert_eq!(*site.asked.lock().unwrap(), ["/infra-1.0.tar.gz?token=hunter2"]);
    assert_eq!(latest(&server, "b")["source"]["resolved"], format!("sha256:{sum}"));
    assert_eq!(latest(&server, "infra")["kind"], "terraform-module");
    assert_eq!(server.sh("grep -rl hunter2 pinion-data").out, "");
    server.write(".netrc", "machine 127.0.0.1 login ci password hunter2");
    let by_netrc = server.sh(&format!("pinion digest http://{}/infra-1.0.tar.gz//infra/modules/a", site.host)).ok();
    assert_eq!(by_netrc.trim(), latest(&server, "a")["digest"]);
}

#[test]
fn a_local_archive_is_its_folder_and_cannot_leave_it() {
    let server = with_modules();
    let digests = server
        .sh("git -C infra/modules/b ls-files | tar -cf b.tar -C infra/modules/b -T -; rm infra/.gitattributes
        git -C infra commit -qam plain; git -C infra archive -o ../b.zip HEAD:modules/b
        for it in infra/modules/b b.tar b.zip; do pinion digest $it; done | uniq")
        .ok();
    assert_eq!(digests.lines().count(), 1, "{digests}");
    let outside = server.sh("tar -cPf out.tar --transform 's,^,../,' b.zip; pinion push out.tar").fails(1);
    assert!(outside.contains("lies outside it"), "{outside}");
}

#[test]
fn a_registry_gives_the_newest_module_in_the_range() {
    let server = with_modules();
    let site = Site::serve(server.path("site"));
    let versions = |all: &[&str]| {
        json!({"modules": [{"versions": Vec::from_iter(all.iter().map(|it| json!({"version": it})))}]}).to_string()
    };
    server.write("site/.well-known/terraform.json", r#"{"modules.v1": "/v1/"}"#);
    server.write("site/v1/acme/net/aws/versions", versions(&["1.9.0", "1.10.0", "1.11.0-rc.1", "2.0.0"]));
    server.write("site/v1/acme/net/aws/versions.needs", "Bearer hunter2");
    server.write("site/v1/acme/net/aws/1.10.0/download.head", "x-terraform-get: /infra.tgz//modules/b");
    server.write(
        "site/v1/acme/net/aws/1.12.0/download",
        json!({"location": format!("git::file://{}", server.path("infra").display())}).to_string(),
    );
    server.write("site/v1/acme/net/aws/2.0.0/download.head", format!("x-terraform-get: {}/acme/net/aws", site.host));
    let push = |query: &str| server.sh(&format!("pinion push -e staging '{}/acme/net/aws{query}'", site.host));
    assert!(push("").fails(1).contains("401"));
    server.write(".terraformrc", format!("credentials \"{}\" {{\n  token = \"hunter2\"\n}}\n", site.host));
    server.sh("tar -czf site/infra.tgz --exclude .git -C infra .").ok();
    assert!(push("?version=~> 3.0").fails(1).contains("2.0.0, 1.11.0-rc.1, 1.10.0"));
    assert!(push("").fails(1).contains("too many steps"));
    push("?version=~> 1.2").ok();
    assert!(latest(&server, "b")["source"]["resolved"].as_str().unwrap().starts_with("1.10.0 (sha256:"));
    server.write("site/v1/acme/net/aws/versions", versions(&["1.10.0", "1.12.0"]));
    let outdated = server.sh("pinion outdated staging --json").json();
    assert!(outdated["items"][0]["at_source"]["resolved"].as_str().unwrap().starts_with("1.12.0"), "{outdated}");
}

#[test]
fn an_image_is_pinned_by_its_digest_and_promoted_with_what_runs_it() {
    let server = Server::start();
    let registry = Registry::start(&server);
    let (first, address) =
        (registry.upload(&server, "team/shop", "1.4", "{}"), format!("oci://{}/team/shop", registry.host));
    assert!(server.sh(&format!("pinion push {address}:1.4")).fails(1).contains("401"));
    server.write(".docker/config.json", json!({"auths": {&registry.host: {"auth": &BASIC[6..]}}}).to_string());
    server.write(
        "web/pod.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{image: 'pinion://shop'}]}",
    );
    server
        .sh(&format!(
            "pinion push -e staging {address}:1.4 web; pinion promote web --with-deps --from staging --to production"
        ))
        .ok();
    let file = server.sh("pinion download shop@production | tar -xO").json();
    assert_eq!(file, json!({"repository": format!("{}/team/shop", registry.host), "digest": first, "version": "1.4"}));
    let second = registry.upload(&server, "team/shop", "1.4", "{ }");
    assert_eq!(server.sh("pinion outdated production --json").json()["items"][0]["at_source"]["resolved"], second);
    assert_eq!(
        server.sh(&format!("pinion digest {address}:1.4@{first}")).ok().trim(),
        latest(&server, "shop")["digest"]
    );
    assert!(server.sh(&format!("pinion push {address}:9")).fails(1).contains("404"));
}

#[test]
fn a_registry_that_asks_for_a_token_gets_one() {
    let server = Server::start();
    let site = Site::serve(server.path("site"));
    server.write("site/v2/shop/manifests/latest", r#"{"schemaVersion": 2}"#);
    server.write("site/v2/shop/manifests/latest.needs", "Bearer issued");
    server.write(
        "site/v2/shop/manifests/latest.head",
        format!(
            r#"www-authenticate: Bearer realm="http://{}/token",service="it",scope="repository:shop:pull""#,
            site.host
        ),
    );
    server.write("site/token", r#"{"token": "issued"}"#);
    server.sh(&format!("pinion push oci://{}/shop", site.host)).ok();
    assert!(site.asked.lock().unwrap().contains(&"/token?service=it&scope=repository%3Ashop%3Apull".into()));
}

#[test]
fn with_deps_brings_siblings_and_git_tag_marks_their_commit() {
    let server = Server::start();
    server.write("repo/web/metadata.rb", "name 'web'\ndepends 'tls'\n");
    server.write("repo/chef-tls/metadata.rb", "name 'tls'\ndepends 'base'\ndepends 'web'\n");
    server.write("repo/base/metadata.rb", "name 'base'\n");
    server.write("repo/other/metadata.rb", "name 'other'\n");
    server.sh("cd repo; git init -q; git add -A; git commit -qm first").ok();
    for (environment, source) in [("staging", "repo/web"), ("production", "git::$PWD/repo//web")] {
        server.sh(&format!("pinion push -e {environment} --with-deps {source}")).ok();
        let pins = server.get(&format!("/environments/{environment}"))["pins"].take();
        assert_eq!(Vec::from_iter(pins.as_object().unwrap().keys()), ["base", "tls", "web"]);
    }
    let tags = server
        .sh("cd repo; for _ in 1 2; do pinion push -e staging base --git-tag >&2; done; git tag --points-at HEAD")
        .ok();
    assert_eq!(tags.trim(), format!("pinion/base/{}", &latest(&server, "base")["digest"].as_str().unwrap()[3..15]));
    assert!(
        server.sh("cd repo; echo >> base/metadata.rb; pinion push base --git-tag").fails(1).contains("uncommitted")
    );
}
