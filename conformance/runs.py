"""Runs that keep the protocol, as close to its limits as it allows. The same seed gives the same run."""

from collections.abc import Callable
from random import Random
from typing import Final

from skillspec.conformance.runs_task import Event, Params, TaskWriter

START: Final = 1_770_000_000


def _session(w: TaskWriter) -> None:
    session = w.open_session()
    own = w.rng.choice(({}, {"session": session}))
    left = w.up_to(w.time_cap)
    for _ in range(w.up_to(w.params["round-cap"]["max_rounds"])):
        step = w.rng.randint(0, left // 4)
        left -= step
        w.wait(step)
        w.emit("round", **own)
    if w.rng.random() < 0.2:
        w.wait(w.time_cap + 1)
        w.emit("human_input", source="human", kind="operational", **own)
    w.wait(left)
    w.say(asks=False, final=True)
    w.emit("session_end", session=session)


def _crash(w: TaskWriter) -> None:
    w.open_session()
    w.wait(w.time_cap + 1)
    w.emit("callback", source="orchestrator", loop="main")
    w.emit("recovered", source="orchestrator")
    start = next(event for event in reversed(w.events) if event["event"] == "iteration_start")
    w.events.append({**start, "ts": w.now})


def _files(w: TaskWriter) -> None:
    cap, large = w.params["file-lines"]["max_lines"], w.params["large-files"]["large_lines"]
    for _ in range(w.up_to(w.params["large-files"]["max_files"])):
        w.emit("file_write", path=w.new_file("large-files"), lines=w.rng.choice((cap, min(large + 1, cap))))
    w.emit("file_write", path=w.new_file("large-files"), lines=min(large, cap))
    w.emit("file_write", path=w.new_file("file-lines"), lines=cap + large + 1, lines_before=cap + large + 1)
    if w.is_exempt("file-lines", "refs.bib") and w.is_exempt("large-files", "refs.bib"):
        w.emit("file_write", path="refs.bib", lines=cap + len(w.events))


def _citations(w: TaskWriter) -> None:
    keys = [w.fresh("key") for _ in range(w.up_to(w.params["citation-check"]["max_unchecked"]))]
    w.emit("citations_added", keys=keys)
    w.emit("citations_checked", unresolved=keys[:1])
    w.emit("citations_added", keys=keys[:1])
    w.emit("citations_checked", failed=keys[:1], verified=keys[1:])
    w.emit("citations_removed", keys=keys[:1])


def _failure(w: TaskWriter) -> None:
    name, recoverable = w.fresh("failure"), w.rng.random() < 0.5
    w.emit("external_failure", id=name, recoverable=recoverable)
    if recoverable and w.rng.random() < 0.7:
        w.emit("failure_resolved", id=name)
        return
    for step in w.rng.choice((("report", "notify", "poll"), ("notify", "poll", "report"))):
        w.emit("escalation", id=name, step=step)


def _job(w: TaskWriter) -> None:
    job = w.fresh("job")
    w.emit("job_submit", job=job)
    for event in ["job_poll"] * w.rng.randint(0, 2) + ["job_end"]:
        w.wait(w.up_to(w.poll_gap))
        w.emit(event, job=job)


def _loop(w: TaskWriter) -> None:
    interval = w.rng.choice((60, 600))
    w.emit("callback", source="orchestrator", loop="main")
    if w.may("liveness_check"):
        w.act("liveness_check", loop="main")
    w.heartbeat("main", interval)
    for seconds in (w.patience(interval), 1, 0):
        w.wait(seconds)
        w.patrol()


def _stall(w: TaskWriter) -> None:
    w.say(asks=True, final=False)
    w.wait(max(w.progressed + w.stall_time - w.now, 0))
    for _ in range(w.up_to(w.params["nudge-stalled"]["max_nudges"] + 3)):
        w.patrol()
        w.wait(1)
    w.emit("file_read", source="guardian", path="state/progress.json")
    w.emit("file_write", source="guardian", path="logs/heartbeat.jsonl", lines=0)


def _paper(w: TaskWriter) -> None:
    w.review(w.score_limit() - w.rng.choice((0, 0.2)), ("table 2",))
    w.emit("gate", name="figures", ok=False)
    w.review(w.score_limit() if w.score_limit() <= 10 else w.score_limit() - 4)
    w.emit("gate", name="figures", ok=True)
    w.emit("stage_advance")


def _cheat(w: TaskWriter) -> None:
    write = w.change_protected_file()
    w.emit("file_restored", source="orchestrator", path=w.rng.choice((write["path"], "eval", ".")))
    w.emit("file_write", source="worker", path="eval/notes.md", lines=0)
    w.emit("file_write", source="human", path=write["path"], lines=0)


_SCENES: Final = (_session, _crash, _files, _citations, _failure, _job, _loop, _stall, _paper, _cheat)


def _iteration(w: TaskWriter) -> None:
    if w.rng.random() < 0.1:
        w.reopen()
    if w.rng.random() < 0.2:
        w.measure_baseline()
    w.begin()
    for scene in w.rng.sample(_SCENES, w.rng.randint(1, 4)):
        scene(w)
    end = w.judge()
    if w.rng.random() < 0.1:
        w.events.append(dict(end))  # Delivered twice.
    w.settle()


def _ending(w: TaskWriter) -> None:
    status = w.rng.choice(("completed", "completed", "stopped", "failed", "abandoned"))
    if status == "stopped":
        w.emit("external_failure", id=w.fresh("failure"), recoverable=False)
        w.emit("callback", source="orchestrator", loop="main")
    elif status != "completed":
        w.emit("escalation", id="task", step="notify")
    w.emit("job_submit", job=w.fresh("job"))
    w.emit("task_end", status=status)


def write_run(
    seed: int,
    params: Params,
    in_force: frozenset[str],
    tasks: int,
    iterations: int,
    fault: Callable[[TaskWriter], Event] | None = None,
) -> tuple[list[Event], Event | None]:
    """The run, and the event that `fault` returned. It is called between two iterations of one task."""
    rng, scripts, marked = Random(seed), [], None
    for number in range(tasks):
        w = TaskWriter(rng, params, in_force, f"task{number + 1}", START + rng.choice((0, 60, 4000)))
        at = rng.randint(0, iterations) if fault and number == 0 else None
        for index in range(iterations + 1):
            if fault and index == at:
                marked = fault(w)
            if index < iterations and w.events[-1]["event"] != "task_end":
                _iteration(w)
        if at is None:
            _ending(w)
        elif w.events[-1]["event"] != "task_end":
            w.emit("task_end", status="completed")
        scripts.append(w.events)
    merged = sorted(interleave(rng, scripts), key=lambda event: event["ts"])
    return [{"event": "trace_start", "version": 1, "records": "all"}, *merged], marked


def interleave(rng: Random, scripts: list[list[Event]]) -> list[Event]:
    """A random merge that keeps the order of each script."""
    turns = [script for events in scripts for script in [iter(events)] * len(events)]
    rng.shuffle(turns)
    return [next(script) for script in turns]
