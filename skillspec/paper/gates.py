"""Run a paper's gates."""

import os
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any, Final

from skillspec.core.errors import InputError
from skillspec.core.report import worst
from skillspec.core.wording import listed
from skillspec.paper.build import build
from skillspec.paper.claims import check_claims
from skillspec.paper.experiment import check_experiment
from skillspec.paper.final import check_final
from skillspec.paper.layout import check_figures, check_structure
from skillspec.paper.literature import check_literature
from skillspec.paper.report import PAPER_REPORT_VERSION, Check, GateResult, PaperReport
from skillspec.paper.settings import load_settings
from skillspec.paper.source import Source, find_main

GATES: Final = ("literature", "experiment", "structure", "figures", "claims", "final")


def run_gates(
    path: Path,
    only: Collection[str] = (),
    *,
    preset: str | None = None,
    citations: Path | None = None,
    reviews: Path | None = None,
    pdf: Path | None = None,
) -> PaperReport:
    """Run the gates on a folder, or on its main file. `final` needs all the others, and so runs them.

    If a gate builds the paper, the PDF is saved as `pdf`.
    """
    for name in only:
        if name not in GATES:
            raise InputError(f"there is no gate `{name}`; the gates are {listed(GATES)}")
    for given in (path, citations, reviews):
        if given and not given.exists():
            raise InputError("there is no such file or folder", str(given))
    folder, main = _locate(path)
    settings = load_settings(folder, preset)
    source = Source(main, folder)
    built = cache(lambda: build(source, settings, pdf))
    gates: dict[str, GateResult] = {}
    runners: dict[str, Callable[[], dict[str, Check]]] = {
        "literature": lambda: check_literature(source, settings, built, citations or folder / settings.citations),
        "experiment": lambda: check_experiment(folder / settings.experiments, settings),
        "structure": lambda: check_structure(source, settings, built()),
        "figures": lambda: check_figures(source, settings),
        "claims": lambda: check_claims(source, settings),
        "final": lambda: check_final(gates, settings, built(), reviews or folder / settings.reviews),
    }
    if not only or "final" in only:
        only = GATES
    for name in GATES:
        if name in only:
            checks = runners[name]()
            gates[name] = GateResult(worst(check.verdict for check in checks.values()), checks)
    verdict = worst(gate.verdict for gate in gates.values())
    return PaperReport(PAPER_REPORT_VERSION, verdict, str(source.main), settings.preset, gates)


def _locate(path: Path) -> tuple[Path, Path]:
    """The paper's folder, which holds its settings and evidence, and its main file."""
    path = Path(os.path.normpath(path))
    if path.is_dir():
        main = find_main(path, load_settings(path).main)
        has_own_settings = (main.parent / "paper.toml").exists() and not (path / "paper.toml").exists()
        return main.parent if has_own_settings else path, main
    if path.suffix != ".tex":
        raise InputError("is neither a folder nor a .tex file", str(path))
    folder = next((each for each in path.parents if (each / "paper.toml").exists()), path.parent)
    if folder != path.parent and load_settings(folder).main not in (None, path.relative_to(folder).as_posix()):
        folder = path.parent  # Those are the settings of another paper.
    return folder, find_main(folder, path.relative_to(folder).as_posix())


def gate_events(report: PaperReport) -> list[dict[str, Any]]:
    """Make one event for each gate. An undecided gate is not ok."""
    return [
        {"event": "gate", "name": name, "ok": gate.verdict == "pass", "verdict": gate.verdict}
        for name, gate in report.gates.items()
    ]
