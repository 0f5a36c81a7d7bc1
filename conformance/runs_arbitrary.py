"""Valid events in any order. The alphabets are small, so that events meet and rules fire."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, Final

from skillspec.conformance.runs import START
from skillspec.conformance.runs_task import Event

_PATHS: Final = (
    *("a.py", "b.py", "c.py", "./a.py", "/r/b.py", "/other/c.py", "refs.bib", "sub/state/x.md"),
    *("state/progress.json", "/r/state/progress.json", "state/notes.md", "logs/work.jsonl", "logs/out.log"),
    *("task.toml", "/r/task.toml"),
)
_KEYS: Final[Sequence[list[str]]] = (["k1"], ["k2"], ["k3"], ["k1", "k2"], ["k2", "k3", "k4"], [])
_SESSIONS: Final = ("s1", "s2")
_LOOPS: Final = ("l1", "l1", "l2")
_IDS: Final = ("x1", "x1", "x2")
_NUMBERS: Final = (1, 2, 3, 4, 5, 6, 7)

# The values of each field. None leaves the field out.
_FIELDS: Final[Mapping[str, Mapping[str, Sequence[Any]]]] = {
    "task_start": {"root": ("/r", None), "higher_is_better": (True, False, None, None, None)},
    "task_end": {"status": ("completed", "completed", "stopped", "failed", "abandoned")},
    "iteration_start": {"iteration": _NUMBERS, "direction": ("Go wide", "go-wide!", "lr=1.5", "lr=15", "deep", None)},
    "iteration_end": {
        "iteration": _NUMBERS,
        "new_findings": (0, 0, 0, 2, None),
        "metric": (1, 2, 2.5, None, None),
        "stale_count": (0, 1, 2, 3, None, None),
    },
    "decision": {
        "iteration": (1, 1, 2, 3),
        "attempt": ("a", "b"),
        "decision": ("baseline", "kept", "kept", "reverted", "reverted"),
        "metric": (1, 2, 2.5, 3, None),
        "higher_is_better": (False, *[None] * 9),
    },
    "files_protected": {"paths": (["/a.py", "/state/"], ["/a.py", "/task.toml", "/refs.bib"], ["/logs"], [])},
    "file_restored": {"path": ("a.py", "task.toml", "state", "logs/out.log", ".")},
    "pivot": {"kind": ("structural", "tactical")},
    "session_start": {
        "session": _SESSIONS,
        "resumed": (True, False, None, None, None),
        "role": ("worker", "subagent", "orchestrator", None, None),
    },
    "session_end": {"session": _SESSIONS},
    "tool_call": {"tool": ("search",)},
    "message": {"text": ("Done.", "Go on?", "**Go on？**", "It is `a?`"), "final": (True, False, None)},
    "file_read": {"path": _PATHS},
    "file_write": {"path": _PATHS, "lines": (0, 1, 2, 3, 4, 5, None), "lines_before": (0, 2, 4, None, None, None)},
    "validation": {"ok": (True, False, None)},
    "citations_added": {"keys": _KEYS},
    "citations_removed": {"keys": _KEYS},
    "external_failure": {"id": _IDS, "recoverable": (True, False)},
    "failure_resolved": {"id": _IDS},
    "escalation": {"id": _IDS, "step": ("report", "notify", "poll")},
    "callback": {"loop": _LOOPS},
    "heartbeat": {"loop": _LOOPS, "interval_s": (30, 60, None)},
    "guardian_action": {"action": ("nudge", "nudge", "restart", "liveness_check", "edit"), "loop": (*_LOOPS, None)},
    "job_submit": {"job": _IDS},
    "job_poll": {"job": _IDS},
    "job_end": {"job": _IDS},
    "review": {"score": (5.3, 6.8, 7, 7.1, 8.3, 8.4), "regressions": (["table 2"], [], None)},
    "gate": {"name": ("g1", "g2"), "ok": (True, True, False)},
}
# A trace draws on one or two of these, or it would seldom hold the several events that a breach takes.
_THEMES: Final = (
    "iteration_start iteration_end iteration_end pivot human_flag",
    "session_start session_end round round human_input tool_call ask_user",
    "session_start round round iteration_start iteration_end",
    "file_write file_write file_write file_read validation iteration_start iteration_end",
    "file_write file_write file_write session_start session_end",
    "citations_added citations_added citations_removed citations_checked citations_checked",
    "external_failure failure_resolved escalation escalation escalation",
    "callback heartbeat heartbeat patrol patrol guardian_action",
    "patrol patrol patrol message message guardian_action iteration_end pivot human_flag",
    "job_submit job_poll job_end tool_call",
    "review gate stage_advance",
    "decision decision decision iteration_start iteration_end iteration_end",
    "files_protected file_write file_write file_write file_restored decision iteration_start iteration_end",
)
_NAMES: Final = sorted({name for theme in _THEMES for name in theme.split()})
_SOURCES: Final = ("worker", "orchestrator", "guardian", "human", "cron")
_STEPS: Final = (0, 0, 1, 30, 30, 60, 60, 61, 90, 180, 400, -30, -200)


def write_arbitrary(seed: int, length: int) -> list[Event]:
    rng = Random(seed)
    names = [name for theme in rng.sample(_THEMES, rng.choice((1, 1, 2, 3))) for name in theme.split()]
    tasks = rng.choice(((None,), (None,), ("a",), ("a", None), ("a", "b"), ("a", "b", None)))
    timed, sourced = rng.choice((1, 1, 1, 0.8, 0)), rng.choice((0, 0.3, 0.8))
    in_session, lifecycle = rng.choice((0, 0.3, 0.9)), rng.choice((0, 0.1, 0.25))
    events, now = _header(rng), START
    for index in range(length):
        name = rng.choice(names)
        if rng.random() < (0.4 if index in (0, length - 1) else lifecycle):
            name = rng.choice(("task_start", "task_end", "recovered")) if index else "task_start"
        now += rng.choice(_STEPS)
        event: Event = {"event": name, "task": rng.choice(tasks)}
        event["ts"] = now if rng.random() < timed else None
        event["source"] = rng.choice(_SOURCES) if rng.random() < sourced else None
        if name not in ("patrol", "task_end"):
            event["session"] = rng.choice(_SESSIONS) if rng.random() < in_session else None
        event["loop"] = rng.choice(_LOOPS) if rng.random() < 0.1 else None
        event |= {field: rng.choice(values) for field, values in _FIELDS.get(name, {}).items()}
        if name == "citations_checked":
            event[rng.choice(("verified", "failed", "unresolved"))] = rng.choice(_KEYS)
        events.append({key: list(v) if isinstance(v, list) else v for key, v in event.items() if v is not None})
    return events


def _header(rng: Random) -> list[Event]:
    header, way = {"event": "trace_start", "version": 1}, rng.randrange(6)
    if way < 2:
        return [header] if way else []
    return [{**header, "records": [name for name in _NAMES if rng.random() < 0.8] if way == 2 else "all"}]
