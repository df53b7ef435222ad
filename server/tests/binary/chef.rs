//! The call sequences of knife and chef-client, replayed in Ruby by `../chef/client.rb`.

use crate::harness::*;

/// With the keys of `admin` and of the manager `release`, and on PostgreSQL a second replica.
fn replay(script: &str) {
    let database = std::env::var("PINION_TEST_POSTGRES").ok().map(|server| {
        let name =
            format!("chef_{}", &blake3::hash(format!("{}{script}", std::process::id()).as_bytes()).to_hex()[..16]);
        run(std::process::Command::new("psql").args([&server, "-c", &format!("CREATE DATABASE {name}")]), "").ok();
        format!("--database={}/{name}", server.rsplit_once('/').unwrap().0)
    });
    let storage = Vec::from_iter(database.as_deref());
    let server = Server::start_with(&storage).with_cookbooks();
    let data = server.path("pinion-data");
    let replica =
        database.is_some().then(|| server.beside(&[&storage[..], &["--data", data.to_str().unwrap()]].concat()));
    let start = "pinion 'user add release --role manager'\nregister 'admin'\nregister 'release'";
    server.write("replay.rb", format!("{}\n{start}\n{script}", include_str!("../chef/client.rb")));
    server.sh(&format!("REPLICA_URL={} ruby replay.rb", replica.as_ref().unwrap_or(&server).url)).ok();
}

#[test]
fn each_version_of_the_signature_is_checked() {
    replay(
        r#"%w[1.0 1.1 1.3].each do |version|
          run = Run.new("release", version: version)
          check %w[_default production staging], run.get("environments/").keys.sort
          refused 401, /not from a key/, Run.new("release", version: version, key: key_of("admin")).call("GET", "environments")
          refused 401, /not from a key/, Run.new("nobody", version: version, key: key_of("admin")).call("GET", "environments")
          refused 401, /not the one that was signed/, run.call("POST", "sandboxes", {checksums: {}}, sent: '{"checksums":{"a":null}}')
          [-1000, 1000].each { |skew| refused 401, /clock/, run.call("GET", "environments", time: Time.now + skew) }
        end
        pinion "user disable release"
        pinion "user enable release"
        refused 401, /not from a key/, Run.new("release").call("GET", "environments")"#,
    );
}

#[test]
fn an_upload_pins_what_a_push_would_as_one_plan() {
    replay(
        r#"refused 400, /web needs tls/, Run.new("release").prepare("production", WEB).call
        File.write("cookbooks/web/empty", "")
        Run.new("release").prepare("production", WEB, TLS).call.json
        check %w[tls web].to_h { |it| [it, pinion("digest cookbooks/#{it}")] }, pins("production")
        check [1, {}], [JSON.parse(pinion("env show production --json"))["revision"], pins("_default")]

        File.write("cookbooks/tls/new", "1")
        Run.new("release").send_cookbook(*TLS).json
        check({"tls" => pinion("digest cookbooks/tls")}, pins("_default"))
        refused 400, /fits several versions: tls@/, Run.new("release").call("GET", "cookbooks/tls/2.1.0")
        check %w[metadata.rb new], Run.new("release").get("cookbooks/tls/_latest")["all_files"].map { |it| it["path"] }

        pinion "env gates production --approvals 1"
        refused 400, /waits as request 1/, Run.new("release").prepare("production", TLS).call
        pinion "user add dev --role developer"
        register "dev"
        refused 403, /may not push to staging/, Run.new("dev").prepare("staging", TLS).call"#,
    );
}

#[test]
fn two_people_at_once_undo_nothing_of_each_others() {
    replay(
        r#"%w[tls web].each { |it| File.write("cookbooks/#{it}/new", "1") }
        editor = Run.new("admin")
        document = editor.get("environments/staging")
        saves = [Run.new("admin").prepare("staging", WEB), Run.new("release").prepare("staging", TLS)]
        pinion "env attributes staging --set a=1"
        saves.each { |save| save.call.json }
        editor.call("PUT", "environments/staging", document.merge("override_attributes" => {"b" => 2})).json
        check %w[tls web].to_h { |it| [it, pinion("digest cookbooks/#{it}")] }, pins("staging")
        check [{"a" => "1"}, {"b" => 2}], Run.new("admin").get("environments/staging").values_at("default_attributes", "override_attributes")

        file = {name: "qa", cookbook_versions: {tls: "~> 2.0"}}
        refused 404, /no environment qa/, Run.new("admin").call("PUT", "environments/qa", file)
        refused 400, /fits several versions/, Run.new("admin").call("POST", "environments", file)
        check 201, Run.new("admin").call("POST", "environments", {name: "qa"}).status"#,
    );
}

#[test]
fn a_node_gets_its_environments_pins_and_nothing_else() {
    replay(
        r#"FileUtils.mkdir_p(%w[data_bags/keys cookbooks/web/templates/debian])
        File.write("cookbooks/web/templates/debian/a.erb", "a")
        File.write("cookbooks/web/metadata.rb", "gem 'ini', '~> 1.0'\nchef_version '>= 15'\n", mode: "a")
        File.write("data_bags/keys/db.json", '{"id": "db", "password": "one"}')
        File.write("web.json", '{"name": "web", "run_list": ["recipe[web]"]}')
        pinion "push -e production cookbooks/* data_bags/keys web.json"
        File.write("data_bags/keys/db.json", '{"id": "db", "password": "two"}')
        pinion "push -e staging data_bags/keys"
        %w[web1 web2].each { |it| register it, "-e production" }

        node = Run.new("web1")
        refused 404, /no node/, node.call("GET", "nodes/web1")
        node.call("POST", "nodes", {name: "web1", chef_environment: "_default"}).json
        check ["recipe[web]"], node.get("roles/web")["run_list"]
        cookbooks = node.call("POST", "environments/production/cookbook_versions", {run_list: ["web::default"]}).json
        check [%w[tls web], [["ini", "~> 1.0"]], [[">= 15"]]], [cookbooks.keys, *cookbooks["web"]["metadata"].values_at("gems", "chef_versions")]
        file = cookbooks["web"]["all_files"].last
        check ["templates/a.erb", "debian", Digest::MD5.hexdigest("a"), "a"], [*file.values_at("name", "specificity", "checksum"), node.call("GET", file["url"]).text]
        check "one", node.get("data/keys/db")["password"]
        node.call("PUT", "nodes/web1", node.get("nodes/web1")).json
        check(/1 of 1 node current/, pinion("node list production"))

        refused 412, /does not pin/, node.call("POST", "environments/production/cookbook_versions", {run_list: ["db"]})
        refused 403, /staging/, node.call("GET", "environments/staging")
        refused 403, /staging/, node.call("PUT", "nodes/web1", {name: "web1", chef_environment: "staging"})
        refused 403, /nodes of production/, Run.new("web2").call("GET", "nodes/web1")
        refused 403, /nodes of production/, Run.new("web2").call("PUT", "nodes/web1", {name: "web1", chef_environment: "production"})
        refused 403, /upload/, node.call("POST", "sandboxes", {checksums: {}})
        refused 404, /not serve/, node.call("GET", "required_recipe")
        %w[search/node?q=* policy_groups/a/policies/b].each { |path| refused 400, /does not serve/, node.call("GET", path) }

        pinion "push data_bags/keys"
        pinion "user add dev --role developer"
        register "dev"
        refused 403, /secret/, Run.new("dev").call("GET", "data/keys/db")
        check "two", Run.new("release").get("data/keys/db")["password"]"#,
    );
}
