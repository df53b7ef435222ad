"""The two sorts of job: a request on a kept connection, and a command as a whole process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass

from bench.installation import API, BINARY
from bench.processes import require
from bench.scale.site import Site
from bench.scale.steps import Step, new_name, take
from bench.timing import Sample, Trial, time_processes
from bench.web import Request, connect, exchange, send

Timer = Callable[[], Sample]


@dataclass(frozen=True)
class Job(ABC):
    text: str
    """The request or the arguments, in which $name stands for a value of the site."""
    _: KW_ONLY
    note: str = ""
    before: Sequence[Step] = ()
    after: Sequence[Step] = ()
    history: bool = False
    """It lists history, so its answer may be longer where that is."""
    writes: bool = False
    """It must add an event to an audit log."""
    as_approver: bool = False
    status: int = 0
    """Its exit status or HTTP status, if that is not plain success."""

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def timer(self, site: Site) -> AbstractContextManager[Timer]: ...

    @property
    def name(self) -> str:
        return self.title() + (f" ({self.note})" if self.note else "")

    def trial(self, site: Site) -> Trial:
        with self.timer(site) as time:
            while True:
                new_name(site)
                take(site, *self.before)
                events = self.writes and site.newest_events()
                sample = time()
                require(not self.writes or site.newest_events() != events, "it changed nothing")
                take(site, *self.after)
                yield sample


@dataclass(frozen=True)
class Command(Job):
    def title(self) -> str:
        return f"command: `{self.text}`"

    def timer(self, site: Site) -> AbstractContextManager[Timer]:
        place = site.place(self.as_approver)
        return nullcontext(lambda: time_processes(place, [BINARY, *site.arguments(self.text)], status=self.status))


@dataclass(frozen=True)
class Call(Job):
    """Its text is a method and a path, which is below /api/v1/ unless it starts with a slash."""

    body: str | None = None
    is_stream: bool = False
    """It never ends, so it is timed to its first event, on a connection of its own."""

    def title(self) -> str:
        return f"API: `{self.text.replace('projects/default/', '…/')}`"

    @property
    def route(self) -> tuple[str, str]:
        method, path = self.text.split()
        return method, path if path.startswith("/") else API + path

    def credentials(self, site: Site) -> dict[str, str]:
        return {"Authorization": f"Bearer {site.place(self.as_approver).variables['PINION_TOKEN']}"}

    def request(self, site: Site) -> Request:
        method, path = self.route
        body = None if self.body is None else site.fill(self.body).encode()
        return Request(site.pinion.port, method, site.fill(path), self.credentials(site), body, self.status or None)

    @contextmanager
    def timer(self, site: Site) -> Iterator[Timer]:
        if self.is_stream:
            yield lambda: Sample(send(self.request(site), until=b"data:").seconds)
            return
        with connect(site.pinion.port) as connection:
            yield lambda: Sample(exchange(connection, self.request(site)).seconds)


@dataclass(frozen=True)
class Page(Call):
    """Its text is a path."""

    is_signed_in: bool = True

    def title(self) -> str:
        return f"page: `{self.text.replace('/projects/default/', '…/')}`"

    @property
    def route(self) -> tuple[str, str]:
        return "GET", self.text

    def credentials(self, site: Site) -> dict[str, str]:
        return {"Cookie": site.cookie} if self.is_signed_in else {}
