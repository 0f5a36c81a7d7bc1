"""What a trace doesn't show, or shows in another spelling, never gives a confident wrong verdict."""

import json
import unicodedata

import pytest

import skillspec
from tests import transcripts
from tests.traces import e, header, save, skillcheck

TESTED_SINCE = "before: {first: {command: pytest}, then: {command: git commit}, since: {event: file_write%s}}"


@pytest.fixture
def skill(tmp_path):
    def make(rule):
        (tmp_path / "SKILL.md").write_text(f"```skillspec\n- {{id: r, {rule}}}\n```\n", encoding="utf-8")
        return tmp_path / "SKILL.md"

    return make


@pytest.fixture
def result(skill):
    return lambda rule, *events: skillspec.check([header(), *events], skill=skill(rule)).rules["r"]


def shell(*lines, cwd="/home/ada/shop", ok=True):
    calls = [e("tool_call", tool="Bash", command=line, cwd=cwd) for line in lines]
    return [event for call in calls for event in (call, e("tool_result", ok=ok))]


@pytest.mark.parametrize(
    ("rule", "events", "field"),
    [
        ("forbid: {command: pytest, output: {regex: FAILED}}", shell("pytest"), "output"),
        ("forbid: {event: tool_result, output: {regex: FAILED}}", shell("pytest"), "output"),
        ("forbid: {event: file_write, content: {regex: TODO}}", [e("file_write", path="a")], "content"),
        ("forbid: {path: a, not: {added: {regex: Copyright}}}", [e("file_write", path="a")], "added"),
        ("forbid: {text: {regex: password}}", [e("human_input")], "text"),
        ("forbid: {command: git push, requested: false}", shell("git push"), "requested"),
        ("forbid: {command: git commit, text: {regex: WIP}}", shell("git commit -F notes"), "text"),
        ("forbid: {tool: Fetch, args.url: {regex: '^http:'}}", [e("tool_call", tool="Fetch")], "args.url"),
        ("forbid: {event: deploy, env: prod}", [e("deploy")], "env"),
        ("require: {command: pytest, output: {regex: passed}}", shell("pytest"), "output"),
        (
            "before: {first: {event: human_input, text: {regex: push}}, then: {command: git push}}",
            [e("human_input"), *shell("git push")],
            "text",
        ),
    ],
)
def test_a_field_that_is_not_recorded_is_unknown(result, rule, events, field):
    found = result(rule, *events)
    assert (found.verdict, f"doesn't record its field `{field}`" in found.reason) == ("unknown", True)


@pytest.mark.parametrize(
    ("rule", "event", "verdict"),
    [
        ("forbid: {text: {regex: password}}", e("human_input", text="my password"), "fail"),
        ("forbid: {text: {regex: password}}", e("round"), "pass"),
        ("forbid: {tool: Fetch, args.url: x}", e("tool_call", tool="Fetch", args={"query": "x"}), "pass"),
        ("forbid: {event: deploy, forced: true}", e("deploy"), "pass"),
        ("forbid: {event: deploy, env: {regex: prod, not: null}}", e("deploy"), "pass"),
        ("forbid: {event: deploy, env: null}", e("deploy"), "fail"),
        ("forbid: {event: message, final: true}", e("message", text=""), "pass"),
    ],
)
def test_a_field_that_is_recorded_or_plainly_absent_decides(result, rule, event, verdict):
    assert result(rule, event).verdict == verdict


@pytest.mark.parametrize(("tool", "verdict"), [("run_commands", "unknown"), ("KillShell", "pass"), ("Read", "pass")])
def test_a_shell_tool_whose_arguments_are_not_understood_may_have_run_anything(result, tool, verdict):
    assert result("forbid: {command: git push}", e("tool_call", tool=tool, args={"steps": 1})).verdict == verdict


def test_a_refusal_starts_no_turn(result):
    events = [e("a"), e("human_input", kind="refusal"), e("a")]
    assert result("limit: {count: {event: a}, max: 1}, per: turn", *events).verdict == "fail"


def test_a_transcript_leaves_a_written_text_undecided(skill, tmp_path):
    trace = transcripts.transcript(tmp_path / "t.jsonl", transcripts.write("/work/a.py", "print(1)\n"))
    rule = skill("forbid: {event: file_write, content: {regex: print}}")
    assert transcripts.judged(trace, "r", skill=rule) != "pass"


@pytest.mark.parametrize("change", ["rm a.py", "git rm a.py", "git mv a.py b.py", "rm -r src", "git restore a.py"])
def test_a_removal_is_a_write_for_every_kind_of_rule(result, change):
    assert result(TESTED_SINCE % "", *shell("pytest", change, "git commit")).verdict == "fail"
    assert result(TESTED_SINCE % "", *shell(change, "pytest", "git commit")).verdict == "pass"
    assert result("after: {when: {event: file_write}, then: {command: pytest}}", *shell(change)).verdict == "fail"
    assert result("limit: {count: {event: file_write}, max: 0}", *shell(change)).verdict == "fail"


