import tomllib

import msgspec

from skillspec.reference_impl.state.task import Settings
from tests.manual.blocks import is_quote_of
from tests.manual.pages import RUNNING_A_TASK

DIGITS = {
    "task.toml": 'version = 1\nmetric = ["python", "evaluate.py"]\ndirections = ["a"]\nworker.command = ["true"]\n',
    "evaluate.py": 'import metrics, model, utils\nprint(len(open("data/test.csv").read()))\n',
    "state/task_spec.md": "Recognise digits.\n",
    "data/test.csv": "1\n",
    "metrics.py": "",
    "model.py": "",
    "utils.py": "",
}


def test_a_task_runs_and_an_attempt_is_recovered(reader):
    unused = [block for page in RUNNING_A_TASK for block in reader.follow(page)]
    assert (reader.folder / "guess/number.txt").read_text() == "7\n"
    assert (reader.folder / "second-try/number.txt").read_text() == "12\n"

    # These parts of a task.toml need workers or files that the page doesn't supply, so they are only loaded.
    settings = tomllib.loads((reader.folder / "guess/task.toml").read_text())
    for block in unused:
        if block.language == "toml":
            msgspec.convert(settings | tomllib.loads(block.text), Settings)

    # The list of protected files comes from a task that the page doesn't show.
    (protected,) = [block.text for block in unused if block.language != "toml"]
    for name, text in DIGITS.items():
        path = reader.folder / "digits" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    printed = reader.run("skillrun start digits")
    assert is_quote_of(f"...\n{protected}...", printed), printed
