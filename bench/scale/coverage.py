"""Which routes of the OpenAPI document no job asks for."""

import json
import re
from collections.abc import Iterable

from bench.installation import ROOT
from bench.scale.job import Call, Job


def untimed_routes(jobs: Iterable[Job]) -> list[tuple[str, str]]:
    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    routes = [(method.upper(), path) for path, operations in paths.items() for method in operations]
    # As in the router, /audit/export is not taken for /audit/{sequence}.
    by_precedence = sorted(routes, key=lambda route: route[1].count("{"))

    def route_of(call: Call) -> tuple[str, str] | None:
        asked = " ".join(call.route).split("?")[0]
        return next((it for it in by_precedence if re.fullmatch(re.sub(r"{\w+}", "[^/]+", " ".join(it)), asked)), None)

    timed = {route_of(job) for job in jobs if isinstance(job, Call)}
    return [route for route in routes if route not in timed]
