"""The canonical protocol, its five ports, and skills that have nothing to do with it."""

import csv
import json
import tarfile

import pytest

import skillspec
from skillspec.compiler.compiling import compile_skill
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

SKILLS = DATA / "skills" / "protocol"
CANONICAL = {
    "stale-count": (77, {}),
    "forced-pivot": (78, {"stale_count": 2}),
    "human-flag": (78, {"stale_count": 4}),
    "direction-diversity": (40, {}),
    "independent-evaluation": (38, {}),
    "round-cap": (80, {"max_rounds": 15}),
    "time-cap": (80, {"max_minutes": 30}),
    "zero-interaction": (24, {}),
    "ready-means-execute": (25, {}),
    "fresh-session": (27, {}),
    "state-in-files": (27, {}),
    "report-alive": (26, {}),
    "file-lines": (111, {"max_lines": 300}),
    "large-files": (111, {"max_files": 5}),
    "validate-between-iterations": (113, {}),
    "citation-check": (114, {"max_unchecked": 20}),
    "escalation": (116, {}),
    "job-polling": (104, {}),
    "guardian-separation": (28, {"actions": ["liveness_check", "restart", "nudge"]}),
    "patrol-gap": (90, {"max_hours": 2}),
    "restart-dead-loop": (69, {"missed_intervals": 3}),
    "nudge-stalled": (96, {"stall_hours": 2, "max_nudges": 3}),
    "nudge-limit": (96, {"max_nudges": 3}),
}
COLUMNS = {
    "pivot": ("forced-pivot", "stale_count"),
    "human_flag": ("human-flag", "stale_count"),
    "rounds": ("round-cap", "max_rounds"),
    "minutes": ("time-cap", "max_minutes"),
    "large_files": ("large-files", "max_files"),
    "lines": ("file-lines", "max_lines"),
    "citation_batch": ("citation-check", "max_unchecked"),
    "restart_multiplier": ("restart-dead-loop", "missed_intervals"),
    "l0_stale": ("patrol-gap", "max_hours"),
    "stall_silence": ("nudge-stalled", "stall_hours"),
    "nudges": ("nudge-limit", "max_nudges"),
}
# For each skill, the canonical rules that it leaves out, or states only with a hedge or a condition.
GUARDIAN = {"patrol-gap", "restart-dead-loop", "nudge-stalled"}
CAPS = {"round-cap", "time-cap"}
FILES = {"file-lines", "large-files"}
LOOSE = {"direction-diversity", "validate-between-iterations", "job-polling"}
ABSENT = {
    "canonical": set(),
    "chengfu": set(),
    "zh-autoresearch-loop": set(),
    "nanawanzii": FILES | {"job-polling", "patrol-gap"},
    "daybreak-codex": GUARDIAN | CAPS | FILES | LOOSE | {"stale-count"},
    "hermes": GUARDIAN
    | CAPS
    | LOOSE
    | {"state-in-files", "report-alive", "escalation", "guardian-separation", "nudge-limit"},
}


def canonical_text():
    return (SKILLS / "canonical" / "SKILL.md").read_text(encoding="utf-8")


def stated(spec):
    return {rule.id: {name: rule.params[name] for name in rule.stated} for rule in spec.rules}


def test_canonical_rules_lines_and_numbers(compile_text):
    spec = compile_text(canonical_text())
    assert {rule.id: (rule.source.line, stated(spec)[rule.id]) for rule in spec.rules} == CANONICAL
    assert {79, 82, 115} <= {entry.line for entry in spec.unchecked}


def test_order_of_sections_changes_nothing(compile_text):
    head, *sections = canonical_text().split("\n## ")
    assert stated(compile_text("\n## ".join([head, *reversed(sections)]))) == stated(compile_text(canonical_text()))


@pytest.mark.parametrize("line", [77, 78, 80, 104, 111, 113, 114, 116])
def test_deleting_a_line_drops_its_rules_alone(compile_text, line):
    lines = canonical_text().split("\n")
    del lines[line - 1]
    assert set(stated(compile_text("\n".join(lines)))) == {rule for rule, (at, _) in CANONICAL.items() if at != line}


@pytest.mark.parametrize("skill", ABSENT)
def test_port_gives_the_limits_that_it_states_firmly(skill):
    with (SKILLS / "PARAMS.tsv").open(encoding="utf-8") as file:
        (row,) = (row for row in csv.DictReader(file, delimiter="\t") if row["short"] == skill)
    rules = stated(compile_skill(SKILLS / skill / "SKILL.md"))
    assert set(rules) == set(CANONICAL) - ABSENT[skill]
    for column, (rule, name) in COLUMNS.items():
        if rule in rules:
            assert rules[rule].get(name) == (None if row[column] == "disabled" else int(row[column].rstrip("h")))


def stalls(count):
    for n in range(1, count + 1):
        yield {"event": "iteration_start", "iteration": n}
        yield {"event": "iteration_end", "iteration": n, "new_findings": 0}
    yield {"event": "iteration_start", "iteration": count + 1}


SESSION = {"event": "session_start", "session": "s", "ts": 0}
ROUND = {"event": "round", "session": "s"}
WRITES = [{"event": "file_write", "path": f"{n}.py", "lines": 301} for n in range(6)]
BOUNDARIES = [
    ("forced-pivot", ">= {} →", 2, [*stalls(2)]),
    ("human-flag", ">= {} →", 4, [*stalls(4)]),
    ("round-cap", "{} rounds", 15, [SESSION, *[ROUND] * 16]),
    ("time-cap", "{} minutes", 30, [SESSION, ROUND | {"ts": 31 * 60}]),
    ("large-files", "{} large", 5, [{"event": "iteration_start", "iteration": 1}, *WRITES]),
    ("file-lines", "{} lines", 300, WRITES[:1]),
    ("citation-check", "{} entries", 20, [{"event": "citations_added", "keys": [f"k{n}" for n in range(21)]}]),
]


@pytest.mark.parametrize(("rule", "phrase", "number", "events"), BOUNDARIES, ids=[case[0] for case in BOUNDARIES])
def test_changing_a_number_changes_the_verdict(write_skill, rule, phrase, number, events):
    def verdict(value):
        path = write_skill(canonical_text().replace(phrase.format(number), phrase.format(value)))
        trace = [{"event": "trace_start", "version": 1, "records": "all"}, *events]
        return skillspec.check(trace, skill=path).rules[rule].verdict

    assert (verdict(number), verdict(number + 1)) == ("fail", "pass")


@pytest.mark.slow
def test_unrelated_skills_get_no_protocol_rule(compile_text):
    with tarfile.open(DATA / "skills" / "corpus.tar.gz") as corpus:
        texts = {m.name: corpus.extractfile(m).read() for m in corpus if m.isfile() and m.name.endswith("/SKILL.md")}
    found = [
        (name, rule.id) for name, text in texts.items() for rule in compile_text(text).rules if rule.kind == "protocol"
    ]
    assert (len(texts), found) == (335, [])


def test_labelled_sentences_alone(compile_text):
    rows = map(json.loads, (DATA / "skills" / "sentences.jsonl").read_text(encoding="utf-8").splitlines())
    specs = [(row, compile_text(row["text"])) for row in rows]
    # A sentence from a template's code block is a rule once it stands alone.
    alone = [(row, spec) for row, spec in specs if row["block"] != "code"]
    assert [row["text"] for row, spec in alone if row["kind"] == "none" and spec.rules] == []
    literal = [spec for row, spec in specs if row["binding"] == "literal"]
    assert [bool(spec.rules or any(entry.suggestion for entry in spec.unchecked)) for spec in literal] == [True] * 11
