"""What the trials of all tools have in common."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from bench import options
from bench.peers.source import Source
from bench.processes import Command, Place, require
from bench.timing import Sample, Trial, requests_a_second, time_processes
from bench.web import Request, connect, exchange, send


class Tool:
    """One tool at one job, in an empty folder. Each job is a method that gives a trial."""

    def __init__(self, folder: Path, source: Source) -> None:
        self.place = Place(folder)
        self.source = source
        self.tree = folder / "tree"
        self.make_tree()

    def make_tree(self) -> None:
        self.source.copy(self.tree)

    def edit(self, *names: str) -> None:
        for name in names:
            with (self.tree / name / "README.md").open("a") as file:
                file.write("One more line.\n")

    def clear(self, name: str) -> Path:
        path = self.place.folder / name
        if path.exists():
            shutil.rmtree(path)
        return path

    def settle(self) -> None:
        """Lets files grow old enough that a tool may trust their times."""
        time.sleep(2)

    def time(self, *commands: Command) -> Sample:
        # Otherwise a tool that flushes would pay for what was written before it started.
        os.sync()
        return time_processes(self.place, *commands)

    def throughput(self, request: Request, names_in: Callable[[bytes], int]) -> Trial:
        body = send(request).body
        require(names_in(body) == len(self.source.names), f"{request.path} does not list every artifact")
        while True:
            yield Sample(requests_a_second(self.place, request, options.count("DURATION", 3)), len(body))

    def resolution(self, request: Request, expected: set[str]) -> Trial:
        with connect(request.port) as connection:
            while True:
                answer = exchange(connection, request)
                require(set(answer.json()) == expected, f"{request.path} gave other cookbooks than the run list needs")
                yield Sample(answer.seconds, len(answer.body))
