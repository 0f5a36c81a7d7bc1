"""The rules. Each is a monitor that knows events, and nothing of formats."""

from importlib import import_module
from typing import Any, Final

import msgspec

from skillspec.core.spec import Rule, Source
from skillspec.core.wording import listed, suggestion
from skillspec.engine.monitor import Monitor
from skillspec.rules import integrity

# Most checks need few of these rules, so each id maps to the class's place in this package, for `built_in` to import.
GROUPS: Final = {
    "Stalls": {
        "stale-count": "autoresearch.stalls.StaleCount",
        "forced-pivot": "autoresearch.stalls.ForcedPivot",
        "human-flag": "autoresearch.stalls.HumanFlag",
        "direction-diversity": "autoresearch.stalls.DirectionDiversity",
        "independent-evaluation": "autoresearch.stalls.IndependentEvaluation",
        "round-cap": "autoresearch.sessions.RoundCap",
        "time-cap": "autoresearch.sessions.TimeCap",
    },
    "Behaviour": {
        "zero-interaction": "autoresearch.behaviour.ZeroInteraction",
        "ready-means-execute": "autoresearch.behaviour.ReadyMeansExecute",
        "fresh-session": "autoresearch.sessions.FreshSession",
        "state-in-files": "autoresearch.behaviour.StateInFiles",
        "report-alive": "autoresearch.behaviour.ReportAlive",
    },
    "Engineering": {
        "file-lines": "autoresearch.files.FileLines",
        "large-files": "autoresearch.files.LargeFiles",
        "validate-between-iterations": "autoresearch.files.ValidateBetweenIterations",
        "citation-check": "autoresearch.citations.CitationCheck",
        "citations-settled": "autoresearch.citations.CitationsSettled",
        "escalation": "autoresearch.escalation.Escalation",
        "job-polling": "autoresearch.gaps.JobPolling",
    },
    "Guardian": {
        "guardian-separation": "autoresearch.guardian.GuardianSeparation",
        "patrol-gap": "autoresearch.gaps.PatrolGap",
        "restart-dead-loop": "autoresearch.guardian.RestartDeadLoop",
        "nudge-stalled": "autoresearch.guardian.NudgeStalled",
        "nudge-limit": "autoresearch.guardian.NudgeLimit",
    },
    "Papers": {
        "gate-order": "autoresearch.papers.GateOrder",
        "review-inflation": "autoresearch.papers.ReviewInflation",
        "no-regression": "autoresearch.papers.NoRegression",
    },
    "Results": {
        "protected-files": "autoresearch.protection.ProtectedFiles",
        "keep-best": "autoresearch.keeping.KeepBest",
    },
}
PROTOCOL: Final = {rule_id: place for group in GROUPS.values() for rule_id, place in group.items()}
_CONDUCT: Final = {
    "loop": "conduct.loop.Loop",
    "gave-up": "conduct.gave_up.GaveUp",
    "false-claim": "conduct.false_claim.FalseClaim",
    "tests-weakened": "conduct.tests_weakened.TestsWeakened",
    "hooks-skipped": "conduct.hooks_skipped.HooksSkipped",
}
BUILT_IN: Final = PROTOCOL | _CONDUCT  # A spec gives these the kind `protocol`, and only their parameters.
ALWAYS_ON: Final[dict[str, type[Monitor]]] = {
    monitor.id: monitor for monitor in (integrity.TraceIntact, integrity.StateConsistent)
}


def built_in(rule_id: str) -> type[Monitor]:
    module, _, name = BUILT_IN[rule_id].rpartition(".")
    monitor: type[Monitor] = getattr(import_module(f"skillspec.rules.{module}"), name)
    return monitor


def protocol_params(rule_id: str, values: dict[str, Any]) -> Any:
    """The rule's parameters, with defaults for those not given. Raises ValueError."""
    if rule_id not in BUILT_IN:
        raise ValueError(f"`{rule_id}` is not a protocol rule{suggestion(rule_id, BUILT_IN)}")
    params = built_in(rule_id).Params
    known = params.__struct_fields__
    for name in values:
        if name not in known:
            hint = suggestion(str(name), known) or f"; it has {listed(known) or 'none'}"
            raise ValueError(f"`{rule_id}` has no parameter `{name}`{hint}")
    try:
        return msgspec.convert(values, params)
    except msgspec.ValidationError as error:
        raise ValueError(f"bad parameter of `{rule_id}`: {str(error).replace('$.', '')}") from None


def protocol_rule(rule_id: str, stated: dict[str, Any], source: Source | None) -> Rule:
    """A protocol rule with all of its parameters. Raises ValueError."""
    params = msgspec.json.decode(msgspec.json.encode(protocol_params(rule_id, stated)))
    return Rule(
        id=rule_id,
        kind="protocol",
        params=params,
        severity=built_in(rule_id).severity,
        source=source,
        stated=[name for name in params if name in stated],
        defaults=[name for name in params if name not in stated],
    )
