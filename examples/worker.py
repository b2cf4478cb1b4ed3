"""A worker over the HTTP API, in the standard library alone.

It runs a command for each task, with the task and its context as JSON on standard input.
What the command prints is the summary. Set CHORUS_URL and CHORUS_API_KEY, then:

    python3 examples/worker.py --ring dev --until-idle -- echo Done
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

RETRY_WAITS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)
SUMMARY_BYTES = 4000


class RefusedError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


def post(path: str, **fields: object) -> Any:
    # One id for every try: a write whose reply was lost is answered again, not done again.
    body = json.dumps({**fields, "transition_id": str(uuid.uuid4())}).encode()
    headers = {"Authorization": f"Bearer {os.environ['CHORUS_API_KEY']}", "Content-Type": "application/json"}
    request = Request(os.environ["CHORUS_URL"].rstrip("/") + path, body, headers)
    for wait in RETRY_WAITS:
        time.sleep(wait)
        try:
            with urlopen(request, timeout=30) as response:
                return json.load(response)["data"]
        except HTTPError as response:
            if response.code < 500 and response.code not in (408, 429):
                error = json.load(response)["error"]
                raise RefusedError(error["code"], error["message"]) from None
            print(f"{path}: {response}", file=sys.stderr)
        except (OSError, HTTPException) as error:
            print(f"{path}: {error}", file=sys.stderr)
    raise ConnectionError("Chorus is not answering")


def work(claim: dict[str, Any], command: list[str]) -> str:
    """Run the command, and renew the lease for as long as it takes."""
    run = claim["run"]
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(json.dumps({"task": claim["task"], "context": claim["context"]}).encode())
        stdin.seek(0)
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout)
        try:
            while process.returncode is None:
                try:
                    process.wait(timeout=run["lease_seconds"] / 3)
                except subprocess.TimeoutExpired:
                    post(f"/runs/{run['id']}/heartbeat")
        finally:
            # After a failed heartbeat the task may be someone else's.
            process.kill()
            process.wait()
        if process.returncode != 0:
            raise RuntimeError(f"{command[0]} ended with {process.returncode}")
        stdout.seek(0)
        return stdout.read()[-SUMMARY_BYTES:].decode(errors="replace").strip() or "Done"


def attempt(claim: dict[str, Any], command: list[str]) -> str:
    """Take a run to its end, and return its state."""
    path = f"/runs/{claim['run']['id']}"
    try:
        # A submit completes the run at once, unless the task wants a review first.
        ending = post(f"{path}/submit", summary=work(claim, command))
    except (RefusedError, RuntimeError, OSError) as error:
        if is_lease_lost(error):
            raise
        ending = post(f"{path}/terminate", state="crashed", termination_reason=str(error))
    return str(ending["run"]["state"])


def is_lease_lost(error: Exception) -> bool:
    return isinstance(error, RefusedError) and error.code == "EXECUTION_LEASE_LOST"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ring", default="dev")
    parser.add_argument("--lease-seconds", type=int, default=60)
    parser.add_argument("--until-idle", action="store_true", help="exit when there is nothing to take")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    if not (os.environ.get("CHORUS_URL") and os.environ.get("CHORUS_API_KEY")):
        parser.error("set CHORUS_URL and CHORUS_API_KEY")

    wait = 0 if options.until_idle else 20
    while True:
        claim = post("/tasks/claim-next", ring=options.ring, lease_seconds=options.lease_seconds, wait_seconds=wait)
        if claim["task"] is None:
            if options.until_idle:
                return
            continue
        try:
            outcome = attempt(claim, options.command)
        except RefusedError as error:
            if not is_lease_lost(error):
                raise
            outcome = "lease lost"
        print(claim["task"]["id"], outcome, flush=True)


if __name__ == "__main__":
    main()
