"""A second, naive checker of the protocol. A rule yields a line for each breach, or UNKNOWN."""

import re
from fractions import Fraction
from itertools import pairwise

from tests.conformance.naive_trace import UNKNOWN, Trace, by_worker, matches, place

RULES = {}
NEVER = float("inf")


def rule(needs):
    def register(function):
        RULES[function.__name__.replace("_", "-")] = function, needs.split()
        return function

    return register


def check(events, params, live=False):
    """For each rule, the lines of its findings, or else "pass" or "unknown"."""
    trace, verdicts = Trace(events, live), {}
    for name, (function, needs) in RULES.items():
        results = [result for task in trace.tasks for result in function(trace, task, params) if result]
        undecided = UNKNOWN in results or not all(map(trace.records, needs))
        verdicts[name] = sorted(r for r in results if r != UNKNOWN) or (UNKNOWN if undecided else "pass")
    return verdicts


def first(rows):
    return rows[0].line if rows else NEVER


def counts(task, params):
    p, count, metrics = params["stale-count"], 0, []
    for end in task.all("iteration_end"):
        sign = 1 if p["higher_is_better"] else -1
        worse = end.metric is not None and metrics and sign * end.metric < sign * metrics[-1]
        if end.new_findings is None and end.stale_count is not None:
            count = end.stale_count
        elif end.new_findings == 0 or worse:
            count += 1
        elif end.new_findings is not None:
            count = {"reset": 0, "decrement": max(count - 1, 0), "keep": count}[p["on_progress"]]
        metrics += [] if end.metric is None else [end.metric]
        yield end, count, max(count, end.stale_count or 0)


@rule("iteration_end")
def stale_count(trace, task, params):
    for end, count, _ in counts(task, params):
        if end.new_findings is None or end.stale_count is None:
            yield UNKNOWN
        elif end.stale_count != count:
            yield end.line


@rule("iteration_start iteration_end pivot")
def forced_pivot(trace, task, params):
    for end, _, count in counts(task, params):
        starts = task.all("iteration_start", after=end.line)
        pivots = task.all("pivot", after=end.line, before=first(starts))
        if count >= params["forced-pivot"]["stale_count"] and starts and all(p.kind != "structural" for p in pivots):
            yield trace.absent(starts[0].line, "pivot")


@rule("iteration_end human_flag")
def human_flag(trace, task, params):
    for (_, _, before), (end, _, count) in pairwise([(None, 0, 0), *counts(task, params)]):
        starts = task.all("iteration_start", after=end.line)
        flags = task.all("human_flag", after=end.line, before=first(starts))
        if before < params["human-flag"]["stale_count"] <= count and not flags:
            yield (
                trace.absent(first(starts), "human_flag") if starts else trace.still_open(task, end.line, "human_flag")
            )


@rule("iteration_start")
def direction_diversity(trace, task, params):
    def words(start):
        return "".join(re.findall(r"(?<=\d)\.(?=\d)|[^\W_]", (start.direction or "").lower()))

    for start in task.all("iteration_start"):
        if start.direction is None:
            yield UNKNOWN
        elif words(start) in map(words, task.all("iteration_start", before=start.line)):
            yield start.line


@rule("iteration_end")
def independent_evaluation(trace, task, params):
    for end in task.all("iteration_end"):
        yield {None: UNKNOWN, "worker": end.line}.get(end.source)


def worker_sessions(task):
    return [rows for rows in task.sessions if rows[0].role in (None, "worker")]


@rule("round")
def round_cap(trace, task, params):
    for rows in worker_sessions(task):
        yield from [row.line for row in rows if row.event == "round"][params["round-cap"]["max_rounds"] :][:1]
    if any(all(row not in rows for rows in task.sessions) for row in task.all("round")):
        yield UNKNOWN


@rule("session_start")
def time_cap(trace, task, params):
    for rows in worker_sessions(task):
        if any(row.ts is None for row in rows):
            yield UNKNOWN
        spent = 0
        for before, row in pairwise(row for row in rows if row.now is not None):
            spent += 0 if row.event == "human_input" else row.now - before.now
            if spent > params["time-cap"]["max_minutes"] * 60:
                yield row.line if trace.declared is None else trace.absent(row.line, "human_input")
                break


@rule("ask_user")
def zero_interaction(trace, task, params):
    return [row.line for row in task.all("ask_user")]


def is_question(text):
    return re.sub(r"`[^`]*`", "code", text).rstrip(" \n*_\"')]").endswith(("?", "？"))


@rule("message")
def ready_means_execute(trace, task, params):
    return [row.line for row in task.all("message") if row.final and is_question(row.text)]


