"""Speaks to Pinion as chef-client does."""

import base64
import hashlib
import json
import textwrap
import time
from collections.abc import Mapping
from typing import Any

from bench.installation import PROJECT, Installation
from bench.keys import PRIVATE_KEY, PUBLIC_KEY, make_key
from bench.web import Request, send

RESOLVE = "environments/production/cookbook_versions"
JSON_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}
NODE = "node"
API_VERSION = "2"


def run_list(*names: str) -> bytes:
    return json.dumps({"run_list": names}).encode()


def reach(needs: Mapping[str, list[str]], start: str) -> set[str]:
    found, waiting = set(), [start]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += needs[name]
    return found


class Node:
    """A node of production, with a key of its own."""

    def __init__(self, pinion: Installation) -> None:
        self.pinion = pinion
        make_key(pinion.place)
        pinion.run("chef", "key", "add", NODE, "--public-key", PUBLIC_KEY, "--env", "production")

    def resolve(self, *names: str) -> Request:
        """Signed by version 1.3. It can be sent again for 15 minutes."""
        path, body, place = f"/organizations/default/{RESOLVE}", run_list(*names), self.pinion.place
        signed = {
            "X-Ops-Content-Hash": base64.b64encode(hashlib.sha256(body).digest()).decode(),
            "X-Ops-Sign": "version=1.3",
            "X-Ops-Timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "X-Ops-UserId": NODE,
            "X-Ops-Server-API-Version": API_VERSION,
        }
        text = "\n".join(f"{name}:{value}" for name, value in {"Method": "POST", "Path": path, **signed}.items())
        place.run("openssl", "dgst", "-sha256", "-sign", PRIVATE_KEY, "-out", "signature", stdin=text)
        lines = textwrap.wrap(base64.b64encode((place.folder / "signature").read_bytes()).decode(), 60)
        signature = {f"X-Ops-Authorization-{number}": line for number, line in enumerate(lines, 1)}
        return Request(self.pinion.port, "POST", path, JSON_HEADERS | signed | signature, body)

    def cookbooks(self) -> Any:
        """Chef's document of each pinned cookbook, by name."""
        return send(self.resolve(*self.pinion.pins("production"))).json()

    def widest(self) -> tuple[str, set[str]]:
        """The cookbook that reaches the most others, and all that its run list needs."""
        pins = self.pinion.get(f"{PROJECT}environments/production")["pins"]
        needs = {name: [it["name"] for it in pin["dependencies"]] for name, pin in pins.items()}
        return max(((name, reach(needs, name)) for name in sorted(needs)), key=lambda it: len(it[1]))
