"""Which files a sentence about their text covers."""

from dataclasses import dataclass, field
from typing import Any

from skillspec.compiler.prose import spans
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.vocabulary import table
from skillspec.compiler.prose.words import Words


@dataclass
class Files:
    languages: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)  # "tests", "product" or "code".
    globs: list[str] = field(default_factory=list)
    exempt: list[str] = field(default_factory=list)

    def read(self, words: Words) -> Words:
        """Take in each "in tests" or "outside `src/`" that the words start with, and return the rest."""
        words = words.skip("snippets.harmless")
        outside = words.trimmed().opening("sources.outside")
        preposition = outside or words.trimmed().opening("sources.inside")
        if preposition is None:
            return words
        named = Files()
        rest = named.read_names(preposition.after)
        if outside:
            exempt = named.globs + named._test_globs()
            self.exempt += exempt
            return self.read(rest) if exempt else words
        if named == Files():
            return words
        self.languages += named.languages
        self.parts += named.parts
        self.globs += named.globs
        return self.read(rest)

    def read_names(self, words: Words) -> Words:
        """Take in a list such as "tests, docs or `src/`", and return the rest."""
        start = words.skip("sources.connective")
        language = start.opening("sources.language")
        if language:
            self.languages.append(language.entry["name"])
            return self.read_names(language.after)
        part = start.opening("sources.part")
        if part:
            self.parts.append(part.entry["part"])
            return self.read_names(part.after)
        area = start.opening("timing.area")
        if area:
            self.globs += area.entry["paths"]
            return self.read_names(area.after)
        for token in start[:1].code():
            path = spans.path(token.text)
            if path:
                self.globs += path.values
                return self.read_names(start[1:])
        return words

    def read_titles(self, instruction: Instruction) -> None:
        """What the sentence leaves open, its label or its headings may say."""
        for title in [instruction.parts.label, *instruction.headings[:2]]:
            if not self.parts:
                self.parts = _parts_in_title(title)
            if not self.languages:
                self.languages = [match.entry["name"] for match in title.find_all("sources.language")]

    def matcher(self, languages: list[str], is_prose: bool = False) -> dict[str, Any]:
        """`languages` are those in which the text can occur."""
        endings = _endings(self._prose_languages() if is_prose else self._code_languages(languages))
        globs = self.globs or self._test_globs()
        others = self._exemptions(endings)
        matcher: dict[str, Any] = {"event": "file_write", "path": globs or "./**"}
        if endings:
            of_kind = {"regex": rf"\.(?:{'|'.join(endings)})$"}
            if globs:
                others.append({"path": {"not": of_kind}})
            else:
                matcher["path"] = of_kind
        if others:
            matcher["not"] = others
        return matcher

    def _test_globs(self) -> list[str]:
        if set(self.parts) == {"tests"}:
            return list(table("sources.tests"))
        return []

    def _exemptions(self, endings: list[str]) -> list[dict[str, Any]]:
        exempt = list(self.exempt)
        if set(self.parts) - {"code"} == {"product"}:
            exempt += table("sources.tests") + table("sources.not_product")
        if not exempt:
            return []
        matchers: list[dict[str, Any]] = [{"path": exempt}]
        if "rs" in endings and "tests.*" in exempt:
            matchers.append({"path": "*.rs", "added": {"regex": table("sources.inline_test")}})
        return matchers

    def _prose_languages(self) -> list[str]:
        if "code" in self.parts:
            return self.languages + _all_code()
        return self.languages

    def _code_languages(self, possible: list[str]) -> list[str]:
        possible = possible or _all_code()
        return [name for name in self.languages if name in possible] or possible


def _all_code() -> list[str]:
    return [row["name"] for row in table("sources.language") if not row.get("is_prose")]


def _endings(languages: list[str]) -> list[str]:
    rows = [row for row in table("sources.language") if row["name"] in languages]
    return list(dict.fromkeys(ending for row in rows for ending in row["endings"]))


def _parts_in_title(title: Words) -> list[str]:
    match = title.trimmed().opening("sources.part_heading")
    if match is None or match.after:
        return []
    return [match.entry["part"]]
