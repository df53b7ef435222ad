"""Pinion with its defaults. It pushes from a git working tree, so it also records where each version came from."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import installation
from bench.installation import BINARY, PROJECT, Installation
from bench.peers.chef import Node
from bench.peers.source import contents
from bench.peers.tool import Tool
from bench.processes import Place, require
from bench.timing import Trial

FORWARD = ["--from", "staging", "--to", "production"]
SYNC = ["sync", "production", "synced"]


class Pinion(Tool):
    def make_tree(self) -> None:
        clone = self.place.folder / "clone"
        shutil.copytree(self.source.repository, clone, symlinks=True)
        self.tree = clone / self.source.prefix
        Place(clone).run("git", "status")  # Brings the index up to date with the copies.
        self.push = ["push", "--env", "staging", *(str(self.tree / name) for name in self.source.names)]

    def edit(self, *names: str) -> None:
        super().edit(*names)
        Place(self.tree).run("git", "add", "--all")
        Place(self.tree).run("git", "commit", "--message=Change")

    def digests(self, *folders: Path) -> set[str]:
        return {self.place.run(BINARY, "digest", folder) for folder in folders}

    @contextmanager
    def empty(self) -> Iterator[Installation]:
        self.clear("pinion-data")
        token = self.place.run(BINARY, "admin", "init", "--user", "admin")
        with installation.serve(self.place.folder, token) as server:
            self.place = server.place
            server.run("env", "create", "staging")
            server.run("env", "create", "production", "--after", "staging")
            yield server

    @contextmanager
    def filled(self) -> Iterator[Installation]:
        with self.empty() as server:
            server.run(*self.push)
            server.run("promote", "--all", *FORWARD)
            yield server

    def first_push(self) -> Trial:
        expected = self.digests(*(self.tree / name for name in self.source.names))
        while True:
            with self.empty() as server:
                sample = self.time([BINARY, *self.push])
                require(set(server.pins("staging").values()) == expected, "Pinion did not pin every folder")
            yield sample

    def push_edit(self) -> Trial:
        with self.filled() as server:
            self.settle()
            while True:
                before = set(server.pins("staging").values())
                self.edit(self.source.artifact)
                sample = self.time([BINARY, *self.push])
                new = set(server.pins("staging").values()) - before
                require(new == self.digests(self.tree / self.source.artifact), "Pinion did not pin the edit")
                yield sample

    def promote_one(self) -> Trial:
        with self.filled() as server:
            while True:
                self.edit(self.source.artifact)
                server.run("push", "--env", "staging", self.tree / self.source.artifact)
                moving = dict(server.pins("staging").items() - server.pins("production").items())
                require(len(moving) == 1, "the edit did not make one new version")
                sample = self.time([BINARY, "promote", *moving, *FORWARD])
                require(server.pins("production") == server.pins("staging"), "Pinion did not promote")
                yield sample

    def promote_all(self) -> Trial:
        with self.filled() as server:
            self.edit(*self.source.names)
            server.run(*self.push)
            new = server.pins("staging")
            while True:
                require(not server.pins("production").items() & new.items(), "some pins have nowhere to move")
                sample = self.time([BINARY, "promote", "--all", *FORWARD])
                require(server.pins("production") == new, "Pinion did not promote")
                server.run("restore", "production", "--at", "1")
                yield sample

    def sync(self, is_first: bool) -> Trial:
        with self.filled() as server:
            pins = server.pins("production")
            server.run(*SYNC)
            synced = self.place.folder / "synced"
            require(self.digests(*(synced / name for name in pins)) == set(pins.values()), "Pinion synced other files")
            expected = [contents(synced / name) for name in pins]
            self.settle()
            while True:
                if is_first:
                    self.clear("synced")
                sample = self.time([BINARY, *SYNC])
                require([contents(synced / name) for name in pins] == expected, "Pinion synced other files")
                yield sample

    def first_sync(self) -> Trial:
        return self.sync(is_first=True)

    def sync_again(self) -> Trial:
        return self.sync(is_first=False)

    def read(self) -> Trial:
        with self.filled() as server:
            request = server.request("GET", f"{PROJECT}environments/production")
            yield from self.throughput(request, lambda body: len(json.loads(body)["pins"]))

    def resolve(self) -> Trial:
        with self.filled() as server:
            node = Node(server)
            name, needed = node.widest()
            yield from self.resolution(node.resolve(name), needed)
