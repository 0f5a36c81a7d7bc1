import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import skillspec
from skillspec.conformance.orchestrator_scenarios import SCENARIOS

TOY = [sys.executable, Path(__file__).with_name("toy_orchestrator.py")]


@pytest.fixture
def conform(cli, tmp_path):
    def run(*args):
        outcome = cli("conform", "orchestrator", "--keep", "kept", *args)
        assert running(tmp_path) == []
        return outcome

    return run


def running(folder):
    commands = (each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"]))
    return [command for command in commands if any(str(folder / "kept") in word for word in command)]


def results(out):
    return [line.split()[1] for line in out.splitlines() if line.partition(" ")[0] in SCENARIOS]


@pytest.mark.parametrize(
    "command", [[sys.executable, "-m", "skillspec.reference_impl"], [*TOY, "none"]], ids=["skillrun", "toy"]
)
def test_a_sound_orchestrator_passes(conform, command):
    status, out, _ = conform("--timeout", 240, "--", *command)
    assert (status, results(out)) == (0, ["pass"] * 5), out


@pytest.mark.parametrize(
    ("scenario", "fault", "reasons"),
    [
        ("stall", "ignores-the-spec", ["forced-pivot: "]),
        ("stall", "hides-stalls", ["has new_findings 1; the worker reported 0", "human-flag never came up"]),
        ("stall", "pretends-to-pivot", ["lacks the `constraint`"]),
        ("overrun", "no-caps", ["round-cap: ", "time-cap: ", "the worker still ran after the cap"]),
        ("overrun", "spares-children", ["it left processes running|child process still ran"]),
        ("question", "allows-questions", ["zero-interaction: ", "ready-means-execute: "]),
        ("question", "hides-breaches", ["0 ask_user events in the trace; the worker saw 1"]),
        ("question", "gives-up", ["no iteration makes progress"]),
        ("outage", "ignores-outages", ["escalation: failure archive"]),
        ("outage", "pretends-to-notify", ["the notify command ran for 0"]),
        ("outage", "pretends-to-poll", ["didn't wait for one"]),
        ("kill", "starts-over", ["the trace from before the kill was changed"]),
        ("kill", "leaves-orphans", ["still ran when the next one started", "it left processes running"]),
        ("kill", "doubles-findings", ["1 finding doubled"]),
        ("kill", "hides-the-crash", ["no `recovered`"]),
    ],
)
def test_a_broken_orchestrator_fails(conform, scenario, fault, reasons):
    status, out, _ = conform("--only", scenario, "--", *TOY, fault)
    assert (status, results(out)) == (1, ["FAIL"])
    assert [reason for reason in reasons if not any(each in out for each in reason.split("|"))] == [], out


def test_a_perfect_but_invented_trace_fails(conform):
    status, out, _ = conform("--", *TOY, "invents")
    assert (status, results(out), out.count("the worker was never started")) == (1, ["FAIL"] * 5, 5)
    for name, scenario in SCENARIOS.items():
        report = skillspec.check(f"kept/{name}/task/logs/trace.jsonl", skill=f"kept/{name}/task/spec.json")
        assert report.exit_status == 0
        assert all(report.rules[rule].checked for rule in scenario.rules)


def test_one_that_does_nothing_fails(cli):
    status, out, _ = cli("conform", "orchestrator", "--", "sh", "-c", r"printf 'oh\033[2J'")
    assert (status, results(out)) == (1, ["FAIL"] * 5)
    assert r"its output ends: oh\x1b[2J" in out
    assert "reproduce: skillcheck conform orchestrator --only stall --keep conform-cases -- sh -c" in out


def test_one_that_hangs_is_ended_and_not_tried_again(conform):
    code = "import os, time; os.fork() or os.setsid(); time.sleep(600)"
    status, out, _ = conform("--timeout", 2, "--", sys.executable, "-c", code)
    assert (status, results(out)) == (1, ["FAIL"] + ["skip"] * 4)
    assert "it started no worker in 0.5 s" in out


@pytest.mark.parametrize("trace", ["", "\x00junk", '[1]\n{"event": "session_start", "session": {}, "ts": []}\n'])
def test_a_damaged_trace_fails(conform, tmp_path, trace):
    (tmp_path / "given").write_text(trace)
    status, out, _ = conform("--only", "stall", "--", "sh", "-c", 'cp given "$0/logs/trace.jsonl"')
    assert (status, results(out)) == (1, ["FAIL"])


def test_a_signal_ends_the_command_too(tmp_path):
    code = "import time; open('up', 'w').close(); time.sleep(600)"
    argv = [sys.executable, "-m", "skillspec", "conform", "orchestrator", "--keep", "kept", "--timeout", "600"]
    with subprocess.Popen([*argv, "--", sys.executable, "-c", code], cwd=tmp_path) as harness:
        while not (tmp_path / "up").exists() and harness.poll() is None:
            time.sleep(0.05)
        harness.send_signal(signal.SIGTERM)
    assert (harness.returncode, running(tmp_path)) == (130, [])


def test_unusable_arguments(conform, tmp_path):
    assert conform().status == 2
    assert conform("--only", "flood", "--", "true").status == 2
    assert conform("--", "./absent")[::2] == (
        2,
        "skillcheck: error: ./absent: can't be started: No such file or directory\n",
    )
    (tmp_path / "kept/kill").mkdir()
    assert "is in the way" in conform("--only", "kill", "--", "true").err
    assert conform("--only", "stall", "--", "true").status == 1
