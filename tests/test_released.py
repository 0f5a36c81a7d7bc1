"""What users stored with an earlier release opens whole."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from skillspec.reference_impl.cli import main as skillrun
from tests.shared_data import DATA, needs_data

pytestmark = needs_data


@pytest.fixture(params=sorted(DATA.glob("released/*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    ignored = shutil.ignore_patterns("training")
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True, ignore=ignored, copy_function=shutil.copyfile)
    for folder in [tmp_path, *filter(lambda path: path.is_dir(), tmp_path.rglob("*"))]:
        folder.chmod(0o755)
    return tmp_path


def outline(report):
    (trace,) = report["traces"]
    verdicts = {rule: result["verdict"] for rule, result in trace["rules"].items()}
    return verdicts, sorted((finding["rule"], finding["line"]) for finding in trace["findings"])


@pytest.mark.parametrize("skill", ["skill", "skill/skillspec.lock.json"])
def test_a_trace_gets_the_verdicts_of_its_stored_report(cli, stored, skill):
    report = json.loads(cli("runs/run.jsonl", "--skill", skill, "--format", "json").out)
    assert outline(report) == outline(json.loads((stored / "report.json").read_text()))


@pytest.mark.parametrize("skill", ["skill", "skill/skillspec.lock.json"])
def test_a_baseline_accepts_what_it_accepted(cli, stored, skill):
    outcome = cli("runs/run.jsonl", "--skill", skill, "--baseline", "baseline.json", "--format", "json")
    report = json.loads(outcome.out)
    assert (outcome.status, report["traces"][0]["findings"], report.get("stale")) == (0, [], None)


def test_a_task_conforms_and_shows_its_status(cli, stored, capsys):
    assert cli("task").status == 0
    assert skillrun(["status", "task"]) == 0
    assert "completed" in capsys.readouterr().out


@pytest.mark.parametrize("last_event", ["iteration_start", "work_done", "iteration_end", "escalation"])
def test_a_task_that_was_cut_short_resumes(cli, stored, last_event):
    trace = Path("task/logs/trace.jsonl")
    lines = trace.read_text().splitlines(keepends=True)
    later = (at for at, line in enumerate(lines) if json.loads(line).get("iteration", 0) >= 4)
    end = next(at for at in range(next(later), len(lines)) if json.loads(lines[at])["event"] == last_event)
    trace.write_text("".join(lines[: end + 1]))
    Path("task/best.json").write_text(json.dumps({"signs": "-+---++-+-+++-+++++-+--++++-+--+"}))
    settings = Path("task/task.toml")
    settings.write_text(settings.read_text().replace('"python3"', json.dumps(sys.executable)))
    assert skillrun(["reply", "task", "go on"]) == 0
    settings.write_text(settings.read_text().replace("reply_wait_s = 300", "reply_wait_s = 0"))
    assert skillrun(["start", "task"]) == 0
    assert json.loads(Path("task/state/progress.json").read_text())["metric"] == 5.82
    assert cli("task", "--ignore", "patrol-gap").status == 0  # No guardian has patrolled since it was stored.
