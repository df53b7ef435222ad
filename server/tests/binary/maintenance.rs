//! Backups, checks and collection, as commands. The engine's tests have the rules.

use crate::{faults::noise, harness::*};

fn with_big() -> Server {
    let server = Server::start().with_cookbooks();
    server.write("big/large", noise(1, 3_000_000));
    server.sh("pinion push -e staging big").ok();
    server
}

#[test]
fn a_backup_of_a_running_server_restores_whole() {
    let server = with_big();
    let before = server.get("/environments/staging");
    server
        .sh("pinion admin backup --output saved; pinion unpin big -e staging; pinion admin restore saved --data again")
        .ok();
    assert!(server.sh("pinion admin backup --output saved").fails(1).contains("exists"));
    assert!(server.sh("pinion admin restore saved").fails(1).contains("holds an installation already"));

    let restored = server.beside(&["--data", server.path("again").to_str().unwrap()]);
    assert_eq!(restored.get("/environments/staging"), before);
    restored
        .sh(&format!("pinion sync staging synced; cmp synced/big/large {}", server.path("big/large").display()))
        .ok();
    server.sh(r#"pinion admin fsck --data again; [ "$(pinion admin key)" = "$(pinion admin key --data again)" ]"#).ok();
}

#[test]
fn a_copy_under_a_new_identity_never_prunes_what_the_original_wrote() {
    let server = with_big();
    server.sh("pinion sync staging synced; pinion admin backup -o saved; pinion admin restore saved --data copy --new-identity").ok();
    let shared_key = "pinion admin restore saved --data other --signing-key pinion-data/signing.key --new-identity";
    assert!(server.sh(shared_key).fails(1).contains("would replace it"));
    let copy = server.beside(&["--data", server.path("copy").to_str().unwrap()]);
    assert_ne!(copy.get("/environments/staging")["id"], server.get("/environments/staging")["id"]);
    copy.sh(&format!(
        "pinion unpin big web tls -e staging; pinion sync staging {} --prune",
        server.path("synced").display()
    ))
    .ok();
    server.sh(r#"pinion sync staging synced --check; pinion admin fsck --data copy; [ "$(pinion admin key)" != "$(pinion admin key --data copy)" ]"#).ok();
}

#[test]
fn a_damaged_file_is_found_refused_and_repaired_by_a_push() {
    let server = with_big();
    server.sh("printf x | dd of=$(find pinion-data/blobs -size +1M) bs=1 seek=1000 conv=notrunc").ok();
    let checked = server.sh("pinion admin fsck");
    assert!(checked.status == 1 && checked.out.contains("It is in default/big@"), "{checked:?}");
    let refused = server.sh("pinion sync staging synced").fails(1);
    assert!(refused.contains("Push its version again"), "{refused}");
    assert!(!server.path("synced/big").exists());
    server
        .sh("pinion push -e staging big; pinion admin fsck; pinion sync staging synced; cmp {synced/,}big/large")
        .ok();
}

#[test]
fn collection_says_what_it_frees() {
    let server = with_big();
    server.write("big/large", noise(2, 3_000_000));
    server.sh("pinion push -e staging big").ok();
    let commands = [
        "pinion admin gc",
        "pinion admin gc --unused-for 0 --keep 1 --dry-run",
        "pinion admin gc --unused-for 0 --keep 1",
        "pinion undo -e staging",
        "find pinion-data/blobs -size +1M | wc -l",
    ];
    insta::assert_snapshot!(commands.map(|command| server.sh(command).transcript(command)).join("\n"));
}
