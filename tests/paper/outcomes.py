import shutil
from pathlib import Path

import pytest

from skillspec.paper.gates import run_gates

needs_latex = pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("bibtex")), reason="needs LaTeX")


def checks(paper, *only):
    return {name: check for gate in run_gates(paper.folder, only).gates.values() for name, check in gate.checks.items()}


def not_passed(found):
    return {name: check.verdict for name, check in found.items() if check.verdict != "pass"}


def places(check):
    return [f"{Path(fault.file).name}:{fault.line}" for fault in check.faults]
