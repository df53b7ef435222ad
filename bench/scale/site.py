"""A server on one of the data folders, with all that the jobs refer to."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from bench import installation
from bench.installation import BINARY, PROJECT, Installation
from bench.processes import LOOPBACK, Place

PASSWORD = "a-throw-away-password"


@dataclass(frozen=True)
class Data:
    folder: Path
    database: str | None

    @property
    def options(self) -> list[str | Path]:
        return ["--data", self.folder, *(["--database", self.database] if self.database else [])]


@dataclass
class Site:
    pinion: Installation
    values: dict[str, object] = field(default_factory=dict)
    """What each $name in a job stands for here."""
    cookie: str = ""

    def fill(self, template: str) -> str:
        return Template(template).substitute(self.values)

    def arguments(self, line: str) -> list[str]:
        return shlex.split(self.fill(line))

    def run(self, line: str, status: int = 0) -> str:
        return self.pinion.run(*self.arguments(line), status=status)

    def place(self, as_approver: bool) -> Place:
        own = self.pinion.place
        return (
            Place(own.folder, {**own.variables, "PINION_TOKEN": self.fill("$approver_token")}) if as_approver else own
        )

    def newest_events(self) -> list[int]:
        """The last sequence numbers of the project's log and of the server's."""
        return [self.pinion.get(f"{log}audit?limit=1")["items"][0]["sequence"] for log in (PROJECT, "")]


@contextmanager
def serve(folder: Path, data: Data) -> Iterator[Site]:
    folder.mkdir(exist_ok=True)
    token = Place(folder).run(BINARY, "admin", "token", "--user", "admin", *data.options)
    with installation.serve(folder, token, *data.options, "--allow-webhook-host", LOOPBACK) as pinion:
        yield Site(pinion)
