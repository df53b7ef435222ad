"""goiardi, a Chef server, in memory and with no authentication. It gets the cookbooks as Pinion serves them."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.peers.chef import JSON_HEADERS, RESOLVE, Node, run_list
from bench.peers.pinion import SYNC, Pinion
from bench.peers.source import contents
from bench.peers.tool import Tool
from bench.processes import LOOPBACK, free_port
from bench.timing import Trial
from bench.web import Request, send

SEGMENTS = ("attributes", "definitions", "files", "libraries", "providers", "recipes", "resources", "templates")


class Goiardi(Tool):
    port: int

    def request(self, method: str, path: str, body: bytes | None = None) -> Request:
        return Request(self.port, method, f"/{path}", JSON_HEADERS, body)

    def call(self, method: str, path: str, document: object) -> Any:
        return send(self.request(method, path, json.dumps(document).encode())).json()

    def upload_files(self, folder: Path) -> None:
        files = {hashlib.md5(content).hexdigest(): content for content in contents(folder).values()}
        sandbox = self.call("POST", "sandboxes", {"checksums": dict.fromkeys(files)})
        for checksum, content in files.items():
            send(self.request("PUT", f"file_store/{checksum}", content))
        self.call("PUT", f"sandboxes/{sandbox['sandbox_id']}", {"is_completed": True})

    def upload_cookbook(self, name: str, cookbook: Any) -> None:
        """goiardi takes the older form of the document, which has a list of files for each folder."""
        segments: dict[str, list[object]] = {}
        for file in cookbook["all_files"]:
            folder = file["path"].split("/")[0]
            entry = {key: file[key] for key in ("path", "checksum", "specificity")} | {"name": Path(file["path"]).name}
            segments.setdefault(folder if folder in SEGMENTS else "root_files", []).append(entry)
        version = cookbook["version"]
        document = {
            "name": f"{name}-{version}",
            "cookbook_name": name,
            "version": version,
            "json_class": "Chef::CookbookVersion",
            "chef_type": "cookbook_version",
            "frozen?": False,
            "metadata": cookbook["metadata"],
        }
        self.call("PUT", f"cookbooks/{name}/{version}", document | segments)

    @contextmanager
    def filled(self) -> Iterator[tuple[str, set[str]]]:
        """Gives the widest run list, and what that needs."""
        with Pinion(self.place.folder, self.source).filled() as pinion:
            node = Node(pinion)
            cookbooks, widest = node.cookbooks(), node.widest()
            pinion.run(*SYNC)
        self.port = free_port()
        address = [f"--ipaddress={LOOPBACK}", f"--hostname={LOOPBACK}", f"--port={self.port}"]
        with self.place.serve(self.port, "goiardi", *address, "--log-level=error"):
            self.upload_files(self.place.folder / "synced")
            for name, cookbook in cookbooks.items():
                self.upload_cookbook(name, cookbook)
            pins = {name: f"= {cookbook['version']}" for name, cookbook in cookbooks.items()}
            self.call("POST", "environments", {"name": "production", "cookbook_versions": pins})
            yield widest

    def read(self) -> Trial:
        with self.filled():
            request = self.request("GET", "environments/production")
            yield from self.throughput(request, lambda body: len(json.loads(body)["cookbook_versions"]))

    def resolve(self) -> Trial:
        with self.filled() as (name, needed):
            yield from self.resolution(self.request("POST", RESOLVE, run_list(name)), needed)
