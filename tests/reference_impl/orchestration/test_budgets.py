import pytest

from tests.reference_impl.scored_tasks import edit, ledger, scored_task
from tests.reference_impl.scripted_tasks import assert_conforms, events, make_task, progress, skillrun

SPENDS = """
    for _ in range(3):
        if request("round", input_tokens=900, output_tokens=100, cost_usd=0.25):
            break
    print("FINDING:", direction)
"""


@pytest.mark.parametrize(("budget", "raised"), [("tokens = 4000", "tokens = 7000"), ("usd = 1", "usd = 1.75")])
def test_a_budget_holds_for_the_whole_task_across_its_starts(tmp_path, budget, raised, capsys):
    scored_task(tmp_path, SPENDS, directions=[*"abcdef"], tables=f"[budget]\n{budget}")
    assert skillrun(tmp_path) == 0
    assert ledger(tmp_path, "tokens", "cost_usd")[1:] == [(3000, 0.75), (1000, 0.25)]
    assert " is spent" in progress(tmp_path)["detail"]
    edit(tmp_path / "task.toml", budget, raised)
    assert skillrun(tmp_path) == 0
    assert (progress(tmp_path)["tokens"], progress(tmp_path)["cost_usd"]) == (7000, 1.75)
    skillrun("status", tmp_path)
    assert "spent      7,000" in capsys.readouterr().out
    assert_conforms(tmp_path)


def test_parallel_workers_share_what_is_left(tmp_path):
    make_task(tmp_path, SPENDS, directions=[*"abcd"], parallel=2, tables="[budget]\ntokens = 4000")
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "session_end", "tokens") == [2000, 2000]


@pytest.mark.parametrize(
    "worker", ["time.sleep(600)", 'report("job", command=["sleep", "600"])', 'print("BLOCKED: no database")']
)
def test_the_time_budget_ends_a_session_a_job_or_a_wait(tmp_path, worker):
    make_task(tmp_path, worker, directions=[*"abc"], tables="[budget]\nhours = 0.001")
    skillrun(tmp_path)
    assert progress(tmp_path)["detail"].startswith("the budget of 4 s is spent")
    assert_conforms(tmp_path)


def test_a_budget_in_money_needs_prices(tmp_path, capsys):
    make_task(tmp_path, 'request("round", input_tokens=5)', directions=[*"abc"], tables="[budget]\nusd = 1")
    assert skillrun(tmp_path) == 2
    assert "`budget.usd` needs `worker.usd_per_million_input`" in capsys.readouterr().err
    assert len(events(tmp_path, "session_end")) == 1
