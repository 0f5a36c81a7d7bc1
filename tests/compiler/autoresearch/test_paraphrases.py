"""The whole protocol as three authors might write it, and numbers that only stand near a limit."""

import re
from pathlib import Path

import pytest

import skillspec.compiler
from skillspec.compiler.sentences.traditional import _SIMPLIFIED, _TRADITIONAL
from skillspec.rules import PROTOCOL, built_in
from tests.compiler.autoresearch.test_voices import numbers

ACTIONS = ["liveness_check", "restart", "nudge"]
STYLES = ("prose", "bullets", "table")
NUMBERS = {
    "forced-pivot": ([3], [3], [4]),
    "human-flag": ([6], [7], [8]),
    "round-cap": ([24], [18], [22]),
    "time-cap": ([50], [40], [35]),
    "file-lines": ([450], [220], [600]),
    "large-files": ([4, 120], [2, 80], [7]),
    "citation-check": ([12], None, [30]),
    "job-polling": ([3], [2], [10]),
    "guardian-separation": ([ACTIONS],) * 3,
    "patrol-gap": ([3], [1.5], [4, 10]),
    "restart-dead-loop": ([4], [5], [6]),
    "nudge-stalled": ([5, 2], [3, 4], None),
    "nudge-limit": ([2], [4], [5]),
    "review-inflation": ([6.5, 1], [6, 0.5], [7.5, 2]),
}
# Missed, or not stated.
ABSENT = {
    "prose": {"gate-order"},
    "bullets": {"citation-check", "citations-settled"},
    "table": {"citations-settled", "nudge-stalled", "gate-order", "no-regression"},
}
SENTENCES = {
    "Warn at 12 rounds, and stop the session at 18 rounds.": {"round-cap": [18]},
    "Write a summary after 20 minutes and end the session at 40 minutes.": {"time-cap": [40]},
    "Cap a session at 20 rounds and 30 minutes, with a 5 minute warning.": {"round-cap": [20], "time-cap": [30]},
    "A session may run at most 15 rounds without a restart.": {"round-cap": [15]},
    "Split a file into parts of 100 lines once it passes 400 lines.": {"file-lines": [400]},
    "No file may exceed 250 lines of Python.": {"file-lines": [250]},
    "Max 3 large files per iteration (max 300 lines per file).": {"large-files": [3], "file-lines": [300]},
    "Alert me after 2 missed heartbeats, and restart a loop after 4 missed heartbeats.": {"restart-dead-loop": [4]},
    "Stop a task that is stuck for 8 hours, and nudge one that is idle for 3 hours.": {"nudge-stalled": [3]},
    "After 3 stalls, pivot, and notify the owner after 6 stalls.": {"forced-pivot": [3], "human-flag": [6]},
    "Stale count 3 means pivot, and 6 means alert the owner.": {"forced-pivot": [3]},
    "Notify the owner when the stale count reaches 5, even after a pivot.": {"human-flag": [5]},
    "The guardian may only restart and nudge, and must never edit state.": {"guardian-separation": [ACTIONS[1:]]},
    "A guardian watches. It is a cron job. It may only restart and nudge.": {"guardian-separation": [ACTIONS[1:]]},
    "| Limit | Default | Max |\n|-|-|-|\n| Rounds per session | 15 | 30 |": {"round-cap": [30]},
    "| Setting | Default | Max |\n|-|-|-|\n| Session length | 20 minutes | 45 minutes |": {"time-cap": [45]},
    "| Setting | Maximum | Typical |\n|-|-|-|\n| Session | 30 rounds | 12 rounds |": {"round-cap": [30]},
    "Poll each job every minute for the first 10 minutes, then every 5 minutes.": {"job-polling": [5]},
    "Poll each job every 30 seconds at first; after that, every 10 minutes.": {"job-polling": [10]},
    "Poll a job every 30 seconds while it is queued, and every 5 minutes once it runs.": {"job-polling": [5]},
    "Poll each job every 2 minutes, then write a summary every 30 minutes.": {"job-polling": [2]},
    "Wait at most 10 minutes between job polls.": {"job-polling": [10]},
    "| Limit | Default | Max |\n|-|-|-|\n| Session rounds | 15 | 30 |": {"round-cap": [30]},
    "You must, after each iteration, commit and run tests.": {"validate-between-iterations": []},
    "Submit the job, then poll it every 2 minutes.": {"job-polling": [2]},
    "Leave no more than 10 minutes between polls of a running job.": {"job-polling": [10]},
    "Never let more than 10 minutes pass between polls of a job.": {"job-polling": [10]},
    "Set the stale count to 3 to force a pivot.": {"forced-pivot": [3]},
    "Before each new iteration, commit and run tests.": {"validate-between-iterations": []},
    "Run tests, lint, and build between iterations.": {"validate-between-iterations": []},
    "Commit, and run tests before each new iteration.": {"validate-between-iterations": []},
    "每個工作階段最多二十輪，單個檔案不超過兩百行。": {"round-cap": [20], "file-lines": [200]},
    "執行期間不得向使用者提問。": {"zero-interaction": []},
}
DECOYS = [
    "Check 3 citations for every 10 citations added.",
    "Poll each job every 2 minutes, then every 10.",
    "| Limit | Default | Max |\n|-|-|-|\n| Session cap | 15 rounds | |",
    "Verify 3 of every 10 citations.",
    "Check one citation in every 20 citations.",
    "Spot-check a few of each batch of 20 citations.",
    "Ask the user before each new iteration, and run tests.",
    "Commit after each iteration and run tests at the end.",
    "Run tests, and ask the user before each new iteration.",
    "Poll each job every minute for the first 10 minutes.",
    "Poll each job every minute, backing off to 10 minutes.",
    "Leave at least 10 minutes between polls of a job.",
    "Raise the session cap from 15 rounds to 25 rounds.",
    "| Limit | Old | New |\n|-|-|-|\n| Session cap | 15 rounds | 20 rounds |",
    "Each tool call in a session is limited to 5 minutes.",
    "A worker may spend at most 8 hours per day.",
    "Leave at most 10 minutes between sessions.",
    "End a session after 3 rounds without a tool call.",
    "Each file starts with a header of at most 5 lines.",
    "No file may have more than 20 lines of imports.",
    "No file may grow by more than 50 lines per iteration.",
    "No file may exceed 1.000 lines.",
    "Clear the test cache between iterations.",
    "Poll each job at most once every 5 minutes.",
    "A patrol must not take longer than 5 minutes.",
    "Patrols must be at least 10 minutes apart.",
    "The patrol deletes logs older than 7 days.",
    "Restart a dead loop at most 3 times per interval.",
    "Nudge a stalled task, then wait 20 minutes.",
    "Send at most 1 nudge per hour.",
    "A pivot resets stale_count to 1.",
    "The guardian may only inspect, restart and nudge.",
    "A guardian watches.\n\nIt may only restart and nudge.",
    "The deploy bot runs nightly. It may only restart and nudge.",
    "建議每個會話最多 15 輪。",
]


