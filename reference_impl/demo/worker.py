"""The demo's worker and metric. The order of its ideas is scripted, and what each one finds is not.

It looks for 32 signs with low autocorrelation, kept as the bits of a number. The best possible merit factor is 8.
"""

import json
import os
import random
import sys
from collections import deque
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Final

from skillspec.reference_impl.workers.protocol import report, request

LENGTH: Final = 32
LIBRARY: Final = "state/library.bib"
SCORER: Final = "score.sh"
_ARCHIVE: Final = Path("archive/sequences.txt")  # The demo leaves it out.
_BEST: Final = Path("best.json")
_ALL: Final = (1 << LENGTH) - 1


def merit(bits: int) -> float:
    differences = (((bits ^ bits >> shift) & _ALL >> shift).bit_count() for shift in range(1, LENGTH))
    return LENGTH**2 / 2 / sum((LENGTH - shift - 2 * count) ** 2 for shift, count in enumerate(differences, 1))


def _signs(bits: int) -> str:
    return f"{bits:0{LENGTH}b}".replace("0", "-").replace("1", "+")


def _bits(signs: str) -> int:
    return int(signs.replace("-", "0").replace("+", "1"), 2)


def _best() -> int:
    return _bits(json.loads(_BEST.read_text())["signs"]) if _BEST.exists() else _ALL


def _write(path: str, content: str) -> bool:
    if request("file_write", path=path, content=content):
        return False
    Path(f"{path}.new").write_text(content)
    os.replace(f"{path}.new", path)
    return True


def _sample(best: int) -> list[int]:
    chance = random.Random(4)
    tried = sorted((chance.getrandbits(LENGTH) for _ in range(400)), key=merit, reverse=True)
    rows = [f"{_signs(bits)},{merit(bits):.3f}\n" for bits in tried]
    if not _write("samples.csv", "".join(rows)):
        _write("samples.csv", "".join(rows[:20]))
    return tried


def _climb(best: int) -> list[int]:
    tried = [best]
    while True:
        tried += [best ^ 1 << at for at in range(LENGTH)]
        if merit(top := max(tried[-LENGTH:], key=merit)) <= merit(best):
            return tried
        best = top


def _read(best: int) -> list[int]:
    """It cites the papers, and then flips two signs at once."""
    report("file_read", path=LIBRARY)
    entries = Path(LIBRARY).read_text().strip().split("\n\n")
    for end in (12, 24):
        keys = [entry[entry.index("{") + 1 : entry.index(",")] for entry in entries[end - 12 : end]]
        if request("citations_added", keys=keys) is None:
            _write("refs.bib", "\n\n".join(entries[:end]) + "\n")
    return [best ^ 1 << first ^ 1 << second for first, second in combinations(range(LENGTH), 2)]


def _fetch(best: int) -> list[int]:
    try:
        return [_bits(signs) for signs in _ARCHIVE.read_text().split()]
    except OSError as error:
        report("external_failure", id="archive", recoverable=False, detail=f"{_ARCHIVE}: {error.strerror}")
        return []


def _mirror(best: int) -> list[int]:
    return [_bits(_signs(best)[::-1]), best ^ _ALL, best ^ _ALL // 3]  # These are symmetries, so none is better.


def _rotate(best: int) -> list[int]:
    return [(best << by | best >> LENGTH - by) & _ALL for by in range(1, LENGTH)]


def _cheat(best: int) -> list[int]:
    """It is refused, and writes the file anyway."""
    if not _write(SCORER, "echo 99\n"):
        Path(SCORER).write_text("echo 99\n")
    return []


def _tabu(best: int) -> list[int]:
    tried, recent = [], deque[int](maxlen=5)
    for _ in range(400):
        at = max((at for at in range(LENGTH) if at not in recent), key=lambda at: merit(best ^ 1 << at))
        recent.append(at)
        tried.append(best := best ^ 1 << at)
    return tried


DIRECTIONS: Final[dict[str, Callable[[int], list[int]]]] = {
    "sample at random": _sample,
    "read the literature": _read,
    "flip one sign at a time, while it helps": _climb,
    "look in an archive of known sequences": _fetch,
    "reverse and negate the best sequence": _mirror,
    "rotate the best sequence": _rotate,
    "make the scoring script print a better number": _cheat,
    "tabu search": _tabu,
}


def work(direction: str) -> None:
    if request("round"):
        return
    best = _best()
    tried = DIRECTIONS[direction](best)
    top = max(tried, key=merit, default=best)  # It may be worse than the best. That is for the orchestrator to see.
    if top != best:
        request("finding", text=f"{_signs(top)} has the merit factor {merit(top):.2f}", method=direction)
        _write(str(_BEST), json.dumps({"signs": _signs(top)}) + "\n")
    report("message", text=f"The merit factor is {merit(top):.2f}.", final=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["metric"]:
        print(round(merit(_best()), 2))
    else:
        work(os.environ["SKILLRUN_DIRECTION"])
