"""The one form of a rule, and the six kinds that are shorthand for it."""

import math
import re
from functools import cached_property
from typing import Annotated, Any, Final

from msgspec import Meta, Struct, structs

from skillspec.steps.matching import Matcher
from skillspec.steps.scopes import Per

_SECONDS_BY_UNIT: Final = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}


class Form(Struct, frozen=True, dict=True):
    """When `when` happens, the number of `count` since the last `since` is within bounds, for each scope and key."""

    when: Matcher | None  # None means at the end of the scope.
    count: Matcher | None
    since: Matcher | None = None
    at_least: int = 0
    at_most: float = math.inf
    per: Per = "task"
    by: tuple[str, ...] = ()  # Fields, or named groups of a regex.
    within: float | None = None  # The count is also judged this many seconds after it starts.
    since_comes_first: bool = False  # A step that matches `since` is then neither judged nor counted.

    @cached_property
    def matchers(self) -> list[Matcher]:
        return list(dict.fromkeys(filter(None, (self.when, self.count, self.since))))

    @cached_property
    def wanted_fields(self) -> set[str]:
        return {name for matcher in self.matchers for name in matcher.wanted_fields} | set(self.by)


class Shorthand(Struct, kw_only=True, forbid_unknown_fields=True):
    per: Per = "task"
    by: str | Annotated[tuple[str, ...], Meta(min_length=1)] = ()

    def form(self) -> Form:
        by = (self.by,) if isinstance(self.by, str) else self.by
        return structs.replace(self.expand(), per=self.per, by=by)

    def expand(self) -> Form:
        raise NotImplementedError


class LongForm(Shorthand):
    when: Any
    count: Matcher
    since: Matcher | None = None
    at_most: Annotated[int, Meta(ge=0)] | None = None
    at_least: Annotated[int, Meta(ge=1)] | None = None
    within: Any = None

    def expand(self) -> Form:
        if (self.at_most is None) == (self.at_least is None):
            raise ValueError("a rule with `count` needs either `at_most` or `at_least`")
        if isinstance(self.when, str) and self.when != "end":
            raise ValueError("`when` must be a matcher, or the word end")
        when = None if self.when == "end" else Matcher(self.when)
        if self.at_least:
            form = Form(when, self.count, self.since, at_least=self.at_least)
        else:
            form = Form(when, self.count, self.since, at_most=self.at_most or 0)
        if self.within is None:
            return form
        if when or self.at_most != 0:
            raise ValueError("`within` goes only with `when: end` and `at_most: 0`")
        return structs.replace(form, within=_seconds(self.within))


class Forbid(Shorthand):
    match: Matcher

    def expand(self) -> Form:
        return Form(when=self.match, count=None, at_most=-1)


class Limit(Shorthand):
    count: Matcher
    max: Annotated[int, Meta(ge=0)]

    def expand(self) -> Form:
        return Form(when=self.count, count=self.count, at_most=self.max - 1)


class Before(Shorthand):
    first: Matcher
    then: Matcher
    since: Matcher | None = None

    def expand(self) -> Form:
        return Form(when=self.then, count=self.first, since=self.since, at_least=1)


class After(Shorthand):
    when: Matcher
    then: Matcher
    within: Any = None

    def expand(self) -> Form:
        within = None if self.within is None else _seconds(self.within)
        return Form(when=None, count=self.when, since=self.then, at_most=0, within=within)


class Every(Shorthand):
    count: Matcher
    then: Matcher
    n: Annotated[int, Meta(ge=1)]

    def expand(self) -> Form:
        limit = Limit(self.count, self.n).expand()
        return structs.replace(limit, since=self.then, since_comes_first=True)


class Require(Shorthand):
    match: Matcher

    def expand(self) -> Form:
        return Form(when=None, count=self.match, at_least=1)


KINDS: Final[dict[str, type[Shorthand]]] = {
    "forbid": Forbid,
    "limit": Limit,
    "before": Before,
    "after": After,
    "every": Every,
    "require": Require,
    "count": LongForm,
}


def _seconds(duration: Any) -> float:
    text = str(duration).lower().replace(" ", "")
    part = rf"(\d{{1,9}}(?:\.\d+)?)({'|'.join(_SECONDS_BY_UNIT)})(?![a-z])"
    if not re.fullmatch(f"(?:{part})+", text):
        raise ValueError("`within` must be a time with its unit, such as 90s, 10m or 1h30m")
    return sum(float(number) * _SECONDS_BY_UNIT[unit] for number, unit in re.findall(part, text))
