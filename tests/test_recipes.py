"""The recipes of the manual, pasted into a rule file as a user would."""

import json

import yaml

from tests.installing import ROOT
from tests.test_manual_examples import blocks

RECIPES = "".join(blocks(ROOT / "docs" / "reference/recipes.md", "yaml"))


def test_each_recipe_has_help_and_examples_that_get_their_verdicts(cli, tmp_path):
    (tmp_path / "skillspec.yaml").write_text(RECIPES, encoding="utf-8")
    status, out, _ = cli("test", str(tmp_path / "skillspec.yaml"), "--format", "json")
    examples = json.loads(out)["examples"]
    assert [example for example in examples if not example["ok"]] == []
    assert status == 0

    rules = yaml.safe_load(RECIPES)
    assert all(rule["help"] for rule in rules)
    both_sides = {(rule["id"], side) for rule in rules for side in ("breaks", "keeps")}
    assert {(example["rule"], example["side"]) for example in examples} == both_sides


def test_the_recipes_pass_lint_together(cli, tmp_path):
    (tmp_path / "skillspec.yaml").write_text(RECIPES, encoding="utf-8")
    (tmp_path / "AGENTS.md").write_text("# Our shop\n")
    assert cli("lint", str(tmp_path), "--strict").status == 0
