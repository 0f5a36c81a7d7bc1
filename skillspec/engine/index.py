"""Rules indexed by kind of step and by program, so that a rule that can't match a step costs nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from skillspec.core.events import ToolCall, looks_like_a_shell
from skillspec.shell.command import UNKNOWN
from skillspec.steps.matching import Clause, Matcher
from skillspec.steps.step import Step


class RuleIndex:
    """A rule is known by its place in the list. One that has None for its matchers sees every step."""

    def __init__(self, matchers_by_rule: Sequence[Iterable[Matcher] | None]) -> None:
        self._for_any_kind: set[int] = set()
        self._by_kind: defaultdict[str, set[int]] = defaultdict(set)
        # These rules match only a command that holds the program's name, and then the word.
        self._by_program: dict[str, defaultdict[str, set[int]]] = {}
        self._for_some_program: set[int] = set()
        for rule, matchers in enumerate(matchers_by_rule):
            if matchers is None:
                self._for_any_kind.add(rule)
                continue
            for matcher in matchers:
                for clause in matcher.clauses:
                    self._add(rule, clause)
        for rules in self._by_kind.values():
            rules |= self._for_any_kind

    def rules_for(self, step: Step) -> set[int]:
        rules = self._by_kind.get(step.kind, self._for_any_kind)
        if type(step.event) is not ToolCall or not self._by_program:
            return rules
        if step.command is None:
            may_hide_a_command = not step.is_parsed or looks_like_a_shell(step.event.tool)
            return rules | self._for_some_program if may_hide_a_command else rules
        text = step.searched_text
        if text is None:
            return rules | self._for_some_program
        for program, by_word in self._by_program.items():
            if program in text:
                rules = rules.union(*(each for word, each in by_word.items() if word in text or UNKNOWN in text))
        return rules

    def _add(self, rule: int, clause: Clause) -> None:
        for program, word in clause.needed_words:
            self._by_program.setdefault(program, defaultdict(set))[word].add(rule)
            self._for_some_program.add(rule)
        if clause.needed_words:
            return
        if clause.kinds is None:
            self._for_any_kind.add(rule)
        for kind in clause.kinds or ():
            self._by_kind[kind].add(rule)
