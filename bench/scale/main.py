"""Times pages, API routes and commands on two data folders that differ only in how much history they have.

Make the folders with `cargo run --release --example generate`. They are changed: their pins and gates are put back,
but their history grows. In the names of jobs, $busiest is the artifact with the most versions, $longest the environment
with the most revisions, and $moved an artifact that is newer in e0 than in e1.

variables:
  PINION_BINARY                   the binary to time [default: target/release/pinion]
  SMALL_DATABASE, LARGE_DATABASE  passed to each server as --database
  RUNS                            samples of each job [default: up to 25, and fewer of slow jobs]
"""

import math
import os
from contextlib import ExitStack
from pathlib import Path

from bench import options, table
from bench.processes import Failure, workspace
from bench.scale import calls, commands, memory
from bench.scale.coverage import untimed_routes
from bench.scale.fixtures import furnished
from bench.scale.job import Job
from bench.scale.pages import PAGES
from bench.scale.site import Data, serve
from bench.timing import medians

JOBS = [*PAGES, *calls.READS, *commands.READS, *commands.WRITES, *calls.WRITES, *commands.PUSHES]
MOST_GROWTH = 1.5
SECONDS_A_JOB = 0.3

Times = dict[str, list[float]]
"""The seconds of each job that worked, by its name: on the small side, and on the large."""


def print_row(name: str, small: str, large: str, ratio: float, history: bool = False) -> None:
    marks = [f"**over {MOST_GROWTH}×**"] * (ratio > MOST_GROWTH) + ["lists history"] * history
    table.row(name, small, large, table.times(ratio), ", ".join(marks))


def measure_memory(names: list[str], work: Path, sides: dict[str, Data]) -> None:
    """Each figure is of a server that has done nothing else."""
    memory.raise_file_limit()
    for name in names:
        figures = []
        for side, data in sides.items():
            with serve(work / side, data) as site:
                figures.append(memory.MEASURES[name](site))
        small, large = figures
        print_row(name, f"{small:,.1f} MiB", f"{large:,.1f} MiB", large / small)


def measure_times(jobs: list[Job], work: Path, sides: dict[str, Data]) -> Times:
    runs, budget = options.count("RUNS", 25), math.inf if os.environ.get("RUNS") else SECONDS_A_JOB
    times: Times = {}
    with ExitStack() as stack:
        sites = [stack.enter_context(serve(work / side, data)) for side, data in sides.items()]
        for site, data in zip(sites, sides.values()):
            stack.enter_context(furnished(site, data))
        for job in jobs:
            try:
                small, large = (it.value for it in medians([job.trial(site) for site in sites], runs, budget))
            except (Failure, OSError) as failure:
                table.row(job.name, "", "", "", "**failed**: " + " ".join(str(failure).split()))
                continue
            times[job.name] = [small, large]
            print_row(job.name, table.milliseconds(small), table.milliseconds(large), large / small, job.history)
    return times


def print_summary(times: Times) -> None:
    if (one := times.get(commands.ONE_PIN.name)) and (every := times.get(commands.ALL_PINS.name)):
        small, large = (table.times(many / single) for many, single in zip(every, one))
        print(f"\nPromoting 2,000 pins takes {small} as long as promoting one on SMALL, and {large} on LARGE.")


def print_coverage(times: Times) -> None:
    untimed = untimed_routes(job for job in JOBS if job.name in times)
    for title, is_get in (("Other", False), ("GET", True)):
        routes = [f"`{method} {path}`" for method, path in untimed if (method == "GET") == is_get]
        print(f"\n{title} routes that were not timed: {', '.join(routes) or 'none'}.")


def main() -> str | None:
    parser = options.parser(__doc__)
    parser.add_argument("small", type=Path, metavar="SMALL", help="the data folder with a short history")
    parser.add_argument("large", type=Path, metavar="LARGE", help="the one with a long history")
    arguments = parser.parse_args()
    options.check_programs(parser)
    folders = {"SMALL": arguments.small, "LARGE": arguments.large}
    sides = {side: Data(path.resolve(), os.environ.get(f"{side}_DATABASE")) for side, path in folders.items()}
    if not all(path.is_dir() for path in folders.values()) or arguments.small.samefile(arguments.large):
        parser.error("SMALL and LARGE must be two data folders")
    jobs = [job for job in JOBS if arguments.only.search(job.name)]
    measures = [name for name in memory.MEASURES if arguments.only.search(name)]
    if not jobs and not measures:
        parser.error("no job matches")

    table.head("Job", "Small", "Large", "Ratio", "Note")
    try:
        with workspace() as work:
            measure_memory(measures, work, sides)
            times = measure_times(jobs, work, sides) if jobs else {}
    except (Failure, OSError) as failure:
        return str(failure)
    print_summary(times)
    if jobs == JOBS:
        print_coverage(times)
    return f"{len(jobs) - len(times)} jobs failed." if len(times) < len(jobs) else None
