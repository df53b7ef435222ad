"""A server's resident memory."""

import re
import resource
import time
from contextlib import ExitStack
from http.client import HTTPResponse
from pathlib import Path

from bench.installation import PROJECT
from bench.processes import require
from bench.scale.site import Site
from bench.web import connect

STREAMS = 5000
AT_ONCE = 100


def raise_file_limit() -> None:
    """Servers that are started later inherit it."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def resident_mebibytes(site: Site) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{site.pinion.pid}/status").read_text())[0]) / 1024


def when_idle(site: Site) -> float:
    time.sleep(0.5)
    return resident_mebibytes(site)


def open_streams(site: Site, stack: ExitStack) -> list[HTTPResponse]:
    request = site.pinion.request("GET", f"{PROJECT}events")
    connections = [stack.enter_context(connect(request.port)) for _ in range(AT_ONCE)]
    for connection in connections:
        connection.request(request.method, request.path, headers=request.headers)
    streams = [stack.enter_context(connection.getresponse()) for connection in connections]
    require(all(stream.status == 200 for stream in streams), "a stream was refused")
    return streams


def with_streams(site: Site) -> float:
    with ExitStack() as stack:
        streams = [stream for _ in range(STREAMS // AT_ONCE) for stream in open_streams(site, stack)]
        site.run("freeze e29")
        stack.callback(site.run, "unfreeze e29")
        deadline = time.monotonic() + 60
        for stream in streams:
            while b'"action":"freeze"' not in (line := stream.readline()):
                require(line and time.monotonic() < deadline, "a stream did not get the change")
        return resident_mebibytes(site)


MEASURES = {"memory: idle after start": when_idle, f"memory: {STREAMS:,} event streams, after one change": with_streams}
