"""`--format junit`: a suite for each trace, and a case for each rule."""

import re
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skillspec.core.escape import printable
from skillspec.core.report import Finding, Report, RuleResult, TraceReport
from skillspec.core.wording import plural
from skillspec.reporters.ci import grouped
from skillspec.reporters.text import finding_lines, folded


def render(report: Report) -> str:
    suites = [_trace_suite(trace) for trace in report.traces]
    suites += [_suite(error.path, [_marked("(input)", "error", error.message)]) for error in report.errors]
    if report.stale:
        cases = [_marked(f"{each.trace}: {each.rule}: {each.message}", "skipped", "stale") for each in report.stale]
        suites.append(_suite("(baseline)", cases))
    return _document("skillcheck", suites)


def render_lint(findings: Sequence[Finding], files: Iterable[str]) -> str:
    """Write a suite for each file, and a case for each code found in it."""
    suites = []
    by_file = grouped(findings, lambda each: each.file)
    for file in dict.fromkeys([*files, *by_file]):
        by_code = grouped(by_file.get(file, []), lambda each: each.rule) or {"lint": []}
        suites.append(_suite(file, [_case(code, group) for code, group in by_code.items()]))
    return _document("skillcheck lint", suites)


def _trace_suite(trace: TraceReport) -> Element:
    by_rule = grouped(trace.findings, lambda each: each.rule)
    cases = [_rule_case(rule, result, by_rule.get(rule, [])) for rule, result in trace.rules.items()]
    if trace.undecided:
        # Skipped cases alone would look green.
        cases.append(_marked("(undecided)", "error", trace.undecided))
    suite = _suite(trace.path, cases)
    if trace.warnings:
        SubElement(suite, "system-out").text = _text(f"warning: {warning}" for warning in trace.warnings)
    return suite


def _rule_case(rule: str, result: RuleResult, findings: list[Finding]) -> Element:
    if findings:
        note = f"{plural(result.omitted, 'more finding')}, not listed" if result.omitted else ""
        return _case(rule, findings, note)
    if result.verdict == "unknown":
        return _marked(rule, "skipped", result.reason or "unknown")
    if result.verdict == "fail":
        return _case(rule, [], "the baseline accepts its findings")
    return _case(rule, [], "" if result.checked else "never came up")


def _case(name: str, findings: list[Finding], note: str = "") -> Element:
    case = Element("testcase", name=printable(name))
    lines = [line for finding in folded(findings) for line in finding_lines(finding)]
    if note:
        lines.append(note)
    error = next((finding for finding in findings if finding.severity == "error"), None)
    if error:
        case.attrib.update(file=printable(error.file), line=str(error.line))
        SubElement(case, "failure", message=printable(error.message), type=printable(name)).text = _text(lines)
    elif lines:
        SubElement(case, "system-out").text = _text(lines)
    return case


def _marked(name: str, outcome: str, message: str) -> Element:
    case = _case(name, [])
    SubElement(case, outcome, message=printable(message))
    return case


def _text(lines: Iterable[str]) -> str:
    # Jenkins and GitLab take `[[ATTACHMENT|path]]` in a case's output for a file to publish.
    return re.sub(r"(\[\[\w+)\|", r"\1\\x7c", "\n".join(map(printable, lines)))


def _suite(name: str, cases: list[Element]) -> Element:
    for case in cases:
        case.set("classname", printable(name))
    return _counted("testsuite", name, cases)


def _counted(tag: str, name: str, children: list[Element]) -> Element:
    element = Element(tag, name=printable(name), time="0")
    element.extend(children)
    for count, of in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        element.set(count, str(len(list(element.iter(of)))))
    return element


def _document(name: str, suites: list[Element]) -> str:
    root = _counted("testsuites", name, suites)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
