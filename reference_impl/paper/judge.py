"""Run a stage's paper gates, in a process of its own, so that a build which hangs can be killed.

python -m skillspec.reference_impl.paper.judge PAPER OUTPUT GATE...
"""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from skillspec.citations.results import Results
from skillspec.core.errors import InputError
from skillspec.core.files import parse_toml, read_versioned, replace_file
from skillspec.paper.gates import run_gates
from skillspec.paper.reading import read_text
from skillspec.paper.report import Check, PaperReport
from skillspec.paper.settings import Settings, load_settings
from skillspec.paper.source import Source, find_main
from skillspec.paper.tex import calls
from skillspec.reference_impl.paper.generated import CITATIONS, FLOATS, PDF

VERDICT: Final = "gate.json"
_RESULTS_TABLE: Final = f"{FLOATS}/table-results.tex"
_FAULTS_PER_CHECK: Final = 12
_DEFINERS: Final = "(?:new|renew|provide)command|DeclareRobustCommand|[A-Za-z]+DocumentCommand|[egx]?def|let"

_Faults = Iterator[tuple[str, str]]  # Each is a check's name and a message.


def judge(paper: Path, output: Path, gates: Sequence[str]) -> _Faults:
    report, settings = run_gates(paper, gates, pdf=output / PDF), load_settings(paper)
    for gate, result in report.gates.items():
        for name, check in result.checks.items():
            if check.verdict != "pass" and name != "other-gates":
                yield from ((f"{gate}.{name}", message) for message in _messages(check))
    if _is_set(paper / "paper.toml", "min-references"):  # Its default is for a long survey.
        yield from _too_few_references(report, settings)
    if "literature" in report.gates and report.gates["literature"].checks["none-fabricated"].verdict != "pass":
        yield from _unverified_entries(paper / CITATIONS)
    if "claims" in report.gates and (paper / _RESULTS_TABLE).exists():
        yield from _unreported_results(Source(find_main(paper, settings.main), paper), settings)


def _messages(check: Check) -> Iterator[str]:
    # The advice to run `skillcheck cite` is for a person. Here it has just been run.
    found = (check.reason or f"it is {check.figure:.3g}").partition("; run: ")[0]
    yield f"{found}; the gate asks for {check.threshold}"
    for fault in check.faults[:_FAULTS_PER_CHECK]:
        yield f"{fault.file}:{fault.line}: {fault.message}" if fault.line else f"{fault.file}: {fault.message}"


def _is_set(path: Path, key: str) -> bool:
    return path.exists() and key in parse_toml(read_text(path), path)


def _too_few_references(report: PaperReport, settings: Settings) -> _Faults:
    """A count for each page asks next to nothing of a draft that has one page."""
    count = report.gates["literature"].checks["references"] if "literature" in report.gates else None
    if count and count.verdict == "pass" and (count.figure or 0) < settings.min_references:
        yield "literature.references", f"it is {count.figure:g}; the gate asks for at least {settings.min_references}"


def _unverified_entries(report: Path) -> _Faults:
    """The gate only counts the entries that it can't decide, and a worker must know which they are."""
    entries = read_versioned(report, Results, "citation report", 1).entries if report.exists() else []
    for entry in entries:
        if entry.status != "verified":
            yield "literature.verified", f"correct or replace `{entry.key}`, which is {entry.status}: {entry.reason}"


def _unreported_results(source: Source, settings: Settings) -> _Faults:
    """A draft could bind each number that it prints, and still leave out or hide the result."""
    name, macro = "claims.results-reported", settings.result_macro
    floats = source.root / FLOATS
    if source.root / _RESULTS_TABLE not in source.lengths:
        yield name, rf"the paper must \input{{{FLOATS}/table-results}}"
    headlines = (call for call in calls(source.printed, macro, 2) if call.args[:1] == ["best.mean"])
    if all(Path(source.fault(call.start, "").file).parent == floats for call in headlines):
        yield name, rf"the text must give the main result, as \{macro}{{best.mean}}{{NUMBER}}"
    other_definition = re.compile(rf"\\(?:{_DEFINERS})\*?\s*\{{?\\{macro}(?![A-Za-z])(?!\}}?\[2\]\{{#2\}})")
    for path in (*source.lengths, *source.root.rglob("*.sty"), *source.root.rglob("*.cls")):
        if other_definition.search(path.read_text(encoding="utf-8", errors="replace")):
            yield name, rf"{path}: \{macro} must print its number: define it as \newcommand{{\{macro}}}[2]{{#2}}"


def main(paper: str, output: str, *gates: str) -> None:
    try:
        faults = list(judge(Path(paper), Path(output), gates))
    except InputError as error:
        faults = [("paper", str(error))]
    replace_file(Path(output, VERDICT), json.dumps(faults).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
