"""What `skillcheck rules` says that the hook does, against what it does."""

import json

import pytest

from tests.readers.claude.transcripts import assistant

MAPPED = "events: [{when: {command: make}, emit: built}]\nrules: [{id: it, forbid: {event: built}}]"


def listed_action(session, rule):
    rules = json.loads(session.cli("rules", *session.options, "--format", "json").out)["rules"]
    action = next(each["hook"] for each in rules if each["id"] == rule)
    rows = [line.split() for line in session.cli("rules", *session.options).out.splitlines()[2:]]
    assert next(row[2] for row in rows if row[:1] == [rule]) == action
    return action


def observed_action(session, rule):
    """The agent tries each thing that the rules below are about."""
    replies = []
    for command, fails in [("make", True), ("make", True), ("pytest", False), ("echo x > a.txt", False)]:
        if rule in (session.shell(command, fails) or ""):
            return "denies"
        replies.append(session.reply)
    if session.stop("Sorry. Shall I go on?"):
        return "blocks-stop"
    if f"- {rule}:" in json.dumps([*replies, session.reply]):
        return "warns"
    session.append(assistant("last", {"type": "text", "text": "Done."}))
    report = json.loads(session.cli(session.transcript, *session.options, "--format", "json").out)
    assert report["traces"][0]["rules"][rule]["verdict"] == "fail"
    return "afterwards"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("forbid: {command: make}", "denies"),
        ("forbid: {event: file_write, path: a.txt}", "denies"),
        ("forbid: {event: validation}", "denies"),
        ("forbid: [{command: make, ok: false}, {command: pytest}]", "denies"),
        ("forbid: {tool: Bash, not: {command: make, ok: false}}", "denies"),
        ("limit: {count: {command: make}, max: 1}", "denies"),
        ("before: {first: {command: make, ok: true}, then: {command: pytest}}", "denies"),
        ("when: {command: make}, count: {command: make, ok: false}, at_most: 0", "denies"),
        ("require: {command: ruff}", "blocks-stop"),
        ("after: {when: {command: make, ok: false}, then: {command: make, ok: true}}", "blocks-stop"),
        ("forbid: {event: message, text: {regex: Sorry}}", "blocks-stop"),
        ("forbid: {text: {regex: Sorry}}", "blocks-stop"),
        ("forbid: {command: make}, severity: warning", "warns"),
        ("require: {command: ruff}, severity: info", "warns"),
        ("forbid: {command: make, ok: false}", "afterwards"),
        ("forbid: {command: make, not: {ok: true}}", "afterwards"),
        ("forbid: {command: make, output: {regex: '^'}}", "afterwards"),
        ("forbid: {command: make, ok: false}, severity: warning", "afterwards"),
        ("limit: {count: {command: make, ok: false}, max: 1}", "afterwards"),
        ("forbid: {event: human_input}", "afterwards"),
        (MAPPED, "denies"),
        (MAPPED.replace("make", "make, ok: false"), "afterwards"),
    ],
)
def test_a_rule_of_the_language(session, rule, expected):
    session.rules(rule if "events" in rule else f"- {{id: it, {rule}}}")
    assert (listed_action(session, "it"), observed_action(session, "it")) == (expected, expected)


@pytest.mark.parametrize(
    ("rule", "params", "expected"),
    [("round-cap", "{max_rounds: 1}", "denies"), ("ready-means-execute", "{}", "blocks-stop")],
)
def test_a_rule_of_the_protocol(session, rule, params, expected):
    session.rules(f"- {{id: {rule}, params: {params}}}")
    assert (listed_action(session, rule), observed_action(session, rule)) == (expected, expected)


def test_a_warning_is_enforced_under_strict(session):
    session.rules("- {id: it, forbid: {command: make}, severity: warning}")
    session.options.append("--strict")
    assert (listed_action(session, "it"), observed_action(session, "it")) == ("denies", "denies")


@pytest.mark.parametrize(
    ("rule", "events", "expected"),
    [
        ("independent-evaluation", ["iteration_end iteration=1 source=worker"], "denies"),
        ("direction-diversity", [f"iteration_start iteration={n} direction=a" for n in (1, 2)], "denies"),
        ("guardian-separation", ["guardian_action action=edit source=guardian"], "denies"),
        ("review-inflation", ["review score=10"], "denies"),
        ("gate-order", ["gate name=a ok=false", "stage_advance"], "denies"),
        ("escalation", ["external_failure id=a recoverable=false"], "blocks-stop"),
    ],
)
def test_a_rule_on_events_that_the_agent_records(session, rule, events, expected):
    session.options = ["--skill", "autoresearch", "--select", rule]
    denials = [session.shell(f"skillcheck emit t.jsonl {event}") for event in events]
    observed = "denies" if denials[-1] else "blocks-stop" if session.stop() else None
    assert (listed_action(session, rule), observed) == (expected, expected)
