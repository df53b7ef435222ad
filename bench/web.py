"""Sends and times requests to a server on loopback."""

import json
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPMessage
from typing import Any

from bench.processes import LOOPBACK, require


@dataclass(frozen=True)
class Request:
    port: int
    method: str
    path: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    status: int | None = None
    """The status that it must get, if that is not just any success."""


@dataclass(frozen=True)
class Answer:
    headers: HTTPMessage
    body: bytes
    seconds: float

    def json(self) -> Any:
        return json.loads(self.body)


def connect(port: int) -> "closing[HTTPConnection]":
    connection = HTTPConnection(LOOPBACK, port, timeout=120)
    connection.connect()
    return closing(connection)


def exchange(connection: HTTPConnection, request: Request, until: bytes | None = None) -> Answer:
    """Reads all of the answer or, of a stream, up to the first line that starts with `until`."""
    start = time.perf_counter()
    connection.request(request.method, request.path, request.body, request.headers)
    response = connection.getresponse()
    body = response.read() if until is None else next((line for line in response if line.startswith(until)), b"")
    seconds = time.perf_counter() - start
    is_expected = response.status == request.status if request.status else response.status // 100 == 2
    require(is_expected, f"{request.method} {request.path} answered {response.status}: {body[:400]!r}")
    require(body or until is None, f"{request.path} ended early")
    return Answer(response.headers, body, seconds)


def send(request: Request, until: bytes | None = None) -> Answer:
    with connect(request.port) as connection:
        return exchange(connection, request, until)
