"""What our three adapters share: their settings, what they tell a model, and how they report what it says."""

import os
import time
from typing import Final

import msgspec

from skillspec.reference_impl.workers import protocol
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.markers import marked, words_of

LASTING_STATUSES: Final = frozenset({400, 401, 402, 403, 404, 405, 422})  # Waiting doesn't cure these.


def settings() -> WorkerConfig:
    """Taken out of the environment, since `env` may hold a secret that is not for the programs that we start."""
    try:
        return msgspec.json.decode(os.environ.pop("SKILLRUN_WORKER"), type=WorkerConfig)
    except (KeyError, ValueError):
        raise SystemExit("this adapter is started by skillrun; see docs/autoresearch/workers.md") from None


def cap(name: str) -> int | None:
    given = os.environ.get(f"SKILLRUN_MAX_{name}")
    return int(float(given)) if given else None


def seconds_left() -> float:
    """Until the worker is killed."""
    return float(os.environ.get("SKILLRUN_DEADLINE") or "inf") - time.time()


def is_working() -> bool:
    """Whether the session may change things, rather than only answer."""
    return os.environ.get("SKILLRUN_PURPOSE", "work") in ("work", "diagnose")


def instructed(config: WorkerConfig) -> str:
    """The prompt, and how to report."""
    said = ["Nobody can answer questions, so ask none."]
    if is_working():
        said.append("Report each new result as soon as you have it, on a line of its own that starts with FINDING:")
        if config.allow_commands:
            said.append(
                "To have a long command run after this session, put it on a line that starts with JOB: "
                f"(no shell syntax; it must start with one of: {', '.join(config.allow_commands)})."
            )
        else:
            said.append("You can't submit jobs here.")
    if rounds := cap("ROUNDS"):
        said.append(f"You are stopped after {rounds} responses.")
    return protocol.prompt().rstrip() + "\n\n" + "\n".join(said) + "\n"


def permitted_words(config: WorkerConfig, command: str) -> list[str]:
    """Raises ValueError, with a reason for the model."""
    words = words_of(command)
    if not any(start in (["*"], words[: len(start)]) for start in config.allowed_starts()):
        raise ValueError(f"`allow_commands` has only: {', '.join(config.allow_commands or ['nothing'])}")
    return words


def report_marked(config: WorkerConfig, text: str) -> None:
    """The findings, jobs and obstacles in a model's message."""
    for report in marked(text):
        if report["event"] != "job":
            protocol.report(report.pop("event"), **report)
            continue
        try:  # A job runs outside every client's sandbox, so the user must have allowed it.
            words = permitted_words(config, report["command"])
        except ValueError as error:
            call = os.urandom(4).hex()
            protocol.report("tool_call", tool="job", id=call, args={"job": report["command"]})
            protocol.report("tool_result", id=call, ok=False, denied=True, output=str(error))
        else:
            protocol.report("job", command=words)


def fail(service: str, detail: str, *, recoverable: bool) -> None:
    session = os.environ.get("SKILLRUN_SESSION", "session")
    protocol.report("external_failure", id=f"{session}-{service}", recoverable=recoverable, detail=detail[-1000:])
