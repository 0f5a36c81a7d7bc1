import re

from tests.reporters.test_html import MARKUP, page  # noqa: F401
from tests.traces import e, end, header


def decide(iteration, decision, metric=None, **fields):
    fields = {"attempt": f"a{iteration}", "tokens": 1000, "cost_usd": 0.25, "seconds": 60, **fields}
    return e("decision", iteration=iteration, decision=decision, metric=metric, **fields)


def figures(made):
    return dict(re.findall(r"<dt>([^<]+)</dt><dd[^>]*>([^<]+)</dd>", made.source))


def marks(made):
    return [
        (kind, float(y))
        for kind, y in re.findall(r'class="(baseline|kept|reverted)" cx=\S+ cy="([\d.]+)"', made.source)
    ]


def test_the_best_result_the_spend_and_the_curve(page):  # noqa: F811
    kept = decide(1, "kept", 0.12, commit="0123456789abcdef")
    attempts = [decide(0, "baseline", 0.5), kept, kept, decide(2, "reverted", 0.9), decide(3, "reverted")]
    made = page([header(), e("task_start", higher_is_better=False), *attempts])
    wanted = {
        "Best result": "0.12",
        "Baseline": "0.5",
        "Attempts kept": "1 of 3",
        "Tokens spent": "4k",
        "Cost": "$1.00",
    }
    assert wanted.items() <= figures(made).items()
    assert "lower is better · the best is attempt a1, commit 0123456789ab" in made.text
    (_, baseline), (_, best), (_, worst), (_, unmeasured) = marks(made)
    assert worst < baseline < best < unmeasured
    assert f"M12.5 {baseline}H37.5V{best}H62.5V{best}H87.5V{best}H100" in made.all("d")


def test_a_new_baseline_resets_the_best(page):  # noqa: F811
    made = page([header(), decide(0, "baseline", 0.5), decide(1, "kept", 0.9), decide(1, "baseline", 0.2)])
    assert figures(made)["Best result"] == "0.2"


def test_a_long_task_keeps_its_gains_and_its_totals(page):  # noqa: F811
    reverts = [decide(number, "reverted", 0.1) for number in range(2, 1000)]
    made = page([header(), decide(0, "baseline", 0.5), decide(1, "kept", 0.9), *reverts])
    assert [kind for kind, _ in marks(made)] == ["baseline", "kept", *["reverted"] * 298]
    assert figures(made)["Cost"] == "$250.00"


def test_text_stays_text_and_any_number_is_drawn(page):  # noqa: F811
    texts = dict.fromkeys(("attempt", "direction", "reason", "commit"), MARKUP.rstrip("\ud800"))
    made = page([header(), decide(0, "baseline", -1.7e308), decide(1, "kept", 1.7e308, **texts, tokens=10**400)])
    assert not {"script", "img"} & made.tags
    assert [y for _, y in marks(made)] == [182, 12]


def test_a_task_without_decisions_has_no_result(page):  # noqa: F811
    assert "Best result" not in page([header(), end(1, 1, 0, metric=0.5), e("decision", detail="use Adam")]).text
