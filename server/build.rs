//! Builds what the browser needs, the islands and the stylesheet, for the binary to embed.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// In the order of the cascade.
const STYLES: &[&str] =
    &["tokens", "base", "controls", "layout", "tables", "matrix", "review", "code", "graph", "charts"];

fn main() -> Result<(), Box<dyn Error>> {
    let (out, workspace) = (PathBuf::from(env::var("OUT_DIR")?), Path::new(".."));
    for input in ["style", "app/src/islands", "app/src/lib.rs", "app/Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    println!("cargo::rerun-if-env-changed=PINION_REQUIRE_ISLANDS");

    let styles = STYLES.iter().map(|name| fs::read_to_string(workspace.join(format!("style/{name}.css"))));
    fs::write(out.join("pinion.css"), styles.collect::<Result<String, _>>()?)?;

    if has_wasm_target()? {
        let wasm = build_islands(workspace, &out)?;
        wasm_bindgen_cli_support::Bindgen::new()
            .input_path(wasm)
            .out_name("pinion")
            .web(true)?
            .typescript(false)
            .generate(&out)?;
    } else if env::var_os("PINION_REQUIRE_ISLANDS").is_some() {
        return Err(format!("this Rust toolchain lacks the target {WASM_TARGET}").into());
    } else {
        println!(
            "cargo::warning=Pages will work, but without their live parts: `rustup target add {WASM_TARGET}` adds those."
        );
        fs::write(out.join("pinion.js"), "")?;
        fs::write(out.join("pinion_bg.wasm"), "")?;
    }

    let mut hasher = blake3::Hasher::new();
    for file in ["pinion.css", "pinion.js", "pinion_bg.wasm"] {
        hasher.update(&fs::read(out.join(file))?);
    }
    println!("cargo::rustc-env=PINION_ASSETS=assets/{}", &hasher.finalize().to_hex()[..16]);
    Ok(())
}

fn has_wasm_target() -> Result<bool, Box<dyn Error>> {
    let output =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    Ok(Path::new(String::from_utf8(output.stdout)?.trim()).is_dir())
}

/// In a target folder of its own, because the cargo that runs this script holds the lock on the usual one.
/// All profiles share it: `out` is `TARGET/PROFILE/build/PACKAGE/out`.
fn build_islands(workspace: &Path, out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let target = out.ancestors().nth(4).unwrap_or(out).join("islands");
    let status = Command::new(env::var("CARGO")?)
        .current_dir(workspace)
        .args(["rustc", "--locked", "--package", "pinion-app", "--lib", "--crate-type", "cdylib"])
        .args([
            "--no-default-features",
            "--features",
            "hydrate",
            "--target",
            WASM_TARGET,
            "--profile",
            "wasm",
            "--target-dir",
        ])
        .arg(&target)
        // These are meant for the outer build: its linker flags, and clippy.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if status.success() {
        Ok(target.join(WASM_TARGET).join("wasm/pinion_app.wasm"))
    } else {
        Err("the islands did not build".into())
    }
}
