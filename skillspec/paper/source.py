"""A paper's LaTeX as one text, in which each offset leads back to a file and a line."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from skillspec.core.errors import InputError
from skillspec.core.wording import listed
from skillspec.paper.links import links_in
from skillspec.paper.reading import MAX_BYTES, is_inside, read_text
from skillspec.paper.report import Fault
from skillspec.paper.tex import blank, calls, keys_of, live_text, without_definitions

_INPUT: Final = re.compile(
    r"""\\(?P<how>input|include|subfile|InputIfFileExists
          | (?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<under>[^{}]*)\})
        (?:\s*\{(?P<braced>[^{}]*)\}|[ \t]+(?P<bare>[^\s{}\\]+)|(?<=\\input)[ \t]*(?P<macro>\\[A-Za-z@]+))""",
    re.VERBOSE,
)
_BEGIN: Final = re.compile(r"\\begin\s*\{document\}")
_CITE: Final = r"(?!(?:set)?citestyle|citetext)(?:[a-z]*|[A-Z][a-z]*)[cC]ite[A-Za-z]*"
_MAX_DEPTH: Final = 15  # TeX's own limit on open files.
_DEEPEST_MAIN: Final = 3  # Folders below the paper's own. A main file that lies deeper has to be named.
_NAME_THE_MAIN_FILE: Final = "a \\documentclass; name the main file, or set `main` in paper.toml"


class Link(NamedTuple):
    file: str
    line: int
    address: str


def find_main(folder: Path, named: str | None) -> Path:
    """The named file, or else the only document among the files that lie least deep in the folder."""
    if named:
        main = Path(os.path.normpath(folder / named.replace("\\", "/")))
        if Path(named).is_absolute() or not is_inside(main, folder):
            raise InputError(f"the main file `{named}` is not in this folder", str(folder))
        return main
    has_files = False
    for files in _tex_files_by_depth(folder):
        has_files |= bool(files)
        mains = list(filter(_is_document, files))
        if len(mains) == 1:
            return mains[0]
        if mains:
            names = listed(path.relative_to(folder).as_posix() for path in mains)
            raise InputError(f"{names} each have {_NAME_THE_MAIN_FILE}", str(folder))
    if has_files:
        raise InputError(f"no .tex file has {_NAME_THE_MAIN_FILE}", str(folder))
    raise InputError("there is no .tex file in this folder", str(folder))


def _tex_files_by_depth(folder: Path) -> Iterator[list[Path]]:
    level = [folder]
    for _ in range(_DEEPEST_MAIN + 1):
        yield [path for each in level for path in sorted(each.glob("*.tex")) if is_inside(path, folder)]
        level = [path for each in level for path in sorted(each.glob("*/")) if _may_hold_the_paper(path)]


def _may_hold_the_paper(path: Path) -> bool:
    if path.is_symlink() or path.name.startswith(".") or path.name == "node_modules":
        return False
    return not (path / "pyvenv.cfg").exists()


def _is_document(path: Path) -> bool:
    call = next(calls(live_text(read_text(path)), "documentclass"), None)
    return call is not None and call.args not in (["standalone"], ["subfiles"])


def _working_folder(main: Path, root: Path) -> Path:
    """TeX is run beside the main file, unless that names its inputs from the top, as Overleaf allows."""
    if main.parent == root:
        return root
    for call in calls(live_text(read_text(main)), "input|include|subfile"):
        for name in (key + ending for key in keys_of(call) for ending in (".tex", "")):
            if is_inside(root / name, root) and not is_inside(main.parent / name, root):
                return root
    return main.parent


class Source:
    def __init__(self, main: Path, root: Path | None = None) -> None:
        self.main = main
        self.root = root or main.parent  # The paper's folder. Nothing outside it is read.
        self.folder = _working_folder(main, self.root)
        self.search_path = tuple(dict.fromkeys((self.folder, main.parent, self.root)))
        self.links: list[Link] = []
        self.lengths: dict[Path, int] = {}  # Each file that the paper reads, and its lines.
        self._parts: list[str] = []
        self._starts = [0]
        self._origins: list[tuple[Path, int]] = []
        self._lost: list[tuple[int, str]] = []
        self._add(main, self.folder, ())
        text, macros = without_definitions("".join(self._parts))
        begin = _BEGIN.search(text)
        body = begin.end() if begin else 0
        self.text = text
        # The preamble is settings, apart from the parts of it that get printed.
        shown = sorted([*macros, *((call.start, call.end) for call in calls(text[:body], "title|abstract"))])
        edges = [0, *(edge for span in shown if span[1] <= body for edge in span), body]
        self.printed = blank(text, zip(edges[::2], edges[1::2], strict=True))
        # An input in the preamble may come from the TeX installation, as `glyphtounicode` does.
        lost = [self.fault(at, name) for at, name in self._lost if at >= body or "#" in name]
        self.doubt = f"{lost[0].file}:{lost[0].line}: the input `{lost[0].message}` can't be followed" if lost else None

    def fault(self, offset: int, message: str) -> Fault:
        part = min(bisect_right(self._starts, offset), len(self._parts)) - 1
        path, line = self._origins[part]
        return Fault(str(path), line + self._parts[part].count("\n", 0, offset - self._starts[part]), message)

    def find(self, name: str) -> Path | None:
        """The paper's own file of this name, from any folder that the build looks in."""
        tried = (Path(os.path.normpath(folder / name)) for folder in self.search_path)
        return next((path for path in tried if is_inside(path, self.root)), None)

    def citations(self) -> Iterator[str]:
        for call in calls(self.text, f"(?:{_CITE}|Cite[a-z]*)(?<!s)"):
            yield from keys_of(call)
        for call in calls(self.text, "[A-Za-z]*[cC]ites", count=99):
            yield from keys_of(call)

    def _add(self, path: Path, base: Path, parents: tuple[Path, ...]) -> None:
        raw = read_text(path)
        self.lengths[path] = raw.count("\n") + (raw[-1:] not in ("", "\n"))
        self.links += [Link(str(path), line, address) for line, address in links_in(raw)]
        text, done, line = live_text(raw), 0, 1
        begin = _BEGIN.search(text)
        if parents and begin:
            text = blank(text, [(0, begin.end())])  # A subfile's own preamble.
        chain = (*parents, path)
        for found in _INPUT.finditer(text):
            self._append(text[done : found.start()] + " ", path, line)
            line += text.count("\n", done, found.start())
            self._follow(found, base, chain, line)
            done, line = found.end(), line + found[0].count("\n")
        self._append(text[done:] + " ", path, line)

    def _follow(self, macro: re.Match[str], base: Path, chain: tuple[Path, ...], line: int) -> None:
        """Add the file that an input macro names. `chain` holds the open files, and ends with the macro's own."""
        name = (macro["bare"] or macro["macro"] or macro["braced"]).strip().strip('"')
        if macro["under"] is not None:
            base = (base if macro["how"].startswith("sub") else self.folder) / macro["under"]
        folders = (base, *self.search_path)
        tried = (Path(os.path.normpath(at / (name + end))) for at in folders for end in (".tex", ""))
        target = next((each for each in tried if is_inside(each, self.root)), None)
        if target is None:
            if macro["how"] != "InputIfFileExists" or re.search(r"[\\#]|\.\.|^/", name):
                self._lost.append((self._starts[-1] - 1, name))
            return
        if any(map(target.samefile, chain)):
            cycle = " -> ".join(each.name for each in (*chain, target))
            raise InputError(f"the inputs form a cycle: {cycle}", str(chain[-1]), line)
        if len(chain) >= _MAX_DEPTH or self._starts[-1] > MAX_BYTES or len(self._parts) > 20_000:
            raise InputError("the inputs are too deep, too many or too large", str(chain[-1]), line)
        if target.suffix not in (".bbl", ".pgf", ".tikz", ".pdf_tex"):  # These are generated, and hold no prose.
            self._add(target, base, chain)

    def _append(self, text: str, path: Path, line: int) -> None:
        self._parts.append(text)
        self._origins.append((path, line))
        self._starts.append(self._starts[-1] + len(text))
