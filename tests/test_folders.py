import gzip
import json

import pytest
import zstandard

from skillspec.folders import find_traces
from tests.derive.transcripts import bash, transcript
from tests.traces import e, save

ROUND = b'{"event": "round"}\n'


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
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
    (folder / "empty.jsonl").touch()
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
    assert cli(".") == (2, "", "skillcheck: error: .: the folder holds no trace, and is no task directory\n")


@pytest.mark.parametrize("loops", [False, True])
def test_a_continuation_is_checked_with_the_trajectory_that_leads_to_it(tmp_path, loops):
    for name, following in (("a.json", "b.json"), ("b.json", "a.json" if loops else None)):
        save(tmp_path / name, [{"schema_version": "ATIF-v1.6", "steps": [], "continued_trajectory_ref": following}])
    assert find_traces([tmp_path]).paths == {tmp_path / "a.json": False}
