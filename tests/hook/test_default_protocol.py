"""With no skill named, the protocol applies once the transcript loads that skill or writes its state."""

import json
import subprocess
import sys

import pytest

from tests.hook.sessions import lines
from tests.readers.claude.transcripts import exchange, save, user


@pytest.fixture
def agent(session, monkeypatch):
    (session.folder / ".git").mkdir()
    monkeypatch.chdir(session.folder)
    session.options = []
    return session


def load_the_skill(agent):
    return agent.call("Skill", skill="autoresearch")


def write_state(agent):
    return agent.write("state/task_spec.md", "Count the pears.\n")


@pytest.mark.parametrize("bring_protocol", [load_the_skill, write_state])
@pytest.mark.parametrize("lags", [False, True])
def test_the_protocol_applies_from_the_call_that_brings_it(agent, bring_protocol, lags):
    agent.lags = lags
    assert agent.write("before.py", lines(301)) is None
    assert bring_protocol(agent) is None
    assert "file-lines" in agent.write("after.py", lines(301))


def test_the_protocol_applies_at_a_first_call_in_the_middle_of_a_session(agent, cache):
    write_state(agent)
    for entry in cache.iterdir():
        entry.unlink()
    assert "file-lines" in agent.write("after.py", lines(301))


def test_the_rounds_before_the_state_was_written_count_towards_the_cap(agent):
    for number in range(14):
        assert agent.shell(f"ls {number}") is None
    assert write_state(agent) is None
    assert "round-cap" in agent.shell("ls")


def test_a_cap_that_was_passed_before_the_protocol_applied_denies_nothing(agent):
    for number in range(17):
        assert agent.shell(f"ls {number}") is None
    assert write_state(agent) is None
    assert agent.shell("ls") is None


def test_what_the_disk_showed_before_the_protocol_applied_still_counts(agent):
    rule = "- {id: one-new-file, limit: {count: {event: file_write, created: true, path: '*.txt'}, max: 1}}"
    (agent.folder / "AGENTS.md").write_text(f"```skillspec\n{rule}\n```\n")
    assert agent.shell("echo pears > a.txt") is None
    (agent.folder / "a.txt").write_text("pears\n")
    assert agent.shell("ls") is None
    assert write_state(agent) is None
    assert "one-new-file" in agent.shell("echo plums > b.txt")


def test_a_subagents_calls_count_once_after_the_protocol_applies(agent):
    rule = "- {id: few, limit: {count: {tool: WebSearch}, max: 3}}"
    (agent.folder / "AGENTS.md").write_text(f"```skillspec\n{rule}\n```\n")
    rows = [row for id in "ab" for row in exchange(id, "WebSearch", {})]
    save(agent.folder / "s" / "subagents" / "agent-x.jsonl", [user("Help."), *rows])
    assert agent.shell("ls") is None
    assert load_the_skill(agent) is None
    assert agent.call("WebSearch") is None
    assert "number 4" in agent.call("WebSearch")


def test_calls_that_no_transcript_records_count_once_the_protocol_applies(agent, monkeypatch):
    monkeypatch.setattr("skillspec.hook.history._MOST_UNRECORDED", 1)
    rule = "- {id: three-listings, limit: {count: {command: ls}, max: 3}}"
    (agent.folder / "AGENTS.md").write_text(f"```skillspec\n{rule}\n```\n")
    agent.transcript.unlink()
    for number in range(3):
        assert agent.ask("Bash", {"command": f"ls {number}"}) is None
    assert agent.ask("Write", {"file_path": str(agent.folder / "state/task_spec.md"), "content": "Pears."}) is None
    assert "three-listings" in agent.ask("Bash", {"command": "ls"})


def test_a_later_call_loads_no_rule_of_the_protocol(agent):
    agent.shell("ls")
    script = "import json, sys, skillspec.cli; skillspec.cli.main(['hook']); print(json.dumps(list(sys.modules)))"
    request = agent.request("PreToolUse", tool_name="Bash", tool_input={"command": "pwd"}, tool_use_id="next")
    done = subprocess.run([sys.executable, "-c", script], input=request, capture_output=True, text=True, check=True)
    modules = json.loads(done.stdout)
    assert "skillspec.rules.conduct.loop" in modules
    assert "skillspec.rules.autoresearch" not in modules
