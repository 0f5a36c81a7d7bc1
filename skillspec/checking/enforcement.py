"""What the live hook can do about a rule."""

from collections.abc import Set
from typing import TYPE_CHECKING, Final, Literal

from skillspec.checking.plan import Plan
from skillspec.core.events import EVENT_TYPES
from skillspec.engine.monitor import Check
from skillspec.rules import ALWAYS_ON
from skillspec.steps.matching import Clause, Matcher

if TYPE_CHECKING:
    from skillspec.rules.language.form import Form

Action = Literal["denies", "blocks-stop", "sends-back", "warns", "afterwards"]

EXPLANATIONS: Final[dict[Action, str]] = {
    "denies": "The hook denies a call that would surely break the rule.",
    "blocks-stop": "The hook sends the agent back to work, up to 3 times, if it stops with the rule broken.",
    "sends-back": "The hook sends the agent back once if it stops with the rule broken, and then lets it end.",
    "warns": "The hook only warns, and lets the agent go on. Under --strict it enforces any warning but `loop`.",
    "afterwards": "The hook can't see a breach coming. A check of the trace reports it afterwards.",
}

_ABOUT_LAST_WORDS: Final = ("gave-up", "false-claim")
_STRONGEST_FIRST: Final[tuple[Action, ...]] = ("denies", "blocks-stop", "afterwards")
# Any other rule of the protocol fails at a call, or at an event that a call of `skillcheck emit` records.
_PROTOCOL: Final[dict[str, Action]] = {
    "ready-means-execute": "blocks-stop",
    "escalation": "blocks-stop",
    **dict.fromkeys(_ABOUT_LAST_WORDS, "blocks-stop"),
    "loop": "warns",  # The next call may be the way out, so it is never denied.
    # These measure the time up to an event, and a proposed call has no time.
    "job-polling": "afterwards",
    "patrol-gap": "afterwards",
    **dict.fromkeys(ALWAYS_ON, "afterwards"),
}
# The client writes these events. Any other may come from a proposed call.
_FROM_THE_CLIENT: Final = frozenset({"message", "human_input", "tool_result", "round", "session_start", "session_end"})
_FIELDS_OF_A_RESULT: Final = frozenset({"ok", "output"})


def hook_action(check: Check, plan: Plan) -> Action:
    """The most that the hook does. A breach that it can't foresee is still reported by a check."""
    action = _action_on(check, plan)
    is_enforced = check.rule.severity == "error" or plan.strict
    if is_enforced or action == "afterwards":
        return action
    return "sends-back" if sends_back(check) else "warns"


def sends_back(check: Check) -> bool:
    """Whether a warning of this rule is worth one more response from an agent that wants to end."""
    return check.rule.kind == "protocol" and check.rule.id in _ABOUT_LAST_WORDS and check.rule.severity == "warning"


def _action_on(check: Check, plan: Plan) -> Action:
    if check.rule.kind == "protocol":
        return _PROTOCOL.get(check.rule.id, "denies")
    form: Form = check.params
    if form.when is None:
        return "blocks-stop"
    foreseen = {mapping.emit for mapping in plan.mappings if _action_at(mapping.when, _FROM_THE_CLIENT) == "denies"}
    unforeseen = {mapping.emit for mapping in plan.mappings if mapping.emit not in EVENT_TYPES} | _FROM_THE_CLIENT
    return _action_at(form.when, unforeseen - foreseen)


def _action_at(trigger: Matcher, unforeseen: Set[str]) -> Action:
    """`unforeseen` has the events that no proposed call gives."""
    return min((_action_at_clause(clause, unforeseen) for clause in trigger.clauses), key=_STRONGEST_FIRST.index)


def _action_at_clause(clause: Clause, unforeseen: Set[str]) -> Action:
    if _needs_the_result(clause):
        return "afterwards"
    kinds = clause.kinds or _kinds_with(clause)
    if kinds - unforeseen:
        return "denies"
    return "blocks-stop" if "message" in kinds else "afterwards"


def _needs_the_result(clause: Clause) -> bool:
    """Under a `not`, the result is needed only for a call that the other fields there match."""
    if not _FIELDS_OF_A_RESULT.isdisjoint(clause.fields):
        return True
    exceptions = clause.excluded.clauses if clause.excluded else []
    return any(each.names <= _FIELDS_OF_A_RESULT for each in exceptions)


def _kinds_with(clause: Clause) -> frozenset[str]:
    """A clause that names no event is about the messages if it names their fields, and else about any step."""
    return frozenset({"message"} if clause.fields.keys() & {"text", "final"} else EVENT_TYPES)
