"""Times Pinion beside git, ostree, oras with a docker-registry, and goiardi, and prints a table of medians.

The ratio says how many times as fast as the fastest peer Pinion is. A peer that is not installed is skipped.

variables:
  PINION_BINARY  the binary to time [default: target/release/pinion]
  RUNS           samples of each command [default: 20]; wrk takes 0.15 times as many, and a single request 5 times
  DURATION       seconds of each sample by wrk [default: 3]
  TMPDIR         where the work is done, and so which disk is timed
"""

import math
import statistics
import tempfile
from pathlib import Path

from bench import options, table
from bench.peers.jobs import FLOORS, JOBS, PEERS, Job
from bench.peers.source import Source, contents, load
from bench.processes import Failure, workspace
from bench.timing import Sample, medians


def describe(source: Source) -> str:
    sizes = [len(it) for name in source.names for it in contents(source.folder / name).values()]
    return (
        f"{len(source.names)} artifacts with {len(sizes):,} files, of {statistics.median(sizes):,.0f} bytes at the "
        f"median. The one that is edited and promoted is {source.artifact}.\n"
    )


def measure(job: Job, others: list[str], work: Path, source: Source, runs: int) -> dict[str, Sample]:
    starts = {"Pinion": job.pinion} | {name: job.others[name] for name in others}
    with tempfile.TemporaryDirectory(dir=work) as folder:
        trials = [start(Path(tempfile.mkdtemp(dir=folder)), source) for start in starts.values()]
        return dict(zip(starts, medians(trials, math.ceil(runs * job.share_of_runs))))


def print_row(job: Job, samples: dict[str, Sample]) -> None:
    def cell(name: str) -> str:
        if name not in samples:
            return "skipped" if name in job.others else ""
        value, size = samples[name]
        figure = f"{value:,.0f}/s" if job.is_rate else table.milliseconds(value)
        return figure if size is None else f"{figure} ({size:,} B)"

    own, peers = samples["Pinion"].value, [samples[name].value for name in PEERS if name in samples]
    ratio = min((own / peer if job.is_rate else peer / own for peer in peers), default=None)
    table.row(
        job.name,
        *map(cell, ["Pinion", *PEERS]),
        "; ".join(f"{name}: {cell(name)}" for name in FLOORS if name in samples),
        table.times(ratio) if ratio else "",
        f"{job.goal}×" + (", missed" if ratio and ratio < job.goal else ""),
    )


def compare(jobs: list[Job], work: Path, source: Source, runs: int) -> list[str]:
    """Prints the table, and gives the failures."""
    needs, notes, failures = PEERS | FLOORS, set(), []
    table.head("Job", "Pinion", *PEERS, "Floor", "Ratio", "Goal")
    for job in jobs:
        if job.is_rate and options.missing("wrk"):
            notes.add(f"Skipped the job “{job.name}”: install wrk.")
            continue
        if "goiardi" in job.others and not source.has_only_cookbooks:
            notes.add(f"Skipped the job “{job.name}”: its fastest peer takes only cookbooks.")
            continue
        absent = {name: options.missing(*needs[name]) for name in job.others}
        notes |= {f"Skipped {name}: install {absent[name]}." for name in PEERS if absent.get(name)}
        try:
            print_row(job, measure(job, [name for name in absent if not absent[name]], work, source, runs))
        except (Failure, OSError) as failure:
            table.row(job.name, "failed")
            failures.append(f"{job.name}: {failure}")
    for note in sorted(notes):
        print(f"\n{note}")
    return failures


def main() -> str | None:
    parser = options.parser(__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="has a subfolder for each artifact; it is cloned or copied, never changed [default: generated cookbooks]",
    )
    parser.add_argument("artifact", nargs="?", metavar="ARTIFACT", help="the subfolder to edit and to promote")
    arguments = parser.parse_args()
    options.check_programs(parser)
    jobs = [job for job in JOBS if arguments.only.search(job.name)]
    if not jobs:
        parser.error("no job matches; there are: " + "; ".join(job.name for job in JOBS))
    runs = options.count("RUNS", 20)
    with workspace() as work:
        try:
            source = load(work, arguments.folder, arguments.artifact)
        except (Failure, OSError) as failure:
            parser.error(str(failure))
        print(describe(source))
        return "\n".join(compare(jobs, work, source, runs)) or None
