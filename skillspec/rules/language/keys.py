"""The keys that `by` divides a count among."""

from itertools import product

from msgspec.structs import replace

from skillspec.rules.language.ranges import Range

# A value for each name in `by`. A part that is None stands for all values, and new keys start from such a range.
Key = tuple[str | None, ...]


def is_whole(key: Key) -> bool:
    return None not in key


def covers(wide: Key, narrow: Key) -> bool:
    return all(part in (None, other) for part, other in zip(wide, narrow, strict=True))


def text_of(key: Key) -> str:
    return ", ".join(map(str, key))


def start_range(ranges: dict[Key, Range], key: Key) -> None:
    """Give the key a range. Where two partial keys overlap, the overlap gets one too, since both will change it."""
    keys = [key]
    if not is_whole(key):
        overlaps = (_filled_from(key, other) for other in ranges)
        keys += [overlap for overlap, other in zip(overlaps, ranges, strict=True) if covers(other, overlap)]
    ranges.update({each: _inherited(ranges, each) for each in keys if each not in ranges})


def _filled_from(key: Key, other: Key) -> Key:
    return tuple(theirs if part is None else part for part, theirs in zip(key, other, strict=True))


def _inherited(ranges: dict[Key, Range], key: Key) -> Range:
    """A copy of the narrowest range that has stood for the key so far."""
    for wider in product(*((part, None) for part in key)):
        if wider in ranges:
            return replace(ranges[wider])
    return Range()
