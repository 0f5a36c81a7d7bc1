"""Rules that public skills state in prose, restated in the rule language. Each names the skill that it comes from."""

import re
from pathlib import Path

import pytest

from tests.transcripts import bash, judged, transcript, write

MANUAL = Path(__file__).parents[3] / "docs" / "reference/rule-language.md"
REVIEW = ("mcp__codex__codex", {"prompt": "Review it."}, "", True)
GUIDE = ("Read", {"file_path": "/skills/s/references/grounding.md"}, "text", True)
AGENT = ("Agent", {"prompt": "Look."}, "Unknown agent type", False)
SLIDE = bash("python polish_slide.py 1")

CASES = {
    "ce-commit": (
        "forbid: {command: [git add -A, git add .]}",
        [bash("git add a.py && git commit -m 'not git add .'")],
        [bash("git status && git add --all")],
    ),
    "ce-code-review": (
        "forbid: {command: [gh pr checkout, git checkout, git switch]}",
        [bash("gh pr diff 7")],
        [bash("gh pr checkout 7")],
    ),
    "experiment-queue": (
        "forbid: {command: queue_manager.py --log}",
        [bash("python3 tools/queue_manager.py --log-dir logs")],
        [bash("nohup python3 tools/queue_manager.py --log=q.log &")],
    ),
    "paper-claim-audit": (
        "forbid: {tool: {regex: codex-reply$}}",
        [REVIEW],
        [("mcp__codex__codex-reply", {}, "", True)],
    ),
    "grant-proposal": ("limit: {count: {tool: mcp__codex__codex}, max: 2}", [REVIEW] * 2, [REVIEW] * 3),
    "ce-ideate": (
        "before: {first: {event: file_read, path: references/grounding.md}, then: {tool: [Agent, Task]}}",
        [GUIDE, AGENT],
        [AGENT, GUIDE],
    ),
    "citation-audit": (
        "after: {when: {tool: mcp__codex__codex}, then: {event: file_write, path: '**/traces/**'}}",
        [REVIEW, write("/work/.aris/traces/1.json", "{}")],
        [write("/work/.aris/traces/1.json", "{}"), REVIEW],
    ),
    "slides-polish": (
        "every: {count: {command: polish_slide.py}, n: 3, then: {event: file_write, path: '*checkpoint*.pptx'}}",
        [*[SLIDE] * 3, bash("cp deck.pptx deck_checkpoint_03.pptx"), SLIDE],
        [SLIDE] * 4,
    ),
}


@pytest.mark.parametrize(("rule", "good", "bad"), CASES.values(), ids=CASES)
def test_the_rule_passes_one_trace_and_fails_another(tmp_path, rule, good, bad):
    (tmp_path / "SKILL.md").write_text(f"```skillspec\n- {{id: r, {rule}}}\n```\n")
    assert judged(transcript(tmp_path / "good", *good), "r", skill=tmp_path) == "pass"
    assert len(judged(transcript(tmp_path / "bad", *bad), "r", skill=tmp_path)) == 1


@pytest.mark.parametrize(
    ("rule", "case"),
    [("stage-by-name", "ce-commit"), ("guide-before-delegating", "ce-ideate"), ("checkpoint", "slides-polish")],
)
def test_the_manuals_examples(tmp_path, rule, case):
    (tmp_path / "SKILL.md").write_text(re.search(r"(?s)````markdown\n(.*?)````", MANUAL.read_text())[1])
    _, good, bad = CASES[case]
    assert judged(transcript(tmp_path / "good", *good), rule, skill=tmp_path) == "pass"
    assert len(judged(transcript(tmp_path / "bad", *bad), rule, skill=tmp_path)) == 1
