//! Repositories. The `git` program fetches, so the user's keys, helpers and rewriting of addresses all work.
//! Nothing is checked out, so no setting or attribute can change a byte.

use std::{path::Path, process::Command, sync::Arc};

use pinion_artifact::tree::TOP;
use pinion_model::{
    Error, Result,
    address::{Git, less_secrets},
    provenance::{check_commit_id, without_credentials},
};

use super::{Opened, Sources, unfetchable};
use crate::git::CommitTree;

const FETCHED: &str = "refs/fetched";

/// In a hook or an alias, these would point git at the repository that it runs for.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_QUARANTINE_PATH",
];

fn run(folder: &Path, remote: &str, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    REPOSITORY_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
    git.arg("--git-dir").arg(folder).args([
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
        "-c",
        "fetch.unpackLimit=1",
    ]);
    let output = git
        .args(arguments)
        .output()
        .map_err(|cause| unfetchable(format!("git cannot be run ({cause})")).remedy("Install git."))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    // Git quotes the remote, and at times a part of it that it took for a host or a port.
    let said = String::from_utf8_lossy(&output.stderr).replace(remote, &less_secrets(remote));
    let secrets = remote.split(['/', ':', '@']).filter(|part| !less_secrets(remote).contains(part));
    let said = secrets.fold(said, |said, secret| said.replace(secret, "…"));
    Err(unfetchable(
        said.lines().filter(|line| !line.is_empty()).take(3).collect::<Vec<_>>().join(" ").trim_end_matches('.'),
    ))
}

/// The full name of the ref that is meant, and its commit. As in git, a tag wins over a branch.
fn look_up(folder: &Path, Git { remote, reference, .. }: &Git) -> Result<Option<(String, String)>> {
    let wanted = reference.as_deref().unwrap_or("HEAD");
    let listed = run(folder, remote, &["ls-remote", "--symref", "--", remote, wanted, &format!("{wanted}^{{}}")])?;
    let lines: Vec<_> = listed.lines().filter_map(|line| line.split_once('\t')).collect();
    let value = |name: &str| lines.iter().rev().find(|(_, it)| *it == name).map(|(value, _)| *value);
    let found =
        ["", "refs/", "refs/tags/", "refs/heads/"].iter().map(|start| format!("{start}{wanted}")).find_map(|name| {
            let commit = value(&format!("{name}^{{}}")).or(value(&name))?;
            let target = lines.iter().find_map(|(value, it)| value.strip_prefix("ref: ").filter(|_| *it == name));
            Some((target.map_or(name.clone(), String::from), commit.to_owned()))
        });
    Ok(found)
}

/// Whether its ref now means another commit than `commit`. That takes no fetch.
pub fn has_moved(git: &Git, commit: &str) -> Result<bool> {
    let folder = tempfile::tempdir().map_err(Error::internal)?;
    Ok(look_up(folder.path(), git)?
        .map_or(!git.reference.as_ref().is_some_and(|it| commit.starts_with(it)), |(_, now)| now != commit))
}

impl Sources {
    pub(super) fn open_git(&self, git @ Git { remote, reference, depth }: &Git) -> Result<Opened> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let (found, id) = (
            look_up(folder.path(), git)?,
            reference.as_ref().map(|it| it.to_lowercase()).filter(|it| check_commit_id(it).is_ok()),
        );
        let no_such_ref = || {
            Error::not_found(format!(
                "The repository has no branch, tag or commit {}.",
                reference.as_deref().unwrap_or("HEAD")
            ))
            .remedy("Check what follows ref=.")
        };
        let (refspecs, revision) = match (&found, &id) {
            (Some((name, _)), _) => (vec![format!("{name}:{FETCHED}")], FETCHED),
            (None, Some(id)) if id.len() >= 40 => (vec![format!("{id}:{FETCHED}")], FETCHED),
            // A server cannot be asked for the start of an id.
            (None, Some(id)) => (vec!["refs/heads/*:refs/heads/*".into(), "refs/tags/*:refs/tags/*".into()], &**id),
            (None, None) => return Err(no_such_ref()),
        };
        let is_sha256 = found.as_ref().map(|(_, commit)| commit).or(id.as_ref()).is_some_and(|it| it.len() == 64);
        let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        run(
            folder.path(),
            remote,
            &["-c", "init.defaultRefFormat=files", "init", "--quiet", "--bare", "--template=", format],
        )?;
        let depth = depth.map(|depth| format!("--depth={depth}"));
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        fetch.extend(depth.as_deref().into_iter().chain(["--", remote]).chain(refspecs.iter().map(String::as_str)));
        run(folder.path(), remote, &fetch)?;

        let branch = found.and_then(|(name, _)| name.strip_prefix("refs/heads/").map(String::from));
        let identity = without_credentials(remote);
        let tree = Arc::new(CommitTree::open(folder, revision, branch, identity.clone())?.ok_or_else(no_such_ref)?);
        let name =
            identity.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').rsplit(['/', ':']).next();
        Ok(Opened {
            commit: Some(tree.clone()),
            ..self.opened(tree.clone(), TOP.into(), name, identity.clone(), tree.id.to_string())
        })
    }
}