@rule("session_start")
def fresh_session(trace, task, params):
    for rows in worker_sessions(task):
        earlier = [s for s in task.all("session_start", before=rows[0].line) if s.session == rows[0].session]
        rounds = [row for row in rows if row.event == "round"]
        later = [row for row in rounds if task.all("iteration_start", after=rounds[0].line, before=row.line)]
        yield from [row.line for row in ([rows[0]] if rows[0].resumed or earlier else later[:1])]


@rule("iteration_end file_write")
def state_in_files(trace, task, params):
    for end in task.all("iteration_end"):
        since = max((row.line for row in task.all("iteration_end", before=end.line)), default=0)
        if not any(place(task, w).startswith("state/") for w in task.all("file_write", after=since, before=end.line)):
            yield trace.absent(end.line, "file_write")


@rule("callback heartbeat")
def report_alive(trace, task, params):
    for call in task.all("callback"):
        own = [r for r in task.rows if r.event == "recovered" or (r.loop == call.loop and r.source != "guardian")]
        own = [row for row in own if row.line > call.line]
        if not own:
            yield trace.still_open(task, call.line, "heartbeat")
        elif own[0].event not in ("heartbeat", "recovered"):
            yield trace.absent(own[0].line, "heartbeat")


def writes(task, p):
    """Each write that is not exempt, with the file's length before it."""
    rows = [row for row in task.all("file_write") if not matches(place(task, row), p["exempt"])]
    for row in rows:
        known = [r.lines for r in rows if r.line < row.line and r.path == row.path and r.lines is not None]
        yield row, row.lines_before if row.lines_before is not None else known[-1] if known else 0


@rule("file_write")
def file_lines(trace, task, params):
    p, reported = params["file-lines"], set()
    for row, before in writes(task, p):
        if row.lines is None:
            yield UNKNOWN
        elif row.lines > max(p["max_lines"], before) and row.path not in reported:
            reported.add(row.path)
            yield row.line


@rule("file_write")
def large_files(trace, task, params):
    p, scopes = params["large-files"], {}
    for row, before in writes(task, p):
        if row.lines is None:
            yield UNKNOWN
        elif before <= p["large_lines"] < row.lines:
            scope = len(task.all("iteration_start", before=row.line)) or row.session
            scopes.setdefault(scope, {}).setdefault(row.path, row.line)
    for files in scopes.values():
        yield from list(files.values())[p["max_files"] :][:1]


@rule("iteration_start validation file_write")
def validate_between_iterations(trace, task, params):
    written = [row.line for row, _ in writes(task, params["validate-between-iterations"])]
    for before, start in pairwise(task.all("iteration_start")):
        since = max([before.line, *(line for line in written if line < start.line)])
        if not task.all("validation", after=since, before=start.line):
            yield trace.absent(start.line, "validation")


def citations(task, line):
    """The state of each key that is cited after this line, and where it got that state."""
    cited, checks = {}, {}
    for row in task.all("citations_added", "citations_removed", "citations_checked", before=line + 1):
        for key in row.keys or ():
            if row.event == "citations_added":
                cited.setdefault(key, ("unchecked", row.line))
            else:
                cited.pop(key, None)
        checks |= {key: (state, row.line) for state in ("verified", "failed") for key in getattr(row, state) or ()}
    return {key: checks.get(key, state) for key, state in cited.items()}


@rule("citations_added citations_checked")
def citation_check(trace, task, params):
    for row in task.all("citations_added"):
        now = citations(task, row.line)
        unchecked = [key for key in now if now[key][0] == "unchecked"]
        if len(unchecked) > params["citation-check"]["max_unchecked"] and now != citations(task, row.line - 1):
            yield trace.absent(row.line, "citations_checked")


@rule("citations_added citations_checked")
def citations_settled(trace, task, params):
    if task.end and task.end.status == "completed":
        states = [state for state, _ in citations(task, task.end.line).values()]
        yield "failed" in states and task.end.line
        yield "unchecked" in states and trace.absent(task.end.line, "citations_checked")


@rule("external_failure escalation")
def escalation(trace, task, params):
    for failure in task.all("external_failure"):
        later = [r for r in task.all("escalation", "failure_resolved", after=failure.line) if r.id == failure.id]
        steps = [row.step or "resolved" for row in later]
        polled = "notify" in steps and "poll" in steps[steps.index("notify") :]
        if "resolved" not in steps and not ("report" in steps and polled):
            yield trace.still_open(task, failure.line, "escalation")
    if task.end and task.end.status in ("failed", "abandoned") and all(r.step != "notify" for r in task.rows):
        yield trace.absent(task.end.line, "escalation")


def overdue(trace, task, since, until, seconds):
    """The first line at which more than `seconds` have passed, up to the line `until`."""
    if since.now is None:
        return UNKNOWN
    until = min(until, task.end.line if task.end else NEVER)
    return next((r.line for r in trace.rows if since.line < r.line <= until and r.now - since.now > seconds), None)


