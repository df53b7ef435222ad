use pinion_artifact::kind::{Kind, Kinds};

use crate::tree;

/// Such as `helm-chart web 1.0: tls 1.x`.
fn read_with(kinds: Kinds, folder: &str, files: &[(&str, &str)]) -> String {
    let read = tree(files).artifact(folder, kinds).and_then(|(_, it)| {
        let (name, label) =
            (it.name_or(None, Some("dir"))?.0, it.label.as_ref().map_or("-".into(), ToString::to_string));
        let needs: Vec<_> = it.dependencies.iter().map(|it| it.in_full()).collect();
        Ok(format!("{} {name} {label}: {}", it.kind.name, needs.join("; ")))
    });
    read.unwrap_or_else(|error| error.to_string())
}

fn read(files: &[(&str, &str)]) -> String {
    read_with(Kinds::default(), "", files)
}

#[test]
fn the_built_in_kinds_pass_the_check_of_an_added_one() {
    for file in Kinds::default().files() {
        assert_eq!(Kind::check(&file.text).unwrap().name, file.name);
    }
}

#[test]
fn a_chart_keeps_each_alias_and_enforces_only_its_siblings() {
    let chart = "name: web\nversion: 1.10\ndependencies:
- {name: cache, alias: a, version: 2.X.X, repository: 'https://ci:hunter2@charts.example'}
- {name: cache, alias: b, version: 2.X.X, repository: 'https://charts.example'}
- {name: common, version: ^1.2, repository: 'file://../common'}
- {name: crds, version: 0.0.0}";
    let expected = "helm-chart web 1.10: cache 2.X.X as a (external, from https://charts.example); \
        cache 2.X.X as b (external, from https://charts.example); common ^1.2";
    assert_eq!(
        read(&[("Chart.yaml", chart), ("charts/crds/Chart.yaml", "name: crds"), ("charts/cache-2.1.0.tgz", "")]),
        expected
    );
    assert_eq!(
        read(&[
            ("Chart.yaml", &format!("\u{feff}# A chart\r\n{}", chart.replace('\n', "\r\n"))),
            ("charts/cache-ha-1.0.tgz", "")
        ]),
        expected.replace("example)", "example, not built in)")
    );
}

#[test]
fn helmignore_reads_as_helm_reads_it() {
    let paths =
        |lines| tree(&[(".web/Chart.yaml", ""), (".web/.helmignore", lines), (".web/ci/a.yaml", "")]).paths(".web");
    assert_eq!(paths(".*"), ["Chart.yaml", "ci/a.yaml"]);
    assert_eq!(paths("ci/"), [".helmignore", "Chart.yaml"]);
    assert!(read(&[("Chart.yaml", ""), (".helmignore", "\n**/a")]).contains(".helmignore:2: ** is not allowed"));
}

#[test]
fn a_module_has_only_its_own_calls() {
    let calls = |source| format!("module \"it\" {{\n  source = \"{source}\"\n  version = \"~> 1.2\"\n}}\n");
    let files = [
        ("main.tf", &*calls("acme/kms/aws")),
        ("b.tf", &calls("./modules/a")),
        ("examples/x/main.tf", &calls("acme/vpc/aws")),
    ];
    assert_eq!(read(&files), "terraform-module dir -: it ~> 1.2 (external, from acme/kms/aws)");
    assert_eq!(read(&[("modules/a/main.tf", "")]), "terraform-module dir -: ");
}

#[test]
fn a_module_that_reaches_a_sibling_is_its_package() {
    let package = tree(&[
        ("modules/a/main.tf", "module \"b\" { source = \"../b\" }"),
        ("modules/b/main.tf", ""),
        ("modules/c/main.tf", "module \"b\" { source = \"../b\" }"),
    ]);
    let read = |folder| package.artifact(folder, Kinds::default()).unwrap();
    let ((a, metadata), (b, _), (c, _)) = (read("modules/a"), read("modules/b"), read("modules/c"));
    assert_eq!((&*metadata.entry, &*metadata.name_or(None, None).unwrap().0), ("modules/a", "a"));
    assert!(a.manifest.get("modules/b/main.tf").is_some() && a.manifest.digest() != c.manifest.digest());
    assert_eq!(b.manifest.entries().len(), 1);
    assert!(tree(&[("main.tf", "module \"b\" { source = \"../b\" }")]).refusal().contains("outside its package"));
}

#[test]
fn a_secret_kind_wins_and_is_not_swept_up_with_a_package() {
    let kinds =
        || Kinds::with(["name: vault\nsecret: true\nrecognize: ['*.yaml']\ncontaining: ['kind: Secret']"]).unwrap();
    let files = [
        ("keys/a.yaml", "apiVersion: v1\rkind: Secret"),
        ("a/main.tf", "module \"b\" { source = \"../b\" }"),
        ("b/main.tf", ""),
    ];
    assert_eq!(
        [read_with(kinds(), "keys", &files), read_with(Kinds::default(), "keys", &files)],
        ["vault dir -: ", "kubernetes dir -: "]
    );
    assert!(read_with(kinds(), "a", &files).contains("holds the secret keys"));
}

#[test]
fn kubernetes_objects_are_named_where_they_agree() {
    let objects =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, labels: {app.kubernetes.io/version: '1.4'}}
