"""The one counter behind every rule of the language."""

import math
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import product
from typing import Any, Final

from msgspec import structs

from skillspec.core.events import Event
from skillspec.core.report import Finding
from skillspec.core.truth import Truth, any_of
from skillspec.core.wording import shorten
from skillspec.engine.steps import StepMonitor
from skillspec.rules.language import wording
from skillspec.rules.language.form import Form
from skillspec.rules.language.keys import Key, covers, is_whole, start_range, text_of
from skillspec.rules.language.ranges import Range
from skillspec.steps.matching import Matcher
from skillspec.steps.paths import StepPath
from skillspec.steps.reach import Reach, is_work_on_project
from skillspec.steps.scopes import BOUNDARY_EVENTS, NO_ITERATION, NO_SESSION, Scope
from skillspec.steps.step import Step, Unrecorded

_ANY_WRITE: Final = Matcher({"event": "file_write"})
_NOT_COUNTED: Final = nullcontext()
NEEDS_A_SESSION: Final = "events belong to no session; give them a `session`, or record session_start"


class Counter(StepMonitor):
    """Keeps a range for each scope and key. Its two subclasses judge the range at a trigger, or at the scope's end."""

    params: Form

    @classmethod
    def needs_for(cls, params: Form) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*kinds_of(*params.matchers), *BOUNDARY_EVENTS[params.per]]))

    def setup(self) -> None:
        self.matchers: list[Matcher] = [*self.params.matchers, *filter(None, [self.check.unless])]
        self.per, self.by = self.params.per, self.params.by
        self._reach = self.check.reach
        self._is_in_force = self._reach is None or not self._reach.is_narrow
        if not self._is_in_force:
            self.also_sees = [_ANY_WRITE]
        self._names_outside_path = any(matcher.names_absolute_path for matcher in self.matchers)
        self.ranges: dict[Scope, dict[Key, Range]] = {}
        self._waivers: dict[Scope, Truth] = {}
        self._spellings: dict[str, str] = {}  # A file's key is the first spelling of its path.

    def on_step(self, step: Step) -> None:
        scope = step.scopes[self.per]
        if scope == NO_ITERATION:
            return
        self.pass_time(step)
        if self.check.unless:
            self._waivers[scope] = any_of((self._waivers.get(scope, False), self.check.unless.is_met_by(step)))
        if self._reach:
            self._is_in_force = self._is_in_force or self._reach.is_entered_by(step)
            is_covered = self._is_covered(step, self._reach)
            if is_covered is False:
                return
            if is_covered is None:
                step = structs.replace(step, is_certain=False)
        self.enter(scope)
        self.take(scope, step)

    def _is_covered(self, step: Step, reach: Reach) -> Truth:
        """A duty may be met from anywhere in the project, and by reading a file that lies anywhere."""
        is_covered = reach.covers(step)
        if is_covered or (step.path and self._names_outside_path):
            return True
        duty = self.params.count if self.params.at_least else self.params.since
        if duty is None or duty.matches(step) is False:
            return is_covered
        return step.kind == "file_read" or is_work_on_project(step)

    def pass_time(self, step: Step) -> None:
        """Judge what fell due before the step, which is too late to waive it."""

    def take(self, scope: Scope, step: Step) -> None:
        raise NotImplementedError

    def enter(self, scope: Scope) -> None:
        """What follows is judged in this scope, which may have been waived."""
        self.is_waived = self._waivers.get(scope, False) if self._is_in_force else True

    def on_scope_end(self, scope: Scope, step: Step) -> None:
        if scope == NO_ITERATION:
            self.doubt(step.event, "an iteration ends with no iteration_start")
        if scope.per != "session":  # A session may come back, and its count with it.
            self.ranges.pop(scope, None)
            self._waivers.pop(scope, None)

    # A step that works for the agent must meet a duty. One that works against it need only have happened.

    def counts(self, step: Step) -> Truth:
        count = self.params.count
        if count is None:
            return False
        if self.params.at_least:
            return count.is_met_by(step)
        return self.is_loaded_at(step) and count.happened(step)

    def resets(self, step: Step) -> Truth:
        since = self.params.since
        if since is None:
            return False
        return since.happened(step) if self.params.at_least else since.is_met_by(step)

    def add(self, scope: Scope, step: Step, is_sure: bool) -> list[tuple[Range, Step]]:
        """Count the step, and return each range that has it, with the copy of the step that the range keeps."""
        kept = wording.without_long_text(step, self.matchers)
        added = []
        for key, is_known in self.keys_of(step, self.params.count):
            if not is_whole(key) and not self.params.at_least:
                self.doubt_key(step)
                continue
            # Without a key, nothing shows whose requirement the step met.
            meets_all = is_whole(key) or not self.watches_work
            for counted in self.ranges_for(scope, key):
                counted.add(kept, is_sure and is_known and meets_all)
                added.append((counted, kept))
        # A loop may have gone round often enough to reach a lower bound, or to pass an upper one.
        if self.params.at_least > 1 or (self.params.when is None and 0 < self.params.at_most < math.inf):
            self.allow_for_repeats(scope, step)
        return added

    def allow_for_repeats(self, scope: Scope, step: Step) -> None:
        count = self.params.count
        if count is None or not step.may_repeat or (step.command and not count.is_per_command):
            return
        for key, _ in self.keys_of(step, count):
            for counted in self.ranges_for(scope, key):
                counted.add_any_number(wording.without_long_text(step, self.matchers))

    def reset(self, scope: Scope, step: Step, is_sure: bool) -> None:
        kept = wording.without_long_text(step, self.matchers)
        if not self.by:
            self.range_of(scope, ()).reset(kept, is_sure)
            return
        for key, is_known in self.keys_of(step, self.params.since):
            for counted in self.ranges_for(scope, key):
                counted.reset(kept, is_sure and is_known)
            if is_sure and is_known and set(key) == {None} and not self.watches_work:
                self.ranges[scope] = {key: self.range_of(scope, key)}  # All the keys are alike again.

    def keys_of(self, step: Step, matcher: Matcher | None) -> list[tuple[Key, bool]]:
        """Each key of a step that the matcher matched, with whether it is known."""
        if not self.by or matcher is None:
            return [((), True)]
        keys: dict[tuple[Key, bool], None] = {}
        for values in product(*(matcher.values_of(name, step) or [None] for name in self.by)):
            is_known = all(value is not Unrecorded for value in values)
            keys[tuple(map(self._spell, values)), is_known] = None
        return list(keys)

    def _spell(self, value: Any) -> str | None:
        if value is None or value is Unrecorded:
            return None
        if isinstance(value, StepPath):
            return self._spellings.setdefault(value.identity(), value.located)
        return str(value)

    def range_of(self, scope: Scope, key: Key) -> Range:
        ranges = self.ranges.setdefault(scope, {})
        if key not in ranges:
            start_range(ranges, key)
        return ranges[key]

    def ranges_for(self, scope: Scope, key: Key) -> list[Range]:
        """A step without the field `by` stands for all of its values."""
        own = self.range_of(scope, key)
        if is_whole(key):
            return [own]
        return [counted for other, counted in self.ranges[scope].items() if covers(key, other)]

    def is_loaded_at(self, step: Step) -> bool:
        return step.event.order >= self.loaded_at

    def is_surely_broken_in(self, scope: Scope) -> bool:
        """A duty that all the steps with no session leave unmet is unmet, unless a session may have met it."""
        return scope != NO_SESSION or not self.task.sessions

    def occasion(self, event: Event, key: Hashable, is_sure: bool = True) -> AbstractContextManager[None]:
        """What the rule concludes inside this context is the outcome of one occasion."""
        if self.results.occasions is None or not self._is_in_force:
            return _NOT_COUNTED
        return self.results.occasions.judging(event, key, is_sure)

    def note_kept(self, counted: Range) -> None:
        """The count is within its bounds, unless a gap in the trace hides a step that works against the agent."""
        occasions = self.results.occasions
        if occasions is None or self.is_waived:
            return
        if self.params.at_least:
            absent, since = kinds_of(self.params.since), counted.first_sure
        else:
            absent, since = kinds_of(self.params.count), counted.reset_by
        occasions.rest_on(absent)
        if gap := self.evidence.gap_since(absent, since.event if since else None):
            occasions.doubt(gap.reason)

    def report(
        self, event: Event, template: str, parts: dict[str, Any], stored: str | None = None, **details: Any
    ) -> Finding | None:
        """Fail with a message whose `parts` may be steps and matchers. The details are those of `fail`."""
        message, fingerprint = self.wordings(template, parts, stored)
        return self.fail(event, message, fingerprint=fingerprint, **details)

    def wordings(self, template: str, parts: dict[str, Any], stored: str | None = None) -> tuple[str, str | None]:
        """The message, and its short form if that differs. Stored baselines hold the short form, so it must stay.

        `stored` is the template of the short form, where the message has other words.
        """
        full, short = dict(parts), dict(parts)
        for name, part in parts.items():
            if isinstance(part, Step):
                full[name] = wording.name_in_full(part, self.matchers, self._by_command)
                short[name] = part.describe(self._by_command, with_quotes=False)
            elif isinstance(part, Matcher):
                full[name] = wording.matcher_in_full(part)
        message, fingerprint = template.format_map(full), (stored or template).format_map(short)
        return message, None if fingerprint == message else fingerprint

    def name(self, step: Step) -> str:
        return step.describe(self._by_command)

    @property
    def _by_command(self) -> bool:
        matchers = self.params.matchers
        return any("command" in each.names for each in matchers) or "file_read" in kinds_of(*matchers)

    def describe(self, scope: Scope, key: Key = ()) -> str:
        """The end of a message, such as " in this session for path a.py"."""
        where = "" if scope.per == "task" or scope == NO_SESSION else f" in this {scope.per}"
        return f"{where} for {', '.join(self.by)} {shorten(text_of(key))}" if any(key) else where

    def doubt_step(self, step: Step) -> None:
        from skillspec.rules.language.doubts import why_in_doubt

        cause = why_in_doubt(step, self.matchers)
        self.doubt(step.event, f"the rule may or may not match {self.name(step)}: {cause}")

    def doubt_key(self, step: Step) -> None:
        self.doubt(step.event, f"{self.name(step)} has no `{', '.join(self.by)}`")


@lru_cache(maxsize=1024)
def kinds_of(*matchers: Matcher | None) -> tuple[str, ...]:
    """The events that the matchers name."""
    kinds = (kind for matcher in filter(None, matchers) for kind in sorted(matcher.kinds or ()))
    return tuple(dict.fromkeys(kinds))
