"""Read the logs of LaTeX, BibTeX and biber."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from skillspec.paper.parents import PARENT
from skillspec.paper.report import Fault
from skillspec.paper.source import Source

_ERROR: Final = re.compile(r"(?:! |(?P<file>\.?/[^:]+):(?P<line>\d+): )(?P<message>.+)")
_UNDEFINED: Final = re.compile(
    r"Warning: (Reference|Citation|Hyper reference) [`'](.+?)' .*undefined(?:.* line (\d+))?"
)
_BOX: Final = re.compile(r"(Over|Under)full \\[hv]box \((?:([\d.]+)pt)?(?:.* lines? (\d+))?")
_BLEMISH: Final = re.compile(r"Missing character: .*|Label `.*' multiply defined|Float too large .*")
_MISSING: Final = re.compile(
    r"Error: File `([^']+\.(?:sty|cls|def|ldf))' not found|I couldn't open style file (\S+)"
    r"|Font \S+=(\S+) .*not loadable"
)


@dataclass
class Build:
    doubt: str | None = None  # Why there is no build to judge.
    errors: list[Fault] = field(default_factory=list)
    undefined: list[Fault] = field(default_factory=list)
    blemishes: list[Fault] = field(default_factory=list)
    pages: int = 0

    @property
    def no_pdf(self) -> str | None:
        if self.errors:
            return "the paper does not compile"
        return self.doubt


def missing_part(log: str) -> str | None:
    found = _MISSING.search(log)
    return "".join(found.groups("")) if found else None


def wants_rerun(log: str) -> bool:
    return bool(re.search(r"Rerun to get|[Rr]erun LaTeX", log))


def read_log(log: str, source: Source, max_overfull_pt: float) -> Build:
    result = Build()
    for file, line in _lines(log, source):
        if found := _ERROR.match(line):
            # An error inside a package is laid at the paper's own file, whose line TeX doesn't give.
            own = _own_file(found["file"], source)
            place = (own, int(found["line"])) if own else (file, 0)
            if "==> Fatal error" not in line:
                result.errors.append(Fault(*place, found["message"]))
        elif found := _UNDEFINED.search(line):
            kind, key, number = found.groups("0")
            result.undefined.append(Fault(file, int(number), f"{kind.lower()} `{key}` is undefined"))
        elif found := _BOX.match(line):
            kind, points, number = found.groups("0")
            if kind == "Over" and float(points) > max_overfull_pt:
                message = f"a box is overfull by {float(points):.1f}pt; the limit is {max_overfull_pt:g}pt"
                result.blemishes.append(Fault(file, int(number), message))
        elif found := re.search(r"Label `(.*)' multiply defined", line):
            at = source.text.rfind(f"\\label{{{found[1]}}}")
            result.blemishes.append(source.fault(at, found[0]) if at >= 0 else Fault(file, 0, found[0]))
        elif found := _BLEMISH.search(line):
            result.blemishes.append(Fault(file, 0, found[0]))
        elif found := re.match(r"Output written on .*\((\d+) pages?", line):
            result.pages = int(found[1])
    if "There were undefined references" in log and not result.undefined:
        result.undefined.append(Fault(str(source.main), 0, "there are undefined references"))
    if not result.pages and not result.errors:
        result.errors.append(Fault(str(source.main), 0, "the build gave no pages"))
    return result


def _lines(log: str, source: Source) -> Iterator[tuple[str, str]]:
    """Pair each line with the paper's file that was open: TeX logs `(name` on opening one, and `)` on closing it."""
    stack = [str(source.main)]
    is_quoting = False
    for line in log.split("\n"):
        yield stack[-1], line
        # Up to the next empty line, these quote the paper's text, whose brackets need not balance.
        if _BOX.match(line) or _ERROR.match(line):
            is_quoting = True
        elif not line:
            is_quoting = False
        if is_quoting:
            continue
        for found in re.finditer(r'\("?(\./[^()"]+?\.\w+(?![^\s()"]))?|\)', line):
            if found[0] != ")":
                stack.append(_own_file(found[1], source) or stack[-1])
            elif len(stack) > 1:
                stack.pop()


def _own_file(name: str | None, source: Source) -> str | None:
    path = source.find(name.replace(f"{PARENT}/", "../")) if name else None
    return str(path) if path else None


def bibliography_errors(log: str, source: Source) -> list[Fault]:
    faults = []
    for message, line, file in re.findall(r"(?m)^(.*)\n?---line (\d+) of file (.+)", log):
        bibliography = _own_file(file, source) if file.endswith(".bib") else None
        place = (bibliography, int(line)) if bibliography else (str(source.main), 0)
        faults.append(Fault(*place, f"BibTeX: {message}"))
    others = re.findall(r"(?m)ERROR - (.*)|^(.*)---while reading", log)
    faults += [Fault(str(source.main), 0, f"bibliography: {biber or bibtex}") for biber, bibtex in others]
    return faults or [Fault(str(source.main), 0, "the bibliography could not be built")]
