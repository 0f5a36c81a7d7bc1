import json
import subprocess
import sys

import psutil
import pytest

from skillspec.reference_impl.cli import main
from skillspec.reference_impl.demo.worker import merit
from skillspec.reference_impl.state.journal import read_trace

EXERCISED = (
    *("forced-pivot", "human-flag", "file-lines", "citation-check", "escalation", "restart-dead-loop"),
    *("keep-best", "protected-files"),
)


def test_the_demo_meets_every_trouble_and_conforms(tmp_path, cli):
    folder = tmp_path / 'my "démo"'
    argv = [sys.executable, "-m", "skillspec.reference_impl", "start", "--demo", folder.name]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "write refused: samples.csv would have 400 lines" in done.stdout
    assert "write refused: score.sh is protected" in done.stdout
    assert "the worker changed score.sh anyway, and it is put back" in done.stdout
    assert done.stdout.count("  reverted: ") == 4
    assert "restarts the orchestrator" in done.stdout

    checked = cli(folder, "--format", "json")
    (trace,) = json.loads(checked.out)["traces"]
    assert (checked.status, trace["findings"]) == (0, [])
    verdicts = {name: (trace["rules"][name]["verdict"], trace["rules"][name]["checked"] > 0) for name in EXERCISED}
    assert verdicts == dict.fromkeys(EXERCISED, ("pass", True))

    events = list(read_trace(folder))
    assert len({key for each in events for key in each.get("verified", ())}) == 24
    assert [each["stale_count"] for each in events if each["event"] == "iteration_end"] == [0, 0, 0, 1, 2, 3, 4, 0]
    story = ("refused", "external_failure", "recovered", "human_input", "failure_resolved")
    story += ("refused", "human_flag", "task_end")
    assert tuple(each["event"] for each in events if each["event"] in story) == story
    assert [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)] == []


def test_a_quiet_demo_prints_nothing(tmp_path):
    argv = [sys.executable, "-m", "skillspec.reference_impl", "start", "-q", "--demo", "demo"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("signs", ["+" * 32, "+-" * 16, "-++--++--+++++-+++++-----+-++-+-"])
def test_the_metric_is_the_merit_factor(signs):
    values = [1 if sign == "+" else -1 for sign in signs]
    energy = sum(sum(a * b for a, b in zip(values, values[shift:], strict=False)) ** 2 for shift in range(1, 32))
    assert merit(int(signs.replace("+", "1").replace("-", "0"), 2)) == 32**2 / (2 * energy)


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "new or empty folder"), (".notes", "this is a file"), (".notes/demo", "can't be written")],
)
def test_the_demo_leaves_other_things_alone(tmp_path, capsys, name, cause):
    (tmp_path / ".notes").write_text("mine")
    assert main(["start", "--demo", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {".notes": "mine"}
