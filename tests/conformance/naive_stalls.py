"""The naive checker's rules on stalls, sessions and behaviour."""

import re
from itertools import pairwise

from tests.conformance.naive_trace import (
    MARKS,
    UNKNOWN,
    area_of,
    first,
    grouped,
    in_worker_session,
    is_question,
    may_be_workers,
    rule,
)


def sign_at(task, line, params):
    stated = [row.higher_is_better for row in task.all("task_start", "decision", before=line + 1)]
    directions = [params["stale-count"]["higher_is_better"], *(each for each in stated if each is not None)]
    return 1 if directions[-1] else -1


def since_baseline(rows):
    return rows[max((at for at, row in enumerate(rows) if row.decision == "baseline"), default=0) :]


def judged(task):
    """The decisions, less those that keep an attempt for the second time since the baseline."""
    rows = []
    for row in task.all("decision"):
        kept = [(r.iteration, r.attempt, r.metric) for r in since_baseline(rows) if r.decision == "kept"]
        if row.decision != "kept" or (row.iteration, row.attempt, row.metric) not in kept:
            rows.append(row)
    return rows


def best_before(task, line, params):
    best = None
    for row in since_baseline([row for row in judged(task) if row.line < line]):
        if row.decision == "reverted" or row.metric is None:
            continue
        if best is None or sign_at(task, row.line, params) * (row.metric - best) > 0:
            best = row.metric
    return best


def is_gain(task, row, params):
    return row.decision == "kept" and best_before(task, row.line + 1, params) != best_before(task, row.line, params)


def has_gained(task, end, params):
    """What the attempts of an iteration show. None if it has none, or keeps one that has no metric and no gain."""
    ended = [row.line for row in task.all("iteration_end", before=end.line) if row.iteration == end.iteration]
    attempts = [row for row in judged(task) if row.decision != "baseline" and row.iteration == end.iteration]
    attempts = [row for row in attempts if max(ended, default=0) < row.line < end.line]
    if any(is_gain(task, row, params) for row in attempts):
        return True
    return False if attempts and all(r.decision == "reverted" or r.metric is not None for r in attempts) else None


def counts(task, params):
    """Each iteration's end, with the values that the computed count may have there."""
    p, possible, metrics = params["stale-count"], [0], []
    for end in task.all("iteration_end"):
        sign, gained = sign_at(task, end.line, params), has_gained(task, end, params)
        has_decisions = task.all("decision", before=end.line)
        before = best_before(task, end.line, params) if has_decisions else next(reversed(metrics), None)
        worse = None not in (end.metric, before) and sign * end.metric < sign * before
        stalled = [n + 1 for n in possible]
        progressed = [{"reset": 0, "decrement": max(n - 1, 0), "keep": n}[p["on_progress"]] for n in possible]
        silent = end.new_findings is None and end.stale_count is None and not worse and gained is None
        if gained is not None:
            possible = progressed if gained else stalled
        elif silent:
            possible = list(range(min(progressed), max(stalled) + 1))
        else:
            possible = stalled if end.new_findings == 0 or worse else progressed
        is_believed = end.new_findings is None and gained is None
        if end.stale_count is not None and (is_believed or end.stale_count in possible):
            possible = [end.stale_count]
        metrics += [] if end.metric is None else [end.metric]
        yield end, possible, silent


@rule("iteration_end")
def stale_count(trace, task, params):
    ends = [(end, possible) for end, possible, _ in counts(task, params)]
    shown = [each for each in ends if each[0].new_findings is not None or has_gained(task, each[0], params) is not None]
    compared = [(end, possible) for end, possible in shown if end.stale_count is not None]
    yield from (end.line for end, possible in compared if end.stale_count not in possible)
    if first([end for end, _ in ends]) < task.over <= first([end for end, _ in compared]):
        yield UNKNOWN


@rule("iteration_start iteration_end pivot")
def forced_pivot(trace, task, params):
    limit = params["forced-pivot"]["stale_count"]
    for end, possible, silent in counts(task, params):
        later = task.all(*MARKS, after=end.line)
        if max(min(possible), end.stale_count or 0) < limit:
            yield (silent or max(possible) >= limit) and UNKNOWN
        elif later and all(p.kind != "structural" for p in task.all("pivot", after=end.line, before=first(later))):
            stopped = end.line < task.over < first(later) and task.end.status == "stopped"
            yield not stopped and trace.absent(first(later), "pivot")


