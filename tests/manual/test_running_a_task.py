import tomllib

import msgspec

from skillspec.reference_impl.state.task import Settings
from tests.manual.pages import RUNNING_A_TASK


def test_a_task_runs_and_an_attempt_is_recovered(reader):
    fragments = [block for page in RUNNING_A_TASK for block in reader.follow(page)]
    assert (reader.folder / "guess/number.txt").read_text() == "7\n"
    assert (reader.folder / "second-try/number.txt").read_text() == "12\n"

    # The other blocks are parts of a task.toml whose workers or files the page doesn't supply, so they are only loaded.
    for fragment in fragments:
        settings = tomllib.loads((reader.folder / "guess/task.toml").read_text()) | tomllib.loads(fragment.text)
        msgspec.convert(settings, Settings)
