"""`--format sarif`: SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Final
from urllib.parse import quote

from skillspec.core.escape import printable
from skillspec.core.json_text import to_json
from skillspec.core.report import Finding, Related, Report
from skillspec.core.version import __version__
from skillspec.core.wording import plural, shorten
from skillspec.reporters.ci import Notice, grouped, notices, repository_path

_Json = dict[str, Any]

_SCHEMA: Final = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS: Final = {"error": "error", "warning": "warning", "info": "note"}  # Worst first.
_MOST_RESULTS: Final = 25_000  # Code scanning refuses a run with more.
# Braces would be placeholders (section 3.11.5 of the standard), and brackets links (3.11.6).
_LITERAL: Final = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]", "\\": "\\\\"})


def render(report: Report) -> str:
    rules, by_rule = [], grouped(report.findings, lambda each: each.rule)
    for rule in {**report.rules, **by_rule}:
        found = by_rule.get(rule, [])
        about = next((each.source.text for each in found if each.source and each.source.text), f"The rule {rule}.")
        rules.append(_rule(rule, found, about, f"`skillcheck rules {rule}` explains the rule."))
    notifications = [*map(_notification, notices(report)), *_undecided_rules(report)]
    return _log("skillcheck", rules, report.findings, notifications, report.exit_status)


def render_lint(findings: Sequence[Finding], exit_status: int) -> str:
    rules = [
        _rule(code, found, f"Skill lint: {code.replace('-', ' ')}.", "The manual's writing-rules.md explains the code.")
        for code, found in grouped(findings, lambda each: each.rule).items()
    ]
    return _log("skillcheck lint", rules, findings, [], exit_status)


def _log(tool: str, rules: list[_Json], findings: Sequence[Finding], notifications: list[_Json], status: int) -> str:
    excess = len(findings) - _MOST_RESULTS
    if excess > 0:
        findings = sorted(findings, key=_rank)[:_MOST_RESULTS]
        notice = Notice("omitted-findings", "warning", f"{plural(excess, 'more finding')}, not listed")
        notifications = [*notifications, _notification(notice)]
    invocation = {"executionSuccessful": status < 2, "exitCode": status, "toolExecutionNotifications": notifications}
    run = {
        "tool": {"driver": {"name": tool, "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": list(map(_result, findings, _fingerprints(findings))),
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rank(finding: Finding) -> int:
    return list(_LEVELS).index(finding.severity)


def _rule(rule: str, findings: list[Finding], about: str, further: str) -> _Json:
    # Advice that differs between findings is about them, not about the rule.
    advice = {finding.help for finding in findings}
    shared = advice.pop() if len(advice) == 1 else None
    descriptor = {
        "id": printable(rule),
        "shortDescription": _message(shorten(about, 120)),
        "fullDescription": _message(shorten(about, 500)),
        "help": _message(f"{shared.rstrip('.')}. {further}" if shared else further),
    }
    if not findings:
        return descriptor
    return descriptor | {"defaultConfiguration": {"level": _LEVELS[min(findings, key=_rank).severity]}}


def _result(finding: Finding, fingerprint: str) -> _Json:
    places = list(finding.related)
    if source := finding.source:
        places.append(Related(source.file, source.line, f'"{shorten(source.text, 200)}"'))
    lines, related = [_literal(finding.message)], []
    for number, place in enumerate(places, 1):
        # Code scanning shows a related location only where the message links to it.
        label = f"{place.file}:{place.line}" if place.line else place.file
        lines.append(f"[{_literal(label)}]({number}): {_literal(place.message)}")
        related.append({"id": number, **_location(place.file, place.line), "message": _message(place.message)})
    if finding.help:
        lines.append(_literal(f"help: {finding.help}"))
    return {
        "ruleId": printable(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(lines)},
        "locations": [_location(finding.file, finding.line)],
        "relatedLocations": related,
        # Code scanning reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """A finding is known by its content, as in a baseline. Equal findings are numbered."""
    seen: Counter[str] = Counter()
    for finding in findings:
        content = json.dumps([_uri(finding.file), finding.rule, finding.task, finding.fingerprint or finding.message])
        digest = hashlib.sha256(content.encode()).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _undecided_rules(report: Report) -> Iterator[_Json]:
    for trace in report.traces:
        for rule, result in trace.rules.items():
            if result.verdict == "unknown":
                notice = Notice("undecided-rule", "info", f"{rule} is unknown: {result.reason}", trace.path)
                yield _notification(notice) | {"associatedRule": {"id": printable(rule)}}


def _notification(notice: Notice) -> _Json:
    return {
        "descriptor": {"id": notice.kind},
        "level": _LEVELS[notice.severity],
        "message": _message(notice.message),
        "locations": [_location(notice.file, 0)] if notice.file else [],
    }


def _location(file: str, line: int) -> _Json:
    # Code scanning needs a line even for a finding about a whole file.
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file)}, "region": {"startLine": max(line, 1)}}}


def _uri(file: str) -> str:
    try:
        os.fsencode(file)
    except UnicodeEncodeError:
        file = printable(file)  # A compiled spec can name a file that no file system could hold.
    path = repository_path(file)
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))


def _message(text: str) -> _Json:
    return {"text": _literal(text)}


def _literal(text: str) -> str:
    return printable(text).translate(_LITERAL)
