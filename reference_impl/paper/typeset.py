"""Build the paper as the gates do, and keep the PDF."""

import tempfile
from pathlib import Path

from skillspec.core.files import replace_file
from skillspec.paper.build import _compile, _copy
from skillspec.paper.settings import Settings
from skillspec.paper.source import Source


def typeset(source: Source, settings: Settings, target: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="skillrun-paper-") as scratch:
        _copy(source, Path(scratch))
        _compile(source, settings, Path(scratch))
        pdf = Path(scratch, source.main.relative_to(source.folder)).with_suffix(".pdf")
        if pdf.is_file():
            replace_file(target, pdf.read_bytes())
