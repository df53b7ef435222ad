"""A Pinion server, and its admin's ways to reach it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.processes import LOOPBACK, Place, free_port
from bench.web import Request, send

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("PINION_BINARY") or ROOT / "target/release/pinion").resolve()
API = "/api/v1/"
PROJECT = "projects/default/"


@dataclass(frozen=True)
class Installation:
    place: Place
    port: int
    pid: int

    def run(self, *arguments: str | Path, status: int = 0) -> str:
        return self.place.run(BINARY, *arguments, status=status)

    def request(self, method: str, path: str, body: bytes | None = None) -> Request:
        """A call of the API, with the admin's token."""
        headers = {"Authorization": f"Bearer {self.place.variables['PINION_TOKEN']}"}
        return Request(self.port, method, API + path, headers, body)

    def get(self, path: str) -> Any:
        return send(self.request("GET", path)).json()

    def pins(self, environment: str) -> dict[str, str]:
        pins = self.get(f"{PROJECT}environments/{environment}")["pins"]
        return {name: pin["digest"] for name, pin in pins.items()}

    def json(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.run(*arguments, "--json", status=status))


@contextmanager
def serve(folder: Path, token: str, *options: str | Path) -> Iterator[Installation]:
    port = free_port()
    with Place(folder).serve(port, BINARY, "serve", "--listen", f"{LOOPBACK}:{port}", *options) as pid:
        yield Installation(Place(folder, {"PINION_URL": f"http://{LOOPBACK}:{port}", "PINION_TOKEN": token}), port, pid)
