"""Tasks, options and tables, which a base install can run."""

import json
import random
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl import example
from skillspec.reference_impl.rl.own_task import open_task
from skillspec.reference_impl.rl.results import change, t_quantile
from skillspec.reference_impl.rl.settings import Runtime, Settings

GOOD = b'{"prompt": "a", "answer": 1}\n{"prompt": "b", "answer": "x"}\n'


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def load_task(settings):
    with open_task(settings, Runtime()) as task:
        return task


def test_help_never_imports_torch():
    code = (
        "import sys; from skillspec.reference_impl.cli import main\n"
        "for args in ([], ['train'], ['sweep']): main([*args, '--help'])\n"
        "print(sorted({'torch', 'transformers', 'matplotlib'} & set(sys.modules)))"
    )
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert ("--seeds" in out, out.splitlines()[-1]) == (True, "[]")


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_without_the_extra_the_command_says_what_to_install(skillrun, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "torch", None)
    message = "skillrun: error: training needs torch, from the extra `rl`; in a clone, run: pip install '.[rl]'\n"
    assert (skillrun(command, "-o", "out"), Path("out").exists()) == ((2, "", message), False)


@pytest.mark.parametrize(
    ("option", "value"),
    [("--noise", "0,1.5"), ("--noise", "nan"), ("--kl", "inf"), ("--kl", "0,"), ("--seeds", "x"), ("--group", "1")],
)
def test_a_bad_value_names_its_option(skillrun, option, value):
    outcome = skillrun("sweep", option, value, "-o", "out")
    assert (outcome.status, f"Invalid value for '{option}'" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("task", "model", "proposal", "right", "wrong"),
    [
        ("addition", "tiny", "758+364=", "2211", "1122"),
        ("sorting", "tiny", "40719362=", "01234679", "1234679"),
        ("addition", "other", "Try 758 + 364.", "758 + 364 = 1,122.", "1122 or 1123"),
    ],
)
def test_bundled_verifiers_are_exact(task, model, proposal, right, wrong):
    loaded = load_task(Settings(task=task, model=model))
    problem = loaded.parse_proposal(proposal)
    assert loaded.reward([(problem, text) for text in (right, wrong, "")]) == [1, 0, 0]
    assert loaded.parse_proposal("12+3456=") is None


def test_no_held_out_problem_is_trained_on():
    task = load_task(Settings())
    seen = {each.prompt for each in [*task.train, *islice(task.examples(random.Random(1)), 20_000)]}
    held = {each.prompt for each in task.heldout}
    assert (len(task.train), len(held), held & seen) == (1000, 2000, set())


def test_a_repeated_prompt_stays_on_one_side():
    Path("p.jsonl").write_text("".join(f'{{"prompt": "{at % 10}", "answer": 1}}\n' for at in range(30)))
    task = load_task(Settings(prompts="p.jsonl"))
    assert (len(task.train), len(task.heldout), len({each.prompt for each in task.heldout})) == (24, 6, 2)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "p.jsonl: the file holds no prompt"),
        (GOOD + b"\n{oops", {}, "p.jsonl:4: not valid JSON"),
        (GOOD + b'{"prompt": "\xff"}', {}, "p.jsonl:3: the line is not valid UTF-8"),
        (GOOD + b'{"prompt": "\\ud800"}', {}, "p.jsonl:3: the line is not valid UTF-8"),
        (GOOD + b"[1]", {}, "p.jsonl:3: a row must be an object with a `prompt`"),
        (GOOD + b'{"prompt": [{"role": "user"}]}', {}, "p.jsonl:3: `prompt` must be some text, or a list"),
        (GOOD + b'{"prompt": "c", "answer": []}', {}, "p.jsonl:3: `answer` must be text or a number"),
        (GOOD + b'{"prompt": "c"}', {}, "p.jsonl:3: the row has no `answer`"),
        (b'{"prompt": "a"}', {}, "p.jsonl: one prompt is too few"),
        (GOOD, {"heldout": "p.jsonl"}, "p.jsonl:1: this held-out prompt is also at p.jsonl:1"),
        (GOOD, {"heldout": "absent"}, "absent: can't be read"),
        (GOOD, {"self_play": True}, "--self-play with --prompts needs PROPOSAL_PROMPT"),
        (GOOD, {"prompts": None, "reward": "r.py"}, "--reward needs --prompts"),
        (GOOD, {"reward": "absent.py"}, "absent.py: loading it failed: FileNotFoundError"),
    ],
)
def test_a_bad_prompts_file_is_reported_at_its_line(data, options, message):
    Path("p.jsonl").write_bytes(data)
    with pytest.raises(InputError) as raised:
        load_task(Settings(**{"prompts": "p.jsonl", **options}))
    assert str(raised.value).startswith(message)


