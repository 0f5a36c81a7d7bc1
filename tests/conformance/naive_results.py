"""The naive checker's rules on protected files and kept attempts."""

from tests.conformance.naive_stalls import best_before, is_gain, judged, sign_at
from tests.conformance.naive_trace import UNKNOWN, in_worker_session, named_folders, path_of, root_at, rule

BY_DEFAULT = ["state/task_spec.md", "task.toml", "logs/trace.jsonl"]


@rule("decision")
def keep_best(trace, task, params):
    for row in judged(task):
        if row.decision == "kept" and best_before(task, row.line, params) is not None:
            yield UNKNOWN if row.metric is None else not is_gain(task, row, params) and row.line
    standing = [row for row in judged(task) if row.decision != "reverted" and row.line < task.over]
    if standing and task.end and task.end.status == "completed":
        last, best = standing[-1].metric, best_before(task, task.over, params)
        if None not in (last, best) and sign_at(task, task.over, params) * (best - last) > 0:
            yield task.over


def name_of(task, row):
    """With no root, the task's folder is where its state files were seen."""
    folders = [] if root_at(task, row) else [parent for parent, _ in named_folders(task, row) if parent.startswith("/")]
    return path_of(task, row).removeprefix(next(iter(folders), ""))


def is_protected(task, write, line):
    """By the declaration in force at this line. The traces name only whole files and folders, from the top."""
    declared = task.all("files_protected", before=line)
    paths = [path.lstrip("/") for path in declared[-1].paths] if declared else BY_DEFAULT
    return any(is_within(name_of(task, write), path) for path in paths)


def is_within(path, folder):
    return folder == "." or f"{path}/".startswith(folder.rstrip("/") + "/")


def is_workers(task, write):
    if write.source not in (None, "worker"):
        return False
    if write.source is None and write.within and not in_worker_session(task, write):
        return False
    if task.all("files_protected", before=write.line):
        return True
    iteration = task.iteration_at(write)
    starts = [row for row in task.all("session_start", before=write.line) if row.session == write.within]
    is_launched = starts and starts[0].source == "orchestrator"
    return bool(iteration and iteration.source == "orchestrator" and (write.source == "worker" or is_launched))


def concerns(row, write):
    return row.session is None or write.within in (None, row.session)


def undoes(task, row, write):
    if row.event == "files_protected":
        return not is_protected(task, write, row.line + 1)
    if row.event == "file_write":
        is_declared = task.all("files_protected", before=row.line)
        is_same = name_of(task, row) == name_of(task, write)
        return not is_declared and is_same and row.source in ("orchestrator", "human")
    is_restore = row.event == "file_restored" and row.source != "worker"
    return is_restore and concerns(row, write) and is_within(name_of(task, write), name_of(task, row))


def scores(task, row, write):
    if row.event == "decision":
        return concerns(row, write) and (row.decision != "reverted" or row.metric is not None)
    return row.event == "iteration_end" or (row is task.end and row.status == "completed")


@rule("files_protected")
def protected_files(trace, task, params):
    reported = set()
    for write in task.all("file_write"):
        if not is_workers(task, write) or not is_protected(task, write, write.line):
            continue
        later = [row for row in task.rows if row.line > write.line]
        outcome = next((row for row in later if undoes(task, row, write) or scores(task, row, write)), None)
        if outcome is None or not scores(task, outcome, write):
            continue
        if (key := (outcome.line, name_of(task, write), write.within)) not in reported:
            reported.add(key)
            proof = "file_restored" if task.all("files_protected", before=outcome.line) else "file_write"
            yield trace.absent(write.line if outcome is task.end else outcome.line, proof)
    completed = [task.end] if task.end and task.end.status == "completed" else []
    for end in [*task.all("iteration_end"), *completed]:
        if task.all("files_protected", before=end.line) and not trace.records_by("file_write", end.line):
            yield UNKNOWN
