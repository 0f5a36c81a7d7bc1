"""The naive checker's rules on files, citations, failures and papers."""

from fractions import Fraction
from itertools import pairwise

from tests.conformance.naive_trace import MARKS, NEVER, UNKNOWN, first, grouped, is_exempt, path_of, rule


def writes(task, p):
    return [row for row in task.all("file_write") if not is_exempt(task, row, p["exempt"])]


def length_before(task, row):
    earlier = [r.lines for r in task.all("file_write", before=row.line) if path_of(task, r) == path_of(task, row)]
    return [lines for lines in (0, *earlier, row.lines_before) if lines is not None][-1]


@rule("file_write")
def file_lines(trace, task, params):
    p = params["file-lines"]
    for rows in grouped(writes(task, p), lambda row: path_of(task, row)):
        yield any(row.lines is None for row in rows) and UNKNOWN
        yield next((r.line for r in rows if (r.lines or 0) > max(p["max_lines"], length_before(task, r))), None)


@rule("file_write")
def large_files(trace, task, params):
    p = params["large-files"]

    def first_of_each_file(rows):
        return [same[0] for same in grouped(rows, lambda row: path_of(task, row))]

    yield any(row.lines is None for row in writes(task, p)) and UNKNOWN
    sized = [row for row in writes(task, p) if row.lines is not None]
    for rows in grouped(sized, lambda row: len(task.all(*MARKS, before=row.line))):
        large = [row for row in rows if length_before(task, row) <= p["large_lines"] < row.lines]
        if task.iteration_at(rows[0]):
            yield from [row.line for row in first_of_each_file(large)[p["max_files"] :][:1]]
            continue
        for same in grouped(large, lambda row: row.within):
            if same[0].within:
                yield from [row.line for row in first_of_each_file(same)[p["max_files"] :][:1]]
        if len(first_of_each_file(large)) > p["max_files"]:
            # Together they are too many, and they may all be one session's, or one unmarked iteration's.
            unmarked = [mark.event for mark in task.all(*MARKS, after=rows[0].line)[:1]] == ["iteration_end"]
            yield (unmarked or any(row.within is None for row in large)) and UNKNOWN


@rule("iteration_start validation file_write")
def validate_between_iterations(trace, task, params):
    yield any(not task.iteration_at(end) for end in task.all("iteration_end")) and UNKNOWN
    changes = writes(task, params["validate-between-iterations"]) + task.all("iteration_start")
    for start in task.all("iteration_start"):
        since = max((row.line for row in changes if row.line < start.line), default=None)
        if since and task.all(*MARKS, before=start.line) and not task.all("validation", after=since, before=start.line):
            yield trace.absent(start.line, "validation")


def citations(task, before):
    """The state of each key that is cited just before this line."""
    cited, checks = set(), {}
    for row in task.all("citations_added", "citations_removed", "citations_checked", before=before):
        if row.event == "citations_added":
            cited |= set(row.keys)
        elif row.event == "citations_removed":
            cited -= set(row.keys)
            checks = {key: state for key, state in checks.items() if key not in row.keys}
        checks |= {key: state for state in ("verified", "failed") for key in getattr(row, state) or ()}
    return [checks.get(key, "unchecked") for key in cited]


@rule("citations_added citations_checked")
def citation_check(trace, task, params):
    for row in task.all("citations_added"):
        before, after = (citations(task, line).count("unchecked") for line in (row.line, row.line + 1))
        if before <= params["citation-check"]["max_unchecked"] < after:
            yield trace.absent(row.line, "citations_checked")


@rule("citations_added citations_checked")
def citations_settled(trace, task, params):
    states = citations(task, task.over)
    if not task.end:
        yield any(state != "verified" for state in states) and UNKNOWN
    elif task.end.status == "completed":
        yield "failed" in states and task.over
        yield "unchecked" in states and trace.absent(task.over, "citations_checked")


@rule("external_failure escalation")
def escalation(trace, task, params):
    rows = task.all("external_failure", "failure_resolved", "escalation", before=task.over)
    for same in grouped(rows, lambda row: row.id):
        resolved = max((row.line for row in same if row.event == "failure_resolved"), default=0)
        failures = [row for row in same if row.event == "external_failure" and row.line > resolved]
        steps = [row.step for row in same if row.line > first(failures)]
        polled = "notify" in steps and "poll" in steps[steps.index("notify") :]
        if failures and not ("report" in steps and polled):
            if fatal := [row for row in failures if not row.recoverable]:
                yield trace.still_open(task, fatal[0], "escalation")
            else:
                yield trace.still_open(task, failures[0], "escalation", "failure_resolved")
    if task.over != NEVER and task.end.status in ("failed", "abandoned") and all(r.step != "notify" for r in rows):
        yield trace.absent(task.over, "escalation")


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
