"""A brute-force judge of the rule kinds, which shares no code with the package.

A trace hides some values, such as a call's status. A completion chooses one value for each. The oracle reads a rule on
every completion with plain true and false, as the table of kinds in docs/reference/rule-language.md states it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import product


@dataclass(frozen=True, eq=False)
class Hidden:
    """A value that the trace doesn't show."""

    choices: tuple


@dataclass(frozen=True, eq=False)
class Step:
    fields: dict
    runs: object = 1  # How many times it ran.
    waited: bool = False  # It follows `&&`, so it is reached only if the step before it passed.
    line: int = 0
    minute: int = 0


@dataclass(eq=False)
class Scope:
    per: str
    steps: list = field(default_factory=list)
    last_line: int = 0
    is_waived: bool = False  # It was cut at a step that matched `unless`, so nothing is due at its end.


@dataclass
class Run:
    events: list = field(default_factory=list)
    minutes: list = field(default_factory=list)  # The time of each event.
    scopes: list = field(default_factory=list)


@dataclass
class Judgement:
    verdicts: set  # Those of all the completions.
    lines: list | None  # The findings' lines, if nothing that matters is hidden.
    is_exact: bool  # Whether each hidden value decides only one matcher on one step.


def is_match(matcher, step):
    """Whether the step fits, whether or not it ran. A ban is broken by the attempt."""
    return all(_fits(wanted, step.fields.get(name)) for name, wanted in matcher.items())


def _fits(wanted, value):
    match wanted:
        case list():
            return value in wanted
        case {"gt": bound}:
            return value is not None and value > bound
        case {"regex": regex}:
            return value is not None and re.search(regex, value) is not None
    return value == wanted


def matches(matcher, step):
    """How many times the step ran and fitted. Only those count, or meet a duty."""
    if matcher is None or not is_match(matcher, step):
        return 0
    return int(step.runs)


def shown_key(rule, matcher, step):
    """The step's value for each name in `by`: a named group of the matcher, or a field. None where it has neither."""
    values = dict(step.fields)
    for name, wanted in matcher.items():
        if isinstance(wanted, dict) and "regex" in wanted:
            values |= re.search(wanted["regex"], step.fields[name]).groupdict()
    names = rule.get("by", [])
    return tuple(values.get(name) for name in ([names] if isinstance(names, str) else names))


def key_of(rule, matcher, step):
    """The tally that a triggering step belongs to. Without the `by` field, it may be any."""
    return tuple(value or step.fields["key"] for value in shown_key(rule, matcher, step))


def keys_in(rule, matcher, steps):
    return {key_of(rule, matcher, step) for step in steps if is_match(matcher, step)}


def own_matches(rule, role, step, key):
    """How many times the step matched for its own key."""
    times = matches(rule[role], step)
    return times if times and key_of(rule, rule[role], step) == key else 0


def serving_matches(rule, role, step, key):
    """A `first`, `since` or `then` without the `by` field counts for every key."""
    times = matches(rule.get(role), step)
    if not times:
        return 0
    pairs = zip(shown_key(rule, rule[role], step), key, strict=True)
    return times if all(shown in (None, wanted) for shown, wanted in pairs) else 0


def forbid(rule, scope, run):
    # A call is reported once, however many of its commands match.
    return {step.line for step in scope.steps if is_match(rule["match"], step)}


def limit(rule, scope, run):
    if rule["max"] == 0:
        # A limit of 0 is a ban, so the attempt is enough.
        scope = replace(scope, steps=[replace(step, runs=max(step.runs, 1)) for step in scope.steps])
    return every({**rule, "n": rule["max"], "then": None}, scope, run)


def every(rule, scope, run):
    for key in keys_in(rule, rule["count"], scope.steps):
        total = 0
        for step in scope.steps:
            if serving_matches(rule, "then", step, key):
                total = 0  # A step that is itself a `then` is not counted.
                continue
            earlier, total = total, total + own_matches(rule, "count", step, key)
            if earlier <= rule["n"] < total:
                yield step.line


def steps_before(scope, at):
    """What a trigger can rely on. One that follows `&&` is reached only if the step before it passed."""
    earlier = scope.steps[:at]
    if scope.steps[at].waited:
        earlier[-1] = replace(earlier[-1], fields={**earlier[-1].fields, "ok": True})
    return earlier


def before(rule, scope, run):
    for at, step in enumerate(scope.steps):
        if not is_match(rule["then"], step):
            continue
        if not _is_prepared(rule, steps_before(scope, at), key_of(rule, rule["then"], step)):
            yield step.line


def _is_prepared(rule, earlier, key):
    for step in reversed(earlier):
        if serving_matches(rule, "first", step, key):
            return True  # A step that is also a `since` doesn't undo itself.
        if serving_matches(rule, "since", step, key):
            return False
    return False


def after(rule, scope, run):
    for key in keys_in(rule, rule["when"], scope.steps):
        duty = None
        for step in scope.steps:
            if duty and (line := _overdue_line(rule, duty, step.line, run)):
                yield line
                duty = None
            if serving_matches(rule, "then", step, key):
                duty = None
            # A step doesn't meet the duty that it creates.
            if not duty and own_matches(rule, "when", step, key):
                duty = step
        if not duty:
            continue
        if line := _overdue_line(rule, duty, scope.last_line, run):
            yield line
        elif not scope.is_waived:
            # The end of a task names the event that created the duty. That of a smaller scope names itself.
            yield duty.line if scope.per == "task" else scope.last_line


