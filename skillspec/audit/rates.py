"""Rates of groups of sessions, with intervals, and the change across a date.

Occasions within a session are not independent, so an interval uses an effective number of occasions, which comes from
the variance between sessions. With few sessions it approaches the worst case, in which each session is one observation.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Final

from skillspec.audit.model import NOT_RECORDED, Change, Comparison, Group, Interval, Rate, Session, Split
from skillspec.core.report import Tally

_Z: Final = 1.959964  # For 95%.
_SESSIONS_FOR_HALF_TRUST: Final = 10


def group_of(label: str, sessions: Sequence[Session]) -> Group:
    by_rule: defaultdict[str, list[Tally]] = defaultdict(list)
    for session in sessions:
        for rule, tally in session.tallies.items():
            by_rule[rule].append(tally)
    return Group(label, len(sessions), {rule: rate_of(tallies) for rule, tallies in by_rule.items()})


def split(sessions: Sequence[Session], by: Split) -> list[Group]:
    by_label: defaultdict[str, list[Session]] = defaultdict(list)
    for session in sessions:
        by_label[_label_of(session, by)].append(session)
    groups = [group_of(label, by_label[label]) for label in sorted(by_label)]
    if by == "week":
        return groups
    return sorted(groups, key=lambda group: -group.sessions)


def _label_of(session: Session, by: Split) -> str:
    if by == "client":
        return session.client
    if by == "model":
        return session.model or NOT_RECORDED
    if session.start is None:
        return NOT_RECORDED
    day = session.start.date()
    return (day - timedelta(days=day.weekday())).isoformat()


def compare(sessions: Sequence[Session], day: date) -> Comparison:
    """A session with no time is on neither side."""
    dated = [(session.start.date(), session) for session in sessions if session.start]
    before = group_of("before", [session for start, session in dated if start < day])
    after = group_of("after", [session for start, session in dated if start >= day])
    changes = {}
    for rule in before.rates:
        if rule in after.rates and (change := change_between(before.rates[rule], after.rates[rule])):
            changes[rule] = change
    return Comparison(day, before, after, changes)


def change_between(before: Rate, after: Rate) -> Change | None:
    """The interval is Newcombe's, which joins the Wilson intervals of the two sides."""
    old, new = before.tally.share_kept, after.tally.share_kept
    if old is None or new is None or before.interval is None or after.interval is None:
        return None
    difference = new - old
    low = difference - math.hypot(new - after.interval.low, before.interval.high - old)
    high = difference + math.hypot(after.interval.high - new, old - before.interval.low)
    interval = Interval(low, high)
    if low > 0:
        return Change(difference, interval, "better")
    if high < 0:
        return Change(difference, interval, "worse")
    return Change(difference, interval, "unclear")


def rate_of(tallies: Sequence[Tally]) -> Rate:
    """Each tally is that of one session."""
    total = sum(tallies, Tally())
    interval = None
    if total.share_kept is not None:
        decided = [tally for tally in tallies if tally.decided]
        interval = wilson(total.share_kept, _effective_size(decided, total.share_kept))
    return Rate(total, len(tallies), sum(tally.broken > 0 for tally in tallies), interval)


def wilson(share: float, size: float) -> Interval:
    weight = _Z**2 / size
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Interval(max(0.0, centre - margin), min(1.0, centre + margin))


def _effective_size(tallies: Sequence[Tally], share: float) -> float:
    """How many independent occasions would tell as much. An agent that skips one check tends to skip the next.

    The variance between sessions gives that number. Few sessions show it badly, so it is drawn towards the worst
    case, in which all the occasions of a session end alike.
    """
    occasions = sum(tally.decided for tally in tallies)
    worst_size = occasions**2 / sum(tally.decided**2 for tally in tallies)
    degrees = len(tallies) - 1
    if not degrees or share in (0, 1):
        return worst_size
    squares = sum((tally.kept - share * tally.decided) ** 2 for tally in tallies)
    variance = squares * len(tallies) / degrees / occasions**2
    seen_size = min(occasions, share * (1 - share) / variance) if variance else occasions
    trust = degrees / (degrees + _SESSIONS_FOR_HALF_TRUST)
    return 1 / (trust / max(seen_size, worst_size) + (1 - trust) / worst_size)
