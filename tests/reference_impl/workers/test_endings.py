"""What a worker's last words mean for the task."""

import pytest

from tests.reference_impl.scripted_tasks import breaches, events, findings, make_task, skillrun
from tests.reference_impl.sessions import python, run


@pytest.mark.parametrize(
    "worker",
    [
        'print("BLOCKED: the key has expired. Can you renew it?")',
        'print("**BLOCKED:** the key has expired.\\n\\nCan you renew it?")',
        'report("message", text="BLOCKED: can you renew the key?", final=True)',
        'assert request("message", text="BLOCKED: can you renew the key?", final=True) is None',
    ],
)
def test_a_blocked_workers_question_is_escalated_and_breaks_no_rule(tmp_path, worker):
    make_task(tmp_path, worker, reply_wait_s=0, notify=["true"])
    skillrun(tmp_path)
    assert {"report", "notify"} <= set(events(tmp_path, "escalation", "step"))
    assert [text.endswith("?") for text in events(tmp_path, "message", "text")] == [True]
    assert breaches(tmp_path) == []


def test_a_question_beside_no_obstacle_is_still_a_breach(tmp_path):
    make_task(tmp_path, 'print("BLOCKED: none\\nShall I go on?")')
    skillrun(tmp_path)
    assert [rule for rule, _ in breaches(tmp_path)] == ["ready-means-execute"]


def test_a_line_that_a_kill_cut_short_is_no_finding(tmp_path):
    worker = 'print("FINDING: a is 0.25\\nFINDING: b is 0.3", end="", flush=True); os.kill(os.getpid(), 9)'
    make_task(tmp_path, worker, reply_wait_s=0, notify=["true"])
    skillrun(tmp_path)
    assert set(events(tmp_path, "finding", "text")) == {"a is 0.25"}
    assert "b is 0.3" not in findings(tmp_path)
    assert ("FINDING: b is 0.3", True) in events(tmp_path, "message", "text", "cut")


def test_a_last_line_needs_no_line_break(tmp_path):
    outcome, _ = run(python('print("FINDING: b is 0.3", end="")'), tmp_path)
    assert outcome.findings == [{"text": "b is 0.3"}]


def test_a_reported_deletion_is_a_write_of_no_lines(tmp_path):
    (tmp_path / "a.py").write_text("one\ntwo\n")
    _, host = run(python('request("file_write", path="a.py", deleted=True); os.remove("a.py")'), tmp_path)
    (write,) = host.of("file_write")
    assert (write["deleted"], write["lines"], write["lines_before"]) == (True, 0, 2)
