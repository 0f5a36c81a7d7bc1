"""From a client's request to the hook's reply."""

import os
import pickle
from typing import Final

from skillspec.core.cache import CAN_KEEP_STATE, Cache, entry_name
from skillspec.core.escape import printable
from skillspec.core.events import EvidenceGap
from skillspec.hook import blocks, plans, replies
from skillspec.hook.clients import CLIENTS, Client
from skillspec.hook.decisions import Decisions
from skillspec.hook.dry_run import DryRun, Findings
from skillspec.hook.history import History
from skillspec.hook.live_run import ProtocolNeededError
from skillspec.hook.plans import Instructions, Selection
from skillspec.hook.replies import Reply, listing
from skillspec.hook.request import BEFORE_A_CALL, STOPS, Request

_LOOPING: Final = "skillcheck did not stop this call, but your recent calls are going round in circles:"
_SENT_BACK: Final = "skillcheck: before you end, put this right or say why it is mistaken. You won't be asked again:"
_PAST_A_CAP: Final = "Only calls that read or write state/ and logs/ are still allowed. Save your state, then end."


class _Judged:
    """The findings on a request, and the state to save for the next."""

    def __init__(self, history: History, decisions: Decisions, request: Request) -> None:
        # The dry run spoils the history, so the copy to save is taken first.
        saved_history = pickle.dumps(history, pickle.HIGHEST_PROTOCOL)
        self.has_record = request.has_state or os.path.isfile(history.main)
        if not self.has_record:
            records = list(history.client.records)
            history.engine.feed([EvidenceGap(events=records, reason="nothing records the run so far")])
        self.is_first_call = not history.engine.has_seen_call and not decisions.allowed
        self.dry_run = DryRun(history, decisions, request)
        self.findings = self.dry_run.call() if request.event == BEFORE_A_CALL else self.dry_run.stop()
        self.state = pickle.dumps((saved_history, decisions), pickle.HIGHEST_PROTOCOL)


def answer(request: Request, selection: Selection, cache: Cache) -> Reply:
    """An empty reply lets the agent go on, and says nothing."""
    if request.event not in (BEFORE_A_CALL, *STOPS):
        return {}
    client = CLIENTS[request.client]()
    instructions = plans.load_instructions(plans.with_absolute_paths(selection))
    main = client.main_file(request)
    name = entry_name(request.client, main, request.session, plans.identity_of(instructions))
    with cache.locked(name):
        request = request._replace(has_state=cache.trouble is None)
        data = cache.load(name)
        try:
            judged = _Judged(*_caught_up(data, instructions, client, main, request, defers_protocol=True), request)
        except ProtocolNeededError:
            judged = _Judged(*_caught_up(data, instructions, client, main, request, defers_protocol=False), request)
        is_saved = cache.save(name, judged.state)

    findings, dry_run = judged.findings, judged.dry_run
    # The user hears of a fault in the set-up at the first call, and at the end of each turn.
    faults = _faults(instructions, cache, has_record=judged.has_record)
    if request.event == BEFORE_A_CALL:
        reply = _reply_to_call(findings, is_past_cap=dry_run.overrun in findings.errors)
        notices = []
        if judged.is_first_call:
            notices = [*faults, *map(printable, plans.opening_notices(plans.compile_plan(instructions)))]
    else:
        reply = {}
        # A block that was counted in state, and then not saved, would never end.
        is_count_lost = request.was_blocked and request.has_state and not is_saved
        if findings.errors and not is_count_lost:
            heading = blocks.heading(dry_run.decisions.blocks[dry_run.session])
            reply = replies.block(listing(heading, [*findings.errors, *findings.lapses]))
        elif findings.lapses:
            reply = replies.block(listing(_SENT_BACK, findings.lapses))
        ends_turn = not request.agent and not request.was_blocked
        notices = faults if ends_turn else []
        if findings.warnings:
            notices.append(listing("the agent's turn ends with warnings:", findings.warnings))
    if notices:
        reply |= replies.tell_user("\n".join(notices))
    return reply


def _reply_to_call(findings: Findings, *, is_past_cap: bool) -> Reply:
    if findings.errors:
        advice = _PAST_A_CAP if is_past_cap else "No part of the call was run."
        reason = listing("skillcheck denied this call, because it would break these rules:", findings.errors)
        return replies.deny(f"{reason}\n{advice}")
    parts = []
    if findings.loop:
        parts.append(listing(_LOOPING, [findings.loop]))
    if findings.warnings:
        heading = "skillcheck has a warning, and did not stop this call. It breaks these rules:"
        parts.append(listing(heading, findings.warnings))
    return replies.tell_agent("\n".join(parts)) if parts else {}


def _faults(instructions: Instructions, cache: Cache, *, has_record: bool) -> list[str]:
    """List what the user should mend. On a system that can never keep state, its lack alone is not listed."""
    faults = plans.notices_about(instructions)
    if cache.trouble and not has_record:
        faults.append(f"with no transcript and no state, each call is judged alone: {cache.trouble}")
    elif cache.trouble and CAN_KEEP_STATE:
        faults.append(f"no state is kept, so each call reads the whole transcript: {cache.trouble}")
    return [printable(fault) for fault in faults]


def _caught_up(
    data: bytes | None,
    instructions: Instructions,
    client: Client,
    main: str | None,
    request: Request,
    *,
    defers_protocol: bool,
) -> tuple[History, Decisions]:
    if data and request.has_state:
        try:
            saved_history, decisions = pickle.loads(data)
            history = pickle.loads(saved_history)
            if not history.is_stale():
                if history.engine.lacks_protocol and not defers_protocol:
                    history = history.with_protocol(plans.compile_plan(instructions), request, decisions)
                history.catch_up(request, decisions)
                return history, decisions
        except ProtocolNeededError:
            raise
        except Exception:
            pass  # If the saved state wasn't the cause, the fresh one fails in the same way.
    history = History(plans.compile_plan(instructions), client, main, defers_protocol=defers_protocol)
    decisions = Decisions()
    # Without state every call starts afresh, but it must judge as if it had followed the run from its start.
    history.is_new = request.has_state
    history.catch_up(request, decisions)
    return history, decisions
