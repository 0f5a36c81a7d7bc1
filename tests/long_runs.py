"""A made-up research run of any length, with something in every lane of the timeline."""

import random

from tests.traces import e, header


def research_run(iterations, task="survey"):
    """About 40 events an iteration. It skips one due pivot in three, and lets citations pile up."""
    chance = random.Random(4)
    now, stale, metric, due, unchecked = 0, 0, 0.52, 0, []

    def at(event, after=0, **fields):
        nonlocal now
        now += after
        return e(event, now, task=task, **fields)

    yield header()
    yield at("task_start")
    yield at("human_input", kind="goal", source="human")
    for number in range(1, iterations + 1):
        session = f"s{number}"
        yield at("iteration_start", 200, iteration=number, direction=f"approach {number}")
        yield at("session_start", 20, session=session)
        for step in range(17 if number % 13 == 11 else chance.randint(8, 13)):
            tokens = {"input_tokens": 4000 + step * chance.randint(1500, 1900), "output_tokens": 600}
            yield at("round", chance.randint(40, 110), **tokens)
            yield at("tool_call", 2, tool=chance.choice(["Bash", "Bash", "Read", "Edit", "WebSearch"]))
            yield at("tool_result", 5, ok=chance.random() > 0.05)
        unchecked += (keys := [f"ref{number}-{key}" for key in range(chance.randint(4, 8))])
        yield at("citations_added", 5, keys=keys)
        yield at("file_write", 5, path="state/findings.jsonl", lines=number)
        yield at("session_end", 5, session=session)
        if number % 4 == 0:
            yield at("citations_checked", 120, verified=unchecked)
            unchecked = []
        yield at("validation", 30, ok=True)
        stale = stale + 1 if number % 14 in (5, 6, 7, 8) else 0
        metric += 0 if stale else chance.random() * (1 - metric) / 8
        outcome = {"new_findings": 0 if stale else 3, "metric": round(metric, 3), "stale_count": stale}
        yield at("iteration_end", 30, iteration=number, source="orchestrator", **outcome)
        due += stale >= 2
        if stale >= 2 and due % 3 != 2:
            yield at("pivot", 30, kind="structural", constraint="another corpus")
        if stale == 4:
            yield at("human_flag", 30)
        if number % 2 == 0:
            yield at("patrol", 30, source="guardian", layer="L1")
    yield at("citations_checked", 60, verified=unchecked)
    yield at("task_end", 60, status="completed")
