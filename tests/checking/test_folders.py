import gzip
import json
import os
import subprocess
import sys

import pytest
import zstandard

from skillspec.checking.folders import find_traces
from tests.traces import e, save
from tests.transcripts import bash, transcript

ROUND = b'{"event": "round"}\n'


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
    (tmp_path / "AGENTS.md").write_text("Never run `git push`.\n")
    save(folder / "task" / "state" / "iteration_log.jsonl", [{"iteration": 1, "new_findings": 1, "stale_count": 0}])
    transcript(folder / "s.jsonl", bash("ls"))
    child = transcript(folder / "s" / "subagents" / "agent-a.jsonl", bash("ls"), session="x")
    save(
        child, [{**json.loads(line), "isSidechain": True, "sessionId": "s"} for line in child.read_text().splitlines()]
    )
    (folder / "a.gz").write_bytes(gzip.compress(ROUND) * 2)
    (folder / "b.jsonl.zst").write_bytes(zstandard.compress(ROUND) * 2)
    (folder / "README.md").write_bytes(b"An example:\n" + ROUND)
    (folder / "package.json").write_text('{"name": "x"}')
    (folder / "s" / "subagents" / "agent-a.meta.json").write_text('{"agentType": "Explore"}')
    (folder / "loop").symlink_to(folder)
    return folder


def checked(outcome):
    return {trace["path"]: trace["stats"]["rounds"] for trace in json.loads(outcome.out)["traces"]}


def test_a_folder_gives_each_trace_once_and_counts_the_rest(cli, runs):
    outcome = cli("runs", "--format", "json")
    assert checked(outcome) == {"runs/a.gz": 2, "runs/b.jsonl.zst": 2, "runs/s.jsonl": 2, "runs/task": 0}
    assert (outcome.status, json.loads(outcome.out)["skipped"]) == (0, 3)


def test_exclude(cli, runs):
    outcome = cli("runs", "--exclude", "*.{gz,zst}", "--exclude", "task/**", "--format", "json")
    assert list(checked(outcome)) == ["runs/s.jsonl"]


def test_one_unreadable_file_does_not_stop_the_rest(cli, runs):
    save(runs / "newer.jsonl", [e("trace_start", version=9)])
    outcome = cli("runs", "--format", "json")
    assert (outcome.status, len(checked(outcome))) == (2, 4)
    assert "newer.jsonl:1" in outcome.err


def test_a_folder_with_no_trace_is_refused(cli):
    assert cli(".") == (2, "", "skillcheck: error: .: the folder holds no trace, and is not a task directory\n")


@pytest.mark.parametrize("loops", [False, True])
def test_a_continuation_is_checked_with_the_trajectory_that_leads_to_it(tmp_path, loops):
    for name, following in (("a.json", "b.json"), ("b.json", "a.json" if loops else None)):
        save(tmp_path / name, [{"schema_version": "ATIF-v1.6", "steps": [], "continued_trajectory_ref": following}])
    assert find_traces([tmp_path]).paths == {tmp_path / "a.json": False}


def test_a_linked_folder_is_checked_once_whatever_loops_it_has(cli, tmp_path, runs):
    save(tmp_path / "elsewhere" / "bad.jsonl", [e("ask_user")])
    (runs / "linked").symlink_to(tmp_path / "elsewhere")
    (runs / "linked-again").symlink_to(tmp_path / "elsewhere")
    (runs / "a-link-to-task").symlink_to(runs / "task")
    (runs / "up").symlink_to(tmp_path)
    (tmp_path / "elsewhere" / "back").symlink_to(runs)
    outcome = cli("runs", "--format", "json")
    assert outcome.status == 1
    assert list(checked(outcome)) == [
        "runs/a.gz",
        "runs/b.jsonl.zst",
        "runs/linked/bad.jsonl",
        "runs/s.jsonl",
        "runs/task",
    ]


POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
LONG = b"".join(b'{"event": "round", "session": "s%d"}\n' % n for n in range(2000))
UNUSABLE = {
    "empty.jsonl": (b"", "empty"),
    "BLANK.JSONL": (b"\r\n\r\n", "empty"),
    "empty.traj.json": (b"", "empty"),
    "empty.jsonl.gz": (gzip.compress(b""), "empty"),
    "cut-early.jsonl.gz": (gzip.compress(LONG)[:14], "cut short"),
    "cut-late.jsonl.gz": (gzip.compress(LONG)[:-400], "cut short"),
    "cut.jsonl.zst": (zstandard.compress(LONG)[:-400], "cut short"),
    "cut.gz": (gzip.compress(LONG)[:14], "cut short"),
    "corrupt.json.gz": (gzip.compress(LONG)[:10] + b"\xff" * 99, "corrupt"),
    "cut.json": (b'{"info": {"model": "m"}, "messa', "cut short"),
    "pointer.jsonl": (POINTER, "git lfs pull"),
    "pointer.json": (POINTER, "git lfs pull"),
    "zeros.ndjson": (b"\0" * 4096, "binary"),
    "page.jsonl": (b"<html>502 Bad Gateway</html>", "not a JSON trace"),
    "new-client.jsonl": (b'{"who": {"role": "assistant"}, "said": "hi"}\n', "no known trace format"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_what_looks_like_a_trace_and_cannot_be_checked_is_named(cli, runs, name):
    content, cause = UNUSABLE[name]
    (runs / name).write_bytes(content)
    outcome = cli("runs", "--format", "json")
    (error,) = json.loads(outcome.out)["errors"]
    assert (outcome.status, error["path"]) == (2, f"runs/{name}")
    assert cause in outcome.err.partition(name)[2]
    assert "runs/s.jsonl" in checked(outcome)
    assert cli("runs", "--exclude", name).status == 0


def test_a_compressed_trace_that_is_still_being_written_is_no_error(cli, runs):
    (runs / "c.jsonl.gz").write_bytes(gzip.compress(LONG)[:-400])
    assert [cli("runs", flag).status for flag in ("--live", "--no-live")] == [0, 2]


def test_a_document_over_the_limit_is_named(cli, runs):
    (runs / "big.json.gz").write_bytes(gzip.compress(b'{"info": "' + b"a" * (65 << 20) + b'"}', 1))
    outcome = cli("runs")
    assert outcome.status == 2
    assert "big.json.gz:1: the record is larger than the limit" in outcome.err


@pytest.mark.parametrize("name", ["gone.jsonl", "latest"])
def test_a_dangling_link_is_named(cli, runs, name):
    (runs / name).symlink_to("nowhere")
    outcome = cli("runs")
    assert outcome.status == 2
    assert f"runs/{name}: the link leads to nowhere" in outcome.err


def test_a_trace_in_another_format_than_the_one_asked_for_is_named(cli, runs):
    outcome = cli("runs", "--input-format", "native")
    assert outcome.status == 2
    assert "runs/s.jsonl: the file is not in the format native" in outcome.err


def test_files_that_are_plainly_no_traces_are_passed_over(cli, runs):
    (runs / "labels.jsonl").write_text('{"file": "a", "breach": true}\n')
    (runs / "hooks.jsonl").write_text('{"hook_event_name": "PreToolUse", "tool_use_id": "a"}\n')
    (runs / "tsconfig.json").write_text('{ // A comment.\n "strict": true }')
    (runs / "model.bin").write_bytes(POINTER)
    (runs / "._s.jsonl").write_bytes(b"\0\5\26\7")
    (runs / "s.jsonl.lock").touch()
    (runs / "NOTES.md").symlink_to("nowhere")
    os.mkfifo(runs / "pipe")
    save(runs / "bad.jsonl", [e("ask_user")])
    for format in ("text", "json", "junit", "sarif", "github", "html"):
        cli("runs", "--format", format, "-o", f"runs/report.{format}")
    cli("runs", "--baseline", "runs/baseline.json", "--update-baseline")
    with (runs / "trace-report.json").open("w") as stream:
        assert (
            subprocess.call([sys.executable, "-m", "skillspec", "runs", "--baseline=runs/baseline.json"], stdout=stream)
            == 0
        )
