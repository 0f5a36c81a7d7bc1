import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import mistletoe
import pytest
import yaml

from tests.installing import ROOT, git, run
from tests.reporters.samples import MARKUP, ODD_NAME, broken, clean, skills_to_lint
from tests.traces import header, save, write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


class Done(NamedTuple):
    status: int
    commands: list[str]  # The lines of the log that the runner would obey.
    summary: str


@pytest.fixture(autouse=True)
def workspace(monkeypatch, tmp_path):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")


def run_step(name, context, **env):
    """As the runner does for `shell: bash`."""
    temp = Path.cwd().parent
    (temp / "step.sh").write_text(STEPS[name]["run"])
    env |= {key: context[value.strip("${} ")] for key, value in STEPS[name]["env"].items()}
    command = ("bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "step.sh")
    return run(*command, cwd=".", check=False, env={"RUNNER_TEMP": str(temp), **env})


def act(python=sys.executable, **inputs):
    context = {f"inputs.{name}": str(inputs.get(name, each.get("default"))) for name, each in ACTION["inputs"].items()}
    summary = Path.cwd().parent / "summary.md"
    summary.write_text("")
    done = run_step("run", context | {"steps.install.outputs.python": python}, GITHUB_STEP_SUMMARY=str(summary))
    assert done.stderr == ""
    log = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", done.stdout)
    commands = [line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    return Done(done.returncode, commands, summary.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_it_installs_from_its_own_path(repository, tmp_path):
    output = tmp_path / "output"
    action = shutil.copytree(repository, tmp_path / "the action", symlinks=True)
    context = {"steps.python.outputs.python-path": sys.executable}
    done = run_step("install", context, GITHUB_ACTION_PATH=str(action), GITHUB_OUTPUT=str(output))
    assert done.returncode == 0, done.stderr
    python = output.read_text().strip().removeprefix("python=")
    assert Path(python).is_relative_to(tmp_path)
    assert act(python, paths=broken()).status == 1


@pytest.mark.parametrize(
    ("inputs", "status", "heading"),
    [
        ({"paths": "clean.jsonl"}, 0, "check: passed"),
        ({"paths": "clean.jsonl\n\na run.jsonl\n"}, 1, "check: failed"),
        ({"paths": "a run.jsonl", "options": "--ignore file-lines, time-cap\n--require=all\n"}, 3, "check: unknown"),
        ({"paths": "##[error]gone.jsonl"}, 2, "check: an argument or an input can't be used"),
        ({"paths": ""}, 2, "check: an argument or an input can't be used"),
        ({"paths": "skills", "command": "lint", "options": "--ignore dead-link"}, 1, "lint: failed"),
    ],
)
def test_it_keeps_the_exit_status(inputs, status, heading):
    clean()
    broken("a run.jsonl")
    skills_to_lint()
    done = act(**inputs)
    assert (done.status, done.summary.splitlines()[0]) == (status, f"### skillcheck {heading}")
    assert {line.split()[0] for line in done.commands} == ({"::error"} if status else set())


def test_only_check_and_lint_can_be_run():
    assert act(command="emit", paths=clean()).status == 2


def test_no_expression_is_pasted_into_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_neither_an_input_nor_the_workspace_is_run():
    Path("skillspec.py").write_text("open('ran', 'w')")
    assert act(paths=clean("-$(touch ran) *.jsonl")).status == 0
    assert not Path("ran").exists()


def test_settings_cannot_redirect_the_report():
    Path("skillspec.toml").write_text('format = "json"\noutput = "out.json"')
    assert "run.jsonl:2: error file-lines" in act(paths=broken()).summary


def test_text_from_a_trace_is_inert_in_the_log_and_the_summary():
    broken(ODD_NAME, MARKUP + ".py")
    broken("```.jsonl")
    done = act(paths=".")
    assert [line.split(",")[0] for line in done.commands] == ["::error title=skillcheck file-lines"] * 2
    assert re.findall(r"<(\w+)", mistletoe.markdown(done.summary)) == ["h3", "pre", "code"]


def test_a_long_summary_is_cut_to_what_github_takes():
    for number in range(100):
        save(Path(f"{'t' * 200}{number}.jsonl"), [header(["file_write"]), *[write(f"{n}.py", 301) for n in range(25)]])
    done = act(paths=".")
    assert (done.status, done.summary.splitlines()[-1]) == (1, "The log has the rest.")
    assert len(done.summary.encode()) < 1 << 20


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize("uses", ["OWNER/skillspec@REF", "./"])
def test_actionlint_accepts_the_workflow_of_the_manual(uses):
    page = (ROOT / "docs" / "reference/ci.md").read_text(encoding="utf-8")
    workflow = "".join(re.findall(r"(?s)```yaml\n(.*?)```", page))
    git("init", "-q", cwd=".")
    shutil.copy(ROOT / "action.yml", ".")  # With a local action, actionlint checks the inputs too.
    file = Path(".github/workflows/skills.yml")
    file.parent.mkdir(parents=True)
    file.write_text(workflow.replace("OWNER/skillspec@REF", uses))
    done = run("actionlint", file, cwd=".", check=False)
    assert (done.returncode, done.stdout) == (0, "")
