"""Find every statement of a protocol rule, and choose the one that each rule is compiled from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Final

from skillspec.compiler.autoresearch import engineering, guardian, papers, results, sessions, stalls
from skillspec.compiler.autoresearch.recogniser import Force, Reading, Recogniser
from skillspec.compiler.autoresearch.vocabulary import COUNTER, GUARDIAN
from skillspec.compiler.markdown.document import Sentence
from skillspec.compiler.sentences.clause import AND, Clause
from skillspec.compiler.sentences.context import NEARBY, qualification
from skillspec.compiler.sentences.doubts import EXAMPLE, HEDGE, SEVERAL, find_doubt, is_example
from skillspec.compiler.sentences.normalise import normalise
from skillspec.compiler.sentences.patterns import compiled, has
from skillspec.compiler.sentences.quantities import tidy
from skillspec.compiler.sentences.reading import read_clauses
from skillspec.core.spec import Rule, Source
from skillspec.rules import PROTOCOL, protocol_rule

CONTEXT_RULES: Final = 3  # A skill that states this many rules unmistakably is taken to follow the protocol.

_IT: Final = ("It ", "它")
# No other subject counts: after "A session starts with a warm-up", "it" may be either.
_ANTECEDENT: Final = rf"^(?:(?:the|a|each) )?({GUARDIAN})(?= (?:[a-z]+s|must|may|can)\b|[\u4e00-\u9fff])|({COUNTER})\.$"
# A topic that starts with a digit, a sign or Chinese may follow a letter directly, as in "count=0".
_GLUED_TO_A_WORD: Final = r"[a-z][^a-z ,.:;!?/'\"()\[\]{}]"
_RECOGNISERS: Final = (
    *stalls.RECOGNISERS,
    *sessions.RECOGNISERS,
    *engineering.RECOGNISERS,
    *guardian.RECOGNISERS,
    *papers.RECOGNISERS,
    *results.RECOGNISERS,
)


@dataclass(frozen=True)
class Statement:
    """One clause's version of one rule."""

    rule: str
    sentence: Sentence
    clause: str  # The clause is kept as it is written.
    force: Force
    stated: dict[str, Any]
    implied: dict[str, Any]
    weight: int
    doubt: str | None  # This says why the statement doesn't bind.

    @property
    def source(self) -> Source:
        return Source(self.sentence.file, self.sentence.line, self.sentence.text)


def find_statements(sentences: list[Sentence]) -> list[Statement]:
    """All statements in reading order, with those that don't bind and those that contradict each other."""
    statements = [statement for at in range(len(sentences)) for statement in _statements(sentences, at)]
    established = {each.rule for each in statements if each.force is Force.ALONE and not each.doubt}
    if len(established) >= CONTEXT_RULES:
        return statements
    return [statement for statement in statements if statement.force is not Force.IN_CONTEXT]


def _statements(sentences: list[Sentence], at: int) -> list[Statement]:
    found = [
        _statement(reading, sentences[at], written)
        for written, clause in read_clauses(sentences[at], _antecedent(sentences, at))
        for reading in _readings(clause)
    ]
    return [replace(statement, doubt=statement.doubt or qualification(sentences, at)) for statement in found]


def _antecedent(sentences: list[Sentence], at: int) -> str | None:
    """What the "It" that opens a sentence stands for, if its paragraph has just named the guardian or the count."""
    for earlier in range(at, max(at - NEARBY + 1, 0), -1):
        sentence, previous = sentences[earlier], sentences[earlier - 1]
        if not sentence.text.startswith(_IT) or sentence.opens_block or sentence.origin == "row":
            break
        named = compiled(_ANTECEDENT).search(normalise(previous.text))
        if named and not previous.text.startswith(_IT):
            return named[1] or named[2]
    return None


