"""`skillcheck test`."""

import json
import runpy

import pytest

from skillspec.checking.examples import check_example
from skillspec.checking.pipeline import check_paths
from skillspec.checking.plan import make_plan
from skillspec.compiler.examples import decode_examples
from skillspec.hook.plans import Selection, identity_of, load_instructions
from tests.shared_data import DATA, needs_data

RULES = """\
- id: no-push
  forbid: {command: git push}
  examples:
    breaks:
      - [{bash: git push}]
    keeps:
      - - {user: Commit it.}
        - {bash: git commit -m tidy}
- id: no-curl
  forbid: {command: curl}
"""


@pytest.fixture
def project(tmp_path):
    def write(rules, name="AGENTS.md"):
        (tmp_path / name).write_text("# Pears\n\nCount with care.\n")
        (tmp_path / "skillspec.yaml").write_text(rules)

    return write


def one_rule(rule, breaks, keeps):
    return f"- {{id: it, {rule}, examples: {{breaks: [[{breaks}]], keeps: [[{keeps}]]}}}}"


@pytest.mark.parametrize("name", ["SKILL.md", "AGENTS.md", "team.md"])
@pytest.mark.parametrize("path", ["NAME", "skillspec.yaml", ".", None])
def test_finds_the_examples(cli, project, name, path):
    project(RULES, name)
    outcome = cli("test", *([path.replace("NAME", name)] if path else []))
    summary = "Ran 2 examples: 2 right, 0 wrong; 1 rule with no example"
    assert outcome == (0, f"skillspec.yaml: no example for no-curl\n{summary}\n", "")


def test_two_files_that_share_their_rules_run_them_once(cli, project):
    project(RULES)
    project(RULES, "CLAUDE.md")
    assert "Ran 2 examples" in cli("test").out


def test_the_settings_name_the_skills(cli, project, tmp_path):
    project(RULES)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "SKILL.md").write_text(f"```skillspec\n{RULES.replace('git commit', 'git push')}```\n")
    (tmp_path / "skillspec.toml").write_text('skill = "AGENTS.md"')
    assert cli("test").status == 0
    assert cli("test", ".").out.startswith("other/SKILL.md:8: no-push")


def test_a_wrong_verdict_names_the_example_and_the_step(cli, project):
    project(RULES.replace("git commit -m tidy", "git push -f"))
    status, out, _ = cli("test")
    assert status == 1
    heading, finding = out.splitlines()[:2]
    assert heading == "skillspec.yaml:7: no-push: example 1 of `keeps` should pass, but its verdict is fail"
    assert finding.startswith("  skillspec.yaml:8: `git push -f`")
    examples = json.loads(cli("test", "--format", "json").out)["examples"]
    assert [(each["side"], each["verdict"], each["ok"]) for each in examples] == [
        ("breaks", "fail", True),
        ("keeps", "fail", False),
    ]


def test_unknown_is_wrong_on_both_sides_and_says_why(cli, project):
    project(one_rule("forbid: {command: git push}", "{bash: $CMD}", "{bash: $CMD}"))
    status, out, _ = cli("test")
    assert (status, out.count("verdict is unknown"), out.count("(skillspec.yaml:1)")) == (1, 2, 2)


def test_an_example_may_start_a_subagent(cli, project):
    rule = "before: {first: {tool: Agent}, then: {command: git push}}"
    project(one_rule(rule, "{bash: git push}", "{tool: Agent, args: {prompt: Review it.}}, {bash: git push}"))
    assert cli("test")[0] == 0


def test_a_named_file_that_holds_no_rules_is_refused(cli, project, tmp_path):
    project(RULES)
    (tmp_path / "rules.yaml").write_text(RULES)
    error = "skillcheck: error: rules.yaml: this is no Markdown file, skillspec.yaml or lock\n"
    assert cli("test", "AGENTS.md", "rules.yaml") == (2, "", error)


def test_no_example_is_no_pass(cli, project):
    project("- {id: no-curl, forbid: {command: curl}}")
    status, _, err = cli("test")
    assert (status, "nothing was tested" in err) == (2, True)
    assert cli("test", "--allow-none", "AGENTS.md").status == 0


