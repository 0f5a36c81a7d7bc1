import json
import subprocess
import sys
from importlib.resources import files

import pytest

from tests.traces import e, header, save, save_spec, skillcheck

STALLED, CLEAN = (files("skillspec") / "examples" / name for name in ("stalled.jsonl", "clean.jsonl"))


def failed_rules(outcome):
    return [finding["rule"] for trace in json.loads(outcome.out)["traces"] for finding in trace["findings"]]


def test_the_text_report(cli, tmp_path):
    save(tmp_path / "run.jsonl", [e("session_start", session="s3"), *[e("round")] * 16])
    source = {"file": "SKILL.md", "line": 80, "text": "Stop after 15 rounds."}
    save_spec(tmp_path / "s.json", {"id": "round-cap", "source": source}, {"id": "time-cap"}, {"id": "file-lines"})
    assert cli("run.jsonl", "--skill", "s.json") == (
        1,
        """\
Checked run.jsonl (native, 17 events) against custom

run.jsonl:17: error round-cap: session s3 is at round 16; the cap is 15
  run.jsonl:1: the session starts here
  SKILL.md:80: "Stop after 15 rounds."
  help: end the session, and start a fresh one from the state files

1 rule failed, 1 passed, 2 unknown.

Unknown, because the trace shows too little:
  time-cap: no timestamps (run.jsonl:17)
  file-lines: the trace doesn't record file_write
  `skillcheck rules ID` shows which events a rule needs, and how to record them.
""",
        "",
    )


@pytest.mark.parametrize(
    ("args", "status"),
    [
        ([CLEAN], 0),
        (["check", STALLED], 1),
        ([CLEAN, STALLED], 1),
        ([STALLED, "--select", "round-cap,time-cap"], 0),
        ([STALLED, "--ignore", "file-lines,forced-pivot", "--ignore", "ready-means-execute"], 0),
        ([CLEAN, "--require", "round-cap"], 0),
        ([CLEAN, "--require", "patrol-gap"], 3),
        ([CLEAN, "--require", "state-consistent"], 3),
        ([CLEAN, "--require", "all"], 3),
        ([STALLED, "--require", "all"], 1),
        ([CLEAN, "--select", "patrol-gap"], 3),
        ([CLEAN, "missing"], 2),
    ],
)
def test_exit_status(cli, args, status):
    assert cli(*args).status == status


def test_a_trace_that_decides_nothing_is_no_pass(cli, tmp_path):
    outcome = cli(save(tmp_path / "t", [e("note")]))
    assert outcome.status == 3
    assert "no rule could be decided" in outcome.out


def test_live(cli, tmp_path):
    trace = save(tmp_path / "t", [header(), e("callback", loop="l")])
    assert (cli(trace).status, cli(trace, "--live").status) == (1, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b" \r\n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r" + bytes(range(256)), "binary"),
        (b"dear diary\n", "not a JSON trace"),
        (b'{"name": "package"}\n', "no known trace format"),
        (b'{"event": "trace_start", "version": 2}\n', "version 2"),
    ],
)
def test_an_unusable_file_gets_one_message(cli, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "t.jsonl").write_bytes(content)
    status, out, err = cli("t.jsonl")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("skillcheck: error: t.jsonl")
    assert cause in err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--select", "round-capp"], "did you mean `round-cap`?"),
        (["--ignore", "zzz"], "there is no rule `zzz`"),
        (["--require", "round-cap", "--ignore", "round-cap"], "switches it off"),
        (["--skill", "."], "no SKILL.md"),
        (["--skill", "absent.md"], "absent.md"),
        (["--skill", CLEAN], "not valid JSON"),
        (["--format", "pdf"], "pdf"),
        (["--output", CLEAN], "overwrite"),
        (["--input-format", "claude-code"], "not in the format claude-code"),
    ],
)
def test_unusable_arguments(cli, args, cause):
    status, out, err = cli(CLEAN, *args)
    assert (status, out) == (2, "")
    assert cause in err


def test_a_spec_with_a_bad_parameter_is_refused(cli, tmp_path):
    save_spec(tmp_path / "s.json", {"id": "round-cap", "params": {"max_round": 3}})
    assert cli(CLEAN, "--skill", "s.json") == (
        2,
        "",
        "skillcheck: error: s.json: `round-cap` has no parameter `max_round`; did you mean `max_rounds`?\n",
    )


def test_settings_come_from_the_nearest_file_and_flags_win(cli, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.skillspec]\nformat = "json"\nskill = "s.json"\n')
    save_spec(tmp_path / "s.json", {"id": "file-lines"}, {"id": "forced-pivot"})
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "pyproject.toml").write_text('[project]\ndependencies = ["skillspec"]\n')
    monkeypatch.chdir(tmp_path / "sub")
    assert failed_rules(cli(STALLED)) == ["file-lines", "forced-pivot"]
    assert cli(STALLED, "--format", "text").out.startswith("Checked")

    (tmp_path / "sub" / "skillspec.toml").write_bytes(b'\xef\xbb\xbfselect = ["ready-means-execute"]\r\n')
    assert failed_rules(cli(STALLED, "--format", "json")) == ["ready-means-execute"]
    assert failed_rules(cli(STALLED, "--config", "../pyproject.toml")) == ["file-lines", "forced-pivot"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nselct = []", "skillspec.toml:2: unknown setting `selct`; did you mean `select`?"),
        ('live = "yes"', "skillspec.toml:1: `live` must be true or false"),
        ("live = \n", "skillspec.toml:1: not valid TOML"),
    ],
)
def test_bad_settings(cli, tmp_path, text, message):
    (tmp_path / "skillspec.toml").write_text(text)
    outcome = cli(CLEAN)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("format", ["text", "json"])
