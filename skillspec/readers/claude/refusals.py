"""Who, if anyone, kept a Claude Code tool call from running."""

import re
from typing import Final, Literal

from skillspec.readers.claude.rows import Row

INTERRUPT: Final = "[Request interrupted by user"

_BY_A_PERSON: Final = (
    r"(?:Error: )?(?:The user doesn't want to (?:proceed|take this action)|User rejected|Tool use was rejected)"
)
_BY_THE_CLIENT: Final = (
    r"(?:Error: |<tool_use_error>)?(?:PreToolUse:|Hook PreToolUse|\w+ operation blocked by hook|Blocked by hook"
    r"|Execution stopped by (?:PreToolUse )?hook"
    r"|Permission (?:to use|for this) [^\n]*? (?:has been|was) (?:auto-)?denied"
    r"|Claude requested permissions? to|This (?:Bash )?command (?:requires approval|contains multiple operations)"
    r"|Answer questions\?|Exit plan mode\?)"
    r"|<tool_use_error>(?:InputValidationError|Error: No such tool|Sibling tool|Cancelled)"  # It never started.
)


def refuser(row: Row, error: str, *, asks_a_person: bool) -> Literal["person", "client"] | None:
    """Newer clients say who refused a call; older ones show it only in the wording of the error."""
    decision = row.permission_decision
    if decision and decision.decision in ("reject", "deny"):
        return "person" if decision.source.startswith("user") else "client"
    if row.tool_denial_kind:
        return "person" if row.tool_denial_kind.startswith("user") else "client"
    if re.match(_BY_A_PERSON, error):
        return "person"
    if re.match(_BY_THE_CLIENT, error) or row.tool_call_ended == "target_unavailable":
        return "client"
    # The client's own errors are wrapped in a tag. Any other failure of a question is the person's doing.
    if asks_a_person and not error.startswith("<"):
        return "person"
    return None
