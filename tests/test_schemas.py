import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from skillspec.schemas.generate import rendered

EXAMPLES = files("skillspec") / "examples"


def validator(name):
    schema = json.loads((files("skillspec.schemas") / f"{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize(("name", "text"), rendered().items(), ids=list(rendered()))
def test_the_files_equal_the_code(name, text):
    assert (files("skillspec.schemas") / name).read_text() == text, "run: python -m skillspec.schemas.generate"


@pytest.mark.parametrize(
    ("event", "valid"),
    [
        ({"event": "round", "ts": 1.5, "mine": [1], "session": None}, True),
        ({"event": "my_own", "path": 3}, True),
        ({"event": "file_write", "path": "a", "lines": "3"}, False),
        ({"event": "session_start"}, False),
        ({"event": "session_start", "session": None}, False),
        ({"event": "trace_start", "version": 2}, False),
        ({"ts": 1}, False),
    ],
)
def test_event_schema(event, valid):
    assert validator("event").is_valid(event) is valid


def test_the_bundled_spec_is_valid_and_a_wrong_parameter_is_not():
    spec = json.loads((files("skillspec") / "autoresearch" / "skillspec.lock.json").read_text())
    validator("spec").validate(spec)
    spec["rules"][0]["params"]["nonsense"] = 1
    assert not validator("spec").is_valid(spec)


@pytest.mark.parametrize("name", ["clean.jsonl", "stalled.jsonl"])
def test_the_examples_and_their_reports_are_valid(cli, name):
    events = validator("event")
    assert all(events.is_valid(json.loads(line)) for line in (EXAMPLES / name).read_text().splitlines())
    assert list(validator("report").iter_errors(json.loads(cli(EXAMPLES / name, "--format", "json").out))) == []
