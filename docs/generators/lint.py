"""The lint codes."""

from collections.abc import Iterator

from generators.markdown import table
from skillspec.lint.codes import CODES, MEANINGS


def codes() -> Iterator[str]:
    rows = [(f"`{code}`", severity, MEANINGS[code]) for code, severity in CODES.items()]
    yield from table(["Code", "Severity", "Meaning"], rows)
