import json
from pathlib import Path

import pytest

from skillspec.compiler.skills import BUNDLED
from skillspec.lint import lint_paths


def test_the_bundled_skill_is_clean(cli):
    assert cli("lint", BUNDLED) == (0, "Linted 1 skill: 0 errors, 0 warnings, 0 info\n", "")


def test_json(cli, make):
    make("---\nname: oven\n---\nx")
    status, out, _ = cli("lint", "oven", "--format", "json")
    finding = {"rule": "missing-field", "severity": "error", "file": "oven/SKILL.md", "line": 1}
    finding["message"] = "the frontmatter has no `description`"
    assert (status, json.loads(out)) == (1, {"version": 1, "findings": [finding]})


def test_fix_says_what_it_changed(cli, make):
    make(fields="argument-hint: [a]\n")
    assert cli("lint", "oven").out.endswith("1 warning, 0 info; --fix would fix 1\n")
    assert cli("lint", "oven", "--fix").out.startswith("oven/SKILL.md:4: fixed host-field-type: ")


def test_a_skill_is_linted_once_however_it_is_named(make):
    skill, guide = make(), make("x", file="refs/guide.md")
    assert lint_paths([guide, skill, skill.parent, skill.parent.parent]).files == [skill]


def test_the_current_folder_has_its_name(cli, make, monkeypatch):
    monkeypatch.chdir(make().parent)
    assert [cli("lint", path).status for path in (".", "SKILL.md")] == [0, 0]


def test_many_skills_keep_their_order_and_a_broken_one_stops_none(make, tmp_path):
    paths = [make(folder=f"s{n:02}", body="[a](a.md)") for n in range(50)]
    paths[3].write_bytes(b"\0")
    expected = [(str(path), "unreadable" if path == paths[3] else "dead-link") for path in paths]
    assert [(f.file, f.rule) for f in lint_paths([tmp_path]).findings] == expected


def test_a_crash_is_an_error_whatever_is_selected(make, monkeypatch):
    monkeypatch.delenv("SKILLSPEC_DEBUG", raising=False)
    monkeypatch.setattr("skillspec.lint.skill.check_links", lambda _: 1 / 0)
    assert [f.rule for f in lint_paths([make()], select=["fence"]).findings] == ["internal-error"]


@pytest.mark.parametrize("option", ["--ignore=no-frontmatter", "--select=fence", "--exclude=bad", "--exclude=bad/**"])
def test_filters(cli, make, option):
    make()
    make("x", folder="bad")
    assert (cli("lint", ".").status, cli("lint", ".", option).status) == (1, 0)


@pytest.mark.parametrize("args", [["gone"], ["empty"], ["oven", "--select=nope"], ["oven", "-o", "oven/SKILL.md"]])
def test_unusable_arguments(cli, make, args):
    make()
    Path("empty").mkdir()
    assert cli("lint", *args)[:2] == (2, "")
