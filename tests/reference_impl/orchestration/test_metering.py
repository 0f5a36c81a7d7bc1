"""What a metric command reports besides its number."""

import signal

from tests.reference_impl.scored_tasks import ledger, score_of, scored_task
from tests.reference_impl.scripted_tasks import assert_conforms, events, progress, skillrun, started, wait_until

REPORTS = """\
import json, os, time, model
with open(os.environ["SKILLRUN_REPORT_FILE"], "w") as file:
    json.dump({report}, file)
{then}
print(model.SCORE)
"""


def reporting_task(folder, report, then="", **settings):
    scored_task(folder, **settings)
    (folder / "evaluate.py").write_text(REPORTS.format(report=report, then=then))
    return folder


def test_the_metrics_spend_is_in_the_ledger_and_uses_up_the_budget(tmp_path):
    spend = {"input_tokens": 90, "output_tokens": 10, "cost_usd": 0.5}
    task = reporting_task(tmp_path, spend, directions=["0.6", "0.7"], tables="[budget]\nusd = 1")
    assert skillrun("start", task) == 0
    assert ledger(task, "decision", "tokens", "cost_usd") == [("baseline", 100, 0.5), ("kept", 100, 0.5)]
    assert "the budget of $1 is spent" in progress(task)["detail"]
    assert_conforms(task)


def test_what_an_interrupted_metric_spent_is_counted(tmp_path):
    task = reporting_task(tmp_path, {"input_tokens": 70}, then="time.sleep(600)")
    with started(task) as process:
        wait_until(lambda: events(task, "cost"))
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert progress(task)["tokens"] == 70


def test_a_gain_is_reverted_if_the_held_out_score_falls(tmp_path):
    task = reporting_task(tmp_path, '{"held_out": {0.5: 1, 0.6: 2, 0.9: 1.5}[model.SCORE]}', directions=["0.6", "0.9"])
    assert skillrun("start", task) == 0
    assert ledger(task, "reason")[-1] == ("it does worse than the best on the held-out part",)
    assert score_of(task) == 0.6


def test_a_misspelt_report_gives_no_score(tmp_path):
    task = reporting_task(tmp_path, {"usd": 1}, directions=["0.6"])
    assert skillrun("start", task) == 1
    assert "unknown field `usd`" in ledger(task, "reason")[0][0]
