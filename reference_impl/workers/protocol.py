"""The worker's side of the protocol in docs/autoresearch/workers.md. Standard library only, so it can be copied."""

import json
import os
import sys
from _thread import RLock
from typing import Any

_lock = RLock()


def prompt() -> str:
    if path := os.environ.get("SKILLRUN_PROMPT_FILE"):
        with open(path, encoding="utf-8") as stream:
            return stream.read()
    return sys.stdin.read()


def report(event: str, /, **fields: Any) -> None:
    """Say what has happened."""
    with _lock:
        sys.stdout.write(json.dumps({**fields, "event": event}) + "\n")
        sys.stdout.flush()


def request(event: str, /, **fields: Any) -> str | None:
    """Ask first. Returns the reason for a refusal, or None: the event is then recorded, so go on and do it."""
    with _lock:
        report(event, **fields, request=True)
        if "SKILLRUN_REPLY_FD" not in os.environ:
            return None  # Run by hand, with nobody to refuse.
        line = b""
        while not line.endswith(b"\n"):
            if not (chunk := os.read(int(os.environ["SKILLRUN_REPLY_FD"]), 4096)):
                raise SystemExit("the orchestrator has gone")
            line += chunk
    reply = json.loads(line)
    return None if reply["ok"] else str(reply["reason"])


def check(event: str, /, **fields: Any) -> str | None:
    """As `request`, for what may yet fail: nothing is recorded until you `report` it."""
    return request(event, **fields, dry=True)
