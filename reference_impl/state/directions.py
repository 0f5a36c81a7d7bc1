"""What counts as the same direction or finding, and which direction comes next."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Final

_FRAMES: Final = (
    "Change the method: use no technique that the stalled iterations relied on.",
    "Change the data: work from other inputs, or from another representation of them.",
    "Reverse an assumption that all earlier iterations shared.",
    "Change the objective: solve a simpler or a stricter problem first.",
    "Borrow a method from another field.",
)

# A stage that isn't an experiment has no method or data to change.
EDITING_FRAMES: Final = [
    "Take only the first fault of the gate, and mend it in full.",
    "Rewrite the part that keeps failing from nothing, in a simpler form.",
    "Assume that the earlier iterations misread the gate. Read its faults word by word before you change a file.",
]

# Punctuation is noise unless it changes a number or a name: `lr=1.5` is not `lr=15`, nor `C++` `C`.
_PUNCTUATION: Final = re.compile(
    r"(?P<kept>(?<=\d)\.(?=\d)|(?<!\w)[-.](?=\.?\d)|(?<=\de)-(?=\d)|[<>≤≥]|(?<=[a-z])(?:\+\+|#)(?!\w))"
    r"|(?P<gap>(?<=\d)[\W_]+?(?=-?\d))|[\W_]"
)


def gist(text: str) -> str:
    """Two texts are the same if this is."""

    def kept(match: re.Match[str]) -> str:
        if match["gap"]:
            return " "
        return match[0] if match["kept"] or unicodedata.category(match[0]).startswith("M") else ""

    folded = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return _PUNCTUATION.sub(kept, folded) or folded.strip()


def untried(candidates: Iterable[str], tried: Iterable[str]) -> list[str]:
    seen, fresh = {gist(each) for each in tried}, []
    for candidate in candidates:
        if (key := gist(candidate)) and key not in seen:
            seen.add(key)
            fresh.append(candidate.strip())
    return fresh


def proposals(text: str) -> list[str]:
    """The `DIRECTION:` lines of a model's answer. A small model may leave the label out of a one-line answer."""
    labelled = re.findall(r"(?im)^[\W\d]*direction[*_]*:[*_]*[ \t]*(\S.*)$", text)
    found = labelled or ([] if "\n" in text.strip() else [text])
    cleaned = (" ".join(each.replace("\0", " ").split())[:500] for each in found)
    return [each for each in cleaned if gist(each) not in ("", "none")]


def next_constraint(own: list[str], pivots_so_far: int) -> str:
    frames = own or _FRAMES
    return frames[pivots_so_far % len(frames)]