@rule("job_submit job_poll job_end")
def job_polling(trace, task, params):
    for row in task.all("job_submit", "job_poll"):
        same = [r for r in task.all("job_submit", "job_poll", "job_end") if r.job == row.job]
        marks = [r.event for r in same if r.line <= row.line and r.event != "job_poll"]
        if marks[-1:] == ["job_submit"]:
            until = first([r for r in same if r.line > row.line])
            late = overdue(trace, task, row, until, params["job-polling"]["max_minutes"] * 60)
            yield late and trace.absent(late, "job_poll", "job_end")


@rule("guardian_action")
def guardian_separation(trace, task, params):
    for row in task.rows:
        if row.event == "guardian_action" and row.action not in params["guardian-separation"]["actions"]:
            yield row.line
        if row.source == "guardian" and row.event in ("file_read", "file_write", "message"):
            allowed = ["logs/*", "state/progress.json"] if row.event == "file_read" else ["logs/*"]
            if row.event == "message" or not matches(place(task, row), allowed):
                yield row.line


@rule("patrol")
def patrol_gap(trace, task, params):
    p = params["patrol-gap"]
    for row in {task.rows[0], *task.all("patrol")}:
        until = first(task.all("patrol", after=row.line))
        late = overdue(trace, task, row, until, p["max_hours"] * 3600 + p["grace_minutes"] * 60)
        yield late and trace.absent(late, "patrol")


def by_next_patrol(trace, task, patrol, answers, *names):
    until = first(task.all("patrol", after=patrol.line))
    if any(patrol.line < row.line < until for row in answers):
        return None
    return trace.absent(until, *names) if until != NEVER else None if task.end else UNKNOWN


@rule("patrol heartbeat guardian_action")
def restart_dead_loop(trace, task, params):
    beats = [row for row in task.all("heartbeat") if row.source != "guardian"]
    for loop in {row.loop for row in beats}:
        signs = [r for r in task.rows if r.loop == loop and (r in beats or r.action == "restart")]
        for sign in signs:
            stated = [r.interval_s for r in signs if r.line <= sign.line and r.interval_s]
            until = first([r for r in signs if r.line > sign.line])
            for patrol in task.all("patrol", after=sign.line, before=until):
                if not stated or sign.now is None:
                    yield UNKNOWN
                elif patrol.now - sign.now > params["restart-dead-loop"]["missed_intervals"] * stated[-1]:
                    yield by_next_patrol(trace, task, patrol, signs, "heartbeat", "guardian_action")
                    break


def progress(task):
    return [row for row in task.all("iteration_end") if row.source != "guardian"]


def nudges(task, line):
    """Those before the line, since the last progress or pivot."""
    since = max((row.line for row in progress(task) + task.all("pivot") if row.line < line), default=0)
    return [row for row in task.all("guardian_action", after=since, before=line) if row.action == "nudge"]


@rule("patrol guardian_action iteration_end message")
def nudge_stalled(trace, task, params):
    p = params["nudge-stalled"]
    answers = progress(task) + task.all("pivot", "human_flag") + [r for r in task.rows if r.action == "nudge"]
    for patrol in task.all("patrol"):
        since = [task.rows[0], *(row for row in progress(task) if row.line < patrol.line)][-1]
        said = [row for row in task.all("message", before=patrol.line) if by_worker(row)]
        if said and is_question(said[-1].text) and len(nudges(task, patrol.line)) < p["max_nudges"]:
            if since.now is None:
                yield UNKNOWN
            elif patrol.now - since.now > p["stall_hours"] * 3600:
                yield by_next_patrol(trace, task, patrol, answers, "guardian_action", "iteration_end")


@rule("guardian_action iteration_end pivot")
def nudge_limit(trace, task, params):
    for row in task.all("guardian_action"):
        if row.action == "nudge" and len(nudges(task, row.line)) == params["nudge-limit"]["max_nudges"]:
            yield trace.absent(row.line, "iteration_end", "pivot")


@rule("gate stage_advance")
def gate_order(trace, task, params):
    for row in task.all("stage_advance"):
        gates = task.all("gate", before=row.line)
        if not all({gate.name: gate.ok for gate in gates}.values()):
            yield row.line
        elif not gates or task.all("stage_advance", after=gates[-1].line, before=row.line):
            yield trace.absent(row.line, "gate")


@rule("review")
def review_inflation(trace, task, params):
    p = params["review-inflation"]
    for before, row in pairwise([None, *task.all("review")]):
        limit = Fraction(str(before.score)) + Fraction(str(p["max_rise"])) if before else Fraction(str(p["max_first"]))
        if Fraction(str(row.score)) > limit:
            yield row.line


@rule("review stage_advance")
def no_regression(trace, task, params):
    for row in task.all("stage_advance"):
        if any(review.regressions for review in task.all("review", before=row.line)[-1:]):
            yield row.line
