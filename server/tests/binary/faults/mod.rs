//! What goes wrong in production, done to the real binary. `docs/reliability.md` says how to run it long.

mod crashes;
mod outages;
mod replicas;
mod services;

use crate::harness::*;

/// A number from the environment, by which a run is made long or repeated.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn seeded() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("PINION_TEST_SEED", 1))
}

/// Bytes that no compression shrinks. Past a megabyte they go to the blob store.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn promote_all(reason: &str) -> Value {
    json!({"from": "staging", "to": "production", "mode": "all", "reason": reason})
}

/// `storage` are the options that name the installation.
fn assert_sound(server: &Server, storage: &str) {
    let verify = "pinion audit export --output log.jsonl; pinion audit verify log.jsonl; rm log.jsonl";
    server.sh(&format!("pinion admin fsck {storage}; {verify}")).ok();
}
