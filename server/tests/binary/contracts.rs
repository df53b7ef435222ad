//! What programs rely on, as files under `docs/` that must match the binary. `INSTA_UPDATE=always` rewrites them.

use std::path::Path;

use crate::harness::*;

fn assert_documented(file: &str, actual: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(file);
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        std::fs::write(&file, actual).unwrap();
    }
    assert!(
        std::fs::read_to_string(&file).unwrap() == actual,
        "{} is out of date: run this with INSTA_UPDATE=always",
        file.display()
    );
}

#[test]
fn the_openapi_document_is_current_and_has_every_schema_that_it_names() {
    let document = Server::start().http("GET", "/api/v1/openapi.json", &[], "").json();
    let text = format!("{document:#}\n");
    for name in text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document["components"]["schemas"].get(name).is_some(), "{name}");
    }
    assert_documented("openapi.json", &text);
}

/// The help of a command and of all below it, without the options that every command has.
fn reference(command: &[&str]) -> String {
    let help = run(isolated("pinion", &std::env::temp_dir()).args(command).arg("--help"), "").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let below = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|it| *it != "help");
    let below: String = below.map(|name| reference(&[command, &[name]].concat())).collect();
    match (command, below.is_empty()) {
        ([], _) => format!("# Commands\n\nThis is the output of `--help`.\n\n```text\n{help}```\n{below}"),
        (_, false) => below,
        (_, true) => {
            let sections =
                Vec::from_iter(help.split("\n\n").filter(|it| !it.starts_with("Global options:"))).join("\n\n");
            let own = sections.lines().filter(|line| !line.contains("-h, --help"));
            let own = own.map(str::trim_end).collect::<Vec<_>>().join("\n");
            format!(
                "\n## pinion {}\n\n```text\n{}\n```\n",
                command.join(" "),
                own.trim_end().trim_end_matches("Options:").trim_end()
            )
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    assert_documented("commands.md", &reference(&[]));
}
