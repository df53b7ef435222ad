"""The pages of app/src/routes.rs, but for those of single sign-on, which need a provider."""

from bench.scale.job import Job, Page
from bench.scale.lists import LAST_PAGE, PERIOD

P = "/projects/default"
VERSION = f"{P}/artifacts/a7/versions/$digest"

PAGES: list[Job] = [
    Page("/", status=303),
    Page(P, note="overview"),
    Page(f"{P}?q=a19&differences=true"),
    Page(f"{P}/review?to=e1&mode=all", note="500 lines"),
    Page(f"{P}/diff?from=a1@e1&to=a1@e0&path=large.yaml", note="23,000 lines"),
    Page(f"{P}/comparison?from=e1&to=e0"),
    Page(f"{P}/search?q=a199"),
    Page(f"{P}/search?q=Change+123+of"),
    Page(f"{P}/events?after=$last_event", is_stream=True),
    Page(f"{P}/artifacts"),
    Page(f"{P}/artifacts/$busiest", note="first page", history=True),
    Page(f"{P}/artifacts/$busiest?{LAST_PAGE}", note="last page", history=True),
    Page(VERSION),
    Page(f"{VERSION}/files/file"),
    Page(f"{VERSION}/archive.tar"),
    Page(f"{P}/environments"),
    Page(f"{P}/environments/e1"),
    Page(f"{P}/environments/e1?at=1"),
    *(Page(f"{P}/environments/e0/{tab}") for tab in ("graph", "settings", "gates", "nodes", "delivery")),
    Page(f"{P}/environments/$longest/revisions", note="first page", history=True),
    Page(f"{P}/environments/$longest/revisions?{LAST_PAGE}", note="last page", history=True),
    Page(f"{P}/environments/e1/revisions/1"),
    Page(f"{P}/environments/e1/trends", history=True),
    *(Page(f"{P}/{name}") for name in ("approvals", "requests", "exceptions", "blocks", "webhooks")),
    Page(f"{P}/requests/$large_request", note="499 lines"),
    Page(f"{P}/webhooks/$hook"),
    Page(f"{P}/evidence?environment=e4&{PERIOD}", history=True),
    Page(f"{P}/audit", note="first page", history=True),
    Page(f"{P}/audit?{LAST_PAGE}", note="last page", history=True),
    Page(f"{P}/audit?environment=e1&action=promote", history=True),
    Page(f"{P}/audit/export?{PERIOD}", history=True),
    Page(f"{P}/audit/$delivered"),
    Page("/audit", history=True),
    Page("/audit/export", history=True),
    Page("/audit/1"),
    Page("/settings"),
    *(Page(f"/settings/{name}") for name in ("tokens", "people", "projects", "chef-keys", "kinds", "kinds/cookbook")),
    Page("/sign-in", is_signed_in=False),
    Page("$welcome", is_signed_in=False),
]
