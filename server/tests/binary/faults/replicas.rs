//! Two replicas on PostgreSQL and S3, and the move there.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Stdio,
    thread,
};

use super::{
    services::{Cluster, Service},
    *,
};

const CLIENTS: usize = 64;
const ARTIFACTS: u32 = 8;
const SOURCES: u32 = 4;

/// Half of the promotions are reviewed on one replica and applied on the other. Answers those that made a revision.
fn promote_at_random(replicas: &[Server; 2], client: usize, mut random: fastrand::Rng) -> Vec<Value> {
    let promote = |turn| {
        let (key, here) = (format!("{client}.{turn}"), random.usize(..2));
        let [source, artifact] = [format!("s{}", random.u32(..SOURCES)), format!("a{}", random.u32(..ARTIFACTS))];
        let mut request =
            json!({"from": source, "to": "production", "artifacts": [artifact], "acknowledge": [artifact]});
        if random.bool() {
            request = replicas[1 - here].post_once(&key, "/plans", &request).unwrap().json();
        }
        let answer = replicas[here].post_once(&key, "/changes", &request).unwrap();
        assert!(answer.status == 200 || answer.json()["code"] == "stale_plan", "{answer:?}");
        Some(answer.json()).filter(|it| it["revisions"][0]["revision"].is_number())
    };
    (0..setting("PINION_TEST_PROMOTIONS", 4)).filter_map(promote).collect()
}

#[test]
fn many_clients_lose_no_update() {
    let cluster = Cluster::start();
    let (replicas, mut random) = (&cluster.replicas, seeded());
    for source in 0..SOURCES {
        (0..ARTIFACTS).for_each(|artifact| replicas[0].write(&format!("tree/a{artifact}/file"), source.to_string()));
        replicas[0].sh(&format!("pinion env create s{source}; pinion push -e s{source} tree/*")).ok();
    }
    let mut changes: Vec<_> = thread::scope(|scope| {
        let start = |client| {
            let random = random.fork();
            scope.spawn(move || promote_at_random(replicas, client, random))
        };
        Vec::from_iter((0..CLIENTS).map(start)).into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    changes.sort_by_key(|it| it["revisions"][0]["revision"].as_u64());

    let mut pins = BTreeMap::new();
    for (change, revision) in changes.iter().zip(1..) {
        assert_eq!(change["revisions"][0]["revision"], revision, "a revision was given twice, or to nobody");
        let (line, recorded) = (
            &change["lines"][0],
            replicas[revision % 2].get(&format!("/environments/production/revisions/{revision}")),
        );
        let replaced = pins.insert(line["artifact"].as_str().unwrap(), line["to"].clone());
        assert_eq!(replaced.unwrap_or_default(), line["from"], "an update was lost");
        assert!(["artifact", "from", "to"].iter().all(|part| recorded["lines"][0][part] == line[part]), "{recorded}");
    }
    for replica in replicas {
        let last = replica.get("/environments/production");
        let held = last["pins"].as_object().unwrap().iter().map(|(artifact, pin)| (&**artifact, pin["digest"].clone()));
        assert_eq!((&last["revision"], BTreeMap::from_iter(held)), (&json!(changes.len()), pins.clone()));
    }
    assert!(changes.len() > ARTIFACTS as usize);
    assert_sound(&replicas[1], &cluster.storage);
    println!("{CLIENTS} clients made {} revisions", changes.len());
}

#[test]
fn what_one_replica_does_holds_for_the_other() {
    let cluster = Cluster::start();
    let [one, other] = &cluster.replicas;
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    one.write("big/large", noise(1, 12_000_000));
    one.sh(&format!(
        "pinion webhook add hook http://{} --action promote; pinion push -e staging big",
        receiver.local_addr().unwrap()
    ))
    .ok();
    other.sh(&format!("pinion sync staging synced; cmp synced/big/large {}", one.path("big/large").display())).ok();

    let follow = format!(
        r#"exec curl -sN -m 120 -H "Authorization: Bearer $PINION_TOKEN" "$PINION_URL{PROJECT}/events?after=0""#
    );
    let mut live = other.command("bash").args(["-c", &follow]).stdout(Stdio::piped()).spawn().unwrap();
    one.sh("pinion freeze production; pinion promote big --from staging --to production --schedule ready").fails(4);
    other.sh("pinion unfreeze production; pinion wait 1").ok();
    assert!(BufReader::new(live.stdout.take().unwrap()).lines().any(|line| line.unwrap().contains("Promoted big")));
    live.kill().and_then(|()| live.wait()).unwrap();
    // The first message tells of the webhook itself.
    let calls = [(); 2].map(|()| {
        let (mut call, _) = receiver.accept().unwrap();
        assert!(BufReader::new(&call).lines().any(|line| line.unwrap().is_empty()));
        call.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").map(|()| call).unwrap()
    });
    let delivered =
        || one.list("/webhooks/hook/deliveries").into_iter().filter(|it| it["status"] == "delivered").count();
    eventually("both are delivered", || delivered() == calls.len());
    receiver.set_nonblocking(true).unwrap();
    assert!(receiver.accept().is_err(), "both replicas called");
    let promotions = one.list("/environments/production/revisions").into_iter().filter(|it| it["action"] == "promote");
    assert_eq!(promotions.count(), 1);

    let issued = one.sh("pinion token create --json").json();
    let call = |method, path| {
        other
            .api_as(issued["token"].as_str().unwrap(), method, &format!("{PROJECT}{path}"), promote_all("").to_string())
            .status
    };
    assert_eq!([call("POST", "/changes"), call("GET", "/environments/production")], [200, 200]);
    one.sh(&format!("pinion token revoke {}", issued["id"])).ok();
    assert_eq!([call("POST", "/changes"), call("GET", "/environments/production")], [401, 401]);
}

#[test]
fn an_installation_moves_from_sqlite_and_its_chain_goes_on() {
    let (mut old, postgres, s3) = (Server::start().with_cookbooks(), Service::new("postgres"), Service::new("s3"));
    old.write("big/large", noise(1, 3_000_000));
    old.sh("pinion push -e staging big; pinion audit export --output before.jsonl").ok();
    let (before, moving) = (
        old.get("/environments/staging"),
        format!("pinion admin move --to-database {} --to-blobs '{}'", postgres.url, s3.url),
    );
    assert!(old.sh(&moving).fails(1).contains("Stop it first"));
    assert!(
        old.sh(&format!("pinion admin fsck --database {}", postgres.url)).fails(1).contains("holds no installation")
    );
    old.signal(Signal::TERM);
    old.wait_for_exit();
    old.sh(&format!("{moving}; rm -r pinion-data/blobs")).ok();
    assert!(old.sh("pinion serve --listen 127.0.0.1:0").fails(1).contains("Give the --database"));

    let key = old.path("pinion-data/signing.key");
    let storage = ["--database", &postgres.url, "--blobs", &s3.url, "--signing-key", key.to_str().unwrap()];
    let new = old.beside(&storage);
    assert_eq!(new.get("/environments/staging"), before);
    new.sh("pinion promote --all --from staging --to production; pinion sync production synced; pinion audit export --output after.jsonl").ok();
    new.sh(&format!("pinion audit verify after.jsonl --since {}", old.path("before.jsonl").display())).ok();
    assert_sound(&new, &storage.map(|it| format!("'{it}'")).join(" "));
}
