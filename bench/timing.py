"""Takes samples, in turns, so that a slow moment of the machine meets every side."""

import json
import math
import re
import statistics
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from bench.processes import LOOPBACK, Command, Place, quote, require
from bench.web import Request


class Sample(NamedTuple):
    value: float
    size: int | None = None
    """The bytes of the answer, if it is a request's."""


Trial = Generator[Sample, None, None]
"""Sets a job up, and then for each sample prepares it, times it and checks its work."""


def medians(trials: Sequence[Trial], runs: int, budget: float = math.inf) -> list[Sample]:
    """After a round to warm up, takes `runs` rounds.

    Past the budget, in seconds, three rounds will do, and past ten times the budget, one.
    """
    with ExitStack() as stack:
        for trial in trials:
            next(stack.enter_context(closing(trial)))
        rounds: list[list[Sample]] = []
        start = time.monotonic()
        while len(rounds) < runs and time.monotonic() - start < budget * (10 if len(rounds) < 3 else 1):
            rounds.append([next(trial) for trial in trials])
    return [Sample(statistics.median(it.value for it in side), side[-1].size) for side in zip(*rounds)]


def time_processes(place: Place, *commands: Command, status: int = 0) -> Sample:
    """Runs each command once, with no shell, and adds up their times."""
    report = place.folder / "times.json"
    options: Command = ["--shell=none", "--runs=1", "--output=inherit", "--export-json", report]
    place.run("hyperfine", *options, *(["--ignore-failure"] if status else []), *map(quote, commands))
    results = json.loads(report.read_text())["results"]
    for result in results:
        require(result["exit_codes"] == [status], f"{result['command'][:200]} exited with {result['exit_codes']}")
    return Sample(sum(result["median"] for result in results))


def requests_a_second(place: Place, request: Request, seconds: int) -> float:
    headers = [f"--header={name}: {value}" for name, value in request.headers.items()]
    report = place.run(
        "wrk", "-t1", "-c16", f"-d{seconds}s", *headers, f"http://{LOOPBACK}:{request.port}{request.path}"
    )
    require("Non-2xx" not in report and "Socket errors" not in report, f"some requests failed: {report}")
    rate = float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])
    require(rate, f"no request was answered: {report}")
    return rate
