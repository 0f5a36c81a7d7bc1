"""The common ground of the naive checker: time, tasks, sessions, paths and what a trace records.

It shares no code with the package, and looks at whole lists, so that it can be read against the protocol.
"""

from fnmatch import fnmatchcase

UNKNOWN = "unknown"
FAMILIES = [
    {"iteration_start", "iteration_end", "pivot", "human_flag"},
    {"session_start", "session_end"},
    {"round", "tool_call", "tool_result", "message", "ask_user", "human_input", "skill_loaded"},
    {"file_read", "file_write"},
    {"validation"},
    {"citations_added", "citations_removed", "citations_checked"},
    {"external_failure", "failure_resolved", "escalation"},
    {"callback", "heartbeat"},
    {"patrol", "guardian_action"},
    {"job_submit", "job_poll", "job_end"},
    {"review", "gate", "stage_advance"},
]
STATE_FILES = {"progress.json", "findings.jsonl", "iteration_log.jsonl", "directions_tried.json", "task_spec.md"}


class Row:
    """An event. A field that it lacks is None."""

    def __init__(self, fields, line):
        self.__dict__.update(fields, line=line)

    def __getattr__(self, name):
        return None


class Task:
    def __init__(self, name):
        self.name, self.rows, self.sessions, self.end = name, [], [], None

    def all(self, *names, after=0, before=float("inf")):
        return [row for row in self.rows if row.event in names and after < row.line < before]


class Trace:
    def __init__(self, events, live=False):
        self.live = live
        self.rows = [Row(fields, line) for line, fields in enumerate(events, 1)]
        for row in self.rows:
            row.now = max((r.ts for r in self.rows[: row.line] if r.ts is not None), default=None)
        self.declared = next((row.records for row in self.rows if row.event == "trace_start"), None)
        self.tasks = []
        for row in self.rows:
            for task in self.owners(row):
                task.rows.append(row)
                if row.event == "task_end":
                    task.end = row
        for task in self.tasks:
            drop_repeats(task)
            find_sessions(task)

    def owners(self, row):
        running = [task for task in self.tasks if not task.end]
        if row.event == "trace_start":
            return []
        if row.task is None and (row.event == "patrol" or len(running) == 1):
            return running
        if named := [task for task in running if task.name == row.task]:
            return named
        self.tasks.append(Task(row.task))
        return self.tasks[-1:]

    def records(self, name):
        if self.declared is not None:
            return self.declared == "all" or name in self.declared
        return any(row.event in family for family in FAMILIES if name in family for row in self.rows)

    def absent(self, line, *names):
        """A breach that is inferred from the absence of these events."""
        return line if all(map(self.records, names)) else UNKNOWN

    def still_open(self, task, line, *names):
        """What becomes of a duty that is never met."""
        if task.end and task.end.status == "stopped":
            return None
        return self.absent(line, *names) if task.end or not self.live else UNKNOWN


def drop_repeats(task):
    kept = []
    for row in task.rows:
        marks = [r for r in kept if r.event in ("iteration_start", "iteration_end")]
        if not (marks and (marks[-1].event, marks[-1].iteration) == (row.event, row.iteration)):
            kept.append(row)
    task.rows = kept


def find_sessions(task):
    """Each session is the list of its own events."""
    opened = {}
    for row in task.rows:
        name = row.session
        if name is None and row.source in (None, "worker", "human") and len(opened) == 1:
            [name] = opened
        if row.event == "recovered":
            opened = {}
        elif name is not None:
            if row.event == "session_start" or name not in opened:
                opened[name] = []
                task.sessions.append(opened[name])
            opened[name].append(row)
            if row.event == "session_end":
                del opened[name]


def by_worker(row):
    return row.source in (None, "worker")


def place(task, row):
    """The path of a file event, from the task's root."""
    roots = [start.root for start in task.all("task_start", before=row.line) if start.root]
    if roots:
        return row.path.removeprefix(roots[-1] + "/")
    for other in task.all("file_read", "file_write", before=row.line + 1):
        *above, folder, name = ["", "", *other.path.split("/")]
        prefix = other.path.removesuffix(f"{folder}/{name}")
        if above and folder == "state" and name in STATE_FILES:
            return row.path.removeprefix(prefix)
    return "?/" + row.path


def matches(path, globs):
    return any(fnmatchcase(path, glob) or fnmatchcase(path, glob.removeprefix("**/")) for glob in globs)
