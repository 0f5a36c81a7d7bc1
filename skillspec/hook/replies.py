"""The hook's replies, in the JSON that both clients read. None says "allow", which would skip a permission prompt."""

from collections.abc import Sequence
from typing import Any, Final

from skillspec.core.escape import printable
from skillspec.core.report import Finding
from skillspec.core.wording import shorten
from skillspec.hook.request import BEFORE_A_CALL

Reply = dict[str, Any]
UNCHECKED: Final = "the hook checked nothing, and lets the agent go on: "
_MOST_SHOWN: Final = 5


def deny(reason: str) -> Reply:
    return _before_a_call(permissionDecision="deny", permissionDecisionReason=reason)


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def tell_agent(text: str) -> Reply:
    """The model reads this with the call's result."""
    return _before_a_call(additionalContext=text)


def tell_user(text: str) -> Reply:
    return {"systemMessage": f"skillcheck: {text}"}


def unchecked(cause: str, *, tells_agent: bool) -> Reply:
    """`codex exec` shows no message for the user, so there the agent has to pass it on."""
    reply = tell_user(UNCHECKED + cause)
    if tells_agent:
        reply |= tell_agent(f"Tell the user that skillcheck's hook checks nothing: {cause}")
    return reply


def listing(heading: str, findings: Sequence[Finding]) -> str:
    lines = list(dict.fromkeys(map(line_of, findings)))
    shown = lines[:_MOST_SHOWN]
    if len(lines) > _MOST_SHOWN:
        shown.append(f"- and {len(lines) - _MOST_SHOWN} more")
    return "\n".join([heading, *shown])


def line_of(finding: Finding) -> str:
    line = f"- {finding.rule}: {shorten(finding.message, 500)}."
    if finding.help:
        line += f" What to do: {finding.help}."
    source = finding.source
    if source and source.text:
        line += f' The instructions say ({source.file}:{source.line}): "{shorten(source.text, 200)}"'
    return printable(line)


def _before_a_call(**fields: str) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": BEFORE_A_CALL, **fields}}
