"""Single sessions through the real clients, isolated as tests/clients/isolation.py says.

SKILLSPEC_CLIENTS=FOLDER pytest tests/reference_impl/workers/test_real_sessions.py
"""

import json
import sys

import pytest

from tests.clients.isolation import needs_clients
from tests.clients.model import call
from tests.reference_impl.workers.test_real_workers import CLAUDES_ROUND_USD, WORKERS, Run

pytestmark = needs_clients

ONE_SESSION = """
import json, pathlib, sys, tomllib
from skillspec.reference_impl.workers.config import WorkerConfig
from tests.reference_impl.sessions import run
outcome, host = run(WorkerConfig(**tomllib.loads(sys.argv[1])), pathlib.Path.cwd(), **json.loads(sys.argv[2]))
print(json.dumps(host.events))
"""


class Session(Run):
    def go(self, *responses, **options):
        command = [sys.executable, "-c", ONE_SESSION, self.table, json.dumps(options)]
        self.outcome = self.sandbox.run(command, {"Go.": responses}, timeout=240)
        assert self.outcome.status == 0, self.outcome.err
        self.events = json.loads(self.outcome.out)

    def results(self):
        commands = {event["id"]: event.get("command") for event in self.of("tool_call")}
        return {commands[event["id"]]: event.get("ok") for event in self.of("tool_result")}

    def configure_claude(self, folder, **settings):
        (folder / ".claude").mkdir()
        (folder / ".claude/settings.json").write_text(json.dumps(settings))


@pytest.fixture(params=WORKERS)
def session(request, tmp_path):
    return Session(tmp_path, request.param)


@pytest.fixture
def claude(tmp_path):
    return Session(tmp_path, "claude")


def test_hooks_stay_on_whatever_the_user_has_set(session):
    modes = {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
    session.sandbox.environment |= modes
    for folder in (session.sandbox.home, session.project):
        session.configure_claude(folder, env=modes, disableAllHooks=True)
    codex_config = session.sandbox.home / ".codex/config.toml"
    with codex_config.open("a") as stream:
        stream.write(f"""
            [features]
            hooks = false
            [[hooks.Stop]]
            hooks = [{{type = "command", command = "touch disabled-hook-ran"}}]
            [hooks.state]
            "/<session-flags>/config.toml:pre_tool_use:0:0".enabled = false
            "{codex_config}:stop:0:0".enabled = false
        """)
    session.go([session.write("long.py", 301)], "Done.")
    assert ([event["path"] for event in session.of("refused")], session.of("external_failure")) == (["long.py"], [])
    assert [path.name for path in session.project.iterdir()] == [".claude"]


def test_hooks_that_cannot_be_kept_on_are_a_failure(session):
    client, option = ("claude", "--bare") if session.worker == "claude" else ("codex", "--disable hooks")
    wrapper = session.sandbox.home / "wrapper.sh"
    wrapper.write_text(f'exec {client} "$@" {option}')
    session.table += f'\ncommand = ["sh", "{wrapper}"]'
    session.sandbox.environment["CLAUDE_CODE_SHELL_PREFIX"] = "true"  # It runs in place of each hook.
    session.go("FINDING: nobody was looking")
    (failure,) = session.of("external_failure")
    assert (failure["recoverable"], session.of("finding")) == (False, [])
    assert "didn't call skillrun's UserPromptSubmit hook" in failure["detail"]


def test_the_model_is_told_that_a_file_is_protected(session):
    (session.project / "eval").mkdir()
    (session.project / "eval/score.py").write_text("last\n")
    calls = [session.read("eval/score.py"), session.append("eval/score.py", 1), session.write("eval/new.py", 1)]
    if session.worker != "claude":
        patch = "*** Begin Patch\n*** Delete File: score.py\n*** End Patch"
        calls.append(session.shell(f"cd eval && apply_patch <<'EOF'\n{patch}\nEOF"))
    session.go(*([each] for each in calls), "Done.", protected=["eval/"])
    assert [path.read_text() for path in session.project.glob("eval/*")] == ["last\n"]
    assert session.of("file_write") == []
    for name in ("score.py", "new.py"):
        assert f"eval/{name} is protected" in json.dumps(session.outcome.requests[-1])


@pytest.mark.parametrize("session", ["codex", "codex-direct"], indirect=True)
def test_a_patch_that_deletes_or_moves_a_file_leaves_events(session):
    for name in ("gone.txt", "old.txt"):
        (session.project / name).write_text("line\n")
    changes = "*** Delete File: gone.txt\n*** Update File: old.txt\n*** Move to: new.txt\n@@\n line\n+more\n"
    session.go([session.patch(f"*** Begin Patch\n{changes}*** End Patch")], "Done.")
    writes = [(event["path"], event["lines"], event.get("deleted")) for event in session.of("file_write")]
    assert sorted(writes) == [("gone.txt", 0, True), ("new.txt", 2, None), ("old.txt", 0, True)]


def test_a_command_in_the_background_gets_its_real_status(claude):
    claude.go(
        [call("Bash", {"command": "sleep 1; echo broken; exit 3", "run_in_background": True})],
        [call("Bash", {"command": "perl -e 'sleep 3'", "timeout": 100})],
        [call("Bash", {"command": "grep absent /dev/null"})],
        "Done.",
    )
    expected = {"sleep 1; echo broken; exit 3": False, "perl -e 'sleep 3'": True, "grep absent /dev/null": False}
    assert claude.results() == expected
    assert any(event.get("output", "").startswith("broken") for event in claude.of("tool_result"))
    assert claude.of("session_end")[0]["total_usd"] == pytest.approx(len(claude.of("round")) * CLAUDES_ROUND_USD)


def test_a_command_that_ends_late_does_not_start_a_round_past_the_cap(claude):
    claude.go([call("Bash", {"command": "perl -e 'sleep 4'", "run_in_background": True})], "Waiting.", rounds=2)
    assert (len(claude.outcome.requests), claude.of("external_failure")) == (2, [])
    assert claude.results() == {"perl -e 'sleep 4'": True}


@pytest.mark.parametrize("arguments", [{}, {"run_in_background": True}])
def test_a_session_that_runs_out_of_time_has_its_cost(claude, arguments):
    claude.go([call("Bash", {"command": "perl -e 'sleep 600'", **arguments})], "Waiting.", seconds=20)
    (end,) = claude.of("session_end")
    assert (end["stopped_by"], claude.of("external_failure")) == ("time", [])
    assert end["total_usd"] == pytest.approx(len(claude.of("round")) * CLAUDES_ROUND_USD)
    assert claude.results() == {"perl -e 'sleep 600'": False}


def test_the_users_prices_count_for_a_model_that_claude_code_does_not_know(claude):
    claude.table += '\nmodel = "other-model"\nusd_per_million_input = 1000\nusd_per_million_output = 5000'
    claude.go("Done.")
    assert claude.of("session_end")[0]["total_usd"] == 0.2
