"""What a session cost, from the worker's reports or else from the user's prices."""

import msgspec
import pytest

from skillspec.reference_impl.workers.config import WorkerConfig
from tests.reference_impl.sessions import python, run

PRICES = {"usd_per_million_input": 2.0, "usd_per_million_output": 10.0}
ROUND = 'report("round", input_tokens=1000, output_tokens=100, cost_usd={})\n'


@pytest.mark.parametrize(
    ("code", "prices", "charges", "total"),
    [
        (ROUND.format(None), {}, [], None),
        (ROUND.format(0.25) + ROUND.format(0.5), {}, [0.25, 0.5], 0.75),
        (ROUND.format(0) + ROUND.format(None), PRICES, [0, 0.003], 0.003),
        (ROUND.format(None) + 'report("cost", total_usd=0.001)', PRICES, [0.003, -0.002], 0.001),
        ('report("cost", total_usd=1); report("cost", total_usd=3)', {}, [1, 3 - 1], 3),
        ("".join(ROUND.format(bad) for bad in (-1, True, "'free'", "float('nan')")), PRICES, [0.003] * 4, 0.012),
        ('report("round"); report("cost", total_usd=-1)', PRICES, [], None),
    ],
)
def test_the_charges_in_the_trace_add_up_to_the_cost(tmp_path, code, prices, charges, total):
    outcome, host = run(msgspec.structs.replace(python(code), **prices), tmp_path)
    assert [event["cost_usd"] for event in host.events if "cost_usd" in event] == charges
    assert outcome.cost_usd == host.of("session_end")[0].get("total_usd") == total


def test_one_price_alone_is_refused():
    with pytest.raises(ValueError, match="give both"):
        WorkerConfig(command=["true"], usd_per_million_input=1)