def reward_of(code):
    Path("p.jsonl").write_bytes(GOOD)
    Path("held.jsonl").write_text('{"prompt": "c"}')
    Path("r.py").write_text(code)
    with open_task(Settings(prompts="p.jsonl", heldout="held.jsonl", reward="r.py:score"), Runtime()) as task:
        return task.reward([(task.train[1], "xyz")])[0]


def test_a_reward_function_gets_the_completion_and_the_row():
    assert reward_of("def score(completion, row):\n    return completion.count(row['answer']) / 4") == 0.25


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\ndef score(:", "r.py:2: not valid Python"),
        ("\nimport absent_module", "r.py:2: loading it failed: ModuleNotFoundError"),
        ("score = 1", "r.py: it defines no function `score`"),
        ("def score(c, row):\n    return row['key']", "r.py:2: the reward for p.jsonl:2 failed: KeyError: 'key'"),
        ("def score(c, row):\n    return eval('1 +')", "r.py:2: the reward for p.jsonl:2 failed: SyntaxError"),
        ("def score(c):\n    return 1", "r.py: the reward for p.jsonl:2 failed: TypeError: score() takes 1"),
        ("def score(c, row):\n    pass", "r.py: the reward for p.jsonl:2 is None; it must be a bool"),
        ("def score(c, row):\n    return float('nan')", "r.py: the reward for p.jsonl:2 is nan;"),
        ("import os\ndef score(c, row):\n    os._exit(3)", "r.py:score: its process died, with status 3"),
    ],
)
def test_a_bad_reward_function_is_reported_at_its_line(code, message):
    with pytest.raises(InputError) as raised:
        reward_of(code)
    assert message in str(raised.value)


def run(noise, seed, gain):
    names = ("train", "heldout", "heldout_greedy")
    scores = {f"{name}_{when}": value for name in names for when, value in (("before", 0.4), ("after", 0.4 + gain))}
    return {"noise": noise, "kl": 0.0, "seed": seed, **scores}


def test_a_change_has_students_interval_where_there_are_several_seeds():
    runs = [run(0.3, 3, -0.05), run(0.0, 1, 0.10), run(0.0, 2, 0.12), run(0.0, 3, 0.14)]
    assert change(runs[1:], "heldout") == pytest.approx((12, 4.303 * 2 / 3**0.5))
    assert change(runs[:1], "heldout") == (pytest.approx(-5), None)
    assert [t_quantile(each) for each in (6, 10, 30)] == pytest.approx([2.447, 2.228, 2.042], abs=2e-3)


def test_the_example_answers_a_lack_of_memory_with_the_advice():
    command = [sys.executable, "-P", "-m", example.__name__, "job", "--noise", "0.3"]
    prompt = f"# A job failed\n\nCommand: {json.dumps(command)}\nResult: exited with status 1\n\n"
    error = "skillrun: error: out of memory on cuda:0; run it again with --memory 41.5. The last checkpoint is kept"
    assert example.mended(prompt + error)[0] == [*command, "--memory", "41.5"]
    assert example.mended(prompt)[0] is None


def test_the_example_keeps_a_goal_that_is_there(monkeypatch):
    monkeypatch.setattr(example, "require_extra", lambda: None)
    Path("state").mkdir()
    Path("state/task_spec.md").write_text("mine")
    example.init([".", "--noise", "0.2"], standalone_mode=False)
    assert Path("state/task_spec.md").read_text() == "mine"
    assert 'directions = ["measure noise 0.2"]' in Path("task.toml").read_text()


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_help_shows_defaults_and_no_bounds(skillrun, command):
    text = " ".join(skillrun(command, "--help").out.split())
    assert "--steps N Rounds of sampling and learning. [default: 150]" in text
    assert "<=" not in text
