"""Text that must not be added to a file: "never use `const_cast`", "use `pathlib`, not `os.path`", "no emojis"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Final, NamedTuple

from skillspec.compiler.prose.frame import Draft
from skillspec.compiler.prose.frames.text_files import Files
from skillspec.compiler.prose.frames.text_places import places_in, places_of
from skillspec.compiler.prose.frames.text_snippets import Snippet, read_snippets
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.scope import is_everyday
from skillspec.compiler.prose.words import Match, Words, read_words

NARROWED: Final = "holds only for some uses of the text, which a pattern cannot tell apart"
API_ADVICE: Final = "may be advice about one use of a library"

_NARROWING: Final = (
    "snippets.purpose",
    "snippets.allowance",
    "snippets.narrowing",
    "grammar.condition",
    "grammar.stance",
)
_CALL: Final = re.compile(r"\w[(!.]|::|^[@#]")
_QUALIFIED_CALL: Final = re.compile(r"\w+(?:(?:\.|::)\w+)+\(.*\)")
_MOST_SKIPPED: Final = 4
_STEM: Final = 6  # "Optimise" is also asked for as "optimize".


class Rejection(NamedTuple):
    """The words on both sides of "never use" or "instead of"."""

    before: Words
    after: Words
    is_import: bool = False
    is_choice: bool = False  # The examples after "instead of ..." may be of either side.


def read_added_text(instruction: Instruction) -> Iterator[Draft]:
    if instruction.sentence.origin in ("comment", "row", "code"):
        return
    for before, after, is_import, is_choice in _rejections(instruction):
        snippets, rest = read_snippets(after, is_import)
        if not is_choice:
            snippets, rest = _with_examples(snippets, rest)
        if not snippets:
            snippets, rest = _after_unknown_words(after)
        for snippet in snippets:
            if _belongs_elsewhere(instruction, snippet):
                continue
            apart = _apart_from(snippet, before + rest)
            if apart:
                yield _draft(instruction, apart, before, rest)


def _with_examples(snippets: list[Snippet], rest: Words) -> tuple[list[Snippet], Words]:
    """In "no debug output (`a`, `b`)", the code says what the words before it mean."""
    start = rest[: _MOST_SKIPPED + 3].find("snippets.examples")
    if start is None or not _can_be_skipped(start.before):
        return snippets, rest
    shown, after = read_snippets(rest[start.end :].skip("snippets.examples", "snippets.separator"), is_import=False)
    after = after.skip("snippets.and_so_on")
    is_bracketed = start.words.has("snippets.opening")
    if not shown or (is_bracketed and not after.opening("snippets.closing")):
        return snippets, rest
    # An example of something that we can't name, such as a vague name, may be fine elsewhere.
    shown = [each for each in shown if snippets or each.is_known or _CALL.search(each.name)]
    new = [each for each in shown if each not in snippets]
    return snippets + new, after.skip("snippets.closing")


def _after_unknown_words(words: Words) -> tuple[list[Snippet], Words]:
    """As in "no temporary debugging `print()` calls"."""
    for count in range(1, _MOST_SKIPPED):
        if words[count : count + 1].code() and _can_be_skipped(words[:count]):
            snippets, rest = read_snippets(words[count:], is_import=False)
            return [each for each in snippets if each.is_known or each.name.endswith("()")], rest
    return [], words


def _can_be_skipped(words: Words) -> bool:
    if any(token.kind != "word" for token in words):
        return False
    return not any(words.has(group) for group in _NARROWING)


def _rejections(instruction: Instruction) -> Iterator[Rejection]:
    words = instruction.words.trimmed()
    for match in words.find_all("snippets.rejection"):
        if _is_an_order(match, instruction):
            is_import = match.entry.get("is_import", bool(match.before.opening("snippets.importing")))
            is_choice = match.entry.get("needs") in ("snippets.choice", "snippets.firm_preference")
            yield Rejection(match.before, match.after, is_import, is_choice)
    replaced = words.opening("snippets.replaced")
    choice = replaced.after.find("snippets.choice") if replaced else None
    if choice:
        yield Rejection(choice.after, choice.before.trimmed(), is_choice=True)
    for phrase in words.find_all("snippets.banned_act"):
        yield Rejection(Words(), read_words(phrase.entry["bans"]) + phrase.after)
    verdict = words.find("snippets.verdict")
    if verdict:
        yield Rejection(Words(), verdict.before[len(instruction.parts.label) :].trimmed() + verdict.after)
    if instruction.parts.stance == "ban":
        # An item under "Never:" has no word of denial itself.
        if not words.has("grammar.stance"):
            yield Rejection(Words(), words.skip("snippets.using"))
        return
    # "Named exports only" rules out default exports.
    chosen = words.find("snippets.opposite")
    if chosen and words.has("snippets.only"):
        yield Rejection(Words(), read_words(chosen.entry["bans"]) + chosen.after.without("snippets.only"))


def _is_an_order(match: Match, instruction: Instruction) -> bool:
    needs = match.entry.get("needs")
    if needs is None:
        subject = instruction.parts.subject
        if match.before.ending("snippets.statement_of_fact"):
            return False
        return not subject or subject.has("snippets.author")
    if needs == "snippets.nothing":
        if match.after.has("snippets.finite_verb"):
            return False
        return not match.before or bool(match.before.ending("snippets.break"))
    starts = (match.before, *match.before.split("snippets.break"))
    return any(start.skip("grammar.filler", "grammar.addressee").opening(needs) for start in starts)


def _belongs_elsewhere(instruction: Instruction, snippet: Snippet) -> bool:
    """An emoji may be banned from commits or replies, and not from files."""
    if not places_of(instruction):
        return False
    if snippet.is_prose:
        return not any(instruction.words.has(group) for group in ("sources.part", "sources.language"))
    if snippet.is_known or snippet.languages:
        return False
    # A reason such as "the linter will reject the PR" doesn't say where the text goes.
    parts = instruction.parts
    said = parts.label + parts.opening + parts.subject + parts.body + parts.condition
    lead_in = [instruction.lead_in.words] if instruction.lead_in else []
    return any(map(places_in, (said, *lead_in, *instruction.headings[:2])))


def _apart_from(snippet: Snippet, others: Words) -> Snippet | None:
    """The pattern must not find the replacement that the sentence recommends."""
    if snippet.is_known or snippet.anywhere:
        return snippet
    for regex in (snippet.regex, rf"(?<![.:]){snippet.regex}(?![.:]\w)"):
        if not any(re.search(regex, token.text) for token in others.code()):
            return replace(snippet, regex=regex)
    return None


def _draft(instruction: Instruction, snippet: Snippet, before: Words, rest: Words) -> Draft:
    files = Files()
    files.read_names(instruction.parts.subject)
    opening = files.read(instruction.parts.opening)
    if _is_the_job_of_a_call(opening, instruction, snippet):
        opening = Words()
    unread = _unread(files, rest) + opening + files.read(_purpose_of_choice(before))
    files.read_titles(instruction)
    doubt = None
    setting = unread.trimmed().opening("snippets.setting")
    if setting:
        unread = _unread(files, setting.after)
    if not _is_harmless(_without_asides(unread, before).trimmed(), snippet):
        doubt = NARROWED
    elif instruction.prose.is_skill and _is_advice(instruction, snippet):
        doubt = API_ADVICE
    matcher = files.matcher(snippet.languages, snippet.is_prose) | {"added": {"regex": snippet.pattern}}
    if setting:
        matcher["not"] = [*matcher.get("not", []), {"added": {"not": {"regex": setting.entry["regex"]}}}]
    name = f"no {snippet.name}"
    if len(set(files.parts)) == 1:
        name += f" in {files.parts[0]}"
    written = {"forbid": matcher}
    if instruction.parts.unless_asked:
        written["unless"] = _request_for(snippet, rest)
    return Draft(written, doubt, name=name, covers_condition=doubt != NARROWED)


def _is_the_job_of_a_call(opening: Words, instruction: Instruction, snippet: Snippet) -> bool:
    """In "for name resolution, use `a.lookup()`; don't use `b.lookup()`", the call has no other job."""
    if not opening.opening("chores.purpose") or not _QUALIFIED_CALL.fullmatch(snippet.name):
        return False
    job = opening[1:]
    if len(job) > 2 or not _can_be_skipped(job) or not str(job).endswith(("tion", "ing", "ment")):
        return False
    same_sentence = [each for each in (instruction, *instruction.earlier(1)) if each.sentence == instruction.sentence]
    return any(token.text != snippet.name for each in same_sentence for token in each.parts.body[:2].code())


def _without_asides(unread: Words, before: Words) -> Words:
    """Beside a replacement, the job that both do narrows nothing: "for output, use `echo()` instead of `print()`"."""
    if before.code() and not unread.has("snippets.allowance"):
        unread = unread.without("snippets.job")
    return unread if not is_everyday(unread) else Words()


def _is_harmless(unread: Words, snippet: Snippet) -> bool:
    """Plain words after a text only describe it, as in "no `any` escape hatches" and "no `alert()` dialogs"."""
    if not unread:
        return True
    end = unread.find("snippets.explanation")
    if end and (not end.before or end.after.has("snippets.allowance")):
        return False
    if snippet.is_prose:
        return False
    said = end.before if end else unread
    is_a_name = len(said) == 1 or (len(said) < _MOST_SKIPPED and said.ending("snippets.noun") is not None)
    return (snippet.is_known or is_a_name) and _can_be_skipped(said)


def _request_for(snippet: Snippet, rest: Words) -> dict[str, Any]:
    """A prompt that names the text, or the purpose in "unless asked to optimise"."""
    names = re.findall(r"\w+", snippet.name)[-1:]
    for asked in rest.find_all("grammar.unless_asked"):
        if asked.after.opening("snippets.infinitive"):
            names += [token.word[:_STEM] for token in asked.after[1:2]]
    stems = [re.escape(re.sub("e?s$", "", name)) for name in names]
    return {"event": "human_input", "text": {"regex": rf"(?i)\b(?:{'|'.join(stems)})"}}


def _is_advice(instruction: Instruction, snippet: Snippet) -> bool:
    return instruction.parts.stance == "order" or not snippet.is_known


def _purpose_of_choice(before: Words) -> Words:
    """In "use `a` for retries instead of `b`", it is "for retries"."""
    choices = list(before.find_all("snippets.choice"))
    if not choices:
        return Words()
    return _from(choices[-1].after, "snippets.purpose")


def _unread(files: Files, rest: Words) -> Words:
    """What follows the text, other than which files are meant, why, and what to do instead."""
    asked = rest.find("grammar.unless_asked") or rest.trimmed().ending("grammar.last_resort")
    if asked:
        rest = asked.before
    rest = files.read(rest.skip("snippets.closing"))
    if rest.opening("snippets.explanation"):
        return _unread_in_explanation(files, rest)
    if not rest.opening("snippets.separator"):
        return rest
    # The list goes on with things that no pattern shows, and what follows its last item holds for all.
    *_, last = rest.find_all("snippets.separator")
    purpose = _from(last.after, "snippets.purpose")
    if purpose.opening("snippets.explanation"):
        purpose = Words()
    return files.read(purpose) + files.read(_from(rest, "snippets.allowance"))


def _unread_in_explanation(files: Files, rest: Words) -> Words:
    first = rest.tokens[0]
    is_compound = (first.text, first.gap) == ("-", "")
    if is_compound:
        return rest
    allowance = _from(rest, "snippets.allowance")
    if allowance:
        return files.read(allowance).skip("snippets.closing")
    if rest[1:].opening("snippets.purpose"):
        return files.read(rest[1:]).skip("snippets.closing")
    if rest.opening("snippets.opening"):
        return _unread(files, _from(rest, "snippets.closing"))
    return Words()


def _from(words: Words, group: str) -> Words:
    """The words from the group's first phrase on."""
    match = words.find(group)
    return words[match.start :] if match else Words()