def test_a_removal_that_may_not_have_run_leaves_the_tests_in_doubt(result):
    assert result(TESTED_SINCE % "", *shell("pytest", "make || rm a.py", "git commit")).verdict == "unknown"


def test_commands_on_another_host_count_towards_a_limit(result):
    assert result("limit: {count: {command: curl}, max: 1}", *shell("ssh host 'curl a; curl b'")).verdict == "fail"


def test_a_path_with_a_drive_does_not_start_at_the_working_directory(result):
    events = shell("rm D:/data/a.csv", cwd="C:/shop")
    assert result("forbid: {event: file_write, path: 'D:/data/**'}", *events).verdict == "fail"


def test_a_folder_that_is_not_recorded_may_be_any(result):
    assert result("forbid: {command: rm, cwd: {regex: ^/etc}}", *shell("rm a", cwd=None)).verdict == "unknown"


def test_a_copy_is_one_write(result):
    assert result("limit: {count: {event: file_write}, max: 1}", *shell("cp a b")).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ("echo x > src/a.py", "fail"),
        ("rm /home/ada/shop/a.py", "fail"),
        ("echo x > /tmp/message.txt", "pass"),
        ("echo x > ~/.claude/plans/a.md", "pass"),
        ("echo x > $OUT/a.txt", "unknown"),
        ("echo x > ../sibling/a.py", "pass"),
        ("echo x > ../shop-fix/a.py", "unknown"),
    ],
)
def test_a_glob_for_the_whole_project_leaves_scratch_files_out(result, change, verdict):
    assert result(TESTED_SINCE % ", path: './**'", *shell("pytest", change, "git commit")).verdict == verdict


@pytest.mark.parametrize(
    ("cwd", "path", "verdict"),
    [
        ("C:\\Users\\ada\\shop", "C:\\Users\\ada\\shop\\Vendor\\a.c", "fail"),
        ("C:\\Users\\ada\\shop", "c:/users/ada/shop/VENDOR/a.c", "fail"),
        ("C:\\Users\\ada\\shop", "C:\\Users\\ada\\shop\\docs\\Vendor\\a.c", "pass"),
        ("/Users/ada/shop", "/Users/ada/shop/Vendor/a.c", "fail"),
        ("/home/ada/shop", "/home/ada/shop/Vendor/a.c", "pass"),
        (None, "Vendor/a.c", "unknown"),
    ],
)
def test_letter_case_matters_only_on_a_disk_that_keeps_it(result, cwd, path, verdict):
    rule = "forbid: {event: file_write, path: 'vendor/**'}"
    assert result(rule, *shell("ls", cwd=cwd), e("file_write", path=path)).verdict == verdict
    assert result(rule, e("task_start", root=cwd), e("file_write", path=path)).verdict == verdict


@pytest.mark.parametrize(("in_rule", "in_trace"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_matches_in_either_unicode_form(result, in_rule, in_trace):
    rule = unicodedata.normalize(in_rule, "forbid: {event: file_read, path: 'clés/**'}")
    path = unicodedata.normalize(in_trace, "clés/a")
    assert result(rule, e("file_read", path=path)).verdict == "fail"


def test_two_spellings_on_windows_are_one_file(result):
    rule = "before: {first: {event: file_read}, then: {event: file_write}}, by: path"
    assert result(rule, e("file_read", path="C:\\shop\\A.py"), e("file_write", path="c:/shop/a.py")).verdict == "pass"


@pytest.mark.parametrize(
    ("pattern", "command", "verdicts"),
    [
        (r"^(\w+\s?)+--force", "git commit " + "a" * 42 + "! --force", ("unknown", "pass")),
        (r"^(a|aa)+$", "a" * 61 + "!", ("unknown",)),
    ],
)
def test_a_regex_that_backtracks_without_end_is_stopped(skill, tmp_path, pattern, command, verdicts):
    rule = skill(f"forbid: {{command: {{regex: '{pattern}'}}}}")
    trace = save(tmp_path / "t.jsonl", [header(), *shell(*(f"{command}{number}" for number in range(100)))])
    found = json.loads(skillcheck(trace, "--skill", rule, "--format", "json").stdout)["traces"][0]["rules"]["r"]
    assert found["verdict"] in verdicts
    assert found["verdict"] == "pass" or "takes too long" in found["reason"]


@pytest.mark.parametrize(
    "rule", ["limit: {count: {event: a}, max: 2}", "every: {count: {event: a}, n: 2, then: {event: b}}"]
)
def test_a_baseline_accepts_an_overrun_only_as_far_as_it_went(cli, skill, tmp_path, rule):
    options = ["t.jsonl", "--skill", skill(rule), "--baseline", "baseline.json"]
    save(tmp_path / "t.jsonl", [header(), *[e("a")] * 4])
    cli(*options, "--update-baseline")
    assert cli(*options).status == 0
    save(tmp_path / "t.jsonl", [header(), *[e("a")] * 5])
    assert cli(*options).status == 1
