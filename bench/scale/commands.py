"""The commands of docs/commands.md that ask a server and end, but for login, logout, user password, wait and import."""

from bench.scale.job import Command, Job
from bench.scale.lists import LAST_CURSOR
from bench.scale.steps import (
    ADD_KEY,
    GRANT,
    PROMOTE_MANY,
    PROMOTE_ONE,
    PUSH_ALL,
    REMOVE_KEY,
    REVOKE,
    Step,
    edit_synced,
    find_key,
    new_exception,
    new_request,
    new_token,
    remove,
    restore,
    save,
    sync_for_push,
)

PERIOD = "--since $since --until $until"
LAST_PAGE = f"--cursor {LAST_CURSOR}"
SYNC = "sync e0 all --node timing"


def pair(forth: str, back: str, *between: Step) -> list[Job]:
    """Two commands, each of which reverses the other."""
    return [Command(forth, writes=True, after=[*between, back]), Command(back, writes=True, before=[forth, *between])]


READS: list[Job] = [
    *map(Command, ("whoami", "project list", "user list", "token list", "chef key list", "kind list")),
    *map(Command, ("kind show cookbook", "status", "status --differences", "artifacts", "outdated e3 --no-fetch")),
    *map(Command, ("requests", "requests $large_request", "inbox", "blocks", "exceptions", "node list e0")),
    *map(Command, ("show a7@e0", "resolve a7@e0", "resolve a1@e0~1", "download a7@e0", "diff a1@e1 a1@e0")),
    *map(Command, ("compare e1 e0", "search a199", "search 'Change 123 of'", "render e1")),
    *map(Command, ("env list", "env show e1", "env show e1 --at 1", "env graph e1", "env gates e4")),
    *map(Command, ("env attributes e1", "env export e1", "webhook list", "webhook log $hook", "audit show $delivered")),
    Command("env trends e1", history=True),
    *(
        Command(f"{line} {cursor}".strip(), note=note, history=True)
        for line in ("audit list", "env history $longest", "versions $busiest")
        for note, cursor in (("first page", ""), ("last page", LAST_PAGE))
    ),
    Command(f"audit export {PERIOD} -o log.jsonl", history=True, after=[remove("log.jsonl")]),
    Command(f"audit evidence e4 {PERIOD} -o pack.zip", history=True, after=[remove("pack.zip")]),
    Command("copy --from e0 -o bundle", note="2,000", after=[remove("bundle")]),
    Command("env apply e1.toml", note="2,000, none changed", before=[save("e1.toml", "env export e1")]),
    Command(SYNC, note="2,000, first", before=[remove("all")]),
    Command(SYNC, note="2,000, nothing new"),
]

ONE_PIN = Command(PROMOTE_ONE, note="one pin", writes=True, after=[restore("e1")])
ALL_PINS = Command(
    "promote --all --from e0 --to e2",
    note="2,000 pins",
    writes=True,
    before=["restore e2 --at 0"],
)

WRITES: list[Job] = [
    ONE_PIN,
    Command(PROMOTE_MANY, note="500 pins", writes=True, after=[restore("e1")]),
    ALL_PINS,
    Command("undo -e e1", note="one pin", writes=True, before=[PROMOTE_ONE]),
    Command("undo -e e1", note="500 pins", writes=True, before=[PROMOTE_MANY]),
    Command(restore("e1"), note="one pin", writes=True, before=[PROMOTE_ONE]),
    Command("pin $moved@e0 -e e1 --acknowledge-all", writes=True, after=[restore("e1")]),
    Command("unpin $leaf -e e1", writes=True, after=[restore("e1")]),
    Command(
        "apply plan.json",
        writes=True,
        before=[save("plan.json", f"{PROMOTE_ONE} --dry-run --json")],
        after=[restore("e1")],
    ),
    Command("env attributes e1 --set timing=$new", writes=True, after=[restore("e1")]),
    Command("report tests passed a7 -e e0", writes=True),
    *pair("freeze e3", "unfreeze e3"),
    *pair("block a7@e0 -m Timing", "unblock a7@e0"),
    *pair("env edit e3 --open", "env edit e3 --closed"),
    *pair("env archive e28", "env unarchive e28"),
    Command("env gates e3 --require-reason", writes=True, after=["env gates e3 --no-require-reason -m Timing"]),
    Command("env create $new", writes=True, after=["env archive $new"]),
    Command("approve $request", writes=True, as_approver=True, before=[new_request], after=[restore("e4")]),
    Command("reject $request -m Timing", writes=True, as_approver=True, before=[new_request]),
    Command("withdraw $request", writes=True, before=[new_request]),
    Command("comment $large_request -m Timing", writes=True),
    Command("exceptions review $exception -m Timing", writes=True, as_approver=True, before=[new_exception]),
    Command("node remove e0 $new", before=["sync e0 one --only a7 --node $new"]),
    *pair("webhook add $new $receiver", "webhook remove $new"),
    Command("webhook resend $hook $delivered"),
    *pair("kind add kind.yaml", "kind remove timing"),
    *pair(ADD_KEY, REMOVE_KEY, find_key),
    *pair(GRANT, REVOKE),
    *pair("user disable $guest", "user enable $guest"),
    Command("user add $new --role viewer --service", writes=True),
    Command("user invite $guest", writes=True),
    Command("user emails $guest $new@example.test", writes=True),
    Command("token create --service $account", writes=True),
    Command("token revoke $token", writes=True, before=[new_token]),
    Command("project create $new", writes=True),
]

PUSHES: list[Job] = [
    Command(PUSH_ALL, note="2,000, none changed", before=[sync_for_push]),
    Command(PUSH_ALL, note="2,000, one changed", writes=True, before=[sync_for_push, edit_synced]),
    Command("push -e e0 synced/a7", writes=True, before=[sync_for_push, edit_synced]),
]
"""These leave e0 changed until the end of the run, so they come last."""
