"""Read a phrase such as "commit, push or open PRs" or "edit or delete anything under `vendor/`" as acts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Final

from skillspec.compiler.prose.acts.act import NARROWER, Act
from skillspec.compiler.prose.acts.actions import action_act
from skillspec.compiler.prose.acts.commands import command_acts
from skillspec.compiler.prose.acts.files import kind_acts, path_acts
from skillspec.compiler.prose.acts.objects import (
    LONGEST_CLASS,
    Objects,
    class_length,
    read_objects,
    read_objects_of_verb,
)
from skillspec.compiler.prose.acts.tails import Tail, read_action_tail, read_tail
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.vocabulary import Entry, table
from skillspec.compiler.prose.words import Match, Words

_LONGEST_UNKNOWN: Final = 2  # An unknown verb and its "or".
_LONG_LIST: Final = 3


@dataclass
class _Verbs:
    """A chain such as "stage, commit or push". A word like "commit" is both a verb and a whole action."""

    words: Words  # From the last of them on.
    verb: Match | None = None
    action: Match | None = None
    all_verbs: set[str] = field(default_factory=set)
    earlier_actions: list[Entry] = field(default_factory=list)


def read_acts(words: Words, instruction: Instruction) -> list[Act]:
    """Words that we don't know may narrow what stands before them, and what follows may belong to them."""
    acts = _read_in_order(words, instruction)
    # What follows the last action may narrow them all, but that matters little if the person may allow them.
    if any(act.doubt for act in acts) and not instruction.parts.unless_asked:
        return acts
    sure = {act.name for act in acts if not act.doubt}
    more = {act.name: act for act in _read_one_by_one(words, instruction) if act.name not in sure}
    return [*(act for act in acts if act.name not in more), *more.values()]


def _read_one_by_one(words: Words, instruction: Instruction) -> list[Act]:
    """In a long list, each action that is whole by itself counts, whatever the others are."""
    items = words.split("acts.conjunction")
    if len(items) < _LONG_LIST or not words.has("acts.alternative") or words.has("acts.duty"):
        return []
    if items[0].has("acts.narrowing") or words.has("acts.open_brackets"):
        return []
    # In "create commits, branches or tags", the later items share the first one's verb.
    verb = items[0][:1]
    phrases = [item.skip("acts.attempt") for item in items] + [verb + item for item in items[1:]]
    actions = [phrase.opening("actions.action") for phrase in phrases]
    whole = [action for action in actions if action and len(action.words) > 1 and not action.after]
    return [action_act(action.entry, Tail()).guessed() for action in whole]


def _read_in_order(words: Words, instruction: Instruction) -> list[Act]:
    acts: list[Act] = []
    while words:
        found, tail = _read_group(words, instruction)
        if not found:
            if words.has("acts.narrowing"):
                acts = [_weakened(act) for act in acts]
            words = _after_unknown(_skip_manner(words))
            continue
        if tail.rest.opening("acts.duty"):
            return []
        if tail.rest.opening("acts.narrowing"):
            return _doubted(acts + found)
        if not tail.is_understood:
            return acts + _doubted(found)
        acts += found
        words = _next_group(tail.rest, is_list=instruction.words.has("acts.list_opening"))
    return acts


def introduces_list(words: Words) -> Words:
    """The verb of "edit these files" or "run commands like", whose objects a list may give."""
    verb = _skip_manner(words).opening("acts.verb")
    if verb is None or words.code():
        return Words()
    rest = verb.after.without("acts.by_hand", "acts.on_its_own", "acts.enumeration").trimmed()
    if class_length(rest) == len(rest) or rest.ending("acts.pronoun"):
        return verb.words
    return Words()


def _doubted(acts: list[Act]) -> list[Act]:
    return [replace(act, doubt=NARROWER) for act in acts]


def _weakened(act: Act) -> Act:
    return replace(act, doubt=NARROWER) if act.is_guess else act.guessed()


def _after_unknown(words: Words) -> Words:
    """In "rotate keys, edit `a` or push tags", a short act that we don't know hides none of the others."""
    comma = words[:LONGEST_CLASS].find("acts.comma") or words[:_LONGEST_UNKNOWN].find("acts.alternative")
    if comma is None:
        return Words()
    if comma.before.has("acts.narrowing") or not words.has("acts.alternative"):
        return Words()
    rest = words[comma.start :].skip("acts.conjunction")
    action = rest.opening("actions.action")
    if action:
        # One word may be a noun, as in "logs, commits or prompts".
        return rest if len(action.words) > 1 else Words()
    return rest if rest.opening("acts.verb") else Words()