def choose_rules(statements: Iterable[Statement]) -> list[Rule]:
    binding = [each for each in statements if not each.doubt and each.force >= Force.DETAIL]
    binding.sort(key=_firmness, reverse=True)
    established = {each.rule for each in binding if each.force > Force.DETAIL}
    return [_rule([each for each in binding if each.rule == rule]) for rule in PROTOCOL if rule in established]


@lru_cache(maxsize=256)
def _readings(clause: Clause) -> list[Reading]:
    return [
        replace(reading, doubt=reading.doubt or find_doubt(clause, recogniser.trigger, recogniser.permits))
        for recogniser in _recognisers_for(clause.text)
        for reading in _with_one_number(recogniser, clause)
    ]


def _recognisers_for(text: str) -> list[Recogniser]:
    """Those whose topic the text has. Searching only where a word starts is several times as fast."""
    if has(_GLUED_TO_A_WORD, text):
        return [recogniser for recogniser in _RECOGNISERS if has(recogniser.topic, text)]
    padded = f" {text}"
    return [recogniser for recogniser, topic in _topics_at_word_starts() if topic.search(padded)]


@cache
def _topics_at_word_starts() -> list[tuple[Recogniser, re.Pattern[str]]]:
    return [(recogniser, compiled(f"[^a-z](?:{recogniser.topic})")) for recogniser in _RECOGNISERS]


def _with_one_number(recogniser: Recogniser, clause: Clause) -> list[Reading]:
    """Of two numbers for one limit, keep that whose own part of the clause states it. If that fails, trust neither."""
    readings = list(recogniser.read(clause))
    for joint in (AND, ", "):
        kept = [
            each
            for each in readings
            if not (each.quantity and _has_rival(each, readings))
            or any(each.stated == again.stated for again in recogniser.read(clause.part(each.quantity, joint)))
        ]
        if {each.rule for each in kept} == {each.rule for each in readings}:
            readings = kept
    return [replace(each, doubt=SEVERAL) if _has_rival(each, readings) else each for each in readings]


def _has_rival(reading: Reading, readings: list[Reading]) -> bool:
    rivals = (each for each in readings if (each.rule, each.force) == (reading.rule, reading.force))
    return any(each.stated.keys() == reading.stated.keys() and each.stated != reading.stated for each in rivals)


def _statement(reading: Reading, sentence: Sentence, written: str) -> Statement:
    stated, implied = _tidied(reading.stated), _tidied(reading.implied)
    doubt = _doubt(reading, sentence, implied | stated)
    # A block may hold a prompt, but just as well a diagram or some program's output.
    force = min(reading.force, Force.IN_CONTEXT) if sentence.origin == "code" else reading.force
    return Statement(reading.rule, sentence, written, force, stated, implied, reading.weight, doubt)


def _doubt(reading: Reading, sentence: Sentence, params: dict[str, Any]) -> str | None:
    if is_example(sentence):
        return EXAMPLE
    if reading.doubt:
        return reading.doubt
    if reading.quantity and reading.quantity.vague:
        return HEDGE
    try:
        protocol_rule(reading.rule, params, Source(sentence.file, sentence.line))
    except ValueError as error:
        return str(error)
    return None


def _tidied(params: dict[str, Any]) -> dict[str, Any]:
    return {name: tidy(value) if isinstance(value, float) else value for name, value in params.items()}


def _firmness(statement: Statement) -> tuple[bool, bool, bool, Force, int]:
    """Ties go to the earlier statement, since sorting is stable."""
    in_prose = statement.sentence.origin != "code"
    return statement.force > Force.DETAIL, bool(statement.stated), in_prose, statement.force, statement.weight


def _rule(statements: list[Statement]) -> Rule:
    """The first statement is the source. The others give only the parameters that it leaves out."""
    stated: dict[str, Any] = {}
    for statement in reversed(statements):
        stated |= statement.stated
    firmest = statements[0]
    rule = protocol_rule(firmest.rule, stated, firmest.source)
    rule.params |= {name: value for name, value in firmest.implied.items() if name not in stated}
    return rule
