"""git, with a branch for each environment in a bare repository on the same disk."""

from bench.peers.source import require_same
from bench.peers.tool import Tool
from bench.processes import Command, require
from bench.timing import Trial

ADD = ["git", "-C", "tree", "add", "--all", "--force"]
COMMIT = ["git", "-C", "tree", "commit", "--quiet", "--message=Change"]
PUSH = ["git", "-C", "tree", "push", "--quiet", "../bare"]
PUSH_EDITS = ([*COMMIT, "--all"], [*PUSH, "staging"])
PROMOTE = [*PUSH, "staging:production"]
CLONE = ["git", "clone", "--quiet", "--branch=production", "bare", "synced"]


class Git(Tool):
    def run(self, *commands: Command) -> None:
        for command in commands:
            self.place.run(*command)

    def stored(self, revision: str) -> str:
        return self.place.run("git", "-C", "bare", "rev-parse", revision)

    def create(self) -> None:
        self.run(["git", "init", "--initial-branch=staging", self.clear("tree/.git").parent])
        self.run(["git", "init", "--bare", self.clear("bare")])

    def fill(self) -> None:
        self.edit(*self.source.names)  # So that each has the file that later edits change.
        self.create()
        self.run(ADD, COMMIT, [*PUSH, "staging"], PROMOTE)

    def check_pushed(self) -> None:
        differences = self.place.run("git", "-C", "tree", "status", "--porcelain", "--ignored")
        head = self.place.run("git", "-C", "tree", "rev-parse", "HEAD")
        require(not differences and head == self.stored("staging"), "git did not push every file")

    def first_push(self) -> Trial:
        while True:
            self.create()
            sample = self.time(ADD, COMMIT, [*PUSH, "staging"])
            self.check_pushed()
            yield sample

    def push_edit(self) -> Trial:
        self.fill()
        self.settle()
        while True:
            self.edit(self.source.artifact)
            sample = self.time(*PUSH_EDITS)
            self.check_pushed()
            yield sample

    def promote_one(self) -> Trial:
        name, git = self.source.artifact, ["git", "-C", "production"]
        self.fill()
        self.run(["git", "-C", "tree", "worktree", "add", "-b", "production", "../production"])
        self.settle()
        while True:
            self.edit(name)
            self.run(*PUSH_EDITS)
            sample = self.time(
                [*git, "restore", "--source=staging", "--staged", "--worktree", name],
                [*git, "commit", "--quiet", "--message=Promote"],
                [*git, "push", "--quiet", "../bare", "production"],
            )
            require(self.stored(f"production:{name}") == self.stored(f"staging:{name}"), "git did not promote")
            yield sample

    def promote_all(self) -> Trial:
        self.fill()
        self.edit(*self.source.names)
        self.run(*PUSH_EDITS)
        while True:
            self.run(["git", "-C", "bare", "update-ref", "refs/heads/production", "staging~"])
            sample = self.time(PROMOTE)
            require(self.stored("production") == self.stored("staging"), "git did not promote")
            yield sample

    def first_sync(self) -> Trial:
        self.fill()
        self.run(["git", "-C", "bare", "gc"])  # As a repository that has been in use is.
        while True:
            synced = self.clear("synced")
            sample = self.time(CLONE)
            require_same(self.tree, synced)
            yield sample

    def sync_again(self) -> Trial:
        self.fill()
        self.run(CLONE)
        self.settle()
        while True:
            sample = self.time(["git", "-C", "synced", "pull", "--quiet"])
            require_same(self.tree, self.place.folder / "synced")
            yield sample
