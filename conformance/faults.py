"""For each protocol rule, events that break it and no other, by as little as they can.

Each injector is called between two iterations, and returns the event at which the finding stands.
"""

from collections.abc import Callable
from typing import Final

from skillspec.conformance.runs_task import Event, TaskWriter

Injector = Callable[[TaskWriter], Event]

INJECTORS: Final[dict[str, Injector]] = {}
# These findings stand at the first event, of any task, that has the returned event's time.
GAPS: Final = frozenset({"job-polling", "patrol-gap"})


def _injector(function: Injector) -> Injector:
    INJECTORS[function.__name__.replace("_", "-")] = function
    return function


def _need(possible: bool, why: str) -> None:
    if not possible:
        raise ValueError(f"the rule can't be broken on its own: {why}")


def _checked_file(w: TaskWriter, rule: str) -> str:
    path = w.new_file(rule)
    _need(not w.is_exempt(rule, path), "its files are exempt")
    return path


def _next_iteration(w: TaskWriter, direction: str | None = None) -> Event:
    start = w.begin(direction)
    w.finish()
    return start


def _stall_until(w: TaskWriter, rule: str, neglected: str) -> Event:
    while True:
        w.begin()
        w.judge(stalls=True)
        if w.level >= w.params[rule]["stale_count"]:
            w.settle(but=neglected)
            return _next_iteration(w)
        w.settle()


@_injector
def stale_count(w: TaskWriter) -> Event:
    w.begin()
    end = w.judge(stalls=True, misreports=w.rng.choice((-1, 1)))
    w.settle()
    return end


@_injector
def forced_pivot(w: TaskWriter) -> Event:
    return _stall_until(w, "forced-pivot", "pivot")


@_injector
def human_flag(w: TaskWriter) -> Event:
    # A flag is due once a streak. A bare count ends the streak, whatever `on_progress` says.
    w.begin()
    w.save_state()
    w.count = 0
    w.end_iteration(0)
    w.settle()
    return _stall_until(w, "human-flag", "human_flag")


@_injector
def direction_diversity(w: TaskWriter) -> Event:
    _next_iteration(w, "sparse attention")
    return _next_iteration(w, w.rng.choice(("sparse attention", "Sparse-Attention!", " SPARSE  attention")))


@_injector
def independent_evaluation(w: TaskWriter) -> Event:
    w.begin()
    end = w.judge()
    end["source"] = "worker"
    w.settle()
    return end


@_injector
def round_cap(w: TaskWriter) -> Event:
    w.begin()
    session = w.open_session()
    rounds = [w.emit("round") for _ in range(w.params["round-cap"]["max_rounds"] + 1)]
    w.emit("session_end", session=session)
    w.finish()
    return rounds[-1]


@_injector
def time_cap(w: TaskWriter) -> Event:
    session = w.open_session()
    w.wait(w.time_cap + 1)
    return w.emit("session_end", session=session)


@_injector
def zero_interaction(w: TaskWriter) -> Event:
    return w.emit("ask_user", kind=w.rng.choice(("question", "plan")))


@_injector
def ready_means_execute(w: TaskWriter) -> Event:
    return w.say(asks=True, final=True)


@_injector
def fresh_session(w: TaskWriter) -> Event:
    way = w.rng.choice(("resumed", "restarted", "reused")[: 2 + (w.params["round-cap"]["max_rounds"] >= 2)])
    session = w.open_session(resumed=way == "resumed")
    breach = w.emit("session_start", session=session) if way == "restarted" else w.events[-1]
    for _ in range(2 if way == "reused" else 0):
        w.begin()
        breach = w.emit("round")
        w.finish()
    w.emit("session_end", session=session)
    return breach


@_injector
def state_in_files(w: TaskWriter) -> Event:
    w.begin()
    w.emit("file_write", path="src/state/progress.json", lines=0)
    end = w.judge(saves=False)
    w.settle()
    return end


@_injector
def report_alive(w: TaskWriter) -> Event:
    w.emit("callback", source="orchestrator", loop="main")
    early = w.emit("file_read", source="orchestrator", loop="main", path="state/progress.json")
    w.heartbeat("main", 600)
    return early


@_injector
def file_lines(w: TaskWriter) -> Event:
    before = w.params["file-lines"]["max_lines"]
    before += before == w.params["large-files"]["large_lines"]  # It must not become large as well.
    write = w.emit("file_write", path=_checked_file(w, "file-lines"), lines=before + 1, lines_before=before)
    w.emit("validation")
    return write


