"""Runs commands and servers in a scratch folder, apart from the user's own settings."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]
LOOPBACK = "127.0.0.1"


class Failure(Exception):
    """Something did not do its work, so its time would mean nothing."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def quote(command: Command) -> str:
    return shlex.join(map(str, command))


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder that is also the home of every program started meanwhile."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory(prefix="pinion-bench-") as folder:
        for name in list(os.environ):
            is_proxy = name.lower().endswith("_proxy")
            if is_proxy or name.startswith(("PINION_", "GIT_", "GOIARDI_", "REGISTRY_", "OSTREE_", "DOCKER_", "XDG_")):
                del os.environ[name]
        os.environ.update(HOME=folder, GIT_CONFIG_NOSYSTEM="1")
        Path(folder, ".gitconfig").write_text("[user]\nname = ci\nemail = ci@example.test\n")
        yield Path(folder)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@dataclass(frozen=True)
class Place:
    """A working folder, and the variables that programs get there."""

    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def run(self, *command: str | Path, status: int = 0, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **self.variables},
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        require(
            done.returncode == status, f"{quote(command)[:200]} exited with {done.returncode}: {done.stderr[-600:]}"
        )
        return done.stdout.strip()

    @contextmanager
    def serve(self, port: int, *command: str | Path) -> Iterator[int]:
        """Keeps a server running, and gives its process id once it listens."""
        log = self.folder / f"server-{port}.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                command, cwd=self.folder, env={**os.environ, **self.variables}, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + 120
            while not is_listening(port):
                is_starting = server.poll() is None and time.monotonic() < deadline
                require(is_starting, f"{command[0]} did not start: {log.read_text()[-600:]}")
                time.sleep(0.01)
            yield server.pid
        finally:
            server.terminate()
            try:
                server.wait(10)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()
