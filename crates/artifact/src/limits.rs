//! Limits on what is pushed, set well above real use. `docs/limits.md` lists them.

use pinion_model::{Code, Error, Result};

pub const MAX_FILES: usize = 250_000;
pub const MAX_PATH_BYTES: usize = 1024;
pub const MAX_DEPTH: usize = 64;
pub const MAX_ARTIFACTS_PER_PUSH: usize = 10_000;
/// Of everything that one push sends, once unpacked.
pub const MAX_PUSH_BYTES: u64 = 32 << 30;
/// Of a metadata or ignore file.
pub const MAX_METADATA_BYTES: u64 = 1 << 20;
pub const MAX_KIND_BYTES: usize = 256 << 10;
/// Of the lists and maps in a metadata file.
pub const MAX_NESTING: usize = 100;
/// Of the values in a YAML file, once its aliases are expanded.
pub const MAX_VALUES: usize = 1_000_000;
/// Of the manifests, or the provenance, of one push.
pub const MAX_LISTING_BYTES: u64 = 64 << 20;

/// Of a file that a diff compares, or that a page shows.
pub const MAX_DIFF_FILE_BYTES: u64 = 8 << 20;
/// Of all that one diff compares. Files past it are only named, and can be asked for one by one.
pub const MAX_DIFF_BYTES: u64 = 32 << 20;

/// `what` follows the limit in "More than 64 …".
pub fn check<T: PartialOrd + std::fmt::Display>(amount: T, limit: T, what: &str) -> Result<()> {
    if amount <= limit {
        return Ok(());
    }
    Err(Error::new(Code::TooLarge, format!("More than {limit} {what}, which is the limit."))
        .remedy("Make it smaller, split it, or leave files out with .pinionignore."))
}