def paraphrase(style):
    return Path(__file__).with_name("paraphrases").joinpath(f"{style}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("style", STYLES)
def test_paraphrase_gives_its_own_numbers(compile_text, style):
    original = [rule for rule in PROTOCOL if not built_in(rule).is_optional]
    expected = {rule: NUMBERS[rule][STYLES.index(style)] if rule in NUMBERS else [] for rule in original}
    assert numbers(compile_text(paraphrase(style))) == {k: v for k, v in expected.items() if k not in ABSENT[style]}


@pytest.mark.parametrize("text", SENTENCES)
def test_number_goes_to_its_own_verb(compile_text, text):
    assert numbers(compile_text(text)) == SENTENCES[text]


@pytest.mark.parametrize("text", DECOYS)
def test_number_of_something_else_gives_no_rule(compile_text, text):
    assert numbers(compile_text(text)) == {}


def test_limit_in_an_unknown_wording_is_unchecked(compile_text):
    text = "The curtain falls after 9 rounds."
    assert compile_text(f"{paraphrase('table')}\n{text}").unchecked[-1].text == text


def test_every_character_of_the_patterns_can_be_reached_from_traditional_chinese():
    source = "".join(
        path.read_text(encoding="utf-8") for path in Path(skillspec.compiler.__file__).parent.rglob("*.py")
    )
    characters = set(re.findall("[\u4e00-\u9fff]", source))
    assert {each for each in characters if not each.encode("big5", "ignore")} <= set(_SIMPLIFIED + _TRADITIONAL)


def test_a_gap_between_polls_needs_no_job_in_a_skill_that_follows_the_protocol(compile_text):
    protocol = "Cap a session at 9 rounds and 30 minutes. No file may exceed 250 lines."
    assert numbers(compile_text(f"{protocol}\n\nNo more than 10 minutes between polls."))["job-polling"] == [10]