def _next_group(rest: Words, is_list: bool) -> Words:
    """After a bare comma or "and" may come the alternative: "don't run `npm`, use `pnpm`"."""
    if is_list or rest.has("acts.alternative"):
        return rest.skip("acts.conjunction")
    return Words()


def _skip_manner(words: Words) -> Words:
    return words.skip("acts.attempt", "acts.by_hand", "acts.on_its_own")


def _read_group(words: Words, instruction: Instruction) -> tuple[list[Act], Tail]:
    """Verbs with their shared objects, or actions with their shared tail. The reading that goes further wins."""
    chain = _read_verbs(words)
    objects = read_objects_of_verb(chain.verb.after, instruction) if chain.verb else read_objects(chain.words)
    if chain.action and len(chain.action.after) <= len(objects.rest):
        tail = read_action_tail(chain.action.after)
        return [action_act(entry, tail) for entry in (*chain.earlier_actions, chain.action.entry)], tail

    tail = read_tail(objects.rest)
    if _is_only_a_purpose(tail.rest, objects):
        tail.rest, objects.is_guess = Words(), True
    if objects.tokens and _is_aside(tail.rest):
        tail.rest, objects.is_guess = Words(), True
    acts = list(_object_acts(chain.all_verbs, objects, tail, instruction))
    if acts and _runs_something(chain):
        acts += [action_act(entry, Tail()) for entry in chain.earlier_actions]
    if objects.is_guess:
        acts = [act.guessed() for act in acts]
    return acts, tail


def _is_aside(rest: Words) -> bool:
    """Whether the words after a name only comment on the ban, as "carelessly" and "use `cargo add`" do."""
    if not rest:
        return False
    aside = rest.opening("acts.aside")
    word = rest.tokens[0].word
    if aside is None and (not word.endswith("ly") or word in table("acts.narrowing_adverbs")):
        return False
    after = aside.after if aside else rest[1:]
    return not after.opening("acts.narrowing") and not after.has("acts.duty")


def _read_verbs(words: Words) -> _Verbs:
    chain = _Verbs(words)
    while True:
        chain.words = _skip_manner(words)
        chain.action = words.opening("actions.action") or chain.words.opening("actions.action")
        chain.verb = chain.words.opening("acts.verb")
        if chain.verb:
            chain.all_verbs.add(chain.verb.entry["does"])
        last = chain.action or chain.verb
        if last is None or not _is_chained(last):
            return chain
        if chain.action:
            chain.earlier_actions.append(chain.action.entry)
        words = last.after.skip("acts.conjunction")


def _is_chained(verb: Match) -> bool:
    conjunction = verb.after.opening("acts.conjunction")
    if conjunction is None:
        return False
    if not verb.after.has("acts.alternative") and not conjunction.words.has("acts.together"):
        return False
    following = _skip_manner(conjunction.after)
    if any(following.opening(group) for group in ("actions.action", "acts.verb")):
        return True
    # In "commit or log secrets", the object of the unknown verb is this one's too.
    return not verb.entry.keys().isdisjoint({"does", "takes_object"})


def _runs_something(chain: _Verbs) -> bool:
    """In "commit or run `make`", the first verb doesn't share the object."""
    return chain.verb is not None and chain.verb.entry["does"] in ("run", "use")


def _is_only_a_purpose(rest: Words, objects: Objects) -> bool:
    """A purpose narrows a ban on a command of many uses, but hardly one on a flag or on any other subcommand."""
    if not rest.opening("acts.purpose"):
        return False
    tokens = [token for token in objects.tokens if token.text not in table("acts.many_uses")]
    return any(" " in token.text or "=" in token.text or token.kind == "flag" for token in tokens)


def _object_acts(verbs: set[str], objects: Objects, tail: Tail, instruction: Instruction) -> Iterator[Act]:
    if "run" in verbs:
        yield from command_acts(objects.tokens, tail, instruction, is_run=True)
    elif verbs <= {"use"}:
        yield from command_acts(objects.tokens, tail, instruction, is_run=objects.phrase.has("acts.command_noun"))
    if not verbs:
        # "Never `a/`" doesn't say what is not to be done there.
        yield from _doubted(list(path_acts({"edit"}, objects.tokens, objects.phrase, instruction)))
    if "add" in verbs and instruction.words.has("acts.to_git"):
        verbs = {"commit"}
    acts = list(path_acts(verbs, objects.tokens, objects.phrase, instruction))
    acts += [act for kind in objects.kinds for act in kind_acts(verbs, kind, instruction.prose)]
    if any((tail.branches, tail.combined, tail.lacking)):
        acts = _doubted(acts)
    yield from acts