def _overdue_line(rule, duty, last_line, run):
    """The task's first line, up to `last_line`, that is past the duty's deadline."""
    if "within" not in rule:
        return None
    deadline = duty.minute + int(rule["within"].removesuffix("m"))
    task = run.events[duty.line - 1]["task"]
    for at in range(duty.line, last_line):
        if run.events[at]["task"] == task and run.minutes[at] > deadline:
            return at + 1
    return None


def require(rule, scope, run):
    if not scope.is_waived and not any(matches(rule["match"], step) for step in scope.steps):
        yield scope.last_line


def count(rule, scope, run):
    """The long form: at each trigger, count afresh from the start of the scope."""
    if rule["when"] == "end":
        keys = keys_in(rule, rule["count"], scope.steps) if "by" in rule else [()]
        if not scope.is_waived and any(_is_outside(rule, scope.steps, key) for key in keys):
            yield scope.last_line
        return
    for at, step in enumerate(scope.steps):
        if not is_match(rule["when"], step):
            continue
        key = key_of(rule, rule["when"], step)
        if "at_least" in rule:
            earlier = steps_before(scope, at)
        elif step.runs:
            earlier = [*scope.steps[:at], replace(step, runs=step.runs - 1)]  # The last run of a loop.
        else:
            continue  # As in a `limit`, only a step that ran goes past an upper bound.
        if _is_outside(rule, earlier, key):
            yield step.line


def _is_outside(rule, earlier, key):
    # What a rule asks for may serve every key, as a `first` does. What it limits has one key.
    counted = serving_matches if "at_least" in rule else own_matches
    total = 0
    for step in earlier:
        if serving_matches(rule, "since", step, key):
            total = 0
        total += counted(rule, "count", step, key)
    return not rule.get("at_least", 0) <= total <= rule.get("at_most", total)


def until_waived(rule, scope):
    for at, step in enumerate(scope.steps):
        if matches(rule.get("unless"), step):
            return replace(scope, steps=scope.steps[:at], last_line=step.line, is_waived=True)
    return scope


# Each gives the lines of the findings in one scope of one completion.
READINGS = {each.__name__: each for each in (forbid, limit, every, before, after, require, count)}
# The matcher whose steps each belong to one value of `by`.
TRIGGERS = {"limit": "count", "every": "count", "before": "then", "after": "when"}


def keyed_roles(kind, rule):
    if kind != "count":
        return [TRIGGERS[kind]] if kind in TRIGGERS else []
    roles = [] if rule["when"] == "end" else ["when"]
    return [*roles, "count"] if "at_most" in rule else roles


def judge(kind, rule, run):
    scopes = [scope for scope in run.scopes if scope.per == rule["per"]]
    uses = _uses_of_hidden_values(rule, keyed_roles(kind, rule), scopes)
    outcomes = []
    for values in product(*(hidden.choices for hidden in uses)):
        chosen = dict(zip(uses, values, strict=True))
        completed = [replace(scope, steps=[_complete(step, chosen) for step in scope.steps]) for scope in scopes]
        judged = [until_waived(rule, scope) for scope in completed]
        outcomes.append(sorted(line for scope in judged for line in READINGS[kind](rule, scope, run)))
    # Which of the triggers past an upper bound are reported is the checker's choice.
    has_lines = not uses and (kind != "count" or ("at_least" in rule and rule["when"] != "end"))
    return Judgement(
        verdicts={"fail" if lines else "pass" for lines in outcomes},
        lines=outcomes[0] if has_lines else None,
        is_exact=all(len(places) == 1 for places in uses.values()),
    )


def _complete(step, chosen):
    def value_of(value):
        return chosen.get(value, value.choices[0]) if isinstance(value, Hidden) else value

    fields = {name: value_of(value) for name, value in step.fields.items()}
    return replace(step, fields=fields, runs=value_of(step.runs))


def _uses_of_hidden_values(rule, keyed, scopes):
    """For each hidden value that matters, the steps and matchers that it can decide."""
    matchers = {role: value for role, value in rule.items() if isinstance(value, dict)}
    uses = defaultdict(set)
    steps = [step for scope in scopes for step in scope.steps]
    gates = {step.runs for step in steps if step.waited and isinstance(step.runs, Hidden)}
    for step in steps:
        for role, matcher in matchers.items():
            shown = {name: want for name, want in matcher.items() if not isinstance(step.fields.get(name), Hidden)}
            if not is_match(shown, step):
                continue
            for value in (step.runs, *(step.fields.get(name) for name in matcher)):
                if isinstance(value, Hidden):
                    uses[value].add((step, role))
            if role in ("first", "count") and matcher.get("ok") is False and step.fields.get("ok") in gates:
                # If it failed, the next command was never reached. So its status decides that one too.
                uses[step.fields["ok"]].add((step, "next"))
            if role in keyed and None in shown_key(rule, matcher, step):
                # A hidden key takes the step from one tally and gives it to another.
                uses[step.fields["key"]].update((step, key) for key in step.fields["key"].choices)
    return uses
