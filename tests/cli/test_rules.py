import pytest

from skillspec.rules import ALWAYS_ON, PROTOCOL


def test_lists_every_rule_in_force(cli):
    table = cli("rules", "--skill", "autoresearch").out.partition("\n\n")[0]
    assert [line.split()[0] for line in table.splitlines()[2:]] == [*PROTOCOL, *ALWAYS_ON]


def test_a_projects_rules_are_not_buried_under_the_protocols(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("Never run `git push`.\n")
    out = cli("rules").out
    assert "never-git-push" in out
    assert "round-cap" not in out
    assert f"{len(PROTOCOL)} more rules: `skillcheck rules --skill autoresearch`" in out
    assert "round-cap" in cli("rules", "--select", "round-cap,never-git-push").out


def test_explains_a_rule(cli):
    out = cli("rules", "round-cap").out
    assert "max_rounds = 15" in out
    assert "round: input_tokens?, output_tokens?" in out
    assert "autoresearch/SKILL.md:" in out


def test_a_rule_that_is_missing_because_its_file_has_a_fault(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Pears\n")
    (tmp_path / "skillspec.yaml").write_text("- {id: no-curl, forbid: [}")
    status, _, err = cli("rules", "no-curl")
    assert status == 2
    assert "skillspec.yaml:1: invalid YAML" in err


def test_an_unknown_rule(cli):
    assert cli("rules", "roundcap") == (
        2,
        "",
        "skillcheck: error: there is no rule `roundcap`; did you mean `round-cap`?\n",
    )


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("forbid: {command: git push, requested: false}", "Forbids `git push` that the person didn't ask for."),
        (
            "forbid: {event: file_write, path: [src/**, lib/**], added: {regex: print}}",
            "Forbids a write of `src/**` or `lib/**` whose added text matches `print`.",
        ),
        ("forbid: {command: make, not: {command: make test}}", "Forbids `make` (but not `make test`)."),
        (
            "limit: {count: {tool: Web, args: {url: {not: {regex: a}}}}, max: 1}, per: turn",
            "Allows a call of `Web` whose args.url doesn't match `a` at most once, in each turn.",
        ),
        (
            "before: {first: {command: t, ok: true}, then: {command: c}, since: {event: file_write}}",
            "Requires `t` that succeeds before `c`, and again after a write.",
        ),
        (
            "when: {command: c}, count: {event: file_write, path: ./**}, since: {command: t}, at_most: 0",
            "Before `c`, and after a write in the project, requires `t`.",
        ),
        ("forbid: {command: {exactly: t ...}, branch: main}", "Forbids exactly `t ...` on the branch `main`."),
        (
            "after: {when: {event: file_write, deleted: [false, null], not: {path: a.md}}, then: {command: t}}",
            "After an edit (but not `a.md`), requires `t`.",
        ),
        ("forbid: {command: {regex: '&$'}}", "Forbids a command that matches `&$`."),
        (
            "when: end, count: {command: t}, at_least: 2, from: 2026-01-31",
            "At the end, `t` must have happened at least 2 times, from 2026-01-31 on.",
        ),
    ],
)
def test_a_rule_of_the_language_is_put_in_plain_words(cli, tmp_path, rule, words):
    (tmp_path / "SKILL.md").write_text(f"```skillspec\n- {{id: it, {rule}}}\n```\n")
    assert words in cli("rules", "--skill", ".").out
    assert words in cli("rules", "it", "--skill", ".").out
    assert cli("compile", ".", "--format", "text").out.startswith(f"SKILL.md:2\n  error      {words} [it]\n")


def test_the_report_format_of_the_settings_does_not_apply(cli, tmp_path):
    (tmp_path / "skillspec.toml").write_text('format = "sarif"')
    assert cli("rules", "--skill", "autoresearch").out.startswith("Rules of")


def test_the_fields_to_record_are_public_ones(cli):
    out = cli("rules", "file-lines").out
    assert "file_write: path, lines?" in out
    assert "quoted" not in out


def test_a_fault_in_the_rules_is_told_before_a_rule_that_it_hides(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Pears\n")
    (tmp_path / "skillspec.yaml").write_text('- {id: no-todo, forbid: {command: {regex: "a\\("}}}')
    status, _, err = cli("rules", "--select", "no-todo")
    assert status == 2
    assert "skillspec.yaml:1: invalid YAML" in err
    assert "in single quotes" in err
