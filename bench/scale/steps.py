"""What is done before and after a sample, untimed, so that a job can be repeated."""

import secrets
import shutil
import tomllib
from collections.abc import Callable

from bench.installation import PROJECT
from bench.keys import PUBLIC_KEY
from bench.scale.site import Site

Step = str | Callable[[Site], object]
"""A function, or a line of arguments for `pinion`."""

PROMOTE_ONE = "promote $moved --from e0 --to e1 --acknowledge-all"
PROMOTE_MANY = "promote --all --from e0 --to e1 --acknowledge-all"
REQUEST_MANY = "promote --all --except $moved --from e0 --to e4 --acknowledge-all"
"""Other jobs move that one pin of e4, which would make this request stale."""
INTO_GATES = "promote $moved --from e0 --to e4 --acknowledge-all"
OVERRIDE = "--override -m Timing"
PUSH_ALL = "push -e e0 $synced"
ADD_KEY = f"chef key add $account --public-key {PUBLIC_KEY}"
REMOVE_KEY = "chef key remove $account $key"
GRANT = "user grant $account --role auditor"
REVOKE = "user revoke $account --role auditor"


def take(site: Site, *steps: Step) -> None:
    for step in steps:
        if isinstance(step, str):
            site.run(step)
        else:
            step(site)


def restore(environment: str) -> str:
    """Back to how the run found it. e4 has gates meanwhile."""
    return f"restore {environment} --at ${environment}_start" + (f" {OVERRIDE}" if environment == "e4" else "")


def keep(name: str, line: str, key: str | None = None, status: int = 0) -> Step:
    """Makes $name what a command prints, or that member of its JSON."""

    def step(site: Site) -> None:
        site.values[name] = site.pinion.json(*site.arguments(line), status=status)[key] if key else site.run(line)

    return step


def save(file: str, line: str) -> Step:
    return lambda site: (site.pinion.place.folder / file).write_text(site.run(line))


def remove(name: str) -> Step:
    def step(site: Site) -> None:
        path = site.pinion.place.folder / name
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    return step


def new_name(site: Site) -> None:
    site.values["new"] = f"timing-{secrets.token_hex(4)}"


def new_exception(site: Site) -> None:
    take(site, f"{INTO_GATES} {OVERRIDE}", restore("e4"))
    site.values["exception"] = site.pinion.get(f"{PROJECT}exceptions?limit=1")["items"][0]["event"]


def new_key(site: Site) -> None:
    site.run(ADD_KEY)
    find_key(site)


def find_key(site: Site) -> None:
    keys = site.pinion.get("chef-keys")["items"]
    site.values["key"] = next(key["id"] for key in keys if key["owner"] == site.values["account"])


def edit_synced(site: Site) -> None:
    with (site.pinion.place.folder / "synced/a7/file").open("a") as file:
        file.write(site.fill("$new\n"))


def sync_for_push(site: Site) -> None:
    """Syncs e0 once. A name that is not declared would be refused, as coming from another folder than before."""
    synced = site.pinion.place.folder / "synced"
    if "synced" in site.values:
        return
    take(site, remove("synced"), "sync e0 synced --no-report")
    for file in synced.glob("*/pinion.toml"):
        if "name" not in tomllib.loads(text := file.read_text()):
            file.write_text(f'name = "{file.parent.name}"\n{text}')
    site.values["synced"] = " ".join(f"synced/{name}" for name in site.pinion.pins("e0"))
    site.run(PUSH_ALL)


new_request = keep("request", INTO_GATES, "id", status=4)
new_token = keep("token", "token create --service $account", "id")