def test_text_from_a_trace_stays_text(cli, tmp_path, format):
    out = cli(
        save(tmp_path / "t", [e("file_write", path="\x1b[2J\x9b\u202e\ud800\n.py", lines=301)]), "--format", format
    ).out
    assert "file-lines" in out
    assert not set(out) & set("\x1b\x9b\u202e\ud800")


def test_an_internal_error_is_no_verdict(cli, monkeypatch):
    monkeypatch.setattr("skillspec.rules.autoresearch.sessions.RoundCap.on_round", lambda *_: 1 / 0)
    status, out, err = cli(CLEAN)
    assert (status, out) == (4, "")
    assert "ZeroDivisionError" in err


def test_standard_input():
    assert skillcheck("-", input=STALLED.read_text()).returncode == 1


def test_a_closed_pipe_keeps_the_status_and_gives_no_traceback():
    command = [sys.executable, "-m", "skillspec", str(STALLED)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_plain_check_loads_no_heavy_library():
    code = "import sys; from skillspec.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code, str(CLEAN)], capture_output=True, text=True).stderr.split()
    assert "skillspec.checking.pipeline" in loaded
    assert not {"mistletoe", "yaml", "jsonschema", "requests", "torch", "tree_sitter", "dateutil"} & set(loaded)


def test_an_empty_path_is_not_the_working_directory(cli, tmp_path):
    save(tmp_path / "run.jsonl", [e("ask_user")])
    status, _, err = cli("")
    assert (status, "the path is empty" in err) == (2, True)


@pytest.mark.parametrize(("stream", "path", "status"), [("stdout", STALLED, 1), ("stdin", "-", 2), ("stderr", "x", 2)])
def test_a_closed_stream_is_no_internal_error(cli, monkeypatch, stream, path, status):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert cli(path).status == status
        getattr(sys, stream).close()


@pytest.mark.parametrize("glob", ["runs/old/**", "runs/old", "runs/old/"])
def test_exclude_in_the_settings_holds_in_a_subfolder(cli, tmp_path, monkeypatch, glob):
    for folder in ("runs/old", "runs/new/old"):
        (tmp_path / folder).mkdir(parents=True)
        save(tmp_path / folder / "run.jsonl", [e("ask_user")])
    (tmp_path / "skillspec.toml").write_text(f'exclude = ["{glob}"]')
    monkeypatch.chdir(tmp_path / "runs")
    assert [trace["path"] for trace in json.loads(cli(".", "--format=json").out)["traces"]] == ["new/old/run.jsonl"]


def test_a_path_in_the_settings_may_start_at_home(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "skillspec.toml").write_text('output = "~/report.txt"')
    cli(CLEAN)
    assert (tmp_path / "home/report.txt").read_text().startswith("Checked")


def test_a_bad_format_in_the_settings_is_reported_at_its_line(cli, tmp_path):
    (tmp_path / "skillspec.toml").write_text('live = true\nformat = "xml"')
    assert "skillspec.toml:2: `format` must be text, json" in cli(CLEAN).err


def test_a_clean_run_says_so_and_names_what_passed(cli):
    out = cli(CLEAN, "--select", "round-cap,human-flag").out
    assert out.splitlines()[2:] == [
        "No rule failed: 2 passed, 1 never came up.",
        "  Passed: round-cap and trace-intact.",
    ]


def test_unknown_rules_are_folded_until_verbose_asks_for_them(cli):
    brief, verbose = cli(CLEAN), cli(CLEAN, "--verbose")
    assert brief.status == verbose.status == 0
    assert len(brief.out.partition("Unknown, because")[2].splitlines()) <= 5
    assert "13 rules need events that the trace doesn't record" in brief.out
    assert "  patrol-gap: the trace doesn't record patrol" in verbose.out.splitlines()
    assert "never came up  human-flag" in verbose.out.splitlines()


def test_a_run_with_no_verdict_is_not_called_clean(cli):
    out = cli(CLEAN, "--require", "patrol-gap").out
    assert "No rule failed" not in out
    assert "The verdict is unknown: patrol-gap is required, and unknown." in out.splitlines()


def test_a_failed_warning_explains_the_exit_status(cli, tmp_path):
    save_spec(tmp_path / "s.json", {"id": "file-lines", "severity": "warning"})
    outcome = cli(STALLED, "--skill", "s.json")
    assert outcome.status == 0
    assert outcome.out.endswith("1 rule failed, 1 passed.\nWarnings don't fail the check, unless you add --strict.\n")
