"""Text that a new file must have: a licence header, or "`t.Parallel()` in tests"."""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.compiler.prose.frame import Draft
from skillspec.compiler.prose.frames.text_files import Files
from skillspec.compiler.prose.frames.text_snippets import Snippet, read_snippet
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.vocabulary import table
from skillspec.compiler.prose.words import Words

_LICENCE: Final = Snippet("licence header", r"(?i)copyright|licen[sc]e|SPDX", is_known=True)


def read_required_text(instruction: Instruction) -> Iterator[Draft]:
    parts = instruction.parts
    if parts.stance not in ("duty", "order", "description"):
        return
    words = parts.opening + parts.subject + parts.body
    holder = words.find("snippets.holder")
    if holder is None or words.has("messages.denial"):
        return
    snippet = _wanted((holder.before + holder.after).trimmed())
    if snippet is None:
        return
    files = Files(languages=[match.entry["name"] for match in holder.words.find_all("sources.language")])
    files.globs = [f"*{token.text.lstrip('*')}" for token in holder.words.code() if token.text[0] in ".*"]
    if holder.words.code() and not files.globs:
        return
    files.read_titles(instruction)
    sign = r"\S"
    if holder.words.has("sources.part"):
        # "Use `f()` in tests" only offers a helper.
        if parts.stance != "duty":
            return
        files.parts, sign = ["tests"], table("snippets.has_tests")
    elif not any((files.languages, snippet.languages, snippet.is_known)):
        return
    kept = "|".join([snippet.regex, *_excuses(instruction, snippet)])
    matcher = files.matcher(snippet.languages) | {"created": True, "added": {"regex": sign}}
    matcher["content"] = {"not": {"regex": kept}}
    yield Draft({"forbid": matcher}, name=f"new files have {snippet.name}")


def _wanted(words: Words) -> Snippet | None:
    verb = words.opening("snippets.holding")
    # A list of conventions may leave the verb out: "`'use strict'` at the top of every file".
    if verb is None and not words[1:].opening("snippets.position"):
        return None
    wanted = verb.after if verb else words
    if wanted[:7].has("snippets.header"):
        return _LICENCE
    wanted = wanted.skip("snippets.modifier")
    if wanted[1:].skip("snippets.noun", "snippets.position").trimmed():
        return None
    for token in wanted[:1].code():
        # The arguments of a call are only a sample.
        return read_snippet(token._replace(text=re.sub(r"(?<=\w)\(.+\)$", "()", token.text)))
    return None


def _excuses(instruction: Instruction, snippet: Snippet) -> list[str]:
    """A file is excused if it uses a name that a following exception gives, or one that rules the text out."""
    names = list(table("snippets.excuses").get(snippet.name, []))
    for each in instruction.later(2):
        for token in each.parts.exception.code():
            names += re.findall(r"\w+", token.text)[-1:]
    return list(dict.fromkeys(names))
