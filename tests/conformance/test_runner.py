import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from skillspec.conformance.vectors import load_vectors
from tests import installing

VECTORS = {vector.id: vector for vector in load_vectors()}
PASSES, FAILS = "round-cap/15-rounds", "round-cap/the-16th-is-reported-once"
OURS = (sys.executable, "-m", "skillspec")


def report(verdict="fail", checked=1, findings=((18, "error"),), rules=("round-cap",)):
    trace = {
        "rules": {rule: {"verdict": verdict, "checked": checked} for rule in rules},
        "findings": [{"rule": rule, "line": line, "severity": level} for rule in rules for line, level in findings],
    }
    return {"version": 1, "traces": [trace]}


def script(text, name="checker"):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return f"./{name}"


def always(verdict):
    rules = sorted({rule for vector in VECTORS.values() for rule in vector.expect})
    printed = report(verdict, findings=[(1, "error")] if verdict == "fail" else [], rules=rules)
    return script(f"echo {shlex.quote(json.dumps(printed))}; exit {int(verdict == 'fail')}")


@pytest.fixture
def conform(cli):
    return lambda *args: cli("conform", "checker", *args)


@pytest.mark.slow
def test_the_installed_checker_passes_its_own_suite(installed, tmp_path):
    checker = installed / "skillcheck"
    done = installing.run(checker, "conform", "checker", "--", checker, cwd=tmp_path)
    assert done.stdout.endswith(f"ok: ran {len(VECTORS)} of {len(VECTORS)} vectors\n")


@pytest.mark.parametrize("verdict", [None, "pass", "fail"])
def test_a_command_that_checks_nothing_does_not_conform(conform, verdict):
    status, out, _ = conform("--", always(verdict) if verdict else script(""))
    assert (status, f"FAIL {FAILS}\n" in out, f"FAIL {PASSES}\n" in out) == (1, True, verdict != "pass")


@pytest.mark.parametrize(
    ("status", "printed", "problems"),
    [
        (1, report(), []),
        (0, report(), ["exit status: expected 1, got 0"]),
        (1, report("unknown"), ["round-cap: expected fail, got unknown"]),
        (1, report(checked=0), ["round-cap: expected `checked` above 0, got 0"]),
        (1, report(checked="1"), ["round-cap: expected `checked` above 0, got '1'"]),
        (1, report(rules=()), ["round-cap: missing from the report"]),
        (1, report(findings=[]), ["round-cap: expected error at line 18; got no finding"]),
        (1, report(findings=[(19, "error")]), ["round-cap: expected error at line 18; got error at line 19"]),
        (1, report(findings=[(18, "info")]), ["round-cap: expected error at line 18; got info at line 18"]),
        (
            1,
            report(findings=[(18, "error")] * 2),
            ["round-cap: expected error at line 18; got error at line 18, error at line 18"],
        ),
    ],
)
def test_what_is_compared(status, printed, problems):
    assert VECTORS[FAILS].differences(status, printed) == problems


@pytest.mark.parametrize(
    "printed",
    [None, [], {**report(), "version": 2}, {"version": 1, "traces": [{"rules": {}, "findings": [1]}]}],
)
def test_a_report_of_another_shape_is_a_failure(printed):
    (problem,) = VECTORS[FAILS].differences(1, printed)
    assert problem.startswith("the report needs")


def test_nothing_else_is_added_to_the_command_line(conform, tmp_path):
    conform("--only", PASSES, "--keep", "kept", "--", script('echo "$@" > args'), "--own", "-j")
    folder = tmp_path / "kept" / PASSES
    assert Path("args").read_text() == f"--own -j {folder}/trace.jsonl --skill {folder}/spec.json --format json\n"


def test_a_failure_can_be_reproduced(conform, cli):
    def reproduce(out):
        return shlex.split(out.partition("reproduce: ")[2].splitlines()[0])

    first = conform("--only", FAILS, "--", always("pass"))
    assert first.out.splitlines()[-5:] == [
        "rule or topic  passed  failed   known   stale",
        "round-cap           0       1       0       0",
        "total               0       1       0       0",
        "",
        f"failed: ran 1 of {len(VECTORS)} vectors",
    ]
    command, *args = reproduce(cli(*reproduce(first.out)[1:]).out)
    assert (command, cli(*args).status) == ("./checker", 1)


@pytest.mark.parametrize(
    ("listed", "status", "said"),
    [
        (f"# Not yet.\n\n{FAILS}  # why\n", 0, "ok: ran 2"),
        ("round-cap/the-16th-*\nshell\n", 0, "ok: ran 2"),
        ("", 1, f"FAIL {FAILS}"),
        ("round-cap\n", 1, f"STALE {PASSES} passes, but known.txt:1 lists it"),
        (f"{FAILS}\nround-cup/*\n", 1, "STALE known.txt:2: no vector matches `round-cup/*`"),
    ],
)
def test_known_failures(conform, listed, status, said):
    Path("known.txt").write_text(listed)
    done = conform("--only", PASSES, "--only", FAILS, "--known-failures", "known.txt", "--", always("pass"))
    assert (done.status, said in done.out) == (status, True)


@pytest.mark.parametrize("settings", ['ignore = ["round-cap"]', "not toml"])
@pytest.mark.parametrize("command", [["./checker"], ["sh", "checker"]])
def test_settings_do_not_reach_a_relative_command(conform, settings, command):
    Path("skillspec.toml").write_text(settings)
    script(f'exec {shlex.join(OURS)} "$@"')
    assert conform("--only", FAILS, "--", *command).status == 0


def test_a_timeout_ends_the_commands_children_too(conform):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        command = script("(sleep 30; echo survived) > pipe & wait")
        status, out, _ = conform("--only", PASSES, "--timeout", "0.5", "--", command)
        os.set_blocking(pipe.fileno(), True)
        assert (status, "timed out after 0.5 s" in out, pipe.read()) == (1, True, b"")


def test_a_signal_ends_the_command_too(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    argv = [*OURS, "conform", "checker", "--only", PASSES, "--", "sh", "-c", "(sleep 20; echo survived) > pipe"]
    with subprocess.Popen(argv, cwd=tmp_path) as harness, open(tmp_path / "pipe", "rb") as pipe:
        harness.terminate()
        assert (harness.wait(), pipe.read()) == (130, b"")


def test_endless_output_is_cut_off(conform):
    status, out, _ = conform("--only", PASSES, "--", script("exec yes"))
    assert (status, "printed more than 16 MiB" in out) == (1, True)


def test_text_from_the_command_is_escaped(conform):
    out = conform("--only", PASSES, "--", script(r"printf '\033[2J\377'; printf 'a\n::error::b' >&2")).out
    assert out.splitlines()[1:3] == [
        "  exited with 0, and its output is not one JSON document: \\x1b[2J\ufffd",
        "  standard error: a\\n::error::b",
    ]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--", "./absent"], "./absent: can't be started"),
        ([], "Name the checker"),
        (["--only", "round-cup", "--", "true"], "no vector matches `round-cup`"),
        (["--known-failures", "absent", "--", "true"], "absent: can't be read"),
    ],
)
def test_unusable_arguments(conform, args, said):
    status, out, err = conform(*args)
    assert (status, out, said in err) == (2, "", True)


def test_list(conform):
    assert conform("--list", "--only", "round-cap/1*") == (0, f"{PASSES}\n", "")
