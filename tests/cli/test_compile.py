import json

import pytest

HEAD = "---\nname: demo\ndescription: A demo.\n---\n"
BODY = "Stop a work session after 15 rounds.\n\nSee [the limits](limits.md). You must be kind.\n"


@pytest.fixture
def skill(cli, tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "limits.md").write_text("Never let a file grow past 300 lines.\n")
    (tmp_path / "demo" / "SKILL.md").write_text(HEAD + BODY)
    assert cli("compile", "demo", "--lock") == (0, "demo/skillspec.lock.json: locked 2 rules\n", "")
    return tmp_path / "demo" / "SKILL.md"


def test_the_lock_is_the_printed_spec(cli, skill):
    assert json.loads(cli("compile", skill).out) == json.loads(skill.with_name("skillspec.lock.json").read_text())


def test_the_readable_form(cli, skill):
    lines = cli("compile", skill, "--format", "text").out.splitlines()
    assert lines[:2] == [
        'SKILL.md:5: "Stop a work session after 15 rounds."',
        "  error      max_rounds: 15 [round-cap]",
    ]
    assert (
        lines[lines.index('SKILL.md:7: "You must be kind."') + 1]
        == "  unchecked  skillcheck has no rule for this wording"
    )
    assert lines[-3] == "demo: 2 of 3 instructions checked, by 2 rules (2 errors)."
    assert "`skillcheck draft`" in lines[-2]
    assert lines[-1].startswith("A sentence that isn't listed above was not read as an instruction")


def test_the_readable_form_cuts_long_lists_and_keeps_a_sentence_together(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("Never run `git clean`; you must be kind.\n")
    (tmp_path / "skillspec.yaml").write_text("- {id: many, forbid: {command: [a, b, c, d, e]}, severity: warning}")
    lines = cli("compile", tmp_path / "AGENTS.md", "--format", "text").out.splitlines()
    assert lines[1] == "  error      Forbids `git clean`. [never-git-clean]"
    assert lines[2].startswith('  unchecked  "you must be kind')
    assert lines[5] == "  warning    Forbids `a`, `b`, `c` or 2 others. [many]"
    assert lines[7].endswith("2 of 2 instructions checked (1 in part), by 2 rules (1 error, 1 warning).")


@pytest.mark.parametrize(
    ("body", "change"),
    [
        (BODY.replace("15", "20"), "changed round-cap: max_rounds 15 -> 20, at SKILL.md:5"),
        (BODY.replace("after 15 rounds", "when it gets long"), "removed round-cap, was at SKILL.md:5"),
        (BODY + "```skillspec\n- id: time-cap\n```\n", "added time-cap"),
        (BODY + "```skillspec\nevents: [{when: {tool: t}, emit: validation}]\n```\n", "added the event mapping"),
    ],
)
def test_check_prints_what_changed(cli, skill, body, change):
    skill.write_text(HEAD + body)
    status, out, _ = cli("compile", "--check", skill)
    assert status == 1
    assert change in out


def test_moving_or_rewording_a_rule_is_no_change(cli, skill):
    skill.write_text(HEAD + "# Title\n\n" + BODY.replace("Stop a work session after 15", "Cap each session at fifteen"))
    assert cli("compile", "--check", ".") == (0, "", "")


def test_a_reference_file_stands_for_its_skill(cli, skill, tmp_path):
    skill.with_name("limits.md").write_text("Keep files short.\n")
    (tmp_path / "README.md").touch()
    assert "removed file-lines" in cli("compile", "--check", "demo/limits.md", "README.md").out
    assert cli("compile", "--check", "README.md").status == 2
    assert cli("compile", "--check", "README.md", "--allow-none").status == 0


def test_check_needs_a_lock(cli, skill):
    skill.with_name("skillspec.lock.json").unlink()
    status, _, err = cli("compile", "--check", skill)
    assert status == 2
    assert "--lock" in err


def test_a_broken_skill_leaves_its_lock_alone(cli, skill):
    before = skill.with_name("skillspec.lock.json").read_bytes()
    skill.write_text(HEAD + "```skillspec\n- id: nonsense\n```\n")
    assert "SKILL.md:6" in cli("compile", "--lock", skill).err
    assert skill.with_name("skillspec.lock.json").read_bytes() == before
