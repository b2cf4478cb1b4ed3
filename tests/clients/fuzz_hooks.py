"""Hooks for schemathesis, which lead its requests past "not found" and keep them on this machine."""

import itertools
import os
import uuid
from typing import Any

import requests
import schemathesis

NOWHERE = "http://127.0.0.1:9/"
KNOWN = {"ring": "dev", "to_ring": "dev", "from_role": "operator", "assignee": "admin", "claimed_by": "admin"}
calls = itertools.count()


def post(path: str, **body: object) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {os.environ['CHORUS_API_KEY']}", "Idempotency-Key": str(uuid.uuid4())}
    return requests.post(os.environ["CHORUS_URL"] + path, json=body, headers=headers, timeout=30).json().get("data", {})


def real_id(field: str) -> str | None:
    """Makes the thing that the field names."""
    if field == "transition_id":
        return str(uuid.uuid4())
    if field == "signal_id":
        return post("/emit", signal_type="query", content="c", from_role="operator").get("id")
    if field == "webhook_id":
        return post("/webhooks", url=NOWHERE, enabled=False).get("id")
    if field not in ("task_id", "blocker_task_id", "run_id", "delivery_id", "checkout_id"):
        return None
    task = post("/tasks", ring="dev", title="t").get("id")
    if field.endswith("task_id"):
        return task
    run = (post(f"/tasks/{task}/claim").get("run") or {}).get("id")
    if field == "delivery_id":
        return post(f"/runs/{run}/deliveries", kind="patch", commits=["c1"]).get("id")
    return post(f"/runs/{run}/checkouts", kind="local").get("id") if field == "checkout_id" else run


@schemathesis.hook
def before_call(_context: schemathesis.HookContext, case: schemathesis.Case, _options: dict[str, Any]) -> None:
    is_kept_wild = next(calls) % 4 == 0
    if not is_kept_wild:
        case.headers.pop("Idempotency-Key", None)
    for fields in (case.path_parameters, case.query, case.body):
        if not isinstance(fields, dict):
            continue
        for field, value in fields.items():
            if field == "url":
                # The server would look a made-up host up, and post to it.
                fields[field] = NOWHERE
            elif field == "wait_seconds" and str(value).removesuffix(".0") in map(str, range(21)):
                fields[field] = 0
            elif isinstance(value, str) and not is_kept_wild:
                names_a_ring = field == "name" and case.path.startswith("/rings/{")
                known = "dev" if names_a_ring else KNOWN.get(field) or real_id(field)
                fields[field] = known or value
