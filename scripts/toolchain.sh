# shellcheck shell=bash
# Sourced by the other scripts: puts a Rust toolchain that can build for wasm first on PATH.
# It takes the toolchain at hand if that has the target, then asks rustup, then micromamba.

PINION_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/pinion"
WASM_TARGET=wasm32-unknown-unknown

has_wasm_target() {
  [ -d "$(rustc --print target-libdir --target "$WASM_TARGET" 2>/dev/null)" ]
}

# Only the Rust programs go on PATH, so that the system's C compiler and linker stay in use.
use_cached_toolchain() {
  [ -x "$PINION_CACHE/rust/bin/cargo" ] || return 1
  mkdir -p "$PINION_CACHE/bin"
  for program in cargo rustc rustdoc cargo-clippy clippy-driver cargo-fmt rustfmt; do
    [ -e "$PINION_CACHE/bin/$program" ] || ln -sf "$PINION_CACHE/rust/bin/$program" "$PINION_CACHE/bin/"
  done
  export PATH="$PINION_CACHE/bin:$PATH"
}

add_target_with_rustup() {
  command -v rustup >/dev/null && rustup target add "$WASM_TARGET" 2>/dev/null
}

install_toolchain_with_micromamba() {
  command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$PINION_CACHE/rust" --channel conda-forge \
      rust=1.96.0 "rust-std-$WASM_TARGET=1.96.0" >&2 &&
    use_cached_toolchain
}

has_wasm_target || use_cached_toolchain || add_target_with_rustup || install_toolchain_with_micromamba || {
  echo "Pinion needs Rust 1.95 or later with the $WASM_TARGET target. Install rustup, then run this again." >&2
  exit 1
}
