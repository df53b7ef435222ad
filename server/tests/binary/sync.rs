use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Stdio,
};

use crate::harness::*;

const PUSH: &str = "pinion push -e staging cookbooks/* >&2";

fn synced() -> Server {
    let server = Server::start().with_cookbooks();
    server.write("cookbooks/web/large", vec![7; 3 << 20]);
    server.sh(&format!("{PUSH}; pinion sync staging out --node web1; diff -r -x .pinion cookbooks out")).ok();
    server
}

#[test]
fn a_file_becomes_a_folder_and_a_file_again() {
    let server = synced();
    for edit in [
        "echo 1 > conf",
        "rm conf; mkdir conf; echo 1 > conf/a",
        "rm -r conf; echo 1 > conf",
        "chmod +x conf",
        "rm conf; ln -s large conf",
    ] {
        let digests = server.sh(&format!("(cd cookbooks/web; {edit}); {PUSH}; pinion sync staging out >&2; pinion digest out/web; pinion resolve web")).ok();
        assert_eq!(digests.lines().next(), digests.lines().last(), "{edit}");
    }
}

#[test]
fn an_edit_stops_it_and_shows_on_the_server() {
    let server = synced();
    let status = || server.sh("pinion node list staging --json").json()["items"][0]["status"].take();
    assert_eq!(status(), "current");
    server.sh("echo '# mine' >> out/tls/metadata.rb; pinion unpin web -e staging").ok();
    assert_eq!(status(), "behind");
    for flags in ["--check", "--node web1 --prune"] {
        assert!(server.sh(&format!("pinion sync staging out {flags}")).fails(1).contains("out/tls/metadata.rb"));
    }
    assert_eq!(status(), "edited");
    assert!(server.sh("pinion sync staging out --prune --force --dry-run").ok().contains("remove web/large"));
    server.sh("pinion sync staging out --force --node web1; pinion sync staging out --check; test -e out/web").ok();
    server.sh("pinion sync staging out --check --prune").fails(1);
    assert_eq!(
        (server.sh("pinion sync staging out --prune --no-report >&2; ls out").ok(), status()),
        ("tls\n".into(), json!("current"))
    );
}

#[test]
fn an_environment_of_the_same_name_elsewhere_owns_nothing_here() {
    let (server, other) = (synced(), Server::start());
    other.write("own/file", "");
    let sync = format!("pinion sync staging {} --prune --force", server.path("out").display());
    other.sh(&format!("pinion push -e staging own; {sync}")).ok();
    assert_eq!(server.sh("pinion sync staging out --prune >&2; ls out").ok(), "own\ntls\nweb\n");
    assert!(
        other
            .with_cookbooks()
            .sh(&sync)
            .fails(1)
            .contains(&format!("belongs to staging of project default at {}", server.url))
    );
}

#[test]
fn it_takes_only_what_is_named_and_needed_and_says_what_is_unmet() {
    let server = Server::start().with_cookbooks();
    server.write("cookbooks/app/metadata.rb", "name 'app'\ndepends 'gone'");
    assert_eq!(
        server.sh("pinion push cookbooks/* >&2; pinion sync _default out --only web >&2; ls out").ok(),
        "tls\nweb\n"
    );
    assert!(server.sh("pinion sync _default out").err.contains("app needs gone, which is not pinned"));
}

#[test]
fn a_server_that_fails_or_lies_changes_nothing() {
    let server = synced();
    server.sh(&format!("cp -a out before; echo new > cookbooks/web/new; {PUSH}")).ok();
    let ok =
        |body: &str| format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len());
    let frame = |text: &str| format!("{}{text}", String::from_utf8_lossy(&(text.len() as u64).to_be_bytes()));
    let (environment, mut emptied) =
        (ok(&server.get("/environments/staging").to_string()), server.get("/environments/staging"));
    emptied["pins"] = json!({});
    let faults = [
        "HTTP/1.1 500 Oops\r\ncontent-length: 0\r\n\r\n".into(),
        environment[..environment.len() - 9].into(),
        ok("{}"),
        ok(""),
        ok(&frame("other bytes")),
        ok(&emptied.to_string()),
    ];
    for answers in faults.iter().flat_map(|fault| [vec![fault.clone()], vec![environment.clone(), fault.clone()]]) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            for (answer, connection) in answers.into_iter().zip(listener.incoming().flatten()) {
                BufReader::new(&connection).lines().map_while(Result::ok).find(String::is_empty);
                (&connection).write_all(answer.as_bytes()).unwrap();
            }
        });
        server.sh(&format!("PINION_URL=http://{address} pinion sync staging out --prune")).fails(1);
        server.sh("diff -r before out").ok();
    }
}

#[test]
fn a_watcher_follows_changes_and_runs_its_command_until_that_succeeds() {
    let server = Server::start().with_cookbooks();
    assert!(server.sh("pinion sync staging out --exec false").fails(1).contains("the command failed"));
    assert_eq!(server.get("/environments/staging/nodes")["counts"]["behind"], 1);
    let mut watcher = isolated("pinion", server.folder.path());
    watcher.envs([("PINION_URL", &server.url), ("PINION_TOKEN", &server.token)]);
    let mut watcher = watcher
        .args(["sync", "staging", "out", "--watch", "--exec", "echo $PINION_REVISION $PINION_CHANGED"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(watcher.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = said.next();
    server.sh(&format!("echo new > cookbooks/web/new; {PUSH}")).ok();
    let second = said.next();
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!([first.unwrap(), second.unwrap()], ["1 tls web", "2 web"]);
}
