import pytest

from skillspec.lint import lint_paths

PIVOT = "When the stale count is {} or more, make a structural pivot.\n\n"
FLAG = "When the stale count reaches {}, flag the task for a human.\n\n"
CAP = "Stop a work session after {} rounds.\n\n"


def block(*rules):
    return "```skillspec\n" + "".join(f"- {rule}\n" for rule in rules) + "```\n"


def test_a_contradiction_quotes_the_sentence_that_wins(make):
    [finding] = lint_paths([make(body=CAP.format(15) + CAP.format(20))]).findings
    assert (finding.rule, finding.line, finding.source.line) == ("contradictory-threshold", 7, 5)
    assert finding.message == "this gives `max_rounds` of `round-cap` as 20, but 15 is what is checked"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (CAP.format(15) * 2, []),
        (CAP.format(15) + "For example, stop a work session after 20 rounds.", []),
        (CAP.format(15) + block("{id: round-cap, params: {max_rounds: 40}}"), [("contradictory-threshold", 5)]),
        (CAP.format(15) + block("{id: round-cap, severity: warning}"), []),
        (PIVOT.format(2) + FLAG.format(4), []),
        (PIVOT.format(4) + FLAG.format(2), [("unreachable-threshold", 7)]),
        (
            block("{id: nudge-stalled}", "{id: nudge-limit, params: {max_nudges: 2}}"),
            [("unreachable-threshold", 6)],
        ),
        (block("{id: large-files, params: {large_lines: 400}}", "{id: file-lines}"), [("unreachable-threshold", 6)]),
        (
            block("{id: guardian-separation, params: {actions: [restart]}}", "{id: nudge-stalled}"),
            [("conflicting-rules", 7)],
        ),
        (block("{id: a, forbid: {command: rm}}"), []),
        (block("{id: a, forbid: {command: rm}}", "{id: b, require: {command: rm}}"), [("conflicting-rules", 7)]),
        (block("{id: a, forbid: {command: rm}}", "{id: b, forbidd: {command: rm}}"), [("invalid-rule", 7)]),
        (block("{id: a, forbid: {command: rm, not: {command: rm}}}"), [("never-fires", 6)]),
    ],
)
def test_rules_against_each_other(found, body, expected):
    assert found(body=body) == expected


def test_an_error_in_the_rule_file_names_that_file(make):
    rules = make("- id: a\n  forbid: {command: rm}\n- id: b\n  forbidd: {}\n", file="skillspec.yaml")
    assert [(f.rule, f.file) for f in lint_paths([make()]).findings] == [("invalid-rule", str(rules))]


def test_a_rule_error_keeps_a_relative_path_and_can_be_suppressed(cli, make):
    make(body=(broken := block("{id: a, forbidd: {command: rm}}")))
    assert cli("lint", "oven").out.startswith("oven/SKILL.md:6: error invalid-rule: ")
    make(body="<!-- skillcheck: ignore invalid-rule: for a later version -->\n" + broken)
    assert cli("lint", "oven").status == 0
