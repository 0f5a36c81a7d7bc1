"""What needs the person's word: "ask before pushing", "only commit when asked", and a list under "Ask first"."""

from collections.abc import Iterator
from functools import lru_cache

from skillspec.compiler.prose.acts.reading import introduces_list, read_acts
from skillspec.compiler.prose.frame import Draft
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.words import Match, Words, read_words


def read_consent(instruction: Instruction) -> Iterator[Draft]:
    if instruction.parts.stance in ("ban", "permission"):
        return
    only_if_asked = _only_if_asked(instruction)
    phrases = [
        only_if_asked,
        *_with_examples(_asked_before(instruction)),
        _needs_approval(instruction),
        *_listed(instruction),
    ]
    for act in (act for phrase in phrases if phrase for act in read_acts(phrase, instruction)):
        yield act.unasked().ban(covers_condition=bool(only_if_asked))
    if only_if_asked and introduces_list(only_if_asked).has("acts.running"):
        for line in instruction.commands:
            for act in read_acts(read_words(f"run `{line.text}`"), instruction):
                yield act.unasked().ban(covers_condition=True)


def _only_if_asked(instruction: Instruction) -> Words:
    parts = instruction.parts
    words = parts.body + parts.condition
    asked = words.find("consent.only_if_asked")
    if asked is None or parts.opening or not instruction.words.has("consent.only"):
        return Words()
    return asked.before.without("consent.only").trimmed()


def _asked_before(instruction: Instruction) -> Words:
    parts = instruction.parts
    if parts.subject or parts.stance not in ("duty", "order"):
        return Words()
    ask = parts.body.opening("consent.ask")
    before = ask.after.opening("consent.before") if ask else None
    before = before or _before_after_loose_asking(parts.body)
    if ask and not ask.after.trimmed():
        before = parts.opening.opening("consent.before")
    return before.after.skip("grammar.addressee") if before else Words()


def _before_after_loose_asking(body: Words) -> Match | None:
    """As in "get a clear go-ahead from the maintainer before". Asking oneself or a tool is no approval."""
    before = body.find("consent.before")
    if before is None or before.before.code() or before.before.has("consent.other_matter"):
        return None
    asking = before.before
    if asking.opening("consent.getting") and asking.has("consent.approval"):
        return before
    return None


def _with_examples(phrase: Words) -> list[Words]:
    """In "risky steps such as pushing, merging or `rm -rf`", each example needs approval."""
    examples = phrase.find("consent.examples")
    if examples is None or examples.before.code() or phrase.opening("acts.verb") or phrase.opening("actions.action"):
        return [phrase]
    listed = examples.after.without("acts.close_brackets").split("acts.conjunction")
    return [each.trimmed() for each in listed]


def _needs_approval(instruction: Instruction) -> Words:
    need = instruction.words.trimmed().ending("consent.needs_approval")
    return need.before[len(instruction.parts.label) :].trimmed() if need else Words()


def _listed(instruction: Instruction) -> list[Words]:
    """The items of a list under "Ask first:", or those that follow it on its line."""
    title = instruction.words.trimmed().opening("consent.title")
    if title and title.after.opening("grammar.label_end"):
        return [item.skip("acts.conjunction") for item in title.after[1:].trimmed().split("acts.comma")]
    if instruction.commands and _is_title(instruction):
        return [read_words(f"run `{line.text}`") for line in instruction.commands]
    if instruction.lead_in is None or not _is_title(instruction.lead_in) or instruction.earlier(1):
        return []
    if instruction.sentence.origin != "item":
        return []
    parts = instruction.parts
    return [parts.label if parts.label[:1].code() else parts.body]


@lru_cache(maxsize=8)  # Each item of a list asks about the same lead-in.
def _is_title(instruction: Instruction) -> bool:
    words = instruction.words.without("acts.close_brackets").trimmed()
    return instruction.parts.stance != "ban" and words.ending("consent.title") is not None
