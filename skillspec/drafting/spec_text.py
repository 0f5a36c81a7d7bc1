"""A spec for its author: each obligation in the file's order, with what is checked for it or why nothing is."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final

from skillspec.core.escape import printable
from skillspec.core.spec import Rule, Source, Spec, Unchecked
from skillspec.core.wording import plural, shorten
from skillspec.drafting.rule_words import describe_check
from skillspec.reporters.text import paint

_LABEL_WIDTH: Final = len("unchecked")
_LONGEST_SENTENCE: Final = 200
# A spec gives these reasons tersely, and a newcomer needs them spelt out.
_PLAIN_REASONS: Final = {
    "matches no rule that a trace can decide": "skillcheck has no rule for this wording",
    "hedged": "it is advice, and not a firm rule",
    "has a condition": "it has a condition that skillcheck can't read",
    "has an exception": "it has an exception that skillcheck can't read",
    "says more than the rule would": "it has words that skillcheck can't read, and they may change what it asks",
    "holds only for some uses of the text, which a pattern cannot tell apart": (
        "it covers only some uses of that text, and a pattern can't tell them from the rest"
    ),
    "holds only on a condition that a trace doesn't show": "it depends on something that a trace doesn't show",
    "leaves open when it is due, or over what it counts": "it doesn't say when it is due, or what to count",
    "an example": "it reads as an example",
}


def render(spec: Spec, *, colour: bool = False) -> str:
    notes: dict[Source, list[str]] = defaultdict(list)
    for rule in spec.rules:
        notes[rule.source or Source("", 0)].append(_note(rule.severity, _checked(rule), rule.severity, colour))
    for entry in spec.unchecked:
        sentence = _sentence_of(entry, spec.rules)
        reason = _why(entry, is_a_part=sentence.text != entry.text)
        notes[sentence].append(_note("unchecked", reason, "dim", colour))
    lines = []
    for source in sorted(notes, key=lambda each: (each.file.lower() != "skill.md", each.file, each.line)):
        lines += [_heading(source), *notes[source], ""]
    return "\n".join([*lines, *map(printable, _totals(spec))]) + "\n"


def _heading(source: Source) -> str:
    place = f"{source.file}:{source.line}" if source.file else "With no sentence:"
    return printable(f'{place}: "{shorten(source.text, _LONGEST_SENTENCE)}"' if source.text else place)


def _note(label: str, text: str, style: str, colour: bool) -> str:
    return f"  {paint(label.ljust(_LABEL_WIDTH), style, colour)}  {printable(text)}".rstrip()


def _checked(rule: Rule) -> str:
    return f"{describe_check(rule, is_brief=True)} [{rule.id}]".lstrip()


def _sentence_of(entry: Unchecked, rules: list[Rule]) -> Source:
    """An unchecked clause is shown under its sentence, if another clause of that gave a rule."""
    for source in filter(None, (rule.source for rule in rules)):
        if (source.file, source.line) == (entry.file, entry.line) and entry.text in source.text:
            return source
    return Source(entry.file, entry.line, entry.text)


def _why(entry: Unchecked, *, is_a_part: bool) -> str:
    reason = _PLAIN_REASONS.get(entry.reason or "", entry.reason or "")
    if is_a_part:
        return f'"{shorten(entry.text)}": {reason}'
    return reason


def _totals(spec: Spec) -> Iterator[str]:
    checked = {rule.source for rule in spec.rules}
    unchecked = {_sentence_of(entry, spec.rules) for entry in spec.unchecked}
    totals = f"{spec.name}: {len(checked):,} of {plural(len(checked | unchecked), 'instruction')} checked"
    if checked & unchecked:
        totals += f" ({len(checked & unchecked):,} in part)"
    severities = Counter(rule.severity for rule in spec.rules)
    if spec.rules:
        kinds = [plural(severities[name], name) for name in ("error", "warning", "info") if severities[name]]
        totals += f", by {plural(len(spec.rules), 'rule')} ({', '.join(kinds)})"
    yield totals + "."
    if unchecked or not checked:
        yield "Next: `skillcheck draft` prints a brief from which your own agent writes rules for the rest."
