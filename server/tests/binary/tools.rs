//! The real `terraform` and `helm`, through push, promote and undo; and what Kubernetes and Chef are given.

use crate::harness::*;

/// Releases `sources`, and then again under the same label with `one` changed to `two` in `file`. Answers what `read`
/// printed after each promotion, between them, and after an undo.
fn release(server: &Server, file: &str, sources: &str, read: &str) -> String {
    let promote = "pinion promote --all --from staging --to production >&2";
    let script = format!(
        "pinion user add nodes --service --role viewer -e production >&2; TOKEN=$(pinion token create --service nodes)
        pinion push -e staging {sources} >&2; {promote}; {read}
        sed -i s/one/two/ {file}; pinion push -e staging {sources} >&2; {read}
        {promote}; {read}
        pinion undo -e production >&2; {read}"
    );
    server.sh(&script).ok().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn terraform_gets_the_pinned_module_by_either_route() {
    let server = Server::start();
    server.write("infra/net/main.tf", "module \"b\" { source = \"../b\" }\noutput \"it\" { value = module.b.it }");
    server.write("infra/net/pinion.toml", "label = '1.2'");
    server.write("infra/b/real", "output \"it\" { value = \"one\" }");
    server.write(
        ".terraformrc",
        format!(
            "host \"pinion.test\" {{\n services = {{ \"modules.v1\" = \"{}/terraform-registry/\" }}\n}}",
            server.url
        ),
    );
    server.write(
        "use/main.tf",
        format!(
            "module \"a\" {{ source = \"{}/terraform/default/production/net\" }}
        module \"b\" {{\n source = \"pinion.test/default/net/production\"\n version = \"~> 1.0\"\n}}
        output \"it\" {{ value = \"${{module.a.it}}/${{module.b.it}}\" }}",
            server.url
        ),
    );
    server.sh("ln -s real infra/b/main.tf").ok();
    let read = "echo machine ${PINION_URL#http://} login token password $TOKEN > .netrc
        (cd use; export TF_TOKEN_pinion_test=$TOKEN; terraform init -upgrade >&2; terraform apply -auto-approve >&2; terraform output -raw it; echo)";
    assert_eq!(release(&server, "infra/b/real", "infra//net", read), "one/one one/one two/two one/one");
    assert_eq!(server.http("GET", "/.well-known/terraform.json", &[], "").json()["modules.v1"], "/terraform-registry/");
}

#[test]
fn helm_gets_the_pinned_chart_with_its_pinned_sibling() {
    let server = Server::start();
    server.write("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [{name: lib, version: 2.x.x, repository: 'file://../lib'}]");
    server.write("charts/web/templates/it.yaml", "kind: {{ include \"word\" . }}");
    server.write("charts/lib/Chart.yaml", "apiVersion: v2\nname: lib\nversion: 2.1.0\ntype: library");
    server.write("charts/lib/templates/_it.tpl", "{{ define \"word\" }}one{{ end }}");
    server.sh("helm dependency build charts/web --skip-refresh").ok();
    let read = "helm repo add it $PINION_URL/helm/default/production --username token --password $TOKEN --force-update >&2
        helm pull it/web; helm template web-1.0.0.tgz | diff - <(helm template it/web); helm template it/web | sed -n 's/^kind: //p'";
    assert_eq!(release(&server, "charts/lib/templates/_it.tpl", "--with-deps charts/web", read), "one one two one");

    server.write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: cache, version: 1.x.x, repository: 'https://charts.example'}]");
    let why = "shop was pushed without its remote dependencies built into it: cache.";
    assert!(server.sh("pinion push -e production shop").err.contains(why));
    assert!(server.sh("helm repo update; helm pull it/shop").fails(1).contains(why));
}

#[test]
fn each_route_for_tools_takes_a_token_of_its_own_environment() {
    let server = Server::start().with_cookbooks();
    let token = server
        .sh("pinion user add nodes --service --role viewer -e production >&2; pinion token create --service nodes")
        .ok();
    for path in [
        "/helm/default/staging/index.yaml",
        "/helm/default/staging/1/web/web-1.0.0.tgz",
        "/terraform/default/staging/web",
        "/terraform-registry/default/web/staging/versions",
        "/terraform-registry/default/web/staging/1.0.0/download",
        "/chef/default/staging/repository.tar.gz",
    ] {
        assert_eq!(server.http("GET", path, &[], "").status, 401, "{path}");
        assert!(matches!(server.api_as(token.trim(), "GET", path, "").status, 403 | 404), "{path}");
    }
}

#[test]
fn the_archive_of_an_environment_is_a_chef_repository_and_always_the_same() {
    let server = Server::start().with_cookbooks();
    let script = r#"mkdir notes out; touch notes/a; pinion push -e staging notes >&2
        pinion env attributes staging --set a=1 --set 'override_attributes:={"b":2}' >&2; url=$PINION_URL/chef/default/staging/repository.tar.gz
        curl -fsS -u "token:$PINION_TOKEN" $url > a; curl -fsS "$url?token=$PINION_TOKEN" | cmp - a; tar -xvzf a -C out"#;
    assert_eq!(
        server.sh(script).ok(),
        "artifacts/notes/a\ncookbooks/tls/metadata.rb\ncookbooks/web/metadata.rb\nenvironments/staging.json\n"
    );
    let document = server.sh("cat out/environments/staging.json").json();
    assert_eq!(
        json!([document["default_attributes"], document["override_attributes"], document["cookbook_versions"]]),
        json!([{"a": "1"}, {"b": 2}, null])
    );
}

#[test]
fn rendered_objects_carry_the_environments_id_and_its_images() {
    let (server, digest) = (Server::start(), format!("sha256:{}", "a".repeat(64)));
    server.write("shop/pinion-image.json", json!({"repository": "images.example/shop", "digest": digest}).to_string());
    server.write("web/a.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{image: 'pinion://shop', tty: yes, args: ['no']}], mode: 0644}");
    let id = server.get("/environments/staging")["id"].take();
    let expected = format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  labels:\n    pinion-environment: {}\n  name: web\nspec:\n  containers:\n    - args:\n        - \"no\"\n      \
         image: images.example/shop@{digest}\n      tty: true\n  mode: 420\n",
        id.as_str().unwrap()
    );
    assert_eq!(
        server
            .sh("pinion push -e staging web shop >&2; pinion render staging")
            .ok()
            .replace(&id.to_string(), id.as_str().unwrap()),
        expected
    );
    assert!(
        server
            .sh("pinion push web; pinion render _default")
            .fails(1)
            .contains("web/a.yaml: _default pins no image shop")
    );
}
