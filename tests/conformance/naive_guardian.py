"""The naive checker's rules on gaps and on the guardian."""

from tests.conformance.naive_trace import (
    NEVER,
    UNKNOWN,
    area_of,
    first,
    grouped,
    in_worker_session,
    is_question,
    named_folders,
    path_of,
    root_at,
    rule,
)


def overdue(trace, task, start, until, seconds):
    """Where the finding stands if more than `seconds` pass from `start`, up to the line `until`."""
    later = [row for row in trace.rows if start.line < row.line <= min(until, task.over) and row.now is not None]
    # An event with no time is only known to come before the clock next moves.
    since = start.now if start.ts is not None else next((row.now for row in later if row.now != start.now), NEVER)
    late = next((row for row in later if row.now - since > seconds), None)
    return late and (start.line if late is task.end else late.line)


def ends_untimed(trace, task):
    """Whether an event of the task has no time, and the clock doesn't move from there to the end."""
    last = task.end or trace.rows[-1]
    return any(row.ts is None and row.line <= last.line and row.now == last.now for row in task.with_repeats)


@rule("job_submit job_poll job_end")
def job_polling(trace, task, params):
    for rows in grouped(task.all("job_submit", "job_poll", "job_end", before=task.over), lambda row: row.job):
        running = False
        for index, row in enumerate(rows):
            yield (running or row.event == "job_submit") and row.ts is None and UNKNOWN
            running = row.event == "job_submit" or (running and row.event == "job_poll")
            if running:
                late = overdue(trace, task, row, first(rows[index + 1 :]), params["job-polling"]["max_minutes"] * 60)
                yield late and trace.absent(late, "job_poll", "job_end")
        yield running and ends_untimed(trace, task) and UNKNOWN


@rule("patrol")
def patrol_gap(trace, task, params):
    p = params["patrol-gap"]
    named = first([row for row in trace.rows if row.task is not None])

    def is_stray(line):
        return named <= line and not task.is_declared(line + 1)

    declared = task.all("task_start", before=task.over)[:1]
    for row in {task.rows[0], *declared, *task.all("patrol", before=task.over)}:
        if row is task.end or is_stray(row.line):
            continue
        until = first(task.all("patrol", after=row.line))
        if row.line < first(declared) and not task.is_declared(row.line):
            until = min(until, named - 1)
        if row.line < first(declared):
            until = min(until, first(declared) - 1)
        late = overdue(trace, task, row, until, p["max_hours"] * 3600 + p["grace_minutes"] * 60)
        yield late and trace.absent(late, "patrol")
        yield row.event == "patrol" and row.ts is None and UNKNOWN
    if not is_stray(min(task.over, len(trace.rows))):
        yield (task.start(task.over).ts is None or ends_untimed(trace, task)) and UNKNOWN


@rule("guardian_action file_read file_write message")
def guardian_separation(trace, task, params):
    for row in task.all("guardian_action"):
        yield row.action not in params["guardian-separation"]["actions"] and row.line
    yield from (row.line for row in task.all("message") if row.source == "guardian")
    for row in task.all("file_read", "file_write"):
        path, area = path_of(task, row), area_of(task, row)
        reads_progress = row.event == "file_read" and area == "state" and path.endswith("state/progress.json")
        if row.source != "guardian" or area == "logs" or reads_progress:
            continue
        if root_at(task, row):
            yield not path.startswith("/") and row.line
        else:
            parents = tuple(parent for parent, _ in named_folders(task, row) if parent)
            inside = not path.startswith("/") or path.startswith(parents)
            yield row.line if inside and "logs" not in path.split("/") else UNKNOWN


def loops_of(trace):
    """Each loop's signs of life, and the line from which each task has it. One that names no task changes hands."""
    loops, held = {}, {}
    for row in trace.rows:
        for task in (task for task in trace.tasks if row in task.rows):
            if row.event == "heartbeat" and row.source != "guardian":
                key = held.setdefault((task, row.loop), (row.task and task, row.loop))
                signs, holders = loops.setdefault(key, ([], {}))
                signs.append(row)
                holders.setdefault(task, row.line)
            elif row.action == "restart":
                keys = [key for (holder, name), key in held.items() if holder is task and row.loop in (None, name)]
                row.is_vague = len(keys) > 1
                for key in keys or {(None, row.loop)} & loops.keys():
                    loops[key][0].append(row)
    return loops.values()


@rule("patrol heartbeat guardian_action")
def restart_dead_loop(trace, task, params):
    if task is not trace.tasks[0] or "heartbeat" not in trace.seen:
        return  # Loops outlive tasks, so they are all judged at once.
    for signs, holders in loops_of(trace):
        heard = {row for t, since in holders.items() for row in t.all("patrol", after=since, before=t.over)}
        for index, sign in enumerate(signs):
            yield sign.is_vague and UNKNOWN
            stated = [row.interval_s for row in signs[: index + 1] if row.interval_s]
            until = first(signs[index + 1 :])
            patrols = [row for row in trace.rows if row in heard and sign.line < row.line < until]
            for patrol, following in zip(patrols, [*patrols[1:], None], strict=False):
                if not stated or None in (sign.ts, patrol.ts):
                    yield UNKNOWN
                elif patrol.now - sign.now > params["restart-dead-loop"]["missed_intervals"] * stated[-1]:
                    if following:
                        yield trace.absent(following.line, "heartbeat", "guardian_action")
                    elif until == NEVER and not all(holder.end for holder in holders):
                        yield UNKNOWN
                    break


def progress(task, before=NEVER):
    return [row for row in task.all("iteration_end", before=before) if row.source != "guardian"]


def nudges(task, before):
    """Those since the last progress or pivot."""
    since = max((row.line for row in progress(task, before) + task.all("pivot", before=before)), default=0)
    return [row for row in task.all("guardian_action", after=since, before=before) if row.action == "nudge"]


def last_said_is_a_question(task, before):
    said = [
        row for row in task.all("message", before=before) if row.source not in ("orchestrator", "guardian", "human")
    ]
    said = [row for row in said if not row.within or in_worker_session(task, row)]
    return said and is_question(said[-1].text)


@rule("patrol guardian_action message iteration_end pivot human_flag")
def nudge_stalled(trace, task, params):
    p = params["nudge-stalled"]
    answers = progress(task) + task.all("pivot", "human_flag") + [r for r in task.rows if r.action == "nudge"]
    for patrols in grouped(task.all("patrol", before=task.over), lambda row: sum(a.line < row.line for a in answers)):
        for patrol, following in zip(patrols, [*patrols[1:], None], strict=True):
            since = [task.start(patrol.line), *progress(task, patrol.line)][-1]
            if len(nudges(task, patrol.line)) >= p["max_nudges"] or not last_said_is_a_question(task, patrol.line):
                continue
            if None in (since.ts, patrol.ts):
                yield UNKNOWN
            elif patrol.now - since.now > p["stall_hours"] * 3600:
                if following:
                    yield trace.absent(
                        following.line, "guardian_action", "message", "iteration_end", "pivot", "human_flag"
                    )
                elif not task.end and all(answer.line < patrol.line for answer in answers):
                    yield UNKNOWN
                break


@rule("guardian_action iteration_end pivot")
def nudge_limit(trace, task, params):
    for row in task.all("guardian_action"):
        if row.action == "nudge" and len(nudges(task, row.line)) == params["nudge-limit"]["max_nudges"]:
            yield trace.absent(row.line, "iteration_end", "pivot")
