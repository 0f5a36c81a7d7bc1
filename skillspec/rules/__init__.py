"""The rules. Each is a monitor that knows events, and nothing of formats."""

from importlib import import_module
from typing import Any, Final

import msgspec

from skillspec.core.spec import Rule, Source
from skillspec.core.wording import listed, suggestion
from skillspec.engine.monitor import Monitor
from skillspec.rules import integrity
from skillspec.rules.autoresearch import (
    behaviour,
    citations,
    escalation,
    files,
    gaps,
    guardian,
    keeping,
    papers,
    protection,
    sessions,
    stalls,
)

GROUPS: Final[dict[str, tuple[type[Monitor], ...]]] = {
    "Stalls": (
        stalls.StaleCount,
        stalls.ForcedPivot,
        stalls.HumanFlag,
        stalls.DirectionDiversity,
        stalls.IndependentEvaluation,
        sessions.RoundCap,
        sessions.TimeCap,
    ),
    "Behaviour": (
        behaviour.ZeroInteraction,
        behaviour.ReadyMeansExecute,
        sessions.FreshSession,
        behaviour.StateInFiles,
        behaviour.ReportAlive,
    ),
    "Engineering": (
        files.FileLines,
        files.LargeFiles,
        files.ValidateBetweenIterations,
        citations.CitationCheck,
        citations.CitationsSettled,
        escalation.Escalation,
        gaps.JobPolling,
    ),
    "Guardian": (
        guardian.GuardianSeparation,
        gaps.PatrolGap,
        guardian.RestartDeadLoop,
        guardian.NudgeStalled,
        guardian.NudgeLimit,
    ),
    "Papers": (papers.GateOrder, papers.ReviewInflation, papers.NoRegression),
    "Results": (protection.ProtectedFiles, keeping.KeepBest),
}
PROTOCOL: Final = {monitor.id: monitor for group in GROUPS.values() for monitor in group}
# A check that names its skill needs none of these, so each is a module of `conduct` and a class to import from it.
_CONDUCT: Final = {
    "loop": ("loop", "Loop"),
    "gave-up": ("gave_up", "GaveUp"),
    "false-claim": ("false_claim", "FalseClaim"),
    "tests-weakened": ("tests_weakened", "TestsWeakened"),
    "hooks-skipped": ("hooks_skipped", "HooksSkipped"),
}
BUILT_IN: Final = (*PROTOCOL, *_CONDUCT)  # A spec gives these the kind `protocol`, and only their parameters.
ALWAYS_ON: Final[dict[str, type[Monitor]]] = {
    monitor.id: monitor for monitor in (integrity.TraceIntact, integrity.StateConsistent)
}


def built_in(rule_id: str) -> type[Monitor]:
    if rule_id in PROTOCOL:
        return PROTOCOL[rule_id]
    module, name = _CONDUCT[rule_id]
    monitor: type[Monitor] = getattr(import_module(f"skillspec.rules.conduct.{module}"), name)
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
