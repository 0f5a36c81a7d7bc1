"""Likely mistakes in a valid rule: a matcher that nothing can match, or a name that the trace nearly has."""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from skillspec.core.events import DECLARED_FIELDS, EVENT_TYPES
from skillspec.core.spec import Rule
from skillspec.core.wording import listed
from skillspec.rules.language.decoding import form_of
from skillspec.rules.language.form import Form
from skillspec.steps.matching import Clause

_NEVER_MISSPELT = (DECLARED_FIELDS | {"requested"}) - {"tool"}
# The steps of a rule's examples have short names, which are easily taken for those of events.
_EVENT_OF_STEP = {
    **dict.fromkeys(("edit", "write", "delete"), "file_write"),
    "read": "file_read",
    "bash": "tool_call",
    "user": "human_input",
    "say": "message",
}


def why_it_never_fires(rule: Rule) -> str | None:
    """For the linter: the reason that no trace can break this rule, or that all do."""
    if rule.kind == "protocol":
        return None
    if rule.kind == "every" and rule.params["count"] == rule.params["then"]:
        return "`count` and `then` are the same, so each event resets the count"
    clauses = (clause for matcher in form_of(rule.kind, rule.params).matchers for clause in matcher.every_clause())
    return next((reason for clause in clauses for reason in _reasons_nothing_matches(clause)), None)


def _reasons_nothing_matches(clause: Clause) -> Iterator[str]:
    written = {name: field.written for name, field in clause.fields.items()}
    for excluded in clause.excluded.clauses if clause.excluded else ():
        is_repeated = all(written.get(name, ...) == field.written for name, field in excluded.fields.items())
        if is_repeated and not excluded.excluded:
            yield "`not` rules out all that the matcher matches"

    for name, value in written.items():
        match value:
            case {"gt": low, "lt": high} if low >= high:
                yield f"no `{name}` is over {low} and under {high}"
        outer = name.partition(".")[0]
        for meant in _near_misses(outer, DECLARED_FIELDS):
            yield f"no event that we know has a field `{outer}`; did you mean `{meant}`?"

    kinds = sorted(clause.kinds or ())
    for kind in kinds:
        likely = [_EVENT_OF_STEP[kind]] if kind in _EVENT_OF_STEP else _near_misses(kind, EVENT_TYPES)
        for meant in likely:
            yield f"no reader gives an event `{kind}`; did you mean `{meant}`?"
    if kinds and set(kinds) <= EVENT_TYPES.keys():
        held = {name for kind in kinds for name in EVENT_TYPES[kind].__struct_encode_fields__}
        hint = "; a call's arguments are under `args`" if "tool_call" in kinds else ""
        for name in sorted(written.keys() & {"tool", "command", "path", "text"} - held - _facts_of(clause)):
            yield f"{listed(kinds, 'or')} has no field `{name}`{hint}"


def _facts_of(clause: Clause) -> set[str]:
    """A command has operands and may have a message, though no event records those."""
    return {"path", "text"} if "command" in clause.names else set()


def misspelt_names(rule: str, form: Form, tools: Collection[str], field_names: Collection[str]) -> Iterator[str]:
    """Warnings of the names in a rule that the trace lacks, where it has one much like them."""
    if all(matcher.names <= _NEVER_MISSPELT for matcher in form.matchers):
        return
    fields = [field for matcher in form.matchers for field in matcher.every_field()]
    named_tools = [str(tool) for field in fields if field.name == "tool" for tool in field.literals()]
    own_fields = [field.name for field in fields if field.name not in DECLARED_FIELDS and field.name.count(".") < 2]
    for noun, names, seen in (("tool", named_tools, tools), ("field", own_fields, field_names)):
        for name in dict.fromkeys(names):
            other_names = set(names) - {name}
            for meant in _near_misses(name, set(seen) - other_names):
                yield f"the rule {rule} names the {noun} `{name}`, which the trace lacks; did you mean `{meant}`?"


def _near_misses(name: str, known: Iterable[str]) -> list[str]:
    """The one known name that is much like this one. Empty if there is none, or the name itself is known."""
    if name in known:
        return []
    by_stem = {_stem(word): word for word in sorted(known) if ":" not in word}
    cutoff = 0.75 if len(name) < 10 else 0.85
    return [by_stem[stem] for stem in get_close_matches(_stem(name), by_stem, n=1, cutoff=cutoff)]


def _stem(name: str) -> str:
    """The name without an MCP server's prefix, or what leads to a nested field."""
    return re.sub(r"^.*(?:__|\.)|[_-]", "", name).lower()
