import pytest

from skillspec.lint import lint_paths


@pytest.fixture
def make(tmp_path):
    """Write a skill, from its whole text or from its parts, and return its SKILL.md."""

    def write(text=None, *, fields="", body="Heat it.\n", folder="oven", file="SKILL.md"):
        if text is None:
            text = f"---\nname: {folder}\ndescription: Heats.\n{fields}---\n{body}"
        path = tmp_path / folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def found(make):
    """The code and line of each finding in a skill."""

    def lint(text=None, **parts):
        return [(finding.rule, finding.line) for finding in lint_paths([make(text, **parts)]).findings]

    return lint
