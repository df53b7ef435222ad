"""The jobs, who does each, and the goals."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bench.peers.copy import Copy
from bench.peers.git import Git
from bench.peers.goiardi import Goiardi
from bench.peers.oras import Oras
from bench.peers.ostree import Ostree
from bench.peers.pinion import Pinion
from bench.peers.source import Source
from bench.peers.tool import Tool
from bench.timing import Trial

T = TypeVar("T", bound=Tool)
Start = Callable[[Path, Source], Trial]

PEERS = {"git": ["git"], "ostree": ["ostree"], "oras": ["oras", "docker-registry"], "goiardi": ["goiardi"]}
"""Each peer's column, and the programs that it needs."""
FLOORS = {"cp -r": ["cp"], "oras, all as one archive": PEERS["oras"]}
"""These do less than the job. They are shown, and do not count for the ratio."""


def by(tool: type[T], job: Callable[[T], Trial]) -> Start:
    return lambda folder, source: job(tool(folder, source))


@dataclass(frozen=True)
class Job:
    name: str
    goal: int
    pinion: Start
    others: dict[str, Start]
    is_rate: bool = False
    """It is measured by wrk in requests a second, and not in seconds."""
    share_of_runs: float = 1


JOBS = [
    Job(
        "first push",
        4,
        by(Pinion, Pinion.first_push),
        {
            "git": by(Git, Git.first_push),
            "ostree": by(Ostree, Ostree.first_push),
            "oras": by(Oras, Oras.first_push),
            "oras, all as one archive": by(Oras, Oras.first_push_as_one),
        },
    ),
    Job("push of all after a one-file edit", 2, by(Pinion, Pinion.push_edit), {"git": by(Git, Git.push_edit)}),
    Job(
        "promote one",
        2,
        by(Pinion, Pinion.promote_one),
        {"git": by(Git, Git.promote_one), "oras": by(Oras, Oras.promote_one)},
    ),
    Job(
        "promote the environment",
        2,
        by(Pinion, Pinion.promote_all),
        {
            "git": by(Git, Git.promote_all),
            "ostree": by(Ostree, Ostree.promote_all),
            "oras": by(Oras, Oras.promote_all),
        },
    ),
    Job(
        "first sync",
        1,
        by(Pinion, Pinion.first_sync),
        {"git": by(Git, Git.first_sync), "cp -r": by(Copy, Copy.first_sync)},
    ),
    Job("sync with nothing new", 2, by(Pinion, Pinion.sync_again), {"git": by(Git, Git.sync_again)}),
    Job(
        "read an environment",
        4,
        by(Pinion, Pinion.read),
        {"oras": by(Oras, Oras.read), "goiardi": by(Goiardi, Goiardi.read)},
        is_rate=True,
        share_of_runs=0.15,
    ),
    Job(
        "resolve a run list",
        4,
        by(Pinion, Pinion.resolve),
        {"goiardi": by(Goiardi, Goiardi.resolve)},
        share_of_runs=5,
    ),
]