spec: {template: {spec: {containers: [{image: 'pinion://shop'}, {image: 'images.example/proxy:1'}]}}}
---\napiVersion: v1\nkind: Service\nmetadata: {name: web}";
    assert_eq!(read(&[("all.yaml", objects), ("values.yaml", "a: 1")]), "kubernetes web 1.4: shop");
    assert_eq!(read(&[("all.yaml", &objects.replacen("web", "other", 1))]), "kubernetes dir 1.4: shop");
    assert_eq!(read(&[("values.yaml", "a: 1")]), "folder dir -: ");
    assert_eq!(
        read(&[("a.json", r#"{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}"#)]),
        "kubernetes web -: "
    );
    assert!(
        read(&[("a.yaml", objects), ("b.yaml", "apiVerison: v1\nkind: Pod\nmetadata: {}")]).starts_with("b.yaml: ")
    );
}

#[test]
fn only_a_folder_of_nothing_but_items_is_a_data_bag() {
    let item = ("a.json", r#"{"id": "a"}"#);
    assert_eq!(read(&[item, ("README.md", "")]), "data-bag bag.dir -: ");
    assert_eq!(read(&[item, ("src/main.js", "")]), "folder dir -: ");
    assert!(read(&[item, ("b.json", "{}")]).starts_with("b.json: "));
    assert_eq!(
        read(&[("a.json", r#"{"name": "a", "chef_type": "role", "default_attributes": {"id": "a"}}"#)]),
        "role role.a -: "
    );
}

#[test]
fn a_violation_names_the_file_the_place_and_the_rule() {
    let refusal = read(&[("Chart.yaml", "name: web\nversion: 1.0.0\ndependencies: [{version: 1}]")]);
    assert!(
        refusal.starts_with("Chart.yaml: At /dependencies/0, ") && refusal.contains("/items/required"),
        "{refusal}"
    );
}

#[test]
fn each_reader_feeds_the_same_schema() {
    for (reader, text) in [
        ("json", r#"{"it": {"id": "web", "uses": {"tls": ">= 1.2"}}}"#),
        ("yaml", "it: {id: web, uses: {tls: '>= 1.2'}}"),
        ("toml", "[it]\nid = 'web'\nuses.tls = '>= 1.2'"),
        ("hcl", "it {\n id = \"web\"\n uses = { tls = \">= 1.2\" }\n}"),
    ] {
        let kind = format!("name: app\nprefix: app.\nrecognize: [app]\nmetadata: [{{files: app, reader: {reader}}}]
schema: {{properties: {{it: {{properties: {{id: {{x-pinion: name}}, uses: {{additionalProperties: {{x-pinion: dependency}}}}}}}}}}}}");
        assert_eq!(read_with(Kinds::with([&*kind]).unwrap(), "", &[("app", text)]), "app app.web -: app.tls >= 1.2");
    }
}

#[test]
fn a_faulty_kind_is_refused_with_the_right_form() {
    for (rest, shown) in [
        ("recognise: [a]", "recognize"),
        ("recognize: ['**/a']", "fixed depth"),
        ("metadata: [{files: a, reader: xml}]", "`json`"),
        ("metadata: [{files: a, reader: json}]", "go together"),
        ("metadata: [{files: a, reader: json}]\nschema: {x-pinion: nmae}", "`name`"),
        ("metadata: [{files: a, reader: json}]\nschema: {type: text}", "schema/type"),
        ("metadata: [{files: a, reader: json}]\nschema: {$ref: 'http://127.0.0.1:1/a.json'}", "starts with #"),
        ("metadata: [{files: a, reader: json}]\nschema: {$ref: 'file:///a.json'}", "starts with #"),
    ] {
        let refusal = Kind::check(&format!("name: app\n{rest}")).err().unwrap().to_string();
        assert!(refusal.contains(shown), "{rest}: {refusal}");
    }
}

#[test]
fn nesting_and_aliases_past_the_limits_are_refused() {
    let bomb: String = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for chart in [format!("a0: &a0 x\n{bomb}"), format!("a: {}{}", "[".repeat(200), "]".repeat(200))] {
        assert!(read(&[("Chart.yaml", &chart)]).contains("limit"));
    }
    assert!(read(&[("main.tf", &format!("a = {}{}", "[".repeat(5000), "]".repeat(5000)))]).contains("limit"));
    let circle = "name: app\nrecognize: [app]\nmetadata: [{files: app, reader: json}]\nschema: {allOf: [{$ref: '#'}]}";
    assert_eq!(read_with(Kinds::with([circle]).unwrap(), "", &[("app", "{}")]), "app dir -: ");
}

#[test]
fn a_kind_prints_as_text_that_reads_the_same() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let mut word = || ["no", "1.10", "a-b", "007", "null", "x"][random.usize(..6)];
        let (name, prefix, description) = (word(), word(), format!("{}: \"{}\" # {}", word(), word(), word()));
        let text = serde_json::json!({"name": name, "prefix": prefix, "description": description}).to_string();
        let printed = Kinds::with([&*Kind::check(&text).unwrap().text]).unwrap().files().pop().unwrap();
        let again = Kind::check(&printed.text).unwrap();
        assert_eq!((&*again.name, &*again.prefix, again.description), (name, prefix, description));
    }
}