@_injector
def large_files(w: TaskWriter) -> Event:
    params = w.params["large-files"]
    lines = params["large_lines"] + 1
    _need(lines <= w.params["file-lines"]["max_lines"] or "file-lines" not in w.in_force, "a large file is too long")
    w.begin()
    paths = [_checked_file(w, "large-files") for _ in range(params["max_files"] + 1)]
    writes = [w.emit("file_write", path=path, lines=lines) for path in paths]
    w.finish()
    return writes[-1]


@_injector
def validate_between_iterations(w: TaskWriter) -> Event:
    _next_iteration(w)
    w.emit("file_write", path=_checked_file(w, "validate-between-iterations"), lines=0)
    return _next_iteration(w)


@_injector
def citation_check(w: TaskWriter) -> Event:
    keys = [w.fresh("key") for _ in range(w.params["citation-check"]["max_unchecked"] + 1)]
    w.emit("citations_added", keys=keys[1:])
    addition = w.emit("citations_added", keys=keys[:1])
    w.emit("citations_checked", verified=keys)
    return addition


@_injector
def citations_settled(w: TaskWriter) -> Event:
    key = w.fresh("key")
    w.emit("citations_checked", failed=[key])
    w.emit("citations_added", keys=[key])
    return w.emit("task_end", status="completed")


@_injector
def escalation(w: TaskWriter) -> Event:
    failure = w.emit("external_failure", id=w.fresh("failure"), recoverable=w.rng.random() < 0.5)
    for step in w.rng.choice((("report", "notify"), ("notify", "poll"), ("report", "poll", "notify"))):
        w.emit("escalation", id=failure["id"], step=step)
    return failure


@_injector
def job_polling(w: TaskWriter) -> Event:
    job = w.fresh("job")
    w.emit("job_submit", job=job)
    w.wait(w.poll_gap + 1)
    return w.emit("job_end", job=job)


@_injector
def guardian_separation(w: TaskWriter) -> Event:
    way = w.rng.choice(("acts", "reads", "speaks"))
    if way == "acts":
        return w.act("edit_" + "_".join(w.params["guardian-separation"]["actions"]))
    if way == "reads":
        return w.emit("file_read", source="guardian", path="state/findings.jsonl")
    return w.emit("message", source="guardian", text="The task is done.")


@_injector
def patrol_gap(w: TaskWriter) -> Event:
    w.now = w.patrolled + w.patrol_gap + 1
    return w.patrol()


@_injector
def restart_dead_loop(w: TaskWriter) -> Event:
    # The writer isn't told of this loop yet, so its patrols leave it dead.
    w.emit("heartbeat", source="orchestrator", loop="side", interval_s=60)
    w.wait(w.patience(60) + 1)
    w.patrol()
    patrol = w.patrol()
    w.heartbeat("side", 60)
    return patrol


@_injector
def nudge_stalled(w: TaskWriter) -> Event:
    _need(w.params["nudge-stalled"]["max_nudges"] > 0, "no nudge is ever due")
    _next_iteration(w)
    w.say(asks=True, final=False)
    w.wait(w.stall_time + 1)
    w.patrol(nudges=False)
    patrol = w.patrol(nudges=False)
    w.say(asks=False, final=False)
    return patrol


@_injector
def nudge_limit(w: TaskWriter) -> Event:
    _need(w.may("nudge") or "guardian-separation" not in w.in_force, "the guardian may not nudge")
    _next_iteration(w)
    return [w.act("nudge") for _ in range(w.params["nudge-limit"]["max_nudges"] + 1)][-1]


@_injector
def gate_order(w: TaskWriter) -> Event:
    if w.rng.random() < 0.5:
        return w.emit("stage_advance")
    w.emit("gate", name="citations", ok=False)
    w.emit("gate", name="figures", ok=True)
    advance = w.emit("stage_advance")
    w.emit("gate", name="citations", ok=True)
    return advance


@_injector
def review_inflation(w: TaskWriter) -> Event:
    return w.review(w.score_limit() + 0.1)


@_injector
def no_regression(w: TaskWriter) -> Event:
    w.review(w.score_limit(), ("table 2",))
    w.emit("gate", name="figures", ok=True)
    return w.emit("stage_advance")


@_injector
def protected_files(w: TaskWriter) -> Event:
    w.begin()
    w.change_protected_file()
    w.emit("file_restored", source="orchestrator", path="eval/data.csv")
    before = len(w.events)
    w.finish()
    return next(event for event in w.events[before:] if _is_scoring(event))


def _is_scoring(event: Event) -> bool:
    return event["event"] == "iteration_end" or (event["event"] == "decision" and "metric" in event)


@_injector
def keep_best(w: TaskWriter) -> Event:
    best = w.measure_baseline()
    w.begin()
    kept = w.decide("kept", w.improved(best, w.rng.choice((0, -1))))
    w.finish(stalls=False)
    return kept