@pytest.mark.parametrize(
    ("rule", "breaks", "keeps"),
    [
        ("forbid: {event: file_write, path: '*.lock'}", "{delete: uv.lock}", "{read: uv.lock}"),
        ("forbid: {event: file_write, path: src/**}", "{write: src/a, content: x}", "{edit: a, old: x, new: z}"),
        (
            "forbid: {tool: WebFetch, args.url: a}",
            "{tool: WebFetch, args: {url: a}}",
            "{tool: WebFetch, args: {url: b}}",
        ),
        ("forbid: {command: make, ok: false}", "{bash: make, exit: 2}", "{bash: make, out: built}"),
        ("forbid: {event: message, text: {regex: sorry}}", "{say: sorry}", "{user: sorry}, {say: Done.}"),
        ("forbid: {command: curl}, scope: loaded", "{bash: curl a}", "{skill: other}, {bash: curl a}"),
        ("forbid: {command: git commit, branch: main}", "{branch: main}, {bash: git commit}", "{bash: git commit}"),
        ("forbid: {command: curl}, from: 2040-01-01", "{bash: curl a}", "{bash: ls}"),
        (
            "before: {first: {event: human_input, granted: true}, then: {command: git push}}",
            "{refuse: Push it.}, {bash: git push}",
            "{approve: Push it.}, {bash: git push}",
        ),
    ],
)
def test_each_kind_of_step(cli, project, rule, breaks, keeps):
    project(one_rule(rule, breaks, keeps))
    assert cli("test") == (0, "Ran 2 examples: 2 right, 0 wrong\n", "")
    project(one_rule(rule, keeps, breaks))
    assert "0 right, 2 wrong" in cli("test").out


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("{bsh: ls}", "`bsh` is no step of an example; did you mean `bash`?"),
        ("{edit: a, old: x}", "the step `edit` needs `new`"),
        ("{user: yes}", "`user` must be text; put it in quotes"),
        ("{bash: ls, exit: bad}", "`exit` must be a whole number from 0 to 255"),
        ("{bash: ls, say: hi}", "`say` can't stand beside `bash`; write two steps"),
        ("{say: Well, done}", "unknown key `done` in the step `say`; it takes say; text with a comma needs quotes"),
        ("ls", "a step of an example is a mapping, such as {bash: git push}"),
    ],
)
def test_a_bad_step_is_an_error_at_its_line(cli, project, step, cause):
    project(RULES.replace("{bash: git commit -m tidy}", step))
    for command in ("test", "compile"):
        assert cli(command, "AGENTS.md") == (2, "", f"skillcheck: error: skillspec.yaml:8: {cause}\n")
    assert f"skillspec.yaml:8: error invalid-rule: {cause}" in cli("lint", "AGENTS.md").out


def test_a_lock_keeps_the_examples_and_a_change_to_them_is_no_change(cli, project, tmp_path):
    project(RULES.replace("git commit", "git push"), "SKILL.md")
    cli("compile", "--lock", ".")
    status, out, _ = cli("test", "skillspec.lock.json")
    line = int(out.splitlines()[1].split(":")[1])
    assert status == 1
    assert "git push -m tidy" in "".join((tmp_path / "skillspec.lock.json").read_text().splitlines()[line - 1 :][:2])

    identity = identity_of(load_instructions(Selection([tmp_path], (), ())))
    project(RULES, "SKILL.md")
    assert cli("compile", "--check", ".").status == 0
    assert identity_of(load_instructions(Selection([tmp_path], (), ()))) == identity


PROBES = """\
- {id: a, before: {first: {tool: Bash, ok: true}, then: {command: git commit}, since: {event: file_write}}}
- {id: b, after: {when: {event: file_write}, then: {tool: Bash, ok: true}}, per: turn}
- {id: c, forbid: {event: file_write, added: {regex: '\\('}}}
- {id: d, forbid: {event: file_write, created: true}}
- {id: e, forbid: {command: git, branch: [main, master]}}
- {id: f, forbid: {tool: Bash, output: {regex: '(?i)fail|error'}}}
- {id: g, forbid: {command: git, requested: false}}
- {id: h, require: {event: message, final: true, text: {regex: test}}}
- {id: i, limit: {count: {event: file_read, path: '**/*.*'}, max: 1}}
- {id: j, forbid: {event: file_write, lines: {gt: 5}}}
"""


@needs_data
def test_an_example_gets_the_verdict_of_the_same_session_as_a_transcript(project, tmp_path):
    project(PROBES)
    plan = make_plan([tmp_path / "AGENTS.md"])
    render = runpy.run_path(str(DATA / "instructions" / "score.py"))["render"]
    rows = map(json.loads, (DATA / "instructions" / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    seen = set()
    for session in (row[side] for row in rows for side in ("breach", "clean") if side in row):
        (tmp_path / "run.jsonl").write_text(render("run", session, None))
        (expected,) = check_paths([tmp_path / "run.jsonl"], plan).traces
        (example,) = decode_examples({"keeps": [session]})
        report, _ = check_example(example.steps, plan)
        verdicts = {(rule, result.verdict) for rule, result in report.rules.items()}
        assert verdicts == {(rule, result.verdict) for rule, result in expected.rules.items()}, session
        assert [each.line for each in report.findings] == [each.line for each in expected.findings], session
        seen |= verdicts
    assert {("b", "pass"), ("b", "fail"), ("c", "pass"), ("c", "fail")} <= seen


def test_a_rule_id_is_not_taken_for_a_path_in_silence(cli, project):
    project(RULES)
    status, out, err = cli("test", "no-push")
    assert (status, out) == (2, "")
    assert "`test` takes paths" in err
