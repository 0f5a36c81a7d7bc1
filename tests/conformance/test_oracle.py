"""The rule kinds against a brute-force oracle. SKILLSPEC_PROFILE=long runs many more cases.

The checker may say `unknown` only if the completions disagree, or if one hidden value decides several matches. Where
nothing is hidden, the findings' lines must be equal too, except for a long form with `at_most` or `when: end`. The
comparison of each kind with its long form leaves out a `limit` of 0, `within`, and an `every` in which one step may
match both `count` and `then`.
"""

import os
from collections import Counter
from itertools import product

import pytest

from tests.conformance.oracle import is_match
from tests.conformance.oracle_cases import SHAPES, check, compare, explain, random_case

FIRST_SEED = int(os.environ.get("SKILLSPEC_FIRST_SEED", "0"))
TRACES = 20_000 if os.environ.get("SKILLSPEC_PROFILE") == "long" else 400


def features_of(rule):
    key = rule.get("by", "")
    used = {"unless": "unless" in rule, "capture": "side" in key, "list": isinstance(key, list)}
    return [feature for feature, is_used in used.items() if is_used]


def test_the_kinds_agree_with_every_completion_of_the_hidden_values(tmp_path):
    seen = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + TRACES):
        run, comparisons = compare(seed, tmp_path)
        if any(each.fault() for each in comparisons):
            pytest.fail(f"python -m tests.conformance.oracle_cases {seed}\n{explain(run, comparisons)}")
        for each in comparisons:
            if each.oracle.is_exact:
                seen[each.kind, each.verdict] += 1
            seen.update((feature, each.verdict) for feature in features_of(each.rule))
            if each.oracle.lines:
                seen[each.kind, "lines"] += 1

    # Agreement says little unless each kind often reaches each verdict, and has its findings' lines compared.
    counts = {(kind, what): seen[kind, what] for kind in SHAPES for what in ("pass", "fail", "unknown", "lines")}
    counts |= {each: seen[each] for each in product(["unless", "capture", "list"], ["pass", "fail", "unknown"])}
    assert min(counts.values()) >= TRACES / 100, counts


def long_form(kind, rule, run):
    """The same rule in the long form, or None where the long form can't say it."""
    shared = {key: rule[key] for key in ("per", "by", "unless", "since") if key in rule}
    steps = [step for scope in run.scopes for step in scope.steps]
    match kind:
        case "forbid":
            return {**shared, "when": rule["match"], "count": {"event": "task_end"}, "at_least": 1}
        case "limit" if rule["max"] > 0:
            return {**shared, "when": rule["count"], "count": rule["count"], "at_most": rule["max"] - 1}
        case "before":
            return {**shared, "when": rule["then"], "count": rule["first"], "at_least": 1}
        case "every" if not any(may_match(rule["count"], step) and may_match(rule["then"], step) for step in steps):
            counting = {"when": rule["count"], "count": rule["count"], "since": rule["then"]}
            return {**shared, **counting, "at_most": rule["n"] - 1}
        case "after" if "within" not in rule:
            return {**shared, "when": "end", "count": rule["when"], "since": rule["then"], "at_most": 0}
        case "require":
            return {**shared, "when": "end", "count": rule["match"], "at_least": 1}
    return None


def may_match(matcher, step):
    return is_match({name: wanted for name, wanted in matcher.items() if name not in ("ok", "lines")}, step)


def test_each_kind_gets_the_verdicts_of_its_long_form(tmp_path):
    seen = set()
    for seed in range(FIRST_SEED, FIRST_SEED + TRACES // 2):
        run, rules = random_case(seed)
        short = [(kind, rule) for kind, rule in rules if long_form(kind, rule, run)]
        long = [("count", long_form(kind, rule, run)) for kind, rule in short]
        verdicts = [verdict for verdict, _ in check(run, short + long, tmp_path)]
        for at, (kind, rule) in enumerate(short):
            assert verdicts[at] == verdicts[len(short) + at], (seed, kind, rule)
            seen.add((kind, verdicts[at]))
    assert seen == set(product(SHAPES.keys() - {"count"}, ["pass", "fail", "unknown"]))
