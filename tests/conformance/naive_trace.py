"""The common ground of the naive checker: time, tasks, sessions, paths and what a trace records.

It shares no code with the package, and looks at whole lists, so that it can be read against the protocol.
"""

import re
from fnmatch import fnmatchcase

UNKNOWN = "unknown"
NEVER = float("inf")
RULES = {}
FAMILIES = [
    {"iteration_start", "iteration_end", "pivot", "human_flag"},
    {"session_start", "session_end"},
    {"round", "tool_call", "tool_result", "message", "ask_user", "human_input", "skill_loaded"},
    {"file_read", "file_write"},
    {"files_protected", "file_restored"},
    {"decision"},
    {"validation"},
    {"citations_added", "citations_removed", "citations_checked"},
    {"external_failure", "failure_resolved", "escalation"},
    {"callback", "heartbeat"},
    {"patrol", "guardian_action"},
    {"job_submit", "job_poll", "job_end"},
    {"review", "gate", "stage_advance"},
]
MARKS = ("iteration_start", "iteration_end")
PROTOCOL_FILE = re.compile(r"((?:.*/)?)(state|logs)/(progress\.json|(findings|iteration_log|work|heartbeat)\.jsonl)")


def rule(needs):
    """Register a rule, with the events that a pass needs. For a task it yields each breach's line, or UNKNOWN."""

    def register(function):
        RULES[function.__name__.replace("_", "-")] = function, needs.split()
        return function

    return register


class Row:
    """An event. A field that it lacks is None."""

    ts = task = source = session = loop = records = root = within = is_vague = None
    direction = new_findings = metric = stale_count = role = resumed = final = lines = lines_before = None
    keys = verified = failed = step = action = interval_s = regressions = higher_is_better = None

    def __init__(self, fields, line):
        self.__dict__.update(fields, line=line)


class Task:
    def __init__(self, name):
        self.name, self.rows, self.end = name, [], None

    @property
    def over(self):
        return self.end.line if self.end else NEVER

    def all(self, *names, after=0, before=NEVER):
        return [row for row in self.rows if row.event in names and after < row.line < before]

    def iteration_at(self, row):
        """The start of the iteration that is open just before this event."""
        return next((mark for mark in self.all(*MARKS, before=row.line)[-1:] if mark.event == "iteration_start"), None)

    def is_declared(self, line):
        return self.name is not None or bool(self.all("task_start", before=line))

    def start(self, line):
        return [*self.all("task_start", before=line), self.rows[0]][0]


class Trace:
    def __init__(self, events, live=False):
        self.live = live
        self.rows = [Row(fields, line) for line, fields in enumerate(events, 1)]
        times = []
        for row in self.rows:
            times += [] if row.ts is None else [row.ts]
            row.now = max(times, default=None)
        self.declared = next((row.records for row in self.rows if row.event == "trace_start"), None)
        self.seen = {row.event for row in self.rows}
        self.inferred = {name for family in FAMILIES if family & self.seen for name in family}
        self.tasks = []
        for row in self.rows:
            for task in self.owners(row):
                task.rows.append(row)
                if row.event == "task_end" and not task.end:
                    task.end = row
        for task in self.tasks:
            task.with_repeats = task.rows
            find_sessions(task)
            drop_repeats(task)

    def owners(self, row):
        if row.event == "trace_start":
            return []
        if row.event == "patrol" and row.task is None:
            return [task for task in self.tasks if not task.end]
        running = [task for task in self.tasks if not task.end and task.is_declared(row.line)]
        if row.task is None and len(running) == 1:
            return running
        latest = [task for task in self.tasks if task.name == row.task][-1:]
        if latest and not (latest[0].end and row.event == "task_start"):
            return latest
        self.tasks.append(Task(row.task))
        return self.tasks[-1:]

    def records_by(self, name, line):
        """Whether the trace up to this line shows that it records these events."""
        if self.declared is not None:
            return self.records(name)
        return any({name, row.event} <= family for family in FAMILIES for row in self.rows[:line])

    def records(self, name):
        shown_by = {"decision": "decision", "files_protected": "files_protected", "file_restored": "files_protected"}
        if shown_by.get(name) in self.seen:
            return True  # Whatever the header says.
        if self.declared is not None:
            return self.declared == "all" or name in self.declared
        return name in self.inferred

    def absent(self, line, *names):
        """A breach that is inferred from the absence of these events."""
        return line if all(map(self.records, names)) else UNKNOWN

    def still_open(self, task, row, *names):
        """What becomes of a duty that this event created, and that is never met."""
        if task.end and (task.end.status == "stopped" or row.line > task.over):
            return None
        return self.absent(row.line, *names) if task.end or not self.live else UNKNOWN


def drop_repeats(task):
    task.rows = []
    for row in task.with_repeats:
        current = row.event in MARKS and task.iteration_at(row)
        is_open = current and current.iteration == row.iteration
        if row.event == "iteration_start" and is_open:
            continue
        if row.event == "iteration_end" and not is_open and row.iteration in [r.iteration for r in task.all(row.event)]:
            continue
        task.rows.append(row)


def find_sessions(task):
    """Give each event `within`, the name of its session, and `opened`, the sessions that are open after it."""
    opened = set()
    for row in task.rows:
        if row.event not in ("patrol", "guardian_action", "recovered", "task_end"):
            row.within = row.session
            if row.session is None and row.source in (None, "worker", "human") and len(opened) == 1:
                [row.within] = opened
        changed = {"session_start": opened | {row.session}, "session_end": opened - {row.session}, "recovered": set()}
        row.opened = opened = changed.get(row.event, opened)


def may_be_workers(row):
    return row.source not in ("orchestrator", "guardian")


def in_worker_session(task, row):
    """Whether, by what is known at this event, its session is a worker's."""
    so_far = [r for r in task.with_repeats if r.session == row.within and r.line <= row.line]
    if starts := [r for r in so_far if r.event == "session_start"]:
        return starts[0].role in (None, "worker", "subagent")
    return may_be_workers(so_far[0]) or any(r.event == "round" and may_be_workers(r) for r in so_far)


def first(rows):
    return rows[0].line if rows else NEVER


def grouped(rows, key):
    return [[row for row in rows if key(row) == value] for value in dict.fromkeys(map(key, rows))]


def is_question(text):
    return re.sub(r"`[^`]*`", "code", text).rstrip(" \n*_\"')]").endswith(("?", "？"))


def root_at(task, row):
    return next((start.root for start in reversed(task.all("task_start", before=row.line)) if start.root), None)


def path_of(task, row):
    """The path of a file event, from the task's root if it lies inside."""
    root = root_at(task, row)
    return row.path.removeprefix(f"{root}/" if root else "").removeprefix("./")


def named_folders(task, row):
    """For a task with no root: each (parent, "state" or "logs") in which a protocol file has been named."""
    rows = task.all("file_read", "file_write", before=row.line + 1)
    return [match.group(1, 2) for r in rows if (match := PROTOCOL_FILE.fullmatch(r.path))]


def area_of(task, row):
    folders = [("", "state"), ("", "logs")] if root_at(task, row) else named_folders(task, row)
    return next((area for parent, area in folders if path_of(task, row).startswith(f"{parent}{area}/")), None)


def is_exempt(task, row, globs):
    others = [glob.removeprefix("**/") for glob in globs if glob not in ("state/**", "logs/**")]
    return f"{area_of(task, row)}/**" in globs or any(fnmatchcase(path_of(task, row), glob) for glob in others)
