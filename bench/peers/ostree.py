"""ostree, with a branch for each environment in a local repository that does not compress."""

from bench.peers.source import require_same
from bench.peers.tool import Tool
from bench.processes import require
from bench.timing import Trial

OSTREE = ["ostree", "--repo=repository"]
COMMIT = [*OSTREE, "commit", "--branch=staging", "--no-xattrs", "--canonical-permissions", "--tree=dir=tree"]
MOVE_PRODUCTION = [*OSTREE, "refs", "--force", "--create=production"]  # Quicker than `reset`.


class Ostree(Tool):
    def run(self, *arguments: str) -> str:
        return self.place.run(*OSTREE, *arguments)

    def create(self) -> None:
        self.clear("repository")
        self.run("init", "--mode=bare-user-only")

    def first_push(self) -> Trial:
        while True:
            self.create()
            sample = self.time(COMMIT)
            checkout = self.clear("checkout")
            self.run("checkout", "--user-mode", "staging", str(checkout))
            require_same(self.tree, checkout)
            yield sample

    def promote_all(self) -> Trial:
        self.create()
        old = self.place.run(*COMMIT)
        self.edit(*self.source.names)
        new = self.place.run(*COMMIT)
        while True:
            self.place.run(*MOVE_PRODUCTION, old)
            sample = self.time([*MOVE_PRODUCTION, "staging"])
            require(self.run("rev-parse", "production") == new != old, "ostree did not promote")
            yield sample