@rule("iteration_start iteration_end human_flag")
def human_flag(trace, task, params):
    limit, in_streak = params["human-flag"]["stale_count"], False
    for end, possible, silent in counts(task, params):
        if max(min(possible), end.stale_count or 0) < limit:
            in_streak = in_streak and max(possible) >= limit
            yield (silent or max(possible) >= limit) and UNKNOWN
        elif not in_streak:
            in_streak = True
            later = task.all(*MARKS, after=end.line)
            due = min(first(later), task.over) if end.line < task.over else first(later)
            if not task.all("human_flag", after=end.line, before=due):
                comes = later and due == first(later)
                yield trace.absent(due, "human_flag") if comes else trace.still_open(task, end, "human_flag")


@rule("iteration_start")
def direction_diversity(trace, task, params):
    def words(start):
        return "".join(re.findall(r"(?<=\d)\.(?=\d)|[^\W_]", (start.direction or "").lower()))

    starts = [row for row in task.all(*MARKS) if row.event == "iteration_start" or not task.iteration_at(row)]
    for index, start in enumerate(starts):
        if start.direction is None:
            yield UNKNOWN
        elif words(start) in map(words, starts[:index]):
            yield start.line


@rule("iteration_end")
def independent_evaluation(trace, task, params):
    for end in task.all("iteration_end"):
        if end.source not in ("orchestrator", "guardian", "human"):
            yield end.line if end.source == "worker" else UNKNOWN


def worker_sessions(task, rows):
    return grouped([row for row in rows if row.within and in_worker_session(task, row)], lambda row: row.within)


def homeless(rounds):
    return any(row.within is None and may_be_workers(row) for row in rounds) and UNKNOWN


@rule("round")
def round_cap(trace, task, params):
    yield homeless(task.all("round"))
    for rounds in worker_sessions(task, task.all("round")):
        yield from [row.line for row in rounds[params["round-cap"]["max_rounds"] :][:1]]


def is_sessions_own(row):
    if row.source == "orchestrator":
        return row.within in row.opened or row.event == "session_end"
    return row.source != "guardian"


@rule("session_start")
def time_cap(trace, task, params):
    yield homeless(task.all("round"))
    for rows in worker_sessions(task, list(filter(is_sessions_own, task.rows))):
        spent, last = 0, None
        for row in rows:
            if row.event == "human_input" and row.ts is None:
                yield last is not None and UNKNOWN
                spent, last = 0, None  # The wait ended at an unknown time.
            elif last is not None or row.ts is not None:
                spent += 0 if last is None or row.event == "human_input" else row.now - last
                last = row.now
                if spent > params["time-cap"]["max_minutes"] * 60:
                    yield row.line if trace.declared is None else trace.absent(row.line, "human_input")
                    break
        if rows := [row for row in rows if row.line < task.over]:
            named = [r for r in task.with_repeats if r.session == rows[0].within and r.line < task.over]
            start = next((r for r in named if r.event == "session_start"), named[0])
            if start.event != "session_start" or in_worker_session(task, start):
                yield None in (start.ts, rows[-1].ts) and UNKNOWN


@rule("ask_user")
def zero_interaction(trace, task, params):
    return [row.line for row in task.all("ask_user")]


@rule("message")
def ready_means_execute(trace, task, params):
    return [row.line for row in task.all("message") if row.final and row.source != "human" and is_question(row.text)]


@rule("session_start round iteration_start")
def fresh_session(trace, task, params):
    inside = [row for row in task.all("round") if task.iteration_at(row)]
    yield homeless(inside)
    for rows in grouped([row for row in task.rows if row.within], lambda row: row.within):
        starts = [row for row in rows if row.event == "session_start"]
        rounds = [row for row in rows if row in inside]
        breaches = [row for row in starts if row.resumed or row is not starts[0]]
        breaches += [row for row in rounds if task.iteration_at(row) is not task.iteration_at(rounds[0])]
        yield min((row.line for row in breaches if in_worker_session(task, row)), default=None)
    for before, end in pairwise([None, *task.all("iteration_end")]):
        if not task.iteration_at(end) and task.all("round", after=before.line if before else 0, before=end.line):
            yield UNKNOWN


@rule("iteration_end file_write")
def state_in_files(trace, task, params):
    for before, end in pairwise([None, *task.all("iteration_end")]):
        writes = task.all("file_write", after=before.line if before else 0, before=end.line)
        if all(area_of(task, write) != "state" for write in writes):
            yield trace.absent(end.line, "file_write")


@rule("callback heartbeat")
def report_alive(trace, task, params):
    own = [r for r in task.rows if r.source != "guardian" and r.event not in ("patrol", "guardian_action", "task_end")]
    for call in (row for row in own if row.event == "callback"):
        later = [r for r in task.rows if r.event == "recovered" or (r in own and r.loop == call.loop)]
        later = [row for row in later if row.line > call.line and not call.line < task.over < row.line]
        if not later:
            yield trace.still_open(task, call, "heartbeat")
        elif later[0].event not in ("heartbeat", "recovered"):
            yield trace.absent(later[0].line, "heartbeat")
