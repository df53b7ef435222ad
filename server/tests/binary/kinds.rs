use crate::harness::*;

/// Writes each file of the walk through, runs each of its commands, and compares what they print.
#[test]
fn the_docs_add_a_kind_for_npm_packages() {
    let (server, page) = (Server::start(), include_str!("../../../docs/kinds.md"));
    let walk = page.split("\n## ").find(|section| section.starts_with("Adding a kind")).unwrap();
    let (pieces, mut ran): (Vec<_>, _) = (walk.split("```").collect(), 0);
    for [before, block] in pieces.as_chunks().0 {
        match block.split_once('\n').unwrap() {
            ("console", transcript) => {
                for (command, printed) in transcript.split("$ ").skip(1).map(|it| it.split_once('\n').unwrap()) {
                    let Ran { out, err, .. } = server.sh(command);
                    assert_eq!(out + &err, printed, "{command}");
                    ran += 1;
                }
            }
            (_, content) => server.write(before.rsplit('`').nth(1).unwrap(), content),
        }
    }
    assert!(ran >= 4);
    let cart = server.get("/artifacts/npm.shop.cart/versions/staging");
    assert_eq!(json!([cart["kind"], cart["label"]]), json!(["npm", "1.4.2"]));
    server.write("cart/node_modules/a/index.js", "");
    assert_eq!(server.sh("pinion digest cart").ok().trim(), cart["digest"]);
}

#[test]
fn a_data_bag_with_a_stray_file_is_not_pushed_as_a_plain_folder() {
    let server = Server::start();
    server.write("data_bags/keys/db.json", r#"{"id": "db"}"#);
    server.write("data_bags/keys/db.json.orig", "");
    assert!(server.sh("pinion push data_bags/keys").fails(1).contains("the kind data-bag is expected"));
}
