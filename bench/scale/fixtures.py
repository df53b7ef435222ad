"""Adds what the data folders lack, such as a request and a webhook, and afterwards puts their pins and gates back."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from urllib.parse import urlencode

from bench.installation import BINARY, PROJECT
from bench.keys import PUBLIC_KEY, make_key
from bench.processes import Failure, require
from bench.scale.lists import LAST_PAGE
from bench.scale.receiver import receiver
from bench.scale.site import PASSWORD, Data, Site
from bench.scale.steps import OVERRIDE, REQUEST_MANY, keep, new_exception, new_name, restore, take
from bench.web import Request, send

CHANGED = ("e0", "e1", "e2", "e4")
KIND = "name: timing\ndescription: A kind that nothing has\nrecognize: [timing.json]\n"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def survey(site: Site) -> None:
    """Finds the longest lists, and one pin that e0 can promote."""
    pinion = site.pinion
    revisions = {it["name"]: it["revision"] for it in pinion.get(f"{PROJECT}environments")["items"]}
    newest, older = pinion.get(f"{PROJECT}environments/e0"), pinion.pins("e1")
    pins = newest["pins"]
    moved = [name for name, pin in pins.items() if pin["digest"] != older.get(name) and name != "a1"]
    require(moved, "e0 must have newer pins than e1")
    site.values |= {f"{name}_start": revisions[name] for name in CHANGED} | {
        "moved": moved[0],
        "busiest": max(pins, key=lambda name: pins[name]["version_number"]),
        "leaf": max(pins, key=lambda name: int(name[1:])),
        "longest": max(revisions, key=revisions.__getitem__),
        "digest": pins["a7"]["digest"],
        "short_digest": pins["a1"]["digest"][3:15],
        "push": pins["a7"]["push_number"],
        "file_hash": pinion.get(f"{PROJECT}artifacts/a7/versions/e0")["files"][0]["hash"],
        "state": newest["state"],
        "last_event": site.newest_events()[0],
    }


def check_last_pages(site: Site) -> None:
    for path in ("audit", "environments/$longest/revisions", "artifacts/$busiest"):
        page = site.pinion.get(site.fill(f"{PROJECT}{path}?{LAST_PAGE}"))
        require(page.get("items", page.get("versions")) and not page["next"], f"{path}?{LAST_PAGE} is no last page")


def sign_in(site: Site) -> None:
    headers = {"Origin": site.pinion.place.variables["PINION_URL"], "Content-Type": "application/x-www-form-urlencoded"}
    form = urlencode({"name": "admin", "password": PASSWORD, "next": "/"}).encode()
    answer = send(Request(site.pinion.port, "POST", "/actions/sign-in", headers, form, status=303))
    site.cookie = answer.headers["Set-Cookie"].split(";")[0]


def add_accounts(site: Site, data: Data) -> None:
    new_name(site)
    site.values |= {role: site.fill(f"{role}-$new") for role in ("approver", "account", "guest")}
    take(site, "user add $approver --role manager", "user add $account --role viewer --service")
    site.values["welcome"] = re.findall(r"/welcome/[\w-]+", site.run("user add $guest --role viewer"))[0]
    site.values["approver_token"] = site.pinion.run("admin", "token", "--user", site.fill("$approver"), *data.options)


def add_files(site: Site) -> None:
    place = site.pinion.place
    make_key(place)
    (place.folder / "kind.yaml").write_text(KIND)
    site.run("sync e0 one --only a7 --node timing")
    site.values |= {
        "public_key": json.dumps((place.folder / PUBLIC_KEY).read_text()),
        "kind": json.dumps(KIND),
        "manifest": json.dumps(place.run(BINARY, "digest", "one/a7", "--manifest") + "\n"),
    }


def await_delivery(site: Site) -> None:
    for _ in range(500):
        if deliveries := site.pinion.get(site.fill(PROJECT + "webhooks/$hook/deliveries"))["items"]:
            site.values["delivered"] = deliveries[0]["event"]
            return
        time.sleep(0.01)
    raise Failure("the webhook got no event")


@contextmanager
def furnished(site: Site, data: Data) -> Iterator[None]:
    with ExitStack() as undo:

        def for_now(line: str, reverse: str) -> None:
            site.run(line)
            undo.callback(site.run, reverse)

        survey(site)
        check_last_pages(site)
        sign_in(site)
        add_accounts(site, data)
        add_files(site)
        site.values |= {"receiver": undo.enter_context(receiver()), "hook": site.fill("hook-$new"), "since": now()}
        for_now("user grant admin --role override", "user revoke admin --role override")
        for environment in CHANGED:
            undo.callback(site.run, restore(environment))
        for_now("env gates e4 --approvals 1", f"env gates e4 --approvals 0 {OVERRIDE}")
        for_now("webhook add $hook $receiver -e e29 --action freeze", "webhook remove $hook")
        take(site, "freeze e29", "unfreeze e29", await_delivery, new_exception)
        take(site, keep("large_request", REQUEST_MANY, "id", status=4))
        undo.callback(site.run, "withdraw $large_request")
        site.values["until"] = now()
        yield
