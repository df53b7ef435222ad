"""oras and a container registry. An environment is a tag on a manifest that has a layer for each artifact."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from bench.peers.tool import Tool
from bench.processes import LOOPBACK, Command, Place, free_port, require
from bench.timing import Sample, Trial
from bench.web import Request, send


def layers(manifest: bytes) -> int:
    return len(json.loads(manifest)["layers"])


class Oras(Tool):
    port: int

    def make_tree(self) -> None:
        super().make_tree()
        self.place = Place(self.tree)  # oras names each layer by the path that it is given.

    @contextmanager
    def registry(self) -> Iterator[None]:
        self.port = free_port()
        storage = {
            "filesystem": {"rootdirectory": str(self.clear("../registry"))},
            "cache": {"blobdescriptor": "inmemory"},
        }
        settings = {
            "version": "0.1",
            "log": {"level": "error", "accesslog": {"disabled": True}},
            "storage": storage,
            "http": {"addr": f"{LOOPBACK}:{self.port}"},
        }
        place = Place(self.tree.parent)
        (place.folder / "registry.yml").write_text(json.dumps(settings))
        with place.serve(self.port, "docker-registry", "serve", "registry.yml"):
            yield

    def command(self, verb: str, tag: str, *arguments: str) -> Command:
        return ["oras", verb, "--plain-http", f"{LOOPBACK}:{self.port}/release:{tag}", *arguments]

    def manifest(self, tag: str) -> Request:
        accept = {"Accept": "application/vnd.oci.image.manifest.v1+json"}
        return Request(self.port, "GET", f"/v2/release/manifests/{tag}", accept)

    def time_push(self, *paths: str) -> Sample:
        with self.registry():
            sample = self.time(self.command("push", "staging", *paths))
            require(layers(send(self.manifest("staging")).body) == len(paths), "oras did not push everything")
            return sample

    def first_push(self) -> Trial:
        while True:
            yield self.time_push(*self.source.names)

    def first_push_as_one(self) -> Trial:
        self.source.copy(self.tree / "as-one-archive")
        while True:
            yield self.time_push("as-one-archive")

    def promote(self, *names: str) -> Trial:
        with self.registry():
            self.place.run(*self.command("push", "old", *names))
            self.edit(*names)
            self.place.run(*self.command("push", "staging", *names))
            old, new = (send(self.manifest(tag)).body for tag in ("old", "staging"))
            while True:
                self.place.run(*self.command("tag", "old", "production"))
                sample = self.time(self.command("tag", "staging", "production"))
                require(send(self.manifest("production")).body == new != old, "oras did not promote")
                yield sample

    def promote_one(self) -> Trial:
        """Here the artifact has a repository of its own, where one tag moves it and no other artifact adds work."""
        return self.promote(self.source.artifact)

    def promote_all(self) -> Trial:
        return self.promote(*self.source.names)

    def read(self) -> Trial:
        with self.registry():
            self.place.run(*self.command("push", "production", *self.source.names))
            yield from self.throughput(self.manifest("production"), layers)
