"""A rule's `quote`, and its source without one."""

import json

import pytest

from skillspec.compiler.compiling import compile_skill

INSTRUCTIONS = """\
# Never work on *main*

Be brief. You **must not** use
`print()` in the “core” package, [ever](https://example.com).

- Never run `git push`.
- Don’t touch snake_case names.

| Task | Command to use |
| --- | --- |
| Lint | `make lint` |

```sh
make test  # before each commit
```

Run make lint again. 不要直接
推送代码。

Try at most 3. Be calm.

1. Then stop —
   at once.
"""


@pytest.fixture
def compiled(cli, tmp_path):
    def run(*quotes, rules=None):
        (tmp_path / "AGENTS.md").write_text(INSTRUCTIONS, encoding="utf-8")
        written = [{"id": f"r{n}", "quote": quote, "forbid": {"command": "curl"}} for n, quote in enumerate(quotes)]
        (tmp_path / "skillspec.yaml").write_text(rules or json.dumps(written))
        return json.loads(cli("compile", "AGENTS.md").out)

    return run


@pytest.mark.parametrize(
    ("quote", "line", "text"),
    [
        (
            'MUST NOT use print() in the "core" package, ever',
            3,
            "You must not use `print()` in the “core” package, ever.",
        ),
        ("**must not** use `print()`.", 3, "You must not use `print()` in the “core” package, ever."),
        ("don't touch snake_case", 7, "Don’t touch snake_case names."),
        ("git push`.\n- Don't", 6, "Never run `git push`. Don’t touch snake_case names."),
        ("never work on main", 1, "Never work on main"),
        ("Command to use", 9, "Task | Command to use"),
        ("make lint", 11, "Lint | `make lint`"),
        ("make test # before", 14, "make test  # before each commit"),
        (
            "| --- |\n| Lint | `make lint` |\n\n```sh\nmake test",
            11,
            "Lint | `make lint` make test  # before each commit",
        ),
        ("try at most 3.", 20, "Try at most 3."),
        ("1. Then\n   stop —", 22, "Then stop — at once."),
        ("直接推送", 17, "不要直接推送代码。"),
    ],
)
def test_the_source_is_the_quoted_sentence(cli, compiled, quote, line, text):
    assert compiled(quote)["rules"][-1]["source"] == {"file": "AGENTS.md", "line": line, "text": text}
    assert cli("lint", "AGENTS.md").status == 0


def test_a_quote_replaces_the_prose_rule_and_the_unchecked_entry(compiled):
    before, after = compiled(), compiled("never run git push", "must not use", "git push")
    assert [rule["id"] for rule in before["rules"] if rule["source"]["line"] == 6] == ["never-git-push"]
    quoted = [(rule["id"], rule["source"]["line"]) for rule in after["rules"] if 3 <= rule["source"]["line"] <= 6]
    assert quoted == [("r0", 6), ("r1", 3), ("r2", 6)]
    assert [entry["line"] for entry in before["unchecked"] if entry not in after["unchecked"]] == [3]


@pytest.mark.parametrize("quote", ["Never use curl", "make lin", "at most 4. Be calm", "***"])
def test_a_stale_quote_fails_lint_and_leaves_the_rule(cli, compiled, quote):
    assert compiled(quote)["rules"][-1]["source"] == {"file": "skillspec.yaml", "line": 1}
    for path in ("AGENTS.md", "skillspec.yaml", "."):
        status, out, _ = cli("lint", path)
        assert (status, out.count("skillspec.yaml:1: error stale-quote")) == (1, 1)


def test_a_block_does_not_quote_itself(cli, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("```skillspec\n- {id: a, quote: No curl, forbid: {command: curl}}\n```\n")
    assert "CLAUDE.md:2: error stale-quote" in cli("lint", "CLAUDE.md").out


def test_the_quote_may_be_in_another_file_that_shares_the_rules(cli, compiled, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("Stay off the network.\n")
    assert compiled("off the network")["rules"][-1]["source"]["file"] == "CLAUDE.md"
    assert cli("lint", ".").status == 0


def test_without_a_quote_the_text_is_the_comment_above(compiled):
    rules = """\
# ----------
# Stay off
# the network.
- id: a
  forbid: {command: curl}
    # This is about the rule above.
- {id: b, forbid: {command: wget}}
# - {id: off, forbid: {command: ssh}}
- {id: c, forbid: {command: scp}}
"""
    texts = [rule["source"].get("text") for rule in compiled(rules=rules)["rules"][-3:]]
    assert texts == ["Stay off the network.", None, None]


def test_a_file_of_rules_that_is_named_by_itself_is_not_read_as_prose(cli, compiled):
    compiled(rules="- id: a\n  quote: Be brief\n  help: Ask first. Never run `wget`.\n  forbid: {command: curl}\n")
    spec = json.loads(cli("compile", "skillspec.yaml").out)
    assert [(rule["id"], rule["source"]["file"]) for rule in spec["rules"]] == [("a", "AGENTS.md")]
    assert spec["unchecked"] == []


@pytest.mark.parametrize(
    ("quote", "ids"),
    [
        ("tell the owner instead", ["never-git-push", "mine"]),
        ("Never run git push", ["mine"]),
        ("push; tell", ["mine"]),
    ],
)
def test_a_quote_of_one_clause_leaves_the_rule_of_another(tmp_path, quote, ids):
    (tmp_path / "AGENTS.md").write_text("Never run `git push`; tell the owner instead.\n")
    (tmp_path / "skillspec.yaml").write_text(f"- {{id: mine, quote: '{quote}', forbid: {{command: gh}}}}\n")
    assert [rule.id for rule in compile_skill(tmp_path / "AGENTS.md").rules] == ids
