from unittest.mock import Mock

import msgspec
import pytest

from skillspec.compiler.skills import bundled_skill
from skillspec.core.spec import Spec
from skillspec.reference_impl.guardian.orders import Orders
from skillspec.reference_impl.guardian.site import LocalSite
from skillspec.reference_impl.jobs import slurm
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.limits import Limits
from skillspec.reference_impl.state.task import load_task
from tests.reference_impl.scripted_tasks import events, make_task, python, skillrun

WORKER = '[worker]\ncommand = ["true"]\n'


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("version = 1\nname = \n", 2, "not valid TOML: Invalid value"),
        (f"\nversion = 2\n{WORKER}", 2, "this skillspec reads `version = 1`"),
        ("version = 1\n", 1, "`worker` is missing"),
        (f"version = 1\ndirection = []\n{WORKER}", 2, "unknown key `direction`; did you mean `directions`?"),
        (f"version = 1\n{WORKER}target = 1\n", 4, "unknown key `worker.target`; it belongs above the first table"),
        (f'version = 1\nmetric = "make score"\n{WORKER}', 2, "`metric` is a list of words, such as"),
        (f"version = 1\n\ninterval_s = 0\n{WORKER}", 3, "`interval_s`: expected `float` > 0.0"),
        (f"version = 1\ntarget = 1\n{WORKER}", 2, "`target` needs a finite number, and a `metric` command"),
        (f'version = 1\nskill = "gone"\n{WORKER}', 2, "the skill `gone` doesn't exist"),
        (f"version = 1\n{WORKER}[jobs]\nattempts = 0\n", 5, "`jobs.attempts`: expected `int` >= 1"),
        ("version = 1\n\n[worker]\n", 3, "`worker`: a worker of kind `command` needs a `command`"),
        ("version = 1\n# \udcff\n", 2, "the file is not UTF-8"),
    ],
)
def test_a_bad_task_file_is_refused_with_its_line(tmp_path, capsys, text, line, cause):
    (tmp_path / "task.toml").write_bytes(text.encode(errors="surrogateescape"))
    assert skillrun(tmp_path) == 2
    assert capsys.readouterr().err.startswith(f"skillrun: error: {tmp_path / 'task.toml'}:{line}: {cause}")
    assert [path.name for path in tmp_path.iterdir()] == ["task.toml"]


@pytest.mark.parametrize("command", [["start"], ["status"], ["reply", "--stop"]])
def test_a_folder_with_no_task_is_refused(tmp_path, capsys, command):
    assert skillrun(*command, tmp_path) == 2
    assert "no task.toml here" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["claude", "codex", "openai", "command"])
def test_init_writes_a_task_that_loads_and_overwrites_nothing(tmp_path, capsys, kind):
    direction = 'a "quoted" \\ {idea} \x7f🙂'
    assert skillrun("init", tmp_path / "t", "--worker", kind, "--goal", "Sort faster.", "--direction", direction) == 0
    task = load_task(tmp_path / "t")
    assert (task.name, task.worker.kind, task.settings.directions) == ("t", kind, [direction])
    assert skillrun("init", tmp_path / "t") == 2
    assert "Sort faster." in (tmp_path / "t/state/task_spec.md").read_text()
    assert skillrun("status", tmp_path / "t") == 0
    assert capsys.readouterr().out.endswith("t: not started\n")


def test_init_hints_at_allowed_tools_and_quotes_the_folder(tmp_path, capsys):
    assert skillrun("init", tmp_path / "my task") == 0
    assert capsys.readouterr().out.endswith(f"skillrun start '{tmp_path / 'my task'}'\n")
    settings = tmp_path / "my task/task.toml"
    settings.write_text(settings.read_text().replace("# allowed_tools", "allowed_tools"))
    assert load_task(settings.parent).worker.allowed_tools == ["Bash(python *)", "WebSearch"]


def test_a_file_is_not_taken_for_a_folder_with_no_task(tmp_path, capsys):
    assert skillrun("status", make_task(tmp_path) / "task.toml") == 2
    assert "is a file; name the task's folder" in capsys.readouterr().err


@pytest.mark.parametrize("args", ["review LONG", "review . --paper LONG", "review --report LONG LONG", "status t"])
def test_a_path_that_cannot_be_looked_at_is_unusable_input(tmp_path, monkeypatch, args):
    monkeypatch.chdir(make_task(tmp_path))
    make_task(tmp_path / "t", skill="x" * 300)
    assert skillrun(*args.replace("LONG", "x" * 300).split()) == 2


def test_a_task_with_nothing_to_try_is_refused_and_can_still_be_run(tmp_path, capsys):
    assert skillrun(make_task(tmp_path, directions=[])) == 2
    assert "there is nothing to try" in capsys.readouterr().err
    assert skillrun("reply", tmp_path, "--direction", "north") == 0
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_start", "direction") == ["north"]
    assert skillrun(tmp_path) == 0
    assert "completed: it had ended already" in capsys.readouterr().err


def test_a_metric_that_cannot_run_is_shown(tmp_path, capsys):
    assert skillrun(make_task(tmp_path, metric=["./nope"])) == 1
    assert skillrun("status", tmp_path) == 0
    assert ["`./nope` can't be started" in stream for stream in capsys.readouterr()] == [True, True]


@pytest.mark.parametrize(
    ("worker", "variable"),
    [
        ('kind = "claude"', "ANTHROPIC_API_KEY"),
        ('kind = "codex"', "CODEX_API_KEY"),
        ('kind = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1/v1"\napi_key_env = "MY_KEY"', "MY_KEY"),
    ],
)
def test_the_tasks_commands_do_not_get_the_workers_key(tmp_path, monkeypatch, capfd, worker, variable):
    monkeypatch.setenv(variable, "made-up")
    monkeypatch.setenv("KEPT", "yes")
    (tmp_path / "task.toml").write_text(f"version = 1\n[worker]\n{worker}\n")
    show = python(f"import os; print(os.getenv({variable!r}), os.getenv('KEPT'))")
    run = Run(load_task(tmp_path))
    assert run.command(show) == (0, "None yes\n", "")
    orders = msgspec.structs.replace(Orders.of(run.task), notify=["sh", "-c", f'test -z "${variable}" -a "$KEPT"'])
    assert LocalSite(tmp_path).notify(orders, "L1", "it is down")
    monkeypatch.setattr(slurm, "library", Mock())
    slurm.submit(run, show)
    (job,) = slurm.library().SlurmExecutor().submit.call_args.args
    assert (job(), capfd.readouterr().out) == (0, "None yes\n")


def test_limits_are_the_skills_numbers_in_seconds_or_none():
    limits = Limits.of(bundled_skill().spec)
    assert (limits.session_s, limits.job_poll_s, limits.patrol_gap_s, limits.max_rounds) == (1800, 300, 7200, 15)
    none = Limits.of(Spec(version=1, name="empty", rules=[], unchecked=[]))
    assert (none.session_s, none.pivot_at, none.max_lines, none.is_too_long("a", 0, 9999)) == (None, None, None, False)
