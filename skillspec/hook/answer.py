"""From a client's request to the hook's reply."""

import pickle
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, Final

from skillspec.events import EvidenceGap
from skillspec.hook.cache import Cache, entry_name
from skillspec.hook.history import History
from skillspec.hook.ledger import Ledger
from skillspec.hook.plans import Selection, identity_of, plan_for
from skillspec.hook.request import BEFORE_A_CALL, STOPS, Request
from skillspec.hook.trial import Trial
from skillspec.plan import Plan
from skillspec.report import Finding
from skillspec.reporters.escape import printable
from skillspec.wording import shorten

_MOST_SHOWN: Final = 5
_PAST_A_CAP: Final = "Only calls that read or write state/ and logs/ are still allowed. Save your state, then end."


def answer(request: Request, selection: Selection, cache: Cache) -> dict[str, Any] | None:
    """None lets the agent go on. An explicit "allow" would skip the client's own permission prompt."""
    if request.event not in (BEFORE_A_CALL, *STOPS):
        return None
    client = import_module(f"skillspec.hook.{'codex' if request.is_codex else 'claude'}")
    plan, main = plan_for(selection, cache), client.main_file(request)
    name = entry_name(client.__name__, main, request.session, identity_of(plan))
    with cache.locked(name):
        history, ledger = _caught_up(cache.load(name), plan, client, main, request)
        saved_history = pickle.dumps(history, pickle.HIGHEST_PROTOCOL)
        if history.is_empty and cache.trouble:
            history.engine.feed([EvidenceGap(events=list(client.RECORDS), reason="nothing records the run so far")])
        trial = Trial(history, ledger, client, request)
        errors = trial.call() if request.event == BEFORE_A_CALL else trial.stop()
        is_saved = cache.save(name, pickle.dumps((saved_history, ledger), pickle.HIGHEST_PROTOCOL))
    if not errors:
        return None
    if request.event == BEFORE_A_CALL:
        advice = _PAST_A_CAP if trial.overrun in errors else "Nothing of the call was run."
        reason = _reason("skillcheck denied this call. With it, the run would break:", errors) + f"\n{advice}"
        decision = {"hookEventName": BEFORE_A_CALL, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}
    if request.was_blocked and not is_saved:
        return None  # Blocks that can't be counted would never end.
    return {"decision": "block", "reason": _reason("skillcheck: don't end yet. Ending here would break:", errors)}


def _caught_up(
    data: bytes | None, plan: Plan, client: ModuleType, main: str | None, request: Request
) -> tuple[History, Ledger]:
    if data:
        with suppress(Exception):  # If the saved state wasn't the cause, the fresh one fails in the same way.
            saved_history, ledger = pickle.loads(data)
            history = pickle.loads(saved_history)
            if not history.is_stale():
                history.catch_up(client, request, ledger)
                return history, ledger
    history, ledger = History(plan, client, main), Ledger()
    history.catch_up(client, request, ledger)
    return history, ledger


def _reason(heading: str, errors: list[Finding]) -> str:
    lines = list(dict.fromkeys(map(_line, errors)))
    more = [f"- and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
    return "\n".join([heading, *lines[:_MOST_SHOWN], *more])


def _line(error: Finding) -> str:
    line = f"- {error.rule}: {shorten(error.message, 500)}."
    if error.help:
        line += f" What to do: {error.help}."
    if (source := error.source) and source.text:
        line += f' The skill says ({source.file}:{source.line}): "{shorten(source.text, 200)}"'
    return printable(line)
