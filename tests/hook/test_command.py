import json
import subprocess

import pytest

from tests.hook.sessions import lines, reason_in
from tests.shared_data import DATA, needs_data


@pytest.mark.parametrize("options", [["--nonsense"], ["--skill"], ["--skill", "absent"], ["--select", "x"], ["extra"]])
def test_bad_arguments_let_the_agent_go_on(session, options):
    session.options = options
    outcome = session.send(session.request("Stop", last_assistant_message="Shall I?"))
    assert list(json.loads(outcome.out)) == ["systemMessage"]
    assert "lets the agent go on" in outcome.err


@pytest.mark.parametrize("text", ["", "[]", "{", "{}", '{"hook_event_name": "PreToolUse"}'])
def test_bad_input_lets_the_agent_go_on(session, text):
    assert list(json.loads(session.send(text).out)) == ["systemMessage"]


@pytest.mark.parametrize(
    "args", [None, "text", [1], {"file_path": 3}, {"file_path": "a\0", "content": 1}, {"command": 1}]
)
@pytest.mark.parametrize("tool", ["Write", "Edit", "Read", "Bash", "apply_patch", "Agent"])
def test_odd_arguments_of_a_tool_are_allowed(session, tool, args):
    assert session.ask(tool, args) is None


def test_the_settings_file_applies(session):
    settings = session.folder / "skillspec.toml"
    settings.write_text('ignore = ["file-lines"]\nformat = "json"')
    assert session.write("a.py", lines(301)) is None
    settings.write_text("ignore = [")
    assert "not valid TOML" in json.loads(session.send(session.request("Stop")).out)["systemMessage"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_printed_command_runs_from_any_folder(session, cli, client):
    session.rules("- {id: no-glob, forbid: {tool: Glob}}")
    odd = session.folder / "it's $HOME; `x`"
    odd.mkdir()
    (session.folder / "SKILL.md").rename(odd / "SKILL.md")
    (odd / "settings.toml").write_text("")
    printed = cli("hook", "--print-settings", client, "--skill", odd.name, "--config", f"{odd.name}/settings.toml")
    hooks = json.loads(printed.out)["hooks"]
    assert list(hooks) == ["PreToolUse", "Stop", "SubagentStop"]
    line, request = hooks["PreToolUse"][0]["hooks"][0]["command"], session.request("PreToolUse", tool_name="Glob")
    done = subprocess.run(line, shell=True, cwd=odd, input=request, capture_output=True, text=True, check=True)
    assert "settings.toml" in line
    assert "no-glob" in reason_in(done.stdout)


@pytest.mark.parametrize("args", [("claude", "--skill", "nope"), ("cursor",)])
def test_a_mistake_prints_no_settings(cli, args):
    status, out, err = cli("hook", "--print-settings", *args)
    assert (status, out) == (2, "")
    assert args[-1] in err


@needs_data
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_what_the_real_clients_send(session, client):
    requests = (DATA / "clients" / f"{client}-hooks" / "hook_stdin.jsonl").read_text().splitlines()
    reasons = [reason_in(session.send(request).out) for request in requests]
    assert "FORBIDDEN.txt is at 301 lines" in reasons.pop(1)
    assert reasons == [None] * 5
