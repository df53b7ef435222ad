//! Where a push came from. The client reports this; time and creator are the server's own.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, Time, words::shorten};

/// How many commits one push may list for one artifact, newest first.
pub const MAX_COMMITS: usize = 100;
/// How many ancestors of its commit a push reports, so that a slower push of one of them can be recognized.
pub const MAX_ANCESTORS: usize = 200;
const MAX_TEXT: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub time: Time,
    pub subject: String,
}

/// What source control knew of an artifact's folder when it was pushed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Scm {
    /// The commit that was checked out.
    pub commit: String,
    pub branch: Option<String>,
    /// Without credentials.
    pub remote: Option<String>,
    /// The artifact's folder within the repository.
    pub path: Option<String>,
    /// The pushed files differ from the commit's.
    #[serde(default)]
    pub uncommitted: bool,
    /// The last commit that touched the artifact. Unknown in a clone too shallow to tell.
    pub changed_in: Option<String>,
    /// Of `changed_in`, as are `author` and `time`.
    pub subject: Option<String>,
    pub author: Option<String>,
    pub time: Option<Time>,
}

/// The address that a push was made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Fetched {
    /// As it was written, less secrets.
    pub address: String,
    /// What that meant then: a commit, a checksum, a module's version or an image's digest.
    pub resolved: String,
}

/// Where a copied version was first pushed, as whoever copied it says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub server: String,
    pub project: crate::Name,
    pub creator: crate::Name,
    pub pushed_at: Time,
}

impl std::fmt::Display for Imported {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "project {} of {}, where {} pushed it at {}",
            self.project,
            self.server,
            self.creator,
            self.pushed_at.in_words()
        )
    }
}

impl Fetched {
    pub fn clean(&mut self) {
        self.address = crate::address::less_secrets(&self.address);
        [&mut self.address, &mut self.resolved].into_iter().for_each(clean_text);
    }
}

impl Scm {
    /// The last commit that touched the artifact, if that is known.
    pub fn last_change(&self) -> Option<Commit> {
        let (id, subject) = (self.changed_in.clone()?, self.subject.clone()?);
        Some(Commit { id, subject, author: self.author.clone().unwrap_or_default(), time: self.time? })
    }

    /// The repository and path, if the repository has a remote to be known by.
    pub fn origin(&self) -> Option<String> {
        Some(format!("{}//{}", repository_identity(self.remote.as_ref()?), self.path.as_deref().unwrap_or_default()))
    }

    /// Makes a client's report safe to store and to show.
    pub fn clean(&mut self) -> Result<()> {
        check_commit_id(&self.commit)?;
        self.changed_in.as_deref().map(check_commit_id).transpose()?;
        self.remote = self.remote.as_deref().map(without_credentials);
        let texts = [&mut self.branch, &mut self.remote, &mut self.path, &mut self.subject, &mut self.author];
        texts.into_iter().flatten().for_each(clean_text);
        Ok(())
    }
}

impl Commit {
    pub fn clean(&mut self) -> Result<()> {
        clean_text(&mut self.author);
        clean_text(&mut self.subject);
        check_commit_id(&self.id)
    }
}

pub fn check_commit_id(id: &str) -> Result<()> {
    if (7..=64).contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
        return Ok(());
    }
    Err(Error::invalid(format!("{:?} is not a commit id.", shorten(id, 64)))
        .remedy("Give 7 to 64 lower-case hex digits."))
}

pub fn short_commit(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

/// A commit message cannot be corrected after the fact, so odd text is tidied and not refused.
pub fn clean_text(text: &mut String) {
    *text = shorten(text, MAX_TEXT).replace(char::is_control, " ");
}

/// Drops the user, password and query of a remote. A token can sit in any of them.
pub fn without_credentials(remote: &str) -> String {
    let (scheme, rest) = remote.split_at(remote.find("://").map_or(0, |at| at + 3));
    let is_local_path = rest.starts_with(['/', '.']) && matches!(scheme, "" | "file://");
    if is_local_path {
        return remote.into();
    }
    // The last `@`, because people paste passwords that hold `/` or `@` unescaped.
    let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
    format!("{scheme}{}", rest.split(['?', '#']).next().unwrap_or_default())
}

/// The page of a commit at its forge, if the remote names a host. Most forges share GitHub's form of address.
pub fn commit_url(remote: &str, commit: &str) -> Option<String> {
    let repository = repository_identity(remote);
    let (host, path) = repository.split_once('/')?;
    let is_plain = repository.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-~".contains(&byte));
    let word = if host == "bitbucket.org" { "commits" } else { "commit" };
    (is_plain && host.contains('.') && !host.starts_with('.')).then(|| format!("https://{host}/{path}/{word}/{commit}"))
}

/// One text for a repository however it was cloned: over HTTPS or SSH, with or without `.git`.
fn repository_identity(remote: &str) -> String {
    let remote = without_credentials(remote);
    let address = match remote.split_once("://") {
        Some((_, rest)) => {
            let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
            format!("{}/{path}", host.split(':').next().unwrap_or_default())
        }
        None => remote.replacen(':', "/", 1),
    };
    address.trim_end_matches('/').trim_end_matches(".git").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_credential_survives() {
        for remote in [
            "https://ci:secret@git.example/o/r.git",
            "https://secret@git.example/o/r.git",
            "https://ci:se/cr@et@git.example/o/r.git",
            "https://git.example/o/r.git?token=secret",
        ] {
            assert_eq!(without_credentials(remote), "https://git.example/o/r.git");
        }
        assert_eq!(without_credentials("/srv/git/a@b"), "/srv/git/a@b");
    }

    #[test]
    fn commits_link_to_a_forge_and_to_nothing_else() {
        assert_eq!(commit_url("git@git.example:o/r.git", "abc").unwrap(), "https://git.example/o/r/commit/abc");
        for remote in ["/srv/git/r", "../r", "javascript:alert(1)//a.b/c", "file:///srv/r"] {
            assert_eq!(commit_url(remote, "abc"), None, "{remote}");
        }
    }

    #[test]
    fn clones_of_one_repository_are_recognized() {
        for remote in ["git@git.example:o/r.git", "ssh://git@git.example:2222/o/r", "https://ci:x@git.example/O/r/"] {
            assert_eq!(repository_identity(remote), "git.example/o/r");
        }
    }
}
