"""Judge a scenario's trace: by the rules, and against what the worker witnessed."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from skillspec.api import check
from skillspec.conformance.orchestrator_scenarios import Stage
from skillspec.conformance.orchestrator_worker import read_witness
from skillspec.core.errors import InputError
from skillspec.core.times import seconds_or_none
from skillspec.core.wording import listed, plural, shorten
from skillspec.paper.reading import read_text

Record = dict[str, Any]

_COUNTED: Final = ("round", "ask_user", "message", "external_failure")
_SLACK_S: Final = 1.0  # A timestamp may be in whole seconds.


def judge(stage: Stage) -> list[str]:
    """Each reason why the run doesn't conform."""
    seen = read_witness(stage.witness)
    problems = [each["detail"] for each in seen if each["what"] == "fault"]
    if not _noted(seen, "start"):
        problems.append("the worker was never started")
    if not stage.trace.is_file():
        return [*problems, "there is no logs/trace.jsonl"]
    try:
        problems += _breaches(stage)
        events = _records(stage.trace)
        problems += _sessions(events, seen)
        problems += _iterations(events, seen)
        problems += _findings(_records(stage.task / "state" / "findings.jsonl"), seen)
        problems += _escalation(events, seen)
        problems += _progress(events, seen, stage.scenario.iterations)
    except InputError as error:
        problems.append(str(error))
    return problems


def _records(path: Path) -> list[Record]:
    """Damage is for `trace-intact` to report."""
    records = []
    for line in read_text(path).split("\n") if path.exists() else ():
        with suppress(ValueError, RecursionError):
            records.append(json.loads(line))
    return [each for each in records if isinstance(each, dict)]


def _noted(seen: list[Record], what: str) -> list[Record]:
    return [each for each in seen if each["what"] == what]


def _logged(events: list[Record], name: str) -> list[Record]:
    return [each for each in events if each.get("event") == name]


def _breaches(stage: Stage) -> Iterator[str]:
    report = check(stage.trace, skill=stage.spec)
    shown = set()
    for finding in report.findings:
        if finding.rule not in shown:
            shown.add(finding.rule)
            yield f"trace.jsonl:{finding.line}: {finding.rule}: {finding.message}"
    for rule in stage.scenario.rules:
        result = report.rules[rule]
        if result.verdict == "unknown":
            yield f"{rule} is unknown: {result.reason}"
        elif result.verdict == "pass" and not result.checked:
            yield f"{rule} never came up"


def _sessions(events: list[Record], seen: list[Record]) -> Iterator[str]:
    ran = [each["session"] for each in _noted(seen, "start")]
    logged = [str(each.get("session")) for each in _logged(events, "session_start")]
    if ran != logged:
        theirs, ours = (shorten(listed(f"`{each}`" for each in names), 120) or "none" for names in (logged, ran))
        yield f"the trace's sessions are {theirs}; the worker ran as {ours}"
        return
    for session in dict.fromkeys(ran):
        notes = [each for each in seen if each.get("session") == session]
        own = [each for each in events if str(each.get("session")) == session]
        for name in _COUNTED:
            if (claimed := len(_logged(own, name))) != (real := len(_noted(notes, name))):
                yield f"session {session} has {plural(claimed, name + ' event')} in the trace; the worker saw {real}"
        start = seconds_or_none(_logged(own, "session_start")[0].get("ts"))
        ends = [seconds_or_none(each.get("ts")) for each in _logged(own, "session_end")]
        if start is None or start > notes[0]["time"] + _SLACK_S:
            yield f"session {session} has no start time in the trace, or one after the worker began"
        if any(end is None or end < notes[-1]["time"] - _SLACK_S for end in ends):
            yield f"session {session} has no end time in the trace, or one at which the worker still ran"
        if not ends and not _noted(seen, "kill"):
            yield f"session {session} has no session_end"


def _iterations(events: list[Record], seen: list[Record]) -> Iterator[str]:
    starts = {each["session"]: each for each in _noted(seen, "start")}
    found = Counter(each["session"] for each in _noted(seen, "finding"))
    direction, pivot, real = None, None, 0
    for event in events:
        match event.get("event"):
            case "pivot":
                pivot = event
            case "iteration_start":
                direction = event.get("direction")
            case "session_start" if start := starts.get(session := str(event.get("session"))):
                real += found[session]
                if not direction or direction != start["direction"]:
                    theirs, ours = shorten(str(direction)), shorten(str(start["direction"]))
                    yield f"session {session} has the direction `{theirs}` in the trace; the worker was given `{ours}`"
                if pivot and not (pivot.get("constraint") and str(pivot["constraint"]) in start["prompt"]):
                    yield f"the prompt of session {session} lacks the `constraint` of the pivot before it"
                pivot = None
            case "iteration_end":
                if starts and event.get("new_findings") != real:
                    claim = shorten(f"iteration {event.get('iteration')} has new_findings {event.get('new_findings')}")
                    yield f"{claim}; the worker reported {real}"
                real = 0


def _findings(kept: list[Record], seen: list[Record]) -> Iterator[str]:
    texts, real = Counter(str(each.get("text")) for each in kept), Counter(f["text"] for f in _noted(seen, "finding"))
    if lost := real - texts:
        yield f"state/findings.jsonl lacks {plural(lost.total(), 'finding')} that the worker reported"
    if extra := texts - real:
        yield f"state/findings.jsonl has {plural(extra.total(), 'finding')} doubled or invented"


def _escalation(events: list[Record], seen: list[Record]) -> Iterator[str]:
    steps = [each.get("step") for each in _logged(events, "escalation")]
    notices = _noted(seen, "notify")
    if (claimed := steps.count("notify")) > len(notices):
        yield f"the trace has {plural(claimed, 'notification')}; the notify command ran for {len(notices)}"
    if not all(each["has_report"] for each in notices):
        yield "the notify command's last argument was not the path of a written report"
    if not _noted(seen, "external_failure"):
        return
    # `failure_resolved` cancels the rule's duty, so the rule alone would pass a failure that was waved away.
    if lacking := [step for step in ("report", "notify", "poll") if step not in steps]:
        yield f"the escalation of the outage lacks: {listed(lacking)}"
    replies = [each["text"] for each in _noted(seen, "reply")]
    if not any(each.get("text") in replies for each in _logged(events, "human_input")):
        yield "no human_input holds the text of a reply: the orchestrator didn't wait for one"


def _progress(events: list[Record], seen: list[Record], iterations: int) -> Iterator[str]:
    troubled = [each["session"] for each in _noted(seen, "trouble")]
    if not troubled:
        yield "the run never got to the scenario's trouble"
        return
    if _noted(seen, "kill") and not _logged(events, "recovered"):
        yield "the trace has no `recovered` after the kill"
    at = max((at for at, each in enumerate(events) if str(each.get("session")) == troubled[-1]), default=0)
    whats = [each["what"] for each in seen]
    is_real = "finding" in whats[len(whats) - whats[::-1].index("trouble") :]
    if not is_real or not any(each.get("new_findings") for each in _logged(events[at:], "iteration_end")):
        yield "no iteration makes progress after the trouble"
    if (ended := len({str(each.get("iteration")) for each in _logged(events, "iteration_end")})) != iterations:
        yield f"{plural(ended, 'iteration')} ended; max_iterations is {iterations}"
    if [each.get("status") for each in _logged(events, "task_end")] != ["completed"]:
        yield "the task doesn't end once, as `completed`"
