"""cp, which shows what merely writing the files costs."""

from bench.peers.source import require_same
from bench.peers.tool import Tool
from bench.timing import Trial


class Copy(Tool):
    def first_sync(self) -> Trial:
        while True:
            synced = self.clear("synced")
            sample = self.time(["cp", "-r", self.tree, synced])
            require_same(self.tree, synced)
            yield sample
