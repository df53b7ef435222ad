"""The artifacts that every tool works on. Each trial gets a copy of its own."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.peers import cookbooks
from bench.processes import Failure, Place, require


def contents(folder: Path) -> dict[Path, bytes]:
    """Each file by its path, without what git keeps for itself."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (Path(parent, name) for name in files if name != ".git"):
            found[file.relative_to(folder)] = os.readlink(bytes(file)) if file.is_symlink() else file.read_bytes()
    return found


def require_same(expected: Path, actual: Path) -> None:
    require(contents(expected) == contents(actual), f"{actual} differs from {expected}")


@dataclass(frozen=True)
class Source:
    repository: Path
    prefix: str
    """The folder in the repository that holds the artifacts."""
    names: list[str]
    artifact: str
    """The one to edit and to promote."""

    @property
    def folder(self) -> Path:
        return self.repository / self.prefix

    @property
    def has_only_cookbooks(self) -> bool:
        return all(any((self.folder / name).glob("metadata.*")) for name in self.names)

    def copy(self, target: Path) -> None:
        for name in self.names:
            shutil.copytree(self.folder / name, target / name, symlinks=True)


def tracking_repository(folder: Path) -> tuple[str, str] | None:
    """The repository that has files of this folder, and the folder's path in it."""
    place = Place(folder)
    try:
        require(place.run("git", "ls-tree", "HEAD"), "not committed")
    except Failure:
        return None
    return place.run("git", "rev-parse", "--show-toplevel"), place.run("git", "rev-parse", "--show-prefix")


def load(work: Path, folder: Path | None, artifact: str | None) -> Source:
    """Clones the folder's repository, for Pinion reads its history. Other folders get a repository of one commit."""
    repository = work / "source"
    if folder and (tracked := tracking_repository(folder)):
        origin, prefix = tracked
        Place(work).run("git", "clone", "--quiet", "--no-hardlinks", origin, repository)
    else:
        prefix = "artifacts"
        if folder:
            shutil.copytree(folder, repository / prefix, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        else:
            cookbooks.generate(repository / prefix)
        for step in (["init"], ["add", "--all", "--force"], ["commit", "--message=Start"], ["gc"]):
            Place(repository).run("git", *step)
    names = sorted(it.name for it in (repository / prefix).iterdir() if it.is_dir() and not it.name.startswith("."))
    require(names, f"{folder} has no subfolders")
    require(artifact is None or artifact in names, f"{folder} has no subfolder {artifact}")
    return Source(repository, prefix, names, artifact or names[len(names) // 2])
