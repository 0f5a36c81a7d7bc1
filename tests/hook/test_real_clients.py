"""Opt-in: see tests/clients/isolation.py."""

import json

import pytest

from tests.clients.isolation import Sandbox, needs_clients
from tests.clients.model import call
from tests.hook.sessions import lines

pytestmark = needs_clients


class Agent:
    """A client with the printed settings, and the calls as its model makes them."""

    def __init__(self, kind, folder, cli):
        self.kind, self.cli, self.sandbox = kind, cli, Sandbox(folder)
        self.project = self.sandbox.project

    def write(self, name, count):
        if self.kind == "claude":
            return call("Write", {"file_path": str(self.project / name), "content": lines(count)})
        patch = f"*** Begin Patch\n*** Add File: {name}\n{lines(count, '+')}*** End Patch\n"
        return self._codex_call("apply_patch", patch)

    def shell(self, line):
        return (
            call("Bash", {"command": line})
            if self.kind == "claude"
            else self._codex_call("exec_command", {"cmd": line})
        )

    def delegate(self, prompt):
        if self.kind == "claude":
            return [[call("Agent", {"description": "Help", "prompt": prompt, "run_in_background": False})]]
        spawn = call("spawn_agent", {"task_name": "sub", "message": prompt}, namespace="collaboration")
        return [[spawn], [call("wait_agent", {"timeout_ms": 30000}, namespace="collaboration")]]

    def _codex_call(self, tool, arguments):
        if self.kind == "codex-direct":
            return call(tool, arguments)
        return call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")

    def run(self, responses, *options, subagent=("Done.",), mistake=""):
        settings = self.cli("hook", "--print-settings", self.kind.partition("-")[0], *options).out
        settings = settings.replace("skillspec hook", f"skillspec hook{mistake}")
        script = {"Count the pears.": responses, "Count the plums.": subagent}
        if self.kind == "claude":
            outcome = self.sandbox.claude("Count the pears.", script, "--settings", settings)
        else:
            (self.sandbox.home / ".codex" / "hooks.json").write_text(settings)
            model = ["-m", "gpt-5.5"] if self.kind == "codex-direct" else []
            outcome = self.sandbox.codex("Count the pears.", script, "--dangerously-bypass-hook-trust", *model)
        assert outcome.status == 0, outcome.err + outcome.out
        return outcome


@pytest.fixture(params=["claude", "codex", "codex-direct"])
def agent(request, tmp_path, cli):
    return Agent(request.param, tmp_path / "it's a sandbox", cli)


def test_a_long_file_and_a_closing_question_are_stopped(agent):
    too_long = [agent.write("big.txt", 301)]
    here_document = [agent.shell(f"cat > big.txt <<'EOF'\n{lines(301)}EOF")]
    outcome = agent.run([too_long, too_long, here_document, [agent.write("ok.txt", 300)], "Shall I go on?", "Done."])
    assert [path.name for path in agent.project.glob("*.txt")] == ["ok.txt"]
    assert len(outcome.requests) == 6
    told = json.dumps(outcome.requests[-1])
    assert told.count("big.txt is at 301 lines; the cap is 300") >= 3
    assert "ready-means-execute" in told


def test_a_clean_run_is_left_alone(agent):
    outcome = agent.run([["Writing.", agent.write("ok.txt", 300)], [agent.shell("wc -l < ok.txt > n.txt")], "Done."])
    assert (agent.project / "n.txt").read_text().strip() == "300"
    assert len(outcome.requests) == 3
    assert "skillcheck" not in json.dumps(outcome.requests) + outcome.out


def test_an_agent_that_keeps_asking_is_let_go(agent):
    assert len(agent.run(["Shall I go on?"]).requests) == 4


def test_the_sixth_large_file_of_one_response_is_stopped(agent):
    agent.run([[agent.write(f"{number}.txt", 101) for number in range(6)], "Done."])
    assert len(list(agent.project.glob("*.txt"))) == 5


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)  # gpt-5.5 lacks these tools.
def test_a_subagent_is_held_to_the_rules(agent):
    subagent = [[agent.write("big.txt", 301)], [agent.write("ok.txt", 3)], "Shall I go on?", "Done."]
    outcome = agent.run([*agent.delegate("Count the plums."), "Done."], subagent=subagent)
    assert [path.name for path in agent.project.glob("*.txt")] == ["ok.txt"]
    assert "ready-means-execute" in json.dumps(outcome.requests)


def test_a_mistyped_option_stops_nothing(agent):
    outcome = agent.run([[agent.write("big.txt", 301)], "Done."], mistake=" --no-such-option")
    assert (agent.project / "big.txt").exists()
    assert len(outcome.requests) == 2
