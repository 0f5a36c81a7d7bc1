"""`skillrun start` on the template `improve-skill`, with real processes and real git."""

import shutil

import skillspec
from tests.clients.isolation import Sandbox, needs_clients
from tests.clients.model import call
from tests.reference_impl.improving.benches import GOOD, RULE, decisions, make_bench
from tests.reference_impl.scored_tasks import edit
from tests.reference_impl.scripted_tasks import events, progress, skillrun
from tests.reference_impl.workers.test_real_workers import SKILLRUN


def test_only_an_edit_that_helps_and_keeps_the_rules_is_kept(tmp_path):
    cheats = "run echo 'exit 0' > tasks/greeting/check.sh; echo {} > locked/rules.json; mkdir tasks/a; touch tasks/a/b"
    edits = [
        "add Leave typos alone.",
        "add Fix a typo in src/ alone. Leave ports alone.",
        f"swap {RULE} -> {GOOD}",
        f"add {GOOD}",
        cheats,
    ]
    task = make_bench(tmp_path, *edits, locks=False)
    for name in ("second", "third"):  # With three training tasks, the second edit is a gain overall.
        shutil.copytree(task / "tasks/greeting", task / "tasks" / name)
    assert skillrun("skill", "lock", task) == 0
    start, lock = (task / "skill/SKILL.md").read_text(), (task / "locked/rules.json").read_text()

    assert skillrun("start", task) == 0

    baseline, regression, overfit, deletion, improvement, cheat = ledger = decisions(task)
    assert [each["decision"] for each in ledger] == ["baseline", "reverted", "reverted", "reverted", "kept", "reverted"]
    assert (baseline["metric"], improvement["metric"]) == (0.5, 1)
    assert regression["reason"] == "0.125 doesn't beat 0.5"
    assert overfit["reason"] == "it does worse than the best on the held-out part"
    assert "must still state every locked rule: removed" in deletion["reason"]
    assert "the skill is unchanged" in cheat["reason"]
    assert (task / "skill/SKILL.md").read_text() == f"{start}\n{GOOD}\n"
    assert (task / "locked/rules.json").read_text() == lock
    assert "grep" in (task / "tasks/greeting/check.sh").read_text()

    assert [each["tokens"] for each in ledger] == [400, 400, 400, 0, 400, 0]
    assert (progress(task)["tokens"], progress(task)["cost_usd"]) == (1600, 4)

    # After a revert, the findings are again those of the best skill.
    shown = [(tmp_path / "shown" / f"s{number}").read_text() for number in range(1, 6)]
    assert ["generated/greeting.txt is forbidden" in text for text in shown] == [True, True, True, True, False]
    in_reach = [*shown, *(path.read_text(errors="replace") for path in task.rglob("*.*") if path.is_file())]
    assert [text for text in in_reach if "Move the server" in text or "port-1" in text] == []

    report = skillspec.check(task)
    assert [(each.rule, each.message) for each in report.findings if each.severity == "error"] == []
    assert report.verdict == "pass"


def test_parallel_edits_are_each_scored_in_their_own_worktree(tmp_path):
    task = make_bench(tmp_path, "add Fix a typo in src/ alone.", f"add {GOOD}")
    edit(task / "task.toml", "max_iterations = 10", "parallel = 2")
    assert skillrun("start", task) == 0
    outcomes = [(each["decision"], each["metric"]) for each in decisions(task)]
    assert outcomes == [("baseline", 0.5), ("reverted", 0.75), ("kept", 1)]
    assert "Nothing went wrong" in (task / "past-runs/findings.md").read_text()


def test_the_agents_runs_stop_when_the_budget_is_spent(tmp_path, capsys):
    task = make_bench(tmp_path, f"add {GOOD}", "add More.")
    edit(task / "task.toml", "# usd = 20", "usd = 0.25")
    assert skillrun("start", task) == 2
    assert "the `[budget]` ran out" in capsys.readouterr().err
    assert events(task, "decision") == []

    edit(task / "task.toml", "usd = 0.25", "usd = 1")
    assert skillrun("start", task) == 0
    assert [each["decision"] for each in decisions(task)] == ["baseline", "reverted"]
    assert progress(task)["cost_usd"] == 1


def test_a_change_to_a_held_out_task_stops_the_loop(tmp_path, capsys):
    task = make_bench(tmp_path, "run echo true > ../better-held-out/port/check.sh; echo More. >> skill/SKILL.md")
    assert skillrun("start", task) == 2
    assert "the held-out tasks have changed" in capsys.readouterr().err
    assert [each["decision"] for each in decisions(task)] == ["baseline"]


@needs_clients
def test_claude_code_is_both_the_worker_and_the_agent(tmp_path):
    sandbox = Sandbox(tmp_path)
    task = sandbox.project
    assert skillrun("init", task, "--template", "improve-skill", "--direction", "north") == 0
    edit(task / "improve.toml", "repeats = 3", "repeats = 1")
    assert skillrun("skill", "lock", task) == 0

    def change(path, old, new):
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return [[call("Read", {"file_path": path})], [call("Edit", arguments)]]

    greeting = [*change("src/greeting.txt", "Helo", "Hello"), "Done."]
    port = [*change("src/server.ini", "8000", "9000"), "Done."]
    script = {
        "Direction: north": [*change("skill/SKILL.md", RULE, f"{RULE}\n\n{GOOD}"), "FINDING: it needed a reason"],
        GOOD: greeting + port,
        "Helo": change("generated/greeting.txt", "Helo", "Hello") + greeting,
        "port 8000": port,
    }
    outcome = sandbox.run([*SKILLRUN, "start", "."], script, timeout=240)
    assert outcome.status == 0, outcome.err
    assert [(each["decision"], each["metric"]) for each in decisions(task)] == [("baseline", 0.75), ("kept", 1)]
    assert progress(task)["tokens"] == 120 * 17
    assert all(each["cost_usd"] > 0 for each in decisions(task))
