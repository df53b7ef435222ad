//! Names of projects, artifacts, environments and users.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr, sync::Arc};

use crate::{Error, Result};

const MAX_LENGTH: usize = 128;

/// The project that exists from the start.
pub const DEFAULT_PROJECT: &str = "default";
/// The environment that every project has, and that overlays fall back to.
pub const DEFAULT_ENVIRONMENT: &str = "_default";

/// Safe as it stands in a URL, a file name and a shell command.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<str>);

text_type!(Name, "Letters, digits, `_`, `-` and `.`, not starting with `.` or `-`.");

impl Name {
    pub fn default_project() -> Self {
        Self(DEFAULT_PROJECT.into())
    }

    pub fn default_environment() -> Self {
        Self(DEFAULT_ENVIRONMENT.into())
    }

    pub fn is_default_environment(&self) -> bool {
        &*self.0 == DEFAULT_ENVIRONMENT
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        if (1..=MAX_LENGTH).contains(&text.len()) && text.bytes().all(allowed) && !text.starts_with(['.', '-']) {
            return Ok(Self(text.into()));
        }
        Err(Error::invalid(format!("{:?} is not a name.", crate::words::shorten(text, MAX_LENGTH)))
            .remedy(format!("Use 1 to {MAX_LENGTH} letters, digits, _, - or ., and do not start with . or -.")))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_rule() {
        for good in ["web", "_default", "role.web", "2027", "no", "a-b_C.d"] {
            assert_eq!(good.parse::<Name>().unwrap().to_string(), good);
        }
        for bad in ["", ".hidden", "-flag", "a/b", "a b", "café", "a@b", "a\n", &"x".repeat(129)] {
            assert!(bad.parse::<Name>().is_err(), "{bad:?}");
        }
    }
}
