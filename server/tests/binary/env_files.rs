use crate::harness::*;

#[test]
fn export_then_apply_changes_nothing_and_rebuilds_a_project() {
    let server = Server::start().with_cookbooks();
    let script = r#"pinion env create no --overlay; pinion env create 2027 --after no; pinion push cookbooks/*
        pinion env attributes no --set 'a:={"version":"1.10","list":[{"x":1.5},{"y":[]}],"day":"2027-01-01","":"a\r\n\"b"}'
        pinion env attributes 2027 --set 'gone:=null' --set 'large:=18446744073709551615'
        pinion env gates production --soak 2h --check smoke@staging=ci --ticket 'OPS-\d+'
        pinion freeze production 'Fri 16:00 to Mon 08:00 UTC'; pinion freeze production
        pinion env export > all.toml"#;
    server.sh(script).ok();
    let before = server.get("/environments");
    assert_eq!(server.sh("pinion env apply all.toml --prune | grep -c 'Nothing to change'").ok(), "5\n");
    assert_eq!(server.get("/environments"), before);
    let rebuild =
        "pinion project create shop; pinion copy --from staging --to-project shop; pinion -p shop env apply all.toml
        pinion -p shop env export | diff - all.toml";
    server.sh(rebuild).ok();
}

#[test]
fn a_file_may_hold_one_part_and_its_pins_may_float() {
    let server = Server::start().with_cookbooks();
    server.write("a.toml", "\u{feff}[environments.production.attributes]\r\nday = 2027-01-01\r\n[environments.qa.pins]\r\ntls = 'staging'\r\n");
    server.sh("pinion promote --all --from staging --to production; pinion env apply a.toml --prune").ok();
    let production = server.get("/environments/production");
    assert_eq!(
        (&production["attributes"], production["pins"].as_object().unwrap().len()),
        (&json!({"day": "2027-01-01"}), 2)
    );
    server.sh("touch cookbooks/tls/new; pinion push -e staging cookbooks/tls; pinion env apply a.toml; cmp <(pinion resolve tls@qa) <(pinion resolve tls)").ok();

    for (rest, shown) in [
        ("[environments.production.attributes]", "b.toml:3: duplicate"),
        ("[environments.zone.settings]\nupstream = 'nope'", "there is none"),
        ("[environments.zone.gates]\nsoak = '2h'", "need an upstream"),
        ("[environments.Production]", "named twice"),
        ("[environments.qa.gates]\napproval = 1", "approvals"),
        ("[environments.zone.pins]\nweb = '9.0'", "No version fits web@9.0"),
    ] {
        server.write("b.toml", format!("[environments.production.attributes]\nday = 1\n{rest}"));
        let refusal = server.sh("pinion env apply b.toml").fails(1);
        assert!(refusal.contains(shown), "{refusal}");
    }
    assert_eq!(server.get("/environments/production"), production);
}

#[test]
fn import_matches_chefs_pins_and_names_what_it_cannot() {
    let server = Server::start().with_cookbooks();
    server.sh("sed -i s/2.1.0/2.10.0/ cookbooks/tls/metadata.rb; pinion push cookbooks/tls").ok();
    let label = |environment: &str| server.get(&format!("/environments/{environment}"))["pins"]["tls"]["label"].take();
    server.write(
        "qa.json",
        json!({"name": "qa", "cookbook_versions": {"tls": "~> 2.0", "web": "= 1.0"}, "default_attributes": {"a": 1}})
            .to_string(),
    );
    server.write(
        "Berksfile.lock",
        "DEPENDENCIES\r\n  web\r\n\r\nGRAPH\r\n  tls (2.1.0)\r\n  web (1.0.0)\r\n    tls (~> 2.0)\r\n",
    );
    server.write("Policyfile.lock.json", json!({"name": "app", "cookbook_locks": {"tls": {"version": "2.1.0"}, "web": {"version": "3.0.0"}, "db": {"version": "1.0.0"}}}).to_string());
    server.sh("pinion import qa.json; pinion import Berksfile.lock -e production").ok();
    assert_eq!(
        json!([label("qa"), label("production"), server.get("/environments/qa")["attributes"]]),
        json!(["2.10.0", "2.1.0", {"a": 1}])
    );
    let refusal = server.sh("pinion import Policyfile.lock.json -e qa").fails(1);
    assert!(
        refusal.contains("db 1.0.0 in qa: it has not been pushed")
            && refusal.contains("web 3.0.0 in qa: what has been pushed is 1.0.0"),
        "{refusal}"
    );
    assert_eq!(label("qa"), "2.10.0");
    server.sh("pinion import Policyfile.lock.json -e qa --partial").ok();
    assert_eq!(label("qa"), "2.1.0");
}
