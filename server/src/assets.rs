//! The files that `build.rs` made. Their path holds their hash, so browsers may keep them for good.

use axum::{Router, http::header, routing::get};

pub const FOLDER: &str = env!("PINION_ASSETS");

macro_rules! built {
    ($file:literal, $content_type:literal) => {
        ($file, $content_type, include_bytes!(concat!(env!("OUT_DIR"), "/", $file)))
    };
}

const WASM: (&str, &str, &[u8]) = built!("pinion_bg.wasm", "application/wasm");
const FILES: [(&str, &str, &[u8]); 3] =
    [built!("pinion.css", "text/css; charset=utf-8"), built!("pinion.js", "text/javascript"), WASM];

pub const HAS_ISLANDS: bool = !WASM.2.is_empty();

pub fn router() -> Router {
    FILES.into_iter().fold(Router::new(), |router, (file, content_type, bytes)| {
        let headers =
            [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")];
        router.route(&format!("/{FOLDER}/{file}"), get((headers, bytes)))
    })
}
